"""Training, measuring, and not doing either twice."""

import re
import sys
import time
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from LandmarkFernsLib.core.parallel import ordered_map
from LandmarkFernsLib.core.settings import TrainOptions
from LandmarkFernsLib.methods import locator
from LandmarkFernsLib.study.dataset import load_cases
from Testing.shared_data import DATA


@dataclass(frozen=True)
class Lab:
    cache: Path | None
    threads: int | None

    def result(self, name, experiment, *arguments):
        """The array that `experiment` returns."""
        path = self.cache and self.cache / (re.sub(r"[^\w.=]+", "-", name) + ".npy")
        if path and path.exists():
            return np.load(path)
        start = time.process_time()
        values = np.asarray(experiment(*arguments))
        print(f"  {name}: {time.process_time() - start:.0f} s of CPU", file=sys.stderr)
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
            np.save(path, values)
        return values

    def train(self, cases, method, seed=0, **overrides):
        options = TrainOptions(method, seed, threads=self.threads, overrides=overrides)
        return locator.train(cases, options)[0]

    def misses(self, model, cases):
        """Predicted minus true positions, as [cases, landmarks, 3]."""

        def miss(case):
            return locator.predict(model, case.image, threads=1).best_guess - case.true_positions

        return np.array(list(ordered_map(miss, cases, self.threads)))


def real_cases(folder):
    return load_cases([DATA / folder]).cases


@cache
def brain():
    """The training and test cases, read once."""
    return tuple(
        [replace(case, image=case.image.load()) for case in real_cases(f"brain/{part}")]
        for part in ("train", "test")
    )


def distances(misses):
    return np.linalg.norm(misses, axis=-1)
