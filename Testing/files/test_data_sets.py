import numpy as np
import pytest

from LandmarkFernsLib.core.errors import InputError
from LandmarkFernsLib.core.landmarks import Landmarks, State
from LandmarkFernsLib.core.template import Template
from LandmarkFernsLib.files.images import ImageOptions
from LandmarkFernsLib.files.point_sets import PointSet
from LandmarkFernsLib.files.point_tables import format_point_table
from LandmarkFernsLib.files.points import write_points
from LandmarkFernsLib.study.dataset import find_images, load_cases
from Testing.files.samples import (
    LABELS,
    POSITIONS,
    annotation,
    picture,
    predicted,
    series,
    text_file,
    volume,
)
from Testing.shared_data import DATA, needs_real_data

LAYOUTS = {
    "side by side": {"a.1": ("a.1.PNG", "a.1.mrk.json"), "a.2": ("a.2.nii.gz", "A.2.FCSV")},
    "two folders": {"a": ("img/a.png", "lm/a_LM.fcsv"), "a_1": ("img/a_1.png", "lm/a_1 LM1.json")},
    "whole name": {"a": ("a.nii.gz", "a.nii.gz.csv"), "b": ("b.png", "LM_b.csv")},
    "subjects": {"s1_ct": ("s1/ct.png", "s1/F.json"), "s2_ct": ("s2/ct.png", "s2/F.json")},
    "nested": {"a": ("s1/i/a.png", "s1/p/F.json"), "b": ("s2/i/b.png", "s2/p/F.json")},
    "twin trees": {"a_t": ("i/a/t.png", "p/a/t.json"), "b_t": ("i/b/t.png", "p/b/t.json")},
    "by folder": {"a_t": ("a/t.png", "p/a.json"), "b_t": ("b/t.png", "p/b_t.json")},
    "by extension": {"a_jpg": ("a.jpg", "a_jpg.json"), "a_png": ("a.png", "a.png.json")},
}
WINGS = "LM=2\n5 5\n30 20\nIMAGE=C:\\wings\\A.JPG\nSCALE=0.02\nLM=2\n6 6\n-1 -1\nIMAGE=b.png\n"


def shifts(dataset):
    return {case.name: case.landmarks.positions[0, 0] - POSITIONS[0, 0] for case in dataset.cases}


def study(folder, *label_sets):
    for number, labels in enumerate(label_sets):
        picture(folder / f"case{number}.png")
        annotation(folder / f"case{number}.mrk.json", labels)
    return folder


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_image_gets_its_own_points(tmp_path, layout):
    for shift, (image, points) in enumerate(LAYOUTS[layout].values()):
        (volume if "nii" in image else picture)(tmp_path / image)
        annotation(tmp_path / points, shift=shift)
    assert shifts(load_cases(tmp_path)) == {name: n for n, name in enumerate(LAYOUTS[layout])}
    assert [name for name, _ in find_images(tmp_path)] == list(LAYOUTS[layout])


def test_a_subject_may_be_a_dicom_folder_beside_a_mask(tmp_path):
    for number in (1, 2):
        series(tmp_path / f"s{number}/DICOM", [(0, 0, 0), (0, 0, 1)])
        volume(tmp_path / f"s{number}/skull_mask.nrrd")
        annotation(tmp_path / f"s{number}/F.fcsv", shift=number)
    assert shifts(load_cases(tmp_path)) == {"s1_DICOM": 1, "s2_DICOM": 2}


def test_points_whose_image_is_gone_do_not_go_to_another_subject(tmp_path):
    picture(tmp_path / "s1/ct.png"), annotation(tmp_path / "s1/ct.json")
    picture(tmp_path / "s2/ct.png"), annotation(tmp_path / "s3/ct.json")
    picture(tmp_path / "s4/mr.png"), annotation(tmp_path / "s5/mr.json")
    assert list(shifts(load_cases(tmp_path))) == ["s1_ct"]


def test_what_did_not_pair_is_told_and_other_files_are_passed_over(tmp_path):
    study(tmp_path, LABELS, LABELS)
    picture(tmp_path / "bare.png"), annotation(tmp_path / "stray.fcsv")
    picture(tmp_path / "._case0.png"), annotation(tmp_path / ".backup/case0.mrk.json", shift=1)
    text_file(tmp_path / "case0.json", '{"EchoTime": 0.1}')
    text_file(tmp_path / "case1.mrk.json", "{")
    dataset = load_cases(tmp_path)
    assert shifts(dataset) == {"case0": 0}
    assert dataset.notes[:3] == (
        "Paired 1 of 3 images with their points.",
        "No points for: bare",
        "No single image pairs with: stray.fcsv",
    )
    assert ["case1.mrk.json: it is not valid JSON" in line for line in dataset.problems] == [True]


def test_a_single_image_or_point_file_finds_its_partner(tmp_path):
    study(tmp_path, LABELS, LABELS, LABELS)
    assert list(shifts(load_cases(tmp_path / "case1.png"))) == ["case1"]
    assert list(shifts(load_cases(tmp_path / "case2.mrk.json"))) == ["case2"]


