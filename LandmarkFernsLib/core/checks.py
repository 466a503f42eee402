"""Checks on stored values. Kernels do not check bounds, so these come first."""

from typing import Any

import numpy as np


def require(condition: Any, problem: str) -> None:
    """Refuse inconsistent values."""
    if not condition:
        raise ValueError(problem)


def require_array(array: np.ndarray, dtype: Any, *shape: int | None) -> None:
    """Refuse an array of another type or shape, or one that is not finite. None is any length."""
    require(
        array.dtype == dtype
        and array.ndim == len(shape)
        and all(wanted in (None, size) for wanted, size in zip(shape, array.shape, strict=True)),
        f"expected {np.dtype(dtype)} {shape}, found {array.dtype} {array.shape}",
    )
    require(array.dtype.kind != "f" or np.isfinite(array).all(), "an array is not finite")


def require_range(array: np.ndarray, low: float, high: float) -> None:
    """Refuse an array with a value outside [low, high]."""
    require(not array.size or (array.min() >= low and array.max() <= high), "value out of range")


def require_length(*lengths: float) -> None:
    """Refuse a size that no unit of length explains, and whose square could overflow."""
    require(all(1e-12 < length < 1e12 for length in lengths), "a length is out of range")
