"""The real sets, and models of them that are trained once."""

from functools import cache

import numpy as np

import LandmarkFernsLib as lf
from LandmarkFernsLib.core.parallel import ordered_map
from Testing.shared_data import DATA

CALIBRATED = ("ceph", "brain", "mouse")


@cache
def split(name):
    """Training and test cases."""
    if name == "photos":
        cases = lf.load_cases([DATA / "photos" / "tps-example.tps"]).cases
        return cases[:29], cases[29:]
    return tuple(lf.load_cases([DATA / name / part]).cases for part in ("train", "test"))


def model_of(name, effort="normal"):
    return _trained(name, effort)


@cache
def _trained(name, effort):
    return lf.train(split(name)[0], effort=effort)


def errors_of(model, cases):
    """[cases, landmarks]; a point that was not found enters at its best guess."""

    def errors(case):
        found = model.predict(case.image, threads=1).best_guess
        return np.linalg.norm(found - case.true_positions, axis=1)

    return np.array(list(ordered_map(errors, cases, None)))