def test_points_that_two_images_claim_equally_go_to_neither(tmp_path):
    for name in ("before/a.png", "after/a.png", "before/b.png"):
        picture(tmp_path / name)
    annotation(tmp_path / "points/a.fcsv"), annotation(tmp_path / "points/b.fcsv")
    dataset = load_cases(tmp_path)
    assert [case.name for case in dataset.cases] == ["b"]
    assert "No single image pairs with: a.fcsv" in dataset.notes


def test_two_raters_folders_are_not_chosen_between(tmp_path):
    picture(tmp_path / "images/a.png")
    annotation(tmp_path / "ann/a.json"), annotation(tmp_path / "bob/a.json", shift=1)
    with pytest.raises(InputError, match=r"both .*ann.* and .*bob.* claim it"):
        load_cases(tmp_path)
    assert shifts(load_cases([tmp_path / "images", tmp_path / "bob"])) == {"a": 1}


def test_predictions_in_the_folder_neither_hide_annotations_nor_pass_for_them(tmp_path):
    guesses = Landmarks(tuple(predicted(label, (9.0, 9.0, 0.0)) for label in LABELS))
    for name in "ab":
        picture(tmp_path / f"{name}.png"), write_points(tmp_path / f"{name}.mrk.json", guesses)
    table = format_point_table(PointSet(guesses, name=name) for name in "ab")
    (tmp_path / "landmarks.csv").write_bytes(table)
    annotation(tmp_path / "a.fcsv")
    first, second = load_cases(tmp_path).cases
    assert (first.training_positions == POSITIONS).all()
    assert {point.state for point in second.landmarks} == {State.PREDICTED}
    assert np.isnan(second.training_positions).all()


def test_a_tps_file_names_its_images_and_calibrates_them(tmp_path):
    picture(tmp_path / "photos/a.jpg", dpi=(254, 254)), picture(tmp_path / "photos/b.png")
    picture(tmp_path / "other.png")
    tps = text_file(tmp_path / "wings.TPS", WINGS)
    first, second = load_cases(tps, Template(("base", "tip"), ("hinge", ""))).cases
    assert first.landmarks["base"] == pytest.approx([0.5, 2.5, 0])
    assert first.landmarks.point("base").description == "hinge"
    assert second.landmarks.point("tip").position is None
    assert [case.image.load().mm_per_unit for case in (first, second)] == [0.2, None]
    assert [image.load().mm_per_unit for _, image in find_images(tps)] == [0.2, None]
    overruled = load_cases(tps, options=ImageOptions(pixel_size=0.5)).cases
    assert [case.image.load().mm_per_unit for case in overruled] == [5, 0.5]


def test_an_image_that_a_tps_file_names_in_vain_is_listed_to_fail(tmp_path):
    picture(tmp_path / "a.jpg")
    assert [name for name, _ in find_images(text_file(tmp_path / "w.tps", WINGS))] == ["a", "b"]


def test_a_table_of_unknown_frame_asks_for_it(tmp_path):
    picture(tmp_path / "a.png"), picture(tmp_path / "b.png")
    table = text_file(tmp_path / "all.csv", "id,X1,Y1\na.png,4,5\nb.png,6,7\n")
    with pytest.raises(InputError, match="--frame"):
        load_cases(table)
    assert load_cases(table, frame="pixels-up").cases[1].landmarks["1"].tolist() == [6, 23, 0]


@pytest.mark.parametrize(("spacing", "x", "mm_per_unit"), [(20, 100, 0.001), (0.02, 0.1, 1)])
def test_points_in_micrometres_land_on_an_image_in_either_unit(tmp_path, spacing, x, mm_per_unit):
    volume(tmp_path / "a.nrrd", [spacing] * 3)
    points = '"controlPoints": [{"label": "a", "position": [100, 50, 50]}]'
    text_file(tmp_path / "a.json", f'{{"markups": [{{"coordinateUnits": "um", {points}}}]}}')
    (case,) = load_cases(tmp_path).cases
    assert (case.landmarks["a"][0], case.image.load().mm_per_unit) == (x, mm_per_unit)


def test_a_case_table_calibrates_groups_and_mirrors(tmp_path):
    picture(tmp_path / "i/a.png"), picture(tmp_path / "i/b.png"), annotation(tmp_path / "p.fcsv")
    text = "Image;Landmarks;Pixel size;Subject;Side\n"
    text += "i\\a.png;p.fcsv;0,1;S1;R\ni/b.png;p.fcsv;;s1;left\n"
    dataset = load_cases(text_file(tmp_path / "cases.csv", text + "gone.png;p.fcsv\n"))
    right, left = dataset.cases
    assert (right.image.load().mm_per_unit, right.subject) == (0.1, left.subject)
    assert (left.landmarks.positions == POSITIONS * [-1, 1, 1]).all()
    assert (left.image.load().to_index(left.landmarks.positions) == POSITIONS).all()
    assert left.image.mirror(left.landmarks) == right.landmarks
    assert "gone.png: there is no such file" in dataset.problems[0]


