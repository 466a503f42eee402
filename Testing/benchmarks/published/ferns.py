"""The global pass (section 6.4.3) and its refinements (6.4.4)."""

from functools import cache

import numpy as np

from LandmarkFernsLib.evaluation.losses import lad
from LandmarkFernsLib.phantoms import body
from Testing.benchmarks.page import table, verdict

from .experiments import brain, distances
from .page import cumulative, panels, picture

# Mean errors in mm of plain and robust ferns on head CT, then on head MRI (Tables 6.7 to 6.10).
PUBLISHED_GLOBAL = {
    "GaussianTests": ("16.3 / 11.1", "101.5 / 64.1"),
    "GaussLBP": ("17.5 / 12.9", "104.9 / 79.2"),
    "BRIEF": ("20.9 / 13.8", "failed / 57.8"),
    "cuboidalBRIEF": ("18.4 / 9.3", "134.7 / 49.6"),
}
WIDE = {"reach": 4, "ferns": 30, "depth": 10, "kappa": 10}
THESIS_REFINEMENT = {"local_ferns": 14, "local_depth": 6, "spread": 2, "iterations": 3}
# Each row's method and settings, and the thesis's mean errors on head CT and whole-body CT.
PASSES = {
    "`ferns-global`": ("ferns-global", {}, 9.34, 15.72),
    "`ferns`, as in the thesis": ("ferns", THESIS_REFINEMENT, 8.61, 15.59),
    "`ferns`": ("ferns", {}, "", ""),
    "`ferns-classify`": ("ferns-classify", {}, 8.37, 13.05),
    "`ferns-global`, wide": ("ferns-global", WIDE, "", ""),
}


@cache
def bodies():
    cases = [body(seed) for seed in range(20)]
    return cases[:15], cases[15:]


def _misses(lab, data, method, settings):
    def experiment():
        training, tested = data()
        return lab.misses(lab.train(training, method, **settings), tested)

    name = " ".join([data.__name__, method, *(f"{k}={v}" for k, v in settings.items())])
    return lab.result(name, experiment)


def _mean_shape(data, centred):
    """Misses of the mean training points, in LPS or from each image's centre."""

    def origin(case):
        image = case.image.load()
        return image.to_lps((image.size - 1) / 2) * centred

    training, tested = ([case.true_positions - origin(case) for case in part] for part in data())
    return np.mean(training, axis=0) - tested


def _global_table(lab):
    """The table, and plain ferns' error over robust ones' with both settings."""
    rows, ratios = [], []
    for feature, published in PUBLISHED_GLOBAL.items():
        ours = [
            _misses(lab, brain, "ferns-global", {"feature": feature, "learner": learner, **more})
            for more in ({}, WIDE)
            for learner in ("plain", "robust")
        ]
        means = np.reshape([distances(misses).mean() for misses in ours], (2, 2))
        ratios.append(means[:, 0] / means[:, 1])
        rows.append((feature, *published, *(f"{a:.1f} / {b:.1f}" for a, b in means)))
    header = "Plain / robust", "Thesis, head CT", "Thesis, head MRI", "Ours", "Ours, wide"
    return table(header, rows), np.mean(ratios, axis=0)


def _summary(misses):
    errors, absolute = distances(misses), lad(0 * misses, misses, axis=-1)
    return f"{errors.mean():.1f} / {np.median(errors):.1f} / {absolute.mean():.1f}"


def section(lab):
    results = {
        data: {
            "Mean shape": lab.result(f"{data.__name__} mean", _mean_shape, data, False),
            "Mean shape, from the image's centre": lab.result(
                f"{data.__name__} centred", _mean_shape, data, True
            ),
            **{row: _misses(lab, data, *passes[:2]) for row, passes in PASSES.items()},
        }
        for data in (brain, bodies)
    }
    rows = []
    for row in results[brain]:
        head, whole = PASSES[row][2:] if row in PASSES else ("", "")
        rows.append(
            (row, head, _summary(results[brain][row]), whole, _summary(results[bodies][row]))
        )
    figure, both = panels(2)
    shown = ("Mean shape", *PASSES)
    for axes, data, title, longest in zip(
        both, results, ("brain", "whole-body phantoms"), (25, 80), strict=True
    ):
        errors = {row.replace("`", ""): distances(results[data][row]) for row in shown}
        cumulative(axes, title, errors, longest)
    mean = {
        data: {row: distances(m).mean() for row, m in results[data].items()} for data in results
    }
    refined = all(
        max(errors["`ferns`"], errors["`ferns-classify`"]) < errors["`ferns-global`"]
        for errors in mean.values()
    )
    global_table, ratios = _global_table(lab)
    header = (
        "Mean / median / mean LAD, mm",
        "Thesis, head CT",
        "`brain`",
        "Thesis, whole body",
        "Phantoms",
    )
    return f"""\
## The global pass (section 6.4.3)

Mean errors in mm of `ferns-global`, trained on the 20 training scans of `brain` and tested on the
other 20, with one seed. "Ours" has the thesis's settings. "Wide" is
`{" ".join(f"--set {name}={value}" for name, value in WIDE.items())}`.

{global_table}

The thesis finds RobustBRRFerns' error about half that of plain ferns. Here plain ferns' error over
RobustBRRFerns', averaged over the features, is {ratios[0]:.2f} with the thesis's settings and
{ratios[1]:.2f} with the wide ones. With its settings, 14 ferns of 64 cells that look only 5 to 10
mm around a voxel learn little about where it is, and κ = 100 mm gives all cells much the same
confidence.
Both learners then do little more than find the middle of the anatomy; the next table has the mean
shape for comparison.

## The refinements (section 6.4.4)

`brain` as above, and 20 whole-body phantoms with 57 landmarks and voxels of about 8 mm, 15 for
training. "As in the thesis" is
`{" ".join(f"--set {name}={value}" for name, value in THESIS_REFINEMENT.items())}`.

{table(header, rows)}

{picture(figure, "refinement", "Cumulative errors of the global pass and both refinements")}

Our targets: both refinements beat the global pass on both sets ({verdict(refined)}), and `ferns`
reaches 4 mm on `brain` ({verdict(mean[brain]["`ferns`"] <= 4)}).

The thesis gains under a tenth from regression refinement. Ferns predict only a part of each
displacement, because they average cells that are wide, so three steps cover a part of the way; and
training voxels spread over twice the error make the cells wider still. Our defaults use finer
ferns, half the spread, and as many steps as it takes.
"""
