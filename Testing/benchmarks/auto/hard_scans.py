"""Test scans changed in the ways that real ones differ from a training set."""

import numpy as np
from scipy import ndimage

from LandmarkFernsLib import Image
from LandmarkFernsLib.core.parallel import ordered_map
from Testing import changes
from Testing.benchmarks.page import table

from .sets import CALIBRATED, model_of, split

SCANS = {"ceph": 40, "brain": 20, "mouse": 12}
HOLES_IN_A_SCAN = {"ceph": 2, "brain": 3, "mouse": 5}
HOLE, BORDER = 0.15, 0.1  # of the shape's radius

CHANGES = {
    "Rotated at random, and resampled": (changes.rotated, 1.2),
    "0.7 times the size": (changes.scaled(0.7), 1.2),
    "1.4 times the size": (changes.scaled(1.4), 1.2),
    "Off-centre in a noisy field three times as wide": (changes.off_centre, 1.2),
    "Spacing of 1": (changes.with_spacing(1), 1.2),
    "Spacing in micrometres": (changes.scaled(1000), 1.2),
    "Mirrored (2D only)": (changes.mirrored, 1.2),
    "Other gain and offset": (changes.gain_and_offset, 1.2),
    "Gamma of 0.6 or 1.6": (changes.gamma, 1.2),
    "Bias field of 30% along each axis": (changes.bias_field, 1.2),
    "CT padding of -3024": (changes.ct_padding, 1.2),
    "Metal-bright and NaN voxels": (changes.metal_and_nan, 1.2),
    "Noise of 5% of the range": (changes.noisy, 1.5),
    "Slices (in 2D, rows) twice as thick": (changes.thick_slices, 1.5),
}


def _each_scan(name, trial, repeats=1):
    model_of(name)  # Trained here, before the threads ask for it.

    def run(number):
        case = split(name)[1][number // repeats]
        return trial(case.image.load(0.2), case.true_positions, np.random.default_rng(number))

    return np.array(list(ordered_map(run, range(SCANS[name] * repeats), None)), float)


def _predict(name, image, points):
    found = model_of(name).predict(image, threads=1)
    status = np.array([point.status.value for point in found])
    return np.linalg.norm(found.best_guess - points, axis=1), status == "ok", status == "not_found"


def _changed(name, change):
    """[scans, (error, ok, not found, distance outside), landmarks], lengths as before the change."""

    def trial(image, points, random):
        radius = changes.radius_of(points)
        image, points = change(image, points, random)
        errors, ok, absent = _predict(name, image, points)
        new_radius = changes.radius_of(points)
        return errors * radius / new_radius, ok, absent, image.distance_outside(points) / new_radius

    return _each_scan(name, trial)


def _holed(name):
    def trial(image, points, random):
        centre, radius = random.choice(points), HOLE * changes.radius_of(points)
        outcome = _predict(name, changes.with_hole(image, centre, radius), points)
        return *outcome, np.linalg.norm(points - centre, axis=1) / radius

    return _each_scan(name, trial, HOLES_IN_A_SCAN[name])


def _foreign(name):
    """For each image that is not the model's anatomy: refused, and the points that were ok."""
    own = split(name)[1][0].image.load(0.4)
    noise = np.random.default_rng(0).standard_normal(own.voxels.shape, np.float32)
    made = (0 * noise, noise, ndimage.gaussian_filter(noise, 3))
    other = {"ceph": "photos", "brain": "mouse", "mouse": "brain"}[name]
    images = [Image(voxels, own.index_to_lps) for voxels in made]
    images += [case.image for case in split(other)[1][:7]]
    model = model_of(name)
    results = ordered_map(lambda image: model.predict(image, threads=1), images, None)
    return [(not r.recognised, sum(point.status == "ok" for point in r)) for r in results]


def _ratio(errors, plain, limit):
    ratio = errors.mean() / plain.mean()
    return f"{ratio:.2f}" if ratio <= limit else f"**{ratio:.2f}**"


def _column(lab, name):
    plain = lab.result(f"{name} untouched", _changed, name, changes.untouched)[:, 0]
    cells = [f"{plain.mean():.3g} mm"]
    for title, (change, limit) in CHANGES.items():
        if change is changes.mirrored and name != "ceph":
            cells.append("")
        else:
            cells.append(
                _ratio(lab.result(f"{name} {title}", _changed, name, change)[:, 0], plain, limit)
            )
    errors, ok, absent, outside = lab.result(
        f"{name} cut", _changed, name, changes.cropped
    ).swapaxes(0, 1)
    inner, outer = outside < -BORDER, outside > BORDER
    cells += [
        _ratio(errors[inner], plain[inner], 1.2),
        f"{ok[outer].sum():.0f} of {outer.sum()}",
        f"{absent[outer].mean():.0%}",
    ]
    errors, ok, _, away = lab.result(f"{name} hole", _holed, name).swapaxes(0, 1)
    plain = np.repeat(plain, HOLES_IN_A_SCAN[name], axis=0)
    cells += [f"{1 - ok[away == 0].mean():.0%}", _ratio(errors[away > 2], plain[away > 2], 1.2)]
    refused, ok = lab.result(f"{name} foreign", _foreign, name).T
    return [*cells, f"{refused.sum()} of {len(refused)}", str(ok.sum())]


def section(lab):
    titles = {
        "Untouched: mean error": "",
        **{title: limit for title, (_, limit) in CHANGES.items()},
        "A third of the points cropped away: those well inside": 1.2,
        "... those outside that are `ok`": "none",
        "... those outside that are `not_found`": "95%",
        "A black hole over a point: it is not `ok`": "90%",
        "... points two hole radii away": 1.2,
        "Other anatomy, a blank image, noise: refused": "all",
        "... their points that are `ok`": "none",
    }
    columns = [_column(lab, name) for name in CALIBRATED]
    header = ("Change", *(f"`{name}`, {SCANS[name]} scans" for name in CALIBRATED), "Target")
    return f"""\
## Scans as they come

The first test scans of each set, changed by `Testing/changes.py`. A plain number is the mean error
over that of the same points untouched. "Inside" and "outside" leave out a border of {BORDER} of the
shape's radius, and a hole's radius is {HOLE} of it.

{table(header, zip(titles, *columns, titles.values(), strict=True))}
"""
