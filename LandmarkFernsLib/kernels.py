"""How hot loops are compiled.

A kernel calls only kernels of its own file: numba's cache notices no change in any other.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])

# Enough freedom to vectorise sums, while NaN and infinity keep their meaning.
_FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}


def kernel(function: F) -> F:
    """Compile on first use, cache on disk, and release the GIL."""
    options = {"nogil": True, "cache": True, "error_model": "numpy", "fastmath": _FAST_MATH}
    return cast("F", numba.njit(**options)(function))  # type: ignore[call-overload]
