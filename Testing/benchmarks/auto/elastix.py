"""Five-atlas registration on two brains. Needs a quiet machine."""

import time

import numpy as np

from Testing.benchmarks.page import hardware, seconds, table

from . import peers
from .sets import errors_of, model_of, split


def section(lab):
    train, test = split("brain")
    model, cases = model_of("brain"), test[:2]
    start = time.perf_counter()
    found = np.array([peers.elastix(train[:5], case) for case in cases])
    theirs = (time.perf_counter() - start) / len(cases)
    ours = np.mean([seconds(model.predict, case.image.path) for case in cases])
    their_error = np.linalg.norm(found - [case.true_positions for case in cases], axis=2).mean()
    rows = [
        ("elastix", f"{their_error:.2f} mm", f"{theirs:.0f} s"),
        (
            "LandmarkFerns",
            f"{errors_of(model, cases).mean():.2f} mm",
            f"{ours:.3f} s, {theirs / ours:,.0f} times faster",
        ),
    ]
    return f"""\
## Beside atlas registration

The first two test scans of `brain`, on {hardware()}. elastix runs its default rigid, affine and
B-spline maps from each of the first five training scans, and takes the median.

{table(("Tool", "Mean error", "Time for a scan"), rows)}
"""
