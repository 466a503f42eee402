"""Prediction on scans as they come."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

import LandmarkFernsLib as lf
from LandmarkFernsLib.core.geometry import make_affine
from LandmarkFernsLib.files.images import ImageFile
from Testing import changes
from Testing.locator.helpers import errors, statuses


def test_unseen_scans_are_found_to_half_a_voxel(trial):
    model, case = trial
    found = model.predict(case.image)
    assert errors(found, case.true_positions).mean() < 0.5 * case.image.spacing[0]
    assert (found.recognised, found.notes) == (True, ())


def test_axis_order_direction_and_origin_do_not_change_the_answer(trial):
    model, case = trial
    image, expected = case.image, model.predict(case.image).best_guess
    for order, flipped in zip(itertools.permutations(range(3)), itertools.cycle(range(3))):
        flip = np.where(np.arange(3) == flipped, -1, 1)
        affine = image.index_to_lps @ make_affine(np.diag(flip), (flip < 0) * (image.size - 1))
        affine = make_affine(np.eye(3), np.array([700, -90, 31])) @ affine[:, [*order, 3]]
        voxels = np.flip(image.voxels.T, flipped).transpose(order).T
        found = model.predict(lf.Image(voxels, affine))
        assert errors(found, np.add(expected, (700, -90, 31))).max() < 0.1 * image.spacing[0]


def test_a_2d_image_may_lie_in_any_plane(profile_model, profiles):
    case, sagittal = profiles[-1], np.eye(4)[[2, 0, 1, 3]]
    found = profile_model.predict(
        replace(case.image, index_to_lps=sagittal @ case.image.index_to_lps)
    )
    expected = profile_model.predict(case.image).best_guess[:, [2, 0, 1]]
    assert errors(found, expected).max() < 0.01


@pytest.mark.parametrize(
    "change",
    [
        changes.rotated,
        changes.scaled(0.7),
        changes.scaled(1.4),
        changes.off_centre,
        changes.gain_and_offset,
        changes.gamma,
        changes.bias_field,
        changes.ct_padding,
        changes.metal_and_nan,
        changes.noisy,
    ],
)
def test_a_changed_scan_is_still_found(trial, change):
    model, case = trial
    image, points = change(case.image, case.true_positions, np.random.default_rng(1))
    assert errors(model.predict(image), points).mean() < 0.6 * image.spacing[0]


@pytest.mark.parametrize("factor", [0.001, 0.25, 1000])
def test_a_wrong_spacing_is_found_and_noted(trial, factor):
    model, case = trial
    image, points = changes.scaled(factor)(case.image, case.true_positions, None)
    found, plain = model.predict(image), model.predict(case.image)
    assert errors(found, points).mean() < 0.5 * image.spacing[0]
    assert "spacing" in found.notes[0]
    assert np.median(
        [a.radius / b.radius for a, b in zip(found, plain, strict=True)]
    ) == pytest.approx(factor, rel=0.3)


def test_a_jpeg_reduced_for_a_false_spacing_is_read_again(profile_model, profiles, tmp_path):
    import PIL.Image

    case = profiles[-1]
    grey = np.interp(case.image.voxels[0], np.percentile(case.image.voxels, (0, 100)), (0, 255))
    PIL.Image.fromarray(grey.astype(np.uint8)).save(tmp_path / "a.jpg", quality=95, dpi=(300, 300))
    file = ImageFile(tmp_path / "a.jpg")
    assert file.load(0.8).reduction == 4
    pixels = file.header().to_index(profile_model.predict(file).best_guess)
    expected = case.image.to_index(case.true_positions)
    assert np.linalg.norm(pixels - expected, axis=1).mean() < 0.6


def test_a_mirrored_picture_is_found_and_noted(profile_model, profiles):
    image, points = changes.mirrored(profiles[-1].image, profiles[-1].true_positions, None)
    found = profile_model.predict(image)
    assert errors(found, points).mean() < 0.5 * image.spacing[0]
    assert "mirrored" in found.notes[0]


def test_left_and_right_never_swap_on_a_symmetric_picture(heads):
    def from_the_front(case):
        indices = case.image.to_index(case.true_positions)[:, [0, 2, 1]] * (4, 4, 0)
        image = lf.Image(case.image.voxels.mean(axis=1), np.diag([4, 4, 4, 1.0]))
        return lf.Case(
            case.name, image, lf.Landmarks.from_positions(case.landmarks.labels, indices)
        )

    cases = [from_the_front(case) for case in heads]
    model = lf.train(cases[:6])
    for seed, case in enumerate(cases[6:] * 2):
        image, points = changes.rotated(
            case.image, case.true_positions, np.random.default_rng(seed)
        )
        found = model.predict(image)
        assert errors(found, points).max() < 20
        assert not any("mirrored" in note for note in found.notes)


@pytest.mark.parametrize("seed", range(3))
def test_points_cropped_away_are_not_found_and_the_rest_are(trial, seed):
    model, case = trial
    image, points = changes.cropped(case.image, case.true_positions, np.random.default_rng(seed))
    found, outside = (
        model.predict(image),
        image.distance_outside(points) / changes.radius_of(points),
    )
    assert (statuses(found)[outside > 0.1] == "not_found").all()
    assert np.isnan(found.positions[outside > 0.1]).all()
    assert errors(found, points)[outside < -0.1].mean() < image.spacing[0]


def test_a_point_under_a_hole_is_not_ok(trial):
    model, case = trial
    radius = 0.15 * changes.radius_of(case.true_positions)
    for number, centre in enumerate(case.true_positions):
        assert (
            statuses(model.predict(changes.with_hole(case.image, centre, radius)))[number] != "ok"
        )


@pytest.mark.parametrize("kind", ["blank", "nan", "noise", "clouds", "tiny"])
def test_an_image_without_the_anatomy_is_refused(profile_model, kind):
    noise = np.random.default_rng(0).normal(size=(192, 192))
    voxels = {
        "blank": 0 * noise,
        "nan": np.nan * noise,
        "noise": noise,
        "clouds": ndimage.gaussian_filter(noise, 4),
        "tiny": noise[:2, :2],
    }[kind]
    found = profile_model.predict(lf.Image(voxels, np.eye(4)))
    assert not found.recognised
    assert set(statuses(found)) == {"not_found"}
    assert found.notes == ("the image does not look like the training images",)


def test_a_volume_is_no_input_for_a_2d_model(profile_model, heads):
    with pytest.raises(lf.InputError, match="3D, but the model is for 2D"):
        profile_model.predict(heads[0].image)


def test_radii_cover_most_unseen_points_and_tolerance_only_adds_review(profile_model, profiles):
    evaluation = lf.evaluate(profile_model, profiles[12:])
    assert 0.8 <= evaluation.doubt.covered < 1
    assert evaluation.doubt.review < 0.35
    assert evaluation.mean == pytest.approx(np.mean(profile_model.info.expected_error), rel=0.35)
    plain = evaluation.predictions[0]
    radii = np.array([point.radius for point in plain])
    strict = profile_model.predict(profiles[12].image, tolerance=np.median(radii))
    assert (
        (statuses(strict) == "ok") == (statuses(plain) == "ok") & (radii <= np.median(radii))
    ).all()


def test_threads_do_not_change_a_prediction(trial):
    model, case = trial
    assert model.predict(case.image, threads=1) == model.predict(case.image, threads=3)
