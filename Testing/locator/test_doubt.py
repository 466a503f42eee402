from dataclasses import replace

import numpy as np

import LandmarkFernsLib as lf
from LandmarkFernsLib.stages import confidence
from Testing.locator.helpers import only


def test_no_point_is_ok_on_a_scan_that_looks_unfamiliar(profile_model, profiles, monkeypatch):
    image = profiles[-1].image
    assert lf.Status.OK in profile_model.predict(image).status.values()
    monkeypatch.setattr(confidence, "_UNFAMILIAR", 10.0)
    result = profile_model.predict(image)
    assert set(result.status.values()) == {lf.Status.REVIEW}
    assert any("looks unlike" in note for note in result.notes)


def test_a_tolerance_is_in_millimetres_however_the_image_is_calibrated(profile_model, profiles):
    image = profiles[-1].image
    tolerance = np.median(list(profile_model.predict(image).radius.values()))
    in_mm, in_cm = (replace(image, mm_per_unit=unit) for unit in (1.0, 10.0))
    expected = profile_model.predict(in_mm, tolerance=tolerance).status
    assert set(expected.values()) == {lf.Status.OK, lf.Status.REVIEW}
    assert profile_model.predict(in_cm, tolerance=10 * tolerance).status == expected


def test_a_huge_radius_is_not_ok_even_if_training_made_it_look_usual(profiles):
    cases = only(profiles[:4], profiles[0].landmarks.labels[:5])
    blank = [
        replace(case, image=replace(case.image, voxels=np.full((192, 192), 7 + number)))
        for number, case in enumerate(cases[:3])
    ]
    found = lf.train([*blank, cases[3]]).predict(profiles[-1].image)
    assert [point.radius for point in found if point.status == "ok" and point.radius > 30] == []
