"""Affine transforms of points."""

import numpy as np


def transform_points(affine: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Apply a 4 x 4 affine to points whose last axis has three coordinates."""
    return np.asarray(points @ affine[:3, :3].T + affine[:3, 3])


def make_affine(linear: np.ndarray, translation: np.ndarray) -> np.ndarray:
    """The 4 x 4 affine of a 3 x 3 matrix followed by a translation."""
    affine = np.eye(4)
    affine[:3, :3] = linear
    affine[:3, 3] = translation
    return affine
