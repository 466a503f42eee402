"""Training, measuring, and not doing either twice."""

import re
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from LandmarkFernsLib.core.parallel import ordered_map
from LandmarkFernsLib.core.settings import TrainOptions
from LandmarkFernsLib.methods import locator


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
