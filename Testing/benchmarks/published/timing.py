"""Run times (section 6.5), and FAST-MCD against scikit-learn. Needs a quiet machine."""

import numpy as np
from sklearn.covariance import MinCovDet

from LandmarkFernsLib.methods import locator
from LandmarkFernsLib.votes.mcd import fast_mcd
from Testing.benchmarks.enlarging import whole_body
from Testing.benchmarks.page import hardware, seconds, table, verdict

from .experiments import distances

THESIS_SECONDS = 50


def _whole_body(lab):
    model = lab.train([whole_body(seed) for seed in range(4)], "ferns")
    case = whole_body(19)
    image = case.image.load()
    found = locator.predict(model, image, threads=lab.threads).best_guess
    taken = seconds(lambda: locator.predict(model, image, threads=lab.threads))
    return taken, distances(found - case.true_positions).mean()


def _mcd(count):
    random = np.random.default_rng(count)
    votes = random.normal(size=(count, 3)) * (1, 2, 3)
    votes[: count // 4] += random.normal(10, 5, (count // 4, 3))
    return seconds(lambda: fast_mcd(votes)), seconds(lambda: MinCovDet(random_state=0).fit(votes))


def section(lab):
    taken, error = _whole_body(lab)
    times = {count: _mcd(count) for count in (100, 500, 1000, 5000)}
    rows = [
        (count, f"{1000 * ours:.1f}", f"{1000 * theirs:.0f}", f"{theirs / ours:.0f}")
        for count, (ours, theirs) in times.items()
    ]
    faster = all(theirs >= 10 * ours for ours, theirs in times.values())
    return f"""\
## Run times (section 6.5)

Medians of five calls with compiled kernels, on {hardware()}.

`ferns` places 57 landmarks on a phantom enlarged to 256 x 256 x 950, in memory in **{taken:.1f} s**, with a
mean error of {error:.1f} mm after training on four others. The thesis takes {THESIS_SECONDS} s on
eight cores. Our target is a tenth of that ({verdict(taken <= THESIS_SECONDS / 10)}). Its lengths
scale with the anatomy, so on a body the refinement reads voxels of about 5 mm where the thesis
reads the scan's own.

FAST-MCD with its 500 starts, on 3D votes of which a quarter are outliers. `MinCovDet` makes 30
starts up to 500 votes. Our target is ten times its speed ({verdict(faster)}).

{table(("Votes", "`fast_mcd` (ms)", "`MinCovDet` (ms)", "Ratio"), rows)}
"""
