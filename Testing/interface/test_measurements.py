from dataclasses import replace

import numpy as np
import pytest
import SimpleITK
from scipy.spatial.transform import Rotation

import LandmarkFernsLib as lf
from LandmarkFernsLib.core.geometry import transform_points
from LandmarkFernsLib.study.frames import transform_file_text
from Testing.shared_data import DATA, needs_real_data

POINTS = {"o": (0, 0, 0), "x": (4, 0, 0), "y": (0, 3, 0), "p": (2, -2, 0), "up": (1, 1, 5)}
MEASURED = [
    ({"distance": ["x", "y"]}, 5),
    ({"distance": ["x", "p"], "along": ["o", "y"]}, -2),
    ({"distance_to_line": ["p", "o", "x"], "positive_towards": "y"}, -2),
    ({"distance_to_line": ["p", "o", "x"], "positive_away_from": "y"}, 2),
    ({"distance_to_line": ["p", "o", "x"], "signed": False}, 2),
    ({"distance_to_plane": ["y", "o", "x", "up"], "positive_towards": "p"}, -15 / 26**0.5),
    ({"angle": ["x", "o", "p"], "positive_towards": "y"}, -45),
    ({"angle": ["y", "o", "p"], "positive_towards": "x"}, 135),
    ({"angle": ["o", "x", "p", "x"], "positive_towards": "y"}, 45),
]


def template(*measurements, **more):
    named = [{"name": f"m{n}"} | values for n, values in enumerate(measurements)]
    return lf.Template.from_json({"landmarks": list(POINTS), "measurements": named, **more})


def points(seed=None, mirrored=False):
    positions = np.array(list(POINTS.values()), float) * (-1 if mirrored else 1, 1, 1)
    if seed is not None:
        positions = Rotation.random(random_state=seed).apply(positions) + seed
    return lf.Landmarks.from_positions(POINTS, positions)


def changed(landmarks, label, **values):
    moved = (replace(p, **values) if p.label == label else p for p in landmarks)
    return replace(landmarks, points=tuple(moved))


@pytest.mark.parametrize(("measurement", "expected"), MEASURED)
def test_a_measurement_keeps_its_value_and_sign_however_the_patient_lies(measurement, expected):
    for seed in (None, *range(5)):
        for mirrored in (False, True):
            (result,) = lf.measure(template(measurement), points(seed, mirrored))
            assert result.value == pytest.approx(expected)


def test_midpoints_and_differences_build_on_earlier_measurements():
    protocol = template(
        {"midpoint": ["x", "y"]},
        {"distance": ["o", "m0"]},
        {"distance": ["o", "x"]},
        {"difference": ["m1", "m2"]},
    )
    values = {result.name: result.value for result in lf.measure(protocol, points())}
    assert values == {"m0.l": 2, "m0.p": 1.5, "m0.s": 0, "m1": 2.5, "m2": 4, "m3": -1.5}


def test_only_calibrated_lengths_are_millimetres():
    protocol = template({"distance": ["x", "y"]}, {"angle": ["x", "o", "y"], "signed": False})
    assert [(m.value, m.unit) for m in lf.measure(protocol, points())] == [
        (5, "units"),
        (90, "degrees"),
    ]
    calibrated = lf.measure(protocol, replace(points(), mm_per_unit=0.5))
    assert [(m.value, m.unit) for m in calibrated] == [(2.5, "mm"), (90, "degrees")]


def test_a_measurement_inherits_its_worst_point_until_a_person_has_looked():
    protocol = template(
        {"distance": ["o", "x"]}, {"distance": ["o", "y"]}, {"difference": ["m0", "m1"]}
    )
    doubted = changed(points(), "x", state=lf.State.PREDICTED, status=lf.Status.REVIEW)

    def statuses(landmarks):
        return [str(result.status) for result in lf.measure(protocol, landmarks)]

    assert statuses(doubted) == ["review", "ok", "review"]
    assert statuses(changed(doubted, "x", state=lf.State.CORRECTED)) == ["ok"] * 3
    lost = changed(doubted, "y", position=None)
    assert statuses(lost) == ["review", "not_found", "not_found"]
    assert [result.value for result in lf.measure(protocol, lost)] == [4, None, None]


