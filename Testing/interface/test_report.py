import re
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest

import LandmarkFernsLib as lf
from LandmarkFernsLib.core.geometry import make_affine
from LandmarkFernsLib.study.views import flat_view, projections, slices
from Testing.interface.helpers import read_table

HOSTILE = '=1+1"><script>document.title="run"</script>'


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.texts = [], [], []
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.links += [value for name, value in attrs if name in ("href", "src")]

    def handle_data(self, data):
        self.texts.append((self.tags[-1] if self.tags else "", data))


@pytest.fixture
def hostile(annotated):
    for path in annotated.glob("*.mrk.json"):
        first, *others = lf.read_points(path)
        lf.write_points(path, lf.Landmarks((replace(first, label=HOSTILE), *others)))
    for path in list(annotated.glob("head010.*")):
        path.rename(path.with_name(path.name.replace("head010", "@a&amp;b")))
    lf.export(annotated, report=True)
    return annotated


def test_the_report_is_self_contained_with_the_least_sure_scan_first(model, scans):
    batch = lf.predict(model, scans, scans, report=True)
    page = Page((scans / "report.html").read_text(encoding="utf-8"))
    doubts = {path.stem: model.predict(path).doubt for path in scans.glob("*.nrrd")}
    names = [text for tag, text in page.texts if tag == "h3"]
    assert (
        names == [s.name for s in batch.least_sure] == sorted(doubts, key=lambda n: (-doubts[n], n))
    )
    assert [link[:15] for link in page.links] == ["data:image/jpeg"] * 4


def test_with_truth_the_report_has_the_curve_and_the_worst_cases(model, study, tmp_path):
    evaluation = lf.evaluate(model, study / "test", tmp_path)
    text = (tmp_path / "report.html").read_text(encoding="utf-8")
    worst = evaluation.cases[evaluation.errors.mean(axis=1).argmax()].name
    assert re.search(r"Worst cases.*?<td>(\w+)", text)[1] == worst
    assert "polyline" in Page(text).tags


def test_labels_and_names_stay_text_in_pages_and_spreadsheets(hostile):
    page = Page((hostile / "report.html").read_text(encoding="utf-8"))
    assert "script" not in page.tags
    assert {("h3", "@a&amp;b"), ("title", f"{HOSTILE}: manual")} <= set(page.texts)
    row = read_table(hostile / "landmarks.csv")[0]
    assert (row["image"], row["label"]) == ("'@a&amp;b", f"'{HOSTILE}")


def test_a_volume_along_the_axes_is_drawn_as_a_slightly_oblique_one_is():
    case = lf.phantoms.head(0, size=32)
    turn = make_affine(np.array([(1, 1e-5, 0), (-1e-5, 1, 0), (0, 0, 1)]), np.zeros(3))
    oblique = lf.Image(case.image.voxels, turn @ case.image.index_to_lps)
    points = 1.5 * case.true_positions  # The views reach past the volume.
    straight, turned = (
        [np.asarray(view.picture, int) for view in projections(image, points, 64)]
        for image in (case.image, oblique)
    )
    assert np.abs(np.subtract(straight, turned)).max() <= 2


def test_points_fall_on_the_right_pixels_in_every_view():
    voxels = np.zeros((20, 30, 40))
    voxels[4:7, 20:23, 9:12] = 1
    affine = make_affine(np.array([(0, 2, 0), (-1, 0, 0), (0, 0, 3)]), np.array([5, 6, 7]))
    volume, flat = lf.Image(voxels, affine), lf.Image(voxels[5], affine)
    points = volume.to_lps(np.array([(10, 21, 5), (30, 5, 15), (5, 25, 2)]))
    views = [*projections(volume, points, 100), *slices(volume, points, points[0], 100)]
    for view in [*views, flat_view(flat, 100)]:
        bright = np.argwhere(np.asarray(view.picture) > 128).mean(axis=0)[::-1] + 0.5
        assert view.locate(points[0]) == pytest.approx(bright, abs=0.75)
