"""How hot loops are compiled.

A kernel calls only kernels of its own file: numba's cache notices no change in any other.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])

# Enough freedom to vectorise sums, while NaN and infinity keep their meaning.
_FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}


def kernel(function: F) -> F:
    """Compile on first use, cache on disk, and release the GIL."""
    options = {"nogil": True, "error_model": "numpy", "fastmath": _FAST_MATH}
    compiled = numba.njit(**options)(function)  # type: ignore[call-overload]
    # Neither this folder nor the home folder may be writable, as in a cluster's container. And
    # under NUMBA_DISABLE_JIT the function stays as it is.
    with suppress(RuntimeError, AttributeError):
        compiled.enable_caching()
    return cast("F", compiled)
