"""The data of the experiments."""

from dataclasses import replace
from functools import cache

import numpy as np

from LandmarkFernsLib.study.dataset import load_cases
from Testing.shared_data import DATA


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
