"""The loss functions of Trapp's section 6.1.2. NaN in `true` is unplaced and not counted."""

import numpy as np
from numpy.typing import ArrayLike


def lad(true: ArrayLike, predicted: ArrayLike, axis: int | None = None) -> np.ndarray:
    """The sum of absolute deviations (Eq 6.4); with `axis=-1`, each point's L1 error."""
    return np.asarray(np.abs(_residuals(true, predicted)).sum(axis=axis))[()]


def rss(true: ArrayLike, predicted: ArrayLike, axis: int | None = None) -> np.ndarray:
    """The residual sum of squares (Eq 6.5). The thesis's result tables print its root by point."""
    return np.asarray((_residuals(true, predicted) ** 2).sum(axis=axis))[()]


def _residuals(true: ArrayLike, predicted: ArrayLike) -> np.ndarray:
    true, predicted = np.asarray(true, float), np.asarray(predicted, float)
    if true.shape != predicted.shape:
        raise ValueError(f"the shapes differ: {true.shape} and {predicted.shape}")
    return np.where(np.isnan(true), 0, predicted - true)
