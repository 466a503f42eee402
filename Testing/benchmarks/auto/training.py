"""Training as it really goes: few cases, few landmarks, and mistakes."""

from dataclasses import replace

import numpy as np

import LandmarkFernsLib as lf
from Testing.benchmarks.page import table, verdict

from .sets import errors_of, model_of, split

FEW_CASES = {1: 2.9, 3: 2.0, 10: 1.6}
MIDLINE = ("third_ventricle", "fourth_ventricle")


def _from_few(count):
    train, test = split("ceph")
    draws = (train[start : start + count] for start in range(0, 50, 10))
    return [errors_of(lf.train(draw), test).mean() for draw in draws]


def _from_two_points():
    def midline(cases):
        return [
            replace(c, landmarks=lf.Landmarks(tuple(map(c.landmarks.point, MIDLINE))))
            for c in cases
        ]

    train, test = split("brain")
    columns = [model_of("brain").labels.index(label) for label in MIDLINE]
    full = errors_of(model_of("brain"), test)[:, columns]
    return errors_of(lf.train(midline(train)), midline(test)).mean(), full.mean()


def _spoil(cases, count, random):
    """Swaps and 15 mm slips in turn; also each one's case and labels."""
    cases, planted = list(cases), []
    for number, chosen in enumerate(np.resize(random.permutation(len(cases)), count)):
        labels, points = cases[chosen].landmarks.labels, cases[chosen].landmarks.positions
        which = random.choice(len(labels), 1 + number % 2, replace=False)
        angle = random.uniform(0, 2 * np.pi)
        slip = 15 * np.array([np.cos(angle), np.sin(angle), 0]) * (len(which) == 1)
        points[which] = points[which[::-1]] + slip
        cases[chosen] = replace(
            cases[chosen], landmarks=lf.Landmarks.from_positions(labels, points)
        )
        planted.append((cases[chosen].name, {labels[one] for one in which}))
    return cases, planted


def _named_among_first_fifteen():
    cases, planted = _spoil(split("ceph")[0], 10, np.random.default_rng(0))
    findings = lf.check(cases)[:15]
    return sum(
        any(f.case == name and labels & set(f.labels) for f in findings) for name, labels in planted
    )


def _cost_of_mistakes():
    train, test = split("ceph")
    # Half of the mistakes are swaps, which spoil two points.
    cases, _ = _spoil(train, round(0.05 * len(train) * 19 / 1.5), np.random.default_rng(1))
    return errors_of(lf.train(cases), test).mean() / errors_of(model_of("ceph"), test).mean() - 1


def section(lab):
    rows = []
    for count, target in FEW_CASES.items():
        errors = lab.result(f"ceph from {count}", _from_few, count)
        median = np.median(errors)
        measured = f"{median:.2f} mm ({errors.min():.2f} to {errors.max():.2f})"
        title = f"`ceph` from {count} of its cases: median of five disjoint draws"
        rows.append((title, measured, f"{target} mm ({verdict(median <= target)})"))
    two, full = lab.result("brain two points", _from_two_points)
    named = lab.result("ceph findings", _named_among_first_fifteen)
    cost = lab.result("ceph mistakes", _cost_of_mistakes)
    rows += [
        (
            "`brain` from two midline points, against their error in the full model",
            f"{two:.2f} mm, {two / full:.2f} times",
            f"1.3 times ({verdict(two <= 1.3 * full)})",
        ),
        (
            "Ten swaps and 15 mm slips planted in `ceph`: named in the first fifteen findings",
            named,
            f"9 ({verdict(named >= 9)})",
        ),
        (
            "5% of `ceph`'s training points so spoiled: change in test error",
            f"{cost:+.1%}",
            f"under 5% ({verdict(cost < 0.05)})",
        ),
    ]
    return f"## Training as it really goes\n\n{table(('Trial', 'Result', 'Target'), rows)}\n"
