"""When an image's header says how many millimetres its unit is."""

import re
from collections.abc import Sequence
from pathlib import Path

from .reading import MM_PER_UNIT

_NRRD_UNITS = re.compile(rb'^(?:space )?units:[ "]*?"([^"\s]+)"', re.MULTILINE)
_HEADER_BYTES = 4096


def spacing_calibration(size: Sequence[int], spacing: Sequence[float]) -> float | None:
    """Spacing counts as millimetres, except for a 2D image's default of 1."""
    in_plane = [step for step, count in zip(spacing, size, strict=False) if count > 1]
    return None if in_plane == [1.0, 1.0] else 1.0


def nrrd_calibration(path: Path, unstated: float | None) -> float | None:
    """Millimetres in the unit that the file names. ITK and Slicer load its numbers unscaled."""
    with path.open("rb") as file:
        unit = _NRRD_UNITS.search(file.read(_HEADER_BYTES))
    return MM_PER_UNIT.get(unit[1].decode(errors="replace").casefold()) if unit else unstated
