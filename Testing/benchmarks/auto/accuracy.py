"""Errors on the test folders, and how well the model knows them."""

import numpy as np

import LandmarkFernsLib as lf
from Testing.benchmarks.page import table, verdict
from Testing.shared_data import DATA

from .sets import CALIBRATED, errors_of, model_of, split

TARGETS = {
    "normal": {"ceph": 1.22, "hand": 0.88, "brain": 0.75, "mouse": 0.140, "photos": 1.7},
    "high": {"ceph": 1.12, "hand": 0.80, "brain": 0.68, "mouse": 0.130, "photos": 1.5},
}
CEPH_WITHIN_2_MM = {"normal": 0.85, "high": 0.88}


def _errors(name, effort):
    if name == "hand":
        return lf.crossval(DATA / "hand", folds="loo", effort=effort)[0].errors
    errors = errors_of(model_of(name, effort), split(name)[1])
    return errors / split(name)[1][0].image.header().spacing[0] if name == "photos" else errors


def error_table(lab, effort):
    rows = []
    for name, target in TARGETS[effort].items():
        errors = lab.result(f"{name} {effort}", _errors, name, effort)
        figures = errors.mean(), np.median(errors), np.percentile(errors, 90)
        unit, digits = "px" if name == "photos" else "mm", 3 if name == "mouse" else 2
        cells = [f"{figure:.{digits}f} {unit}" for figure in figures]
        excess = figures[0] / target - 1
        outcome = verdict(excess <= 0) + (f", by {excess:.1%}" if excess > 0 else "")
        rows.append((f"`{name}`", *cells, f"{target:.{digits}f} ({outcome})"))
        if name == "ceph":
            within, wanted = (errors <= 2).mean(), CEPH_WITHIN_2_MM[effort]
    return f"""\
{table(("Set", "Mean error", "Median", "90th percentile", "Target mean"), rows)}

On `ceph`, {within:.1%} of the points lie within 2 mm; the target is {wanted:.0%} ({verdict(within >= wanted)})."""


def _doubt(name):
    evaluation = lf.evaluate(model_of(name), split(name)[1])
    doubt, errors = evaluation.doubt, evaluation.errors
    expected = np.array(model_of(name).info.expected_error)
    # The rival rule: send the same hardest landmarks to review in every scan, as many as we do.
    hardest = np.argsort(-expected)[: int(np.ceil(doubt.review * len(expected)))]
    worst = errors >= np.quantile(errors, 0.95)
    fixed_rule = worst[:, hardest].sum() / worst.sum()
    shares = doubt.covered, doubt.review, doubt.not_found, doubt.worst_flagged, fixed_rule
    return *shares, errors.size, expected.mean()


def section(lab):
    doubts = np.array([lab.result(f"{name} doubt", _doubt, name) for name in CALIBRATED])
    rows = [
        (f"`{name}`", *(f"{share:.1%}" for share in row[:5]), f"{row[6]:.3g} mm")
        for name, row in zip(CALIBRATED, doubts, strict=True)
    ]
    pooled = np.average(doubts[:, :5], axis=0, weights=doubts[:, 5])
    rows.append(("All points", *(f"{share:.1%}" for share in pooled), ""))
    rows.append(("Target", "85 to 95%", "at most 20%", "under 0.5%", "65% of all", "", ""))
    header = (
        "Set",
        "Within radius",
        "`review`",
        "`not_found`",
        "Worst 5% flagged",
        "By a fixed list of hard landmarks",
        "Error that `train` foretold",
    )
    return f"""\
## Accuracy

Distances from the annotations. A point wrongly `not_found` enters at its best guess.

{error_table(lab, "normal")}
GPU networks are published at 1.20 mm (SpatialConfiguration-Net) and 1.12 mm (FARNet), on a test set
that keeps the repeated images.

## Knowing when it is wrong

{table(header, rows)}
"""
