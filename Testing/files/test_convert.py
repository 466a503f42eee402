import pytest

from LandmarkFernsLib.core.errors import InputError
from LandmarkFernsLib.core.template import Template
from LandmarkFernsLib.files.points import read_point_sets, read_points, write_points
from LandmarkFernsLib.study.convert import convert
from Testing.files.samples import FORMATS, REVIEWED, picture, text_file

WING = "LM=2\n5 5\n30 20\nIMAGE=a.jpg\nSCALE=0.02\n"


@pytest.mark.parametrize("source", FORMATS)
@pytest.mark.parametrize("target", FORMATS)
def test_converting_loses_nothing(tmp_path, source, target):
    write_points(tmp_path / f"in{source}", REVIEWED)
    convert(tmp_path / f"in{source}", tmp_path / f"out{target}")
    assert read_points(tmp_path / f"out{target}") == REVIEWED


def test_pixels_without_their_image_stay_pixels_and_still_say_so(tmp_path):
    picture(tmp_path / "unrelated.png")
    result = convert(text_file(tmp_path / "wing.tps", WING), tmp_path / "out.csv")
    assert "stay pixels" in result.notes[0]
    row = (tmp_path / "out.csv").read_text().splitlines()[1]
    assert row.startswith("a,1,5.0,5.0,0.0,manual,,,0.02,pixels-up,")
    convert(tmp_path / "out.csv", tmp_path / "back.tps")
    assert (tmp_path / "back.tps").read_text().startswith("LM=2\n5 5\n30 20\n")


def test_pixels_with_their_image_overlay_it_and_take_the_templates_names(tmp_path):
    picture(tmp_path / "a.jpg", dpi=(254, 254))
    convert(text_file(tmp_path / "wing.tps", WING), tmp_path / "a.fcsv", Template(("base", "tip")))
    assert read_points(tmp_path / "a.fcsv")["tip"] == pytest.approx([3, 1, 0])
    convert(tmp_path / "a.fcsv", tmp_path / "back.tps")
    assert (tmp_path / "back.tps").read_text().startswith("LM=2\n5 5\n30 20\nIMAGE=a.jpg\n")


def test_slicers_formats_need_to_know_the_frame(tmp_path):
    source = text_file(tmp_path / "in.csv", "x,y,z\n1,2,3\n")
    with pytest.raises(InputError, match="--frame"):
        convert(source, tmp_path / "out.fcsv")
    convert(source, tmp_path / "out.fcsv", frame="ras")
    assert read_points(tmp_path / "out.fcsv")["1"].tolist() == [-1, -2, 3]
    convert(source, tmp_path / "out.csv")
    assert read_point_sets(tmp_path / "out.csv")[0].frame == "unknown"


def test_names_inside_a_file_cannot_lead_out_of_the_folder(tmp_path):
    names = ["ID=../../up", "IMAGE=..\\up.jpg", "IMAGE=/up.png", "ID=..", "ID=NUL", "ID=C:x"]
    source = text_file(tmp_path / "a/in.tps", "".join(f"LM=1\n1 2\n{name}\n" for name in names))
    written = convert(source, tmp_path / "a/out.mrk.json").written
    assert len(written) == len(names)
    assert set(tmp_path.rglob("*.json")) == set((tmp_path / "a/out").iterdir()) == set(written)


def test_an_existing_file_is_replaced_only_on_request(tmp_path):
    source, target = text_file(tmp_path / "in.tps", WING), text_file(tmp_path / "out.csv", "mine")
    with pytest.raises(InputError, match="--overwrite"):
        convert(source, target)
    assert target.read_text() == "mine"
    convert(source, target, overwrite=True)
    assert len(read_points(target)) == 2
    assert [path.read_text() for path in tmp_path.glob(".*/backups/*/out.csv")] == ["mine"]