@pytest.mark.parametrize("label", ["y", "x"])
def test_there_is_no_value_without_a_side_or_a_line(label):
    protocol = template({"distance_to_line": ["p", "o", "x"], "positive_towards": "y"})
    landmarks = changed(points(), label, position=None if label == "y" else (0, 0, 0))
    assert lf.measure(protocol, landmarks)[0].value is None


@needs_real_data
def test_anb_is_negative_in_about_a_third_of_real_cephalograms():
    cases = lf.load_cases(DATA / "ceph" / "train").cases
    angles = [
        {"name": "SNA", "angle": ["sella", "nasion", "a_point"], "signed": False},
        {"name": "SNB", "angle": ["sella", "nasion", "b_point"], "signed": False},
        {"name": "by difference", "difference": ["SNA", "SNB"]},
        {"name": "ANB", "angle": ["a_point", "nasion", "b_point"], "positive_towards": "sella"},
    ]
    labels = list(cases[0].landmarks.labels)
    protocol = lf.Template.from_json({"landmarks": labels, "measurements": angles})
    values = np.array([[m.value for m in lf.measure(protocol, c.landmarks)] for c in cases])
    assert values[:, 3] == pytest.approx(values[:, 2])
    assert 0.2 < (values[:, 3] < 0).mean() < 0.45


FRAME = {
    "origin": "o",
    "axis": {"from": "o", "to": "x", "direction": "anterior"},
    "plane": {"from": "o", "to": "y", "direction": "superior"},
}


@pytest.mark.parametrize("seed", range(4))
def test_the_frame_puts_its_points_on_their_axes_without_mirroring(seed):
    transform = lf.alignment(points(seed), template(frame=FRAME))
    aligned = transform_points(transform, points(seed).positions)
    assert aligned[:3] == pytest.approx(np.array([(0, 0, 0), (0, -4, 0), (0, 0, 3)]))
    assert np.linalg.det(transform) == pytest.approx(1)


@pytest.mark.parametrize(("direction", "degrees"), [("left", 0), ("posterior", 90), ("right", 180)])
def test_a_frame_without_a_plane_turns_as_little_as_it_can(direction, degrees):
    frame = {"origin": "o", "axis": FRAME["axis"] | {"direction": direction}}
    expected = Rotation.from_euler("z", degrees, degrees=True).as_matrix()
    assert lf.alignment(points(), template(frame=frame))[:3, :3] == pytest.approx(expected)


def test_without_a_frame_a_scan_is_turned_to_the_usual_orientation():
    partial = changed(points(3), "p", position=None)
    transform = lf.alignment(partial, None, points().positions)
    assert transform_points(transform, points(3).positions) == pytest.approx(points().positions)


def test_a_frame_names_the_points_that_it_lacks():
    with pytest.raises(lf.InputError, match="not placed: y"):
        lf.alignment(changed(points(), "y", position=None), template(frame=FRAME))


def test_itk_reads_the_transform_file_as_the_way_from_the_frame_to_the_scan(tmp_path):
    transform = lf.alignment(points(1), template(frame=FRAME))
    (tmp_path / "t.tfm").write_text(transform_file_text(transform))
    resampling = SimpleITK.ReadTransform(str(tmp_path / "t.tfm"))
    assert resampling.TransformPoint((0, -4, 0)) == pytest.approx(points(1)["x"])


def test_slicer_moves_a_scan_into_the_frame_with_the_transform_file(tmp_path):
    slicer = pytest.importorskip("slicer")
    (tmp_path / "t.tfm").write_text(
        transform_file_text(lf.alignment(points(1), template(frame=FRAME)))
    )
    scene = slicer.vtkMRMLScene()
    node = scene.AddNewNodeByClass("vtkMRMLTransformNode")
    storage = scene.AddNewNodeByClass("vtkMRMLTransformStorageNode")
    storage.SetFileName(str(tmp_path / "t.tfm"))
    assert storage.ReadData(node)
    moved_ras = node.GetTransformToParent().TransformPoint(points(1)["x"] * (-1, -1, 1))
    assert moved_ras == pytest.approx((0, 4, 0), abs=1e-6)