def test_labels_pair_regardless_of_order_case_spaces_and_accents(tmp_path):
    study(tmp_path, ("Nasion", "a point", "é"), ("e\u0301", " NASION", "A  Point "))
    _, second = load_cases(tmp_path).cases
    assert second.landmarks.labels == ("Nasion", "a point", "é")
    assert (second.landmarks.positions == POSITIONS[[1, 2, 0]]).all()


@pytest.mark.parametrize("first", [("case7-1", "case7-2", "case7-3"), LABELS, ("", "", "")])
@pytest.mark.parametrize(
    ("second", "rows"),
    [
        (("F_2-2", "F_2-1", "F_2-3"), [1, 0, 2]),
        (("F-4", "F-5", "F-7"), [0, 1, 2]),
        (("", "", ""), [0, 1, 2]),
        (("F-1", "F-3"), [0, 3, 1]),
    ],
)
def test_automatic_names_pair_by_number_or_else_by_order(tmp_path, first, second, rows):
    found = load_cases(study(tmp_path, first, second)).cases[1].landmarks
    assert found.labels == (LABELS if first is LABELS else ("1", "2", "3"))
    np.testing.assert_equal(found.positions, np.vstack([POSITIONS, [np.nan] * 3])[rows])


def test_real_names_that_end_in_numbers_stay_names(tmp_path):
    study(tmp_path, ("tooth-11", "tooth-21", "tooth-36"), ("tooth-36", "Tooth-11", "tooth-21"))
    _, second = load_cases(tmp_path).cases
    assert (second.landmarks["tooth-36"] == POSITIONS[0]).all()


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (("nasion", "sella", "Sella", "menton"), "case2: sella: duplicate label"),
        (("nasion", "sela", "menton"), "case2: has the unknown sela, left out, but lacks sella"),
        (("a", "b"), "case2: its labels (a, b) match none of nasion, sella, menton"),
        (("", ""), "case2: it has 2 unnamed points, where 3 are expected"),
    ],
)
def test_mismatched_labels_are_explained_and_never_guessed(tmp_path, labels, message):
    dataset = load_cases(study(tmp_path, LABELS, LABELS, labels))
    assert dataset.problems[0].startswith(message)
    assert [np.isnan(case.landmarks["sella"][0]) for case in dataset.cases[2:]] in ([], [True])


def test_a_partial_case_keeps_its_points_and_costs_the_others_none(tmp_path):
    dataset = load_cases(study(tmp_path, LABELS[:2], LABELS[:2], LABELS))
    assert dataset.cases[0].landmarks.labels == LABELS
    assert ("case0, case1: lacks menton" in dataset.notes, dataset.problems) == (True, ())


@needs_real_data
@pytest.mark.parametrize(("name", "count"), [("ceph/train", 150), ("hand", 9), ("photos", 58)])
def test_real_sets_pair_completely_with_their_points_inside(name, count):
    dataset = load_cases(DATA / name)
    assert (len(dataset.cases), dataset.problems) == (count, ())
    for case in dataset.cases:
        assert (case.image.header().distance_outside(case.landmarks.positions) < 0).all()


def test_predictions_that_were_exported_without_their_states_stay_predictions(tmp_path):
    picture(tmp_path / "a.png")
    guesses = Landmarks(tuple(map(predicted, LABELS, map(tuple, POSITIONS.tolist()))))
    write_points(tmp_path / "a.mrk.json", guesses)
    moved = guesses.positions
    moved[0, 0] += 2
    rows = [f"{label},{x},{y},{z}\n" for label, (x, y, z) in zip(LABELS, moved, strict=True)]
    text_file(tmp_path / "a.csv", "label,l,p,s\n" + "".join(rows))
    first, *others = load_cases(tmp_path).cases[0].landmarks
    assert (first.state, {point.state for point in others}) == (State.MANUAL, {State.PREDICTED})


@pytest.mark.parametrize("name", ["a.csv", "cases.csv"])
def test_a_table_in_excels_own_encoding_is_refused_with_the_remedy(tmp_path, name):
    picture(tmp_path / "a.png")
    text = "label,l,p,s\nMenton é,1,2,0" if name == "a.csv" else "image,landmarks\na.png,é.fcsv"
    (tmp_path / name).write_bytes(text.encode("cp1252"))
    for given in (tmp_path, tmp_path / name):
        with pytest.raises(InputError, match=f"{name}: its encoding .*CSV UTF-8"):
            load_cases(given)


def test_a_subject_of_na_is_nobody_in_particular(tmp_path):
    picture(tmp_path / "a.png"), annotation(tmp_path / "a.fcsv")
    table = text_file(tmp_path / "cases.csv", "image,landmarks,subject\na.png,a.fcsv,NA")
    assert load_cases(table).cases[0].subject is None


def test_a_case_table_that_is_merely_in_the_folder_still_groups_subjects(tmp_path):
    for name in "abc":
        picture(tmp_path / f"{name}.png"), annotation(tmp_path / f"{name}.fcsv")
    text_file(tmp_path / "cases.csv", "image,subject\na.png,Ann\nb.png,ann")
    assert [case.subject for case in load_cases(tmp_path).cases] == ["ann", "ann", None]
