"""Tables 4.1 and 4.2 of the thesis."""

from functools import partial

import numpy as np
from sklearn.ensemble import RandomForestRegressor

from LandmarkFernsLib.evaluation.losses import rss
from LandmarkFernsLib.learners.regressors import (
    BoostedRandomRegressionFerns,
    RandomRegressionFerns,
    RobustBRRFerns,
)
from Testing.benchmarks.page import table

from .page import panels, picture

END, TESTED = 6.5, 650
HALF_WIDTHS = (0.2, 0.4, 0.8)
PLAIN, FOREST, ROBUST = "Random regression ferns", "Random forest", "RobustBRRFerns"
PUBLISHED = {
    "sine": {
        PLAIN: (46.40, 49.55, 62.73),
        FOREST: (8.26, 23.01, 99.33),
        ROBUST: (6.55, 14.23, 26.49),
    },
    "sinc": {PLAIN: (107.34, 101.88, 103.73), ROBUST: (30.56, 29.41, 29.31)},
}


def sine(random, half_width):
    x, grid = random.uniform(0, END, (650, 1)), np.linspace(0, END, TESTED)[:, np.newaxis]
    noise = random.uniform(-half_width, half_width, len(x))
    return x, np.sin(x[:, 0]) + 10 + noise, grid, np.sin(grid[:, 0]) + 10


def sinc(random, half_width):
    x = random.uniform(-END, END, (2500 + TESTED, 2))
    norm = np.linalg.norm(x, axis=1)
    y = np.column_stack([np.sinc(norm / np.pi) + 10, norm])
    noise = random.normal(0, half_width / np.sqrt(3), y.shape)
    return x[TESTED:], (y + noise)[TESTED:], x[:TESTED], y[:TESTED]


def _learners(count, depth):
    plain = partial(RandomRegressionFerns, count, depth)
    robust = partial(RobustBRRFerns, count, depth, delta=2)
    return {
        PLAIN: plain,
        FOREST: RandomForestRegressor,
        ROBUST: robust,
        "Boosted ferns": partial(BoostedRandomRegressionFerns, count, depth, delta=2),
        "Random regression ferns, linear cells": partial(plain, cells="linear"),
        "Random regression ferns, Eq 4.17's weights": partial(plain, density="mixture"),
        "RobustBRRFerns, Eq 4.17's weights": partial(robust, density="mixture"),
        "RobustBRRFerns, learning rate 0": partial(robust, learning_rate=0),
    }


def _mean_rss(problem, learner, runs):
    def one(half_width, run):
        x, y, tested, truth = problem(np.random.default_rng(run), half_width)
        return rss(truth, learner(random_state=run).fit(x, y).predict(tested))

    return [np.mean([one(width, run) for run in range(runs)]) for width in HALF_WIDTHS]


def _compare(lab, problem, learners, runs):
    """The table, and the results in it. The first and third rows get the thesis's many runs."""
    name, results = problem.__name__, {}
    for row, learner in learners.items():
        count = runs if row in (PLAIN, ROBUST) else 10
        results[row] = lab.result(f"{name} {row}", _mean_rss, problem, learner, count)

    def cells(values):
        return " / ".join(f"{value:.1f}" for value in values)

    rows = [(row, cells(PUBLISHED[name].get(row, ())), cells(v)) for row, v in results.items()]
    ratios = [np.divide(source[PLAIN], source[ROBUST]) for source in (PUBLISHED[name], results)]
    rows.append(("**Plain over robust**", *map(cells, ratios)))
    return table(("Mean RSS, low / middle / high noise", "Thesis", "Ours"), rows), results


def _plot(learners, results):
    figure, (left, right) = panels(2)
    x, y, grid, truth = sine(np.random.default_rng(0), 0.4)
    left.plot(x, y, ".", color="0.8", markersize=3)
    left.plot(grid, truth, "k--", linewidth=1, label="truth")
    for number, name in enumerate((PLAIN, ROBUST, FOREST)):
        right.plot(HALF_WIDTHS, results[name], "o-", color=f"C{number}", label=f"{name}, ours")
        right.plot(HALF_WIDTHS, PUBLISHED["sine"][name], "x:", color=f"C{number}")
        if name != FOREST:
            left.plot(grid, learners[name]().fit(x, y).predict(grid), label=name)
    left.set(title="One run at the middle noise", xlabel="x", ylabel="y")
    right.set(title="Table 4.1 (dotted: thesis)", xlabel="our noise level a", ylabel="mean RSS")
    right.set_yscale("log")
    for axes in (left, right):
        axes.legend(fontsize="small")
    return picture(figure, "sine", "Fits to the sine, and their errors by noise level")


def section(lab):
    learners = _learners(20, 8)
    sine_table, results = _compare(lab, sine, learners, 100)
    sinc_table, _ = _compare(lab, sinc, _learners(25, 10), 50)
    return f"""\
## Sine and sinc (Tables 4.1 and 4.2)

The thesis gives the functions, the ferns (20 of depth 8; 25 of depth 10), Δ = 2 and the number of
runs (100; 50). Its three noise levels lie 1.1 dB apart, which cannot give its twelvefold range of
errors. It leaves the rest unsaid, and we assumed:

- x uniform in [0, {END}] with 650 training samples, and in [-{END}, {END}]² with 2,500.
- Noise uniform within ±a for a = 0.2, 0.4 (the value of Eq 4.29) and 0.8; for the sinc, Gaussian
  with the same variance.
- RSS against the noise-free function at {TESTED} test points.
- Constant cells, a learning rate of 0.5, and κ a fifth of the standard deviation of y.
- scikit-learn's forest with its defaults for the thesis's R forest. It and the rows that the thesis
  lacks are means of 10 runs.

Sine:

{sine_table}

Sinc:

{sinc_table}

{_plot(learners, results)}

The thesis's order of the two kinds of ferns reproduces. The gain comes from the interval tests,
which make more cells, and from the confidence, which silences wide cells. It does not come from
boosting: at Δ = 2 hardly a sample is a miss, and even a miss only shifts the range from which
thresholds are drawn, so a learning rate of 0 does as well. Plain ferns with linear cells, which
Pauly et al. propose, are the stronger baseline on these smooth functions. scikit-learn's default
forest grows down to single samples and so follows the noise.
"""
