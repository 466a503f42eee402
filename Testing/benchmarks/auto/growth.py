"""Ten times the cases, landmarks and voxels. Needs a quiet machine."""

from dataclasses import replace

import numpy as np

import LandmarkFernsLib as lf
from Testing.benchmarks.enlarging import enlarged
from Testing.benchmarks.page import hardware, seconds, table

from .sets import split
from .speed import timed


def _with_more_landmarks(cases, times):
    """Points a little way from each landmark towards others, so that they move with the anatomy."""
    random, count = np.random.default_rng(0), len(cases[0].landmarks)
    own, other = np.tile(np.arange(count), times), random.integers(count, size=count * times)
    shares = random.uniform(0, 0.1, (count * times, 1))
    labels = [f"point{number}x" for number in range(count * times)]

    def more(case):
        points = (1 - shares) * case.true_positions[own] + shares * case.true_positions[other]
        return replace(case, landmarks=lf.Landmarks.from_positions(labels, points))

    return [more(case) for case in cases]


def _row(title, small, large):
    times = []
    for cases in (small, large):
        model, training = timed(lf.train, cases)
        times.append((training, seconds(model.predict, cases[0].image)))
    (train, predict), (train_more, predict_more) = times
    return (
        title,
        f"{train:.0f} s to {train_more:.0f} s",
        f"{train_more / train:.1f}",
        f"{1000 * predict:.0f} ms to {1000 * predict_more:.0f} ms",
        f"{predict_more / predict:.1f}",
    )


def section(lab):
    ceph, mouse = split("ceph")[0], split("mouse")[0][:8]
    lf.train(ceph[:1])  # Loads the kernels.
    brain = [replace(case, image=case.image.load()) for case in split("brain")[0][:8]]
    finer = [enlarged(case, np.rint(case.image.size * 10 ** (1 / 3)).astype(int)) for case in brain]
    rows = [
        _row("Cases: `ceph`, 150 to 1,500 (ten copies)", ceph, ceph * 10),
        _row("Voxels: 8 of `brain` in memory, 1.3 to 13 million", brain, finer),
        _row("Landmarks: 8 of `mouse`, 45 to 450", mouse, _with_more_landmarks(mouse, 10)),
    ]
    header = "Ten times the", "Training", "Ratio", "Prediction", "Ratio"
    return f"## Growth\n\nOn {hardware()}.\n\n{table(header, rows)}\n"
