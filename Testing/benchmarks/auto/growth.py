"""Ten times the cases, landmarks and voxels. Needs a quiet machine."""

import sys
import time
from dataclasses import replace

import numpy as np

import LandmarkFernsLib as lf
from Testing.benchmarks.enlarging import enlarged
from Testing.benchmarks.page import hardware, seconds, table

from .sets import split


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


def _measure(cases):
    """The seconds of training and of one prediction. It takes minutes, so it says where it is."""
    print(f"{len(cases)} cases, {len(cases[0].landmarks)} landmarks:", file=sys.stderr)
    start = time.perf_counter()

    def progress(activity, done, total):
        if not done:
            print(f"  at {time.perf_counter() - start:.0f} s: {activity}", file=sys.stderr)

    model = lf.train(cases, progress=progress)
    training = time.perf_counter() - start
    predicting = seconds(model.predict, cases[0].image)
    print(f"  trained in {training:.1f} s, predicts in {predicting:.3f} s", file=sys.stderr)
    return training, predicting


def _row(title, small, large):
    (train, predict), (train_more, predict_more) = map(_measure, (small, large))
    return (
        title,
        f"{train:.0f} s to {train_more:.0f} s",
        f"{train_more / train:.1f}",
        f"{1000 * predict:.0f} ms to {1000 * predict_more:.0f} ms",
        f"{predict_more / predict:.1f}",
    )


def section(lab):
    ceph, mouse = split("ceph")[0], split("mouse")[0][:8]
    lf.train(ceph[:4])  # Loads the kernels.
    brain = [replace(case, image=case.image.load()) for case in split("brain")[0][:8]]
    finer = [enlarged(case, np.rint(case.image.size * 10 ** (1 / 3)).astype(int)) for case in brain]
    rows = [
        _row("Cases: `ceph`, 150 to 1,500 (ten copies)", ceph, ceph * 10),
        _row("Voxels: 8 of `brain` in memory, 1.3 to 13 million", brain, finer),
        _row("Landmarks: 8 of `mouse`, 45 to 450", mouse, _with_more_landmarks(mouse, 10)),
    ]
    header = "Ten times the", "Training", "Ratio", "Prediction", "Ratio"
    return f"## Growth\n\nOn {hardware()}.\n\n{table(header, rows)}\n"
