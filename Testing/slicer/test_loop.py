"""From a folder of scans to exported landmarks, by clicking."""

import csv

import numpy as np
import slicer

import LandmarkFernsLib as lf
from LandmarkFernsLib.files.images import write_image


def states(window):
    return {row[0]: row[1].split()[-1] for row in window.rows("caseTable")}


def test_a_study_is_annotated_trained_corrected_predicted_and_exported(window, tmp_path):
    folder, results = tmp_path / "heads", tmp_path / "results"
    results.mkdir()
    truth = {}
    for seed in range(5):
        case = lf.phantoms.head(seed, size=64)
        write_image(folder / f"head{seed}.nrrd", case.image.load())
        truth[f"head{seed}"] = case.landmarks
    labels = ["sella", "nose_tip", "chin", "gonion_L", "gonion_R"]

    window.click("openStudyButton", folder)
    assert set(states(window).values()) == {"new"}
    window.reach("templateEdit").plainText = "\n".join(["sella: in the fossa", *labels[1:]])
    window.click("applyTemplateButton")
    assert window.ui.descriptionLabel.text == "in the fossa"

    for name in ("head0", "head1"):
        window.click("placeButton")
        for label in labels:
            assert label in window.ui.pointLabel.text
            window.click_in_view(truth[name][label])
        saved = lf.read_points(folder / f"{name}.mrk.json")
        assert np.allclose(saved.positions, [truth[name][label] for label in labels], atol=0.5)
        if name == "head0":
            window.click("nextCaseButton")
    window.click("trainButton")
    assert "Trained on 2 cases" in window.message
    assert [row[0] for row in window.rows("errorTable")] == labels

    doubts = {row[0]: row[3] for row in window.rows("caseTable") if row[3]}
    window.click("nextCaseButton")
    (volume,) = slicer.util.getNodesByClass("vtkMRMLVolumeNode")
    third = volume.GetName()
    assert float(doubts[third]) == max(map(float, doubts.values()))
    assert states(window)[third] == "predicted"
    errors = [np.linalg.norm(window.points[label] - truth[third][label]) for label in labels]
    assert np.median(errors) < 8

    window.click_row("pointTable", "chin")
    moved = window.points["chin"] + (2, 2, 0)
    window.drag_in_view(window.points["chin"], moved)
    for _ in labels:
        window.press("A")
    assert window.ui.pointLabel.text == "All points are done."
    saved = lf.read_points(folder / f"{third}.mrk.json")
    assert np.allclose(saved["chin"], moved, atol=0.8)
    assert {p.label: p.state for p in saved} == dict.fromkeys(labels, "confirmed") | {
        "chin": "corrected"
    }

    window.click("trainButton")
    assert lf.load(folder / "heads.lfm").info.cases == 3
    window.click("predictFolderButton")
    assert sorted(states(window).values()) == ["predicted"] * 2 + ["reviewed"] * 3

    window.choose("formatChooser", "tpsDig .tps")
    window.click("exportButton", results)
    assert "Exported 5 cases" in window.message
    with (results / "landmarks.csv").open(encoding="utf-8-sig") as table:
        rows = {(row["image"], row["label"]): row for row in csv.DictReader(table)}
    assert len(rows) == 25
    assert rows[third, "chin"]["state"] == "corrected"
    assert np.allclose([float(rows[third, "chin"][axis]) for axis in "lps"], saved["chin"])
    assert (results / "landmarks.tps").read_text().count("LM3=5") == 5
    assert len(list((results / "transforms").iterdir())) == 5
