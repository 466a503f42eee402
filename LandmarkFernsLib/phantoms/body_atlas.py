"""A whole body, with the look-alike vertebrae, ribs and limbs that make one hard."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from ..core.case import Case
from ..core.image import Image
from .rendering import Solid, Vector, paint, scan_subject

_EXTENT = (560.0, 560.0, 1900.0)
_SOFT, _BONE, _LUNG, _ORGAN = 350, 1000, 60, 520

_VERTEBRAE: dict[str, Vector] = {
    f"vertebra_{number + 1}": (0, 48 + 14 * np.sin(number / 3.5), 650 - 29 * number)
    for number in range(21)
}
_MIDLINE: dict[str, Vector] = {
    "vertex": (0, 10, 852),
    "nose_tip": (0, -100, 735),
    "sternum_top": (0, -78, 540),
    "sternum_tip": (0, -84, 390),
    "heart_apex": (30, -30, 355),
    "bladder": (0, -35, 10),
}
_LEFT: dict[str, Vector] = {
    "eye": (32, -58, 765),
    "clavicle": (28, -66, 565),
    "shoulder": (160, 10, 560),
    "elbow": (195, 25, 290),
    "wrist": (205, -15, 50),
    "fingertip": (200, -35, -90),
    "lung_apex": (68, 5, 555),
    "lung_base": (68, 5, 335),
    "kidney": (62, 35, 215),
    "iliac_crest": (112, 15, 100),
    "hip": (85, 0, -10),
    "knee": (88, -10, -410),
    "ankle": (84, 20, -780),
    "heel": (84, 52, -822),
    "toe": (100, -125, -828),
}


def body(seed: int, shape: tuple[int, int, int] = (64, 64, 238)) -> Case:
    """A whole body with 57 landmarks.

    Args:
        shape: Voxel counts from right to left, front to back and feet to head.
    """
    landmarks = _VERTEBRAE | _MIDLINE
    for label, (x, y, z) in _LEFT.items():
        landmarks |= {f"{label}_L": (x, y, z), f"{label}_R": (-x, y, z)}
    return scan_subject("body", seed, _atlas(tuple(shape)), landmarks, degrees=2)


@lru_cache(maxsize=1)
def _atlas(shape: tuple[int, ...]) -> Image:
    return paint(_solids(), shape, _EXTENT)


def _solids() -> Iterator[Solid]:
    sides = [{label: (s * x, y, z) for label, (x, y, z) in _LEFT.items()} for s in (1, -1)]
    limbs = [
        (side[start], side[end], radius)
        for side in sides
        for start, end, radius in (
            ("clavicle", "shoulder", 24),
            ("shoulder", "elbow", 40),
            ("elbow", "wrist", 32),
            ("wrist", "fingertip", 22),
            ("iliac_crest", "hip", 42),
            ("hip", "knee", 66),
            ("knee", "ankle", 46),
            ("heel", "toe", 28),
        )
    ]
    yield Solid(_SOFT, (0, 0, 500), (150, 105, 100), (0, 0, 40))
    yield Solid(_SOFT, (0, 25, 560), 55, (0, 20, 700))
    yield Solid(_SOFT, (0, 5, 760), (78, 92, 102))
    yield Solid(_SOFT, (0, -78, 765), 12, (0, -88, 735))
    yield from (Solid(_SOFT, start, radius, end) for start, end, radius in limbs)
    yield Solid(_BONE, (0, 10, 780), (68, 78, 72))
    yield Solid(_ORGAN, (0, 10, 780), (58, 68, 62))
    yield Solid(_ORGAN, (-45, -15, 285), (75, 60, 45))
    yield Solid(150, _MIDLINE["bladder"], 32)
    for side in sides:
        yield Solid(_LUNG, (side["lung_apex"][0], 5, 445), (52, 68, 110))
        yield Solid(_ORGAN + 100, side["kidney"], (24, 22, 46))
        yield Solid(150, side["eye"], 14)
        for joint in ("shoulder", "elbow", "wrist", "hip", "knee", "ankle"):
            yield Solid(_BONE, side[joint], 20)
    yield Solid(_ORGAN, (30, -30, 405), (44, 40, 50))
    yield from (Solid(_BONE, start, radius / 3.5, end) for start, end, radius in limbs)
    yield Solid(_BONE, _MIDLINE["sternum_top"], (14, 8, 8), _MIDLINE["sternum_tip"])
    for number, (_, y, z) in enumerate(_VERTEBRAE.values()):
        yield Solid(_BONE, (0, y, z), (15 + number / 2, 14 + number / 3, 11))
        for sign in (1, -1) if 4 <= number < 14 else ():
            yield Solid(_BONE, (sign * 22, y + 14, z), 6, (sign * 125, 35, z - 18))
            yield Solid(_BONE, (sign * 125, 35, z - 18), 6, (sign * 105, -58, z - 45))
