"""Five-atlas registration on two brains. Needs a quiet machine."""

import sys
import time

import numpy as np

from Testing.benchmarks.page import hardware, seconds, table

from . import peers
from .sets import errors_of, model_of, split


def section(lab):
    train, test = split("brain")
    model, cases = model_of("brain"), test[:2]
    peer, found, start = peers.Elastix(train[:5]), [], time.perf_counter()
    for case in cases:
        found.append(peer.predict(case.image.path))
        print(f"  {case.name}: done at {time.perf_counter() - start:.0f} s", file=sys.stderr)
    theirs = (time.perf_counter() - start) / len(cases)
    ours = np.mean([seconds(model.predict, case.image.path) for case in cases])
    truth = np.array([case.true_positions for case in cases])
    their_error = np.linalg.norm(truth - found, axis=2).mean()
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
B-spline maps from each of the first five training scans, and takes the median. Two scans settle the
time, but say little about the error.

{table(("Tool", "Mean error", "Time for a scan"), rows)}
"""
