import numpy as np
import pytest
import SimpleITK

import LandmarkFernsLib as lf


def test_a_path_a_simpleitk_image_and_an_array_give_the_same_points(model, study, profiles):
    path = study / "new/head010.nrrd"
    expected = model.predict(path)
    assert np.linalg.norm(expected["chin"] - profiles[10].landmarks["chin"]) < 3
    for image in (str(path), SimpleITK.ReadImage(path), profiles[10].image):
        assert model.predict(image).positions == pytest.approx(expected.positions)


def test_a_bare_array_is_refused_since_it_has_no_place_in_space(model):
    with pytest.raises(lf.InputError, match="ndarray"):
        model.predict(np.zeros((9, 9)))


def test_a_saved_model_keeps_its_template_and_names_no_case(model, profile_template, tmp_path):
    model.save(tmp_path / "copy.lfm")
    copy = lf.load(tmp_path / "copy.lfm")
    assert (copy.template, copy.info) == (profile_template, model.info)
    assert "head0" not in repr([copy.info, copy.stored.stages])


@pytest.mark.parametrize("dimension", [2, 3])
def test_a_phantoms_landmarks_follow_its_anatomy(dimension):
    cases = [lf.phantoms.head(seed, dimension, size=64) for seed in range(4)]
    for case in cases:
        at = case.image.to_index(case.landmarks.positions).round().astype(int)
        values = dict(zip(case.landmarks.labels, case.image.voxels.T[tuple(at.T)], strict=True))
        assert values["nose_tip"] < 400 < 600 < values["gonion_L" if dimension == 3 else "gonion"]
    assert np.std([case.landmarks["chin"] for case in cases], axis=0).max() > 3
    assert np.array_equal(lf.phantoms.head(0, dimension, 64).image.voxels, cases[0].image.voxels)


def test_a_body_phantom_holds_57_landmarks():
    case = lf.phantoms.body(0, (32, 32, 110))
    assert (case.image.distance_outside(case.landmarks.positions) < 0).sum() == 57
