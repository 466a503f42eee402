"""A head, as a volume or in profile."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from ..core.case import Case
from ..core.errors import InputError
from ..core.image import Image
from ..core.template import Axis, Frame, Measurement, Template
from .rendering import Solid, Vector, paint, scan_subject

_WIDTH = 256.0
_SOFT, _BONE, _BRAIN, _FLUID, _TOOTH = 350, 1000, 520, 150, 1400

_MIDLINE: dict[str, Vector] = {
    "nose_tip": (0, -91, -18),
    "chin": (0, -66, -72),
    "sella": (0, -8, -16),
    "incisor": (0, -63, -50),
}
_LEFT: dict[str, Vector] = {
    "eye": (27, -68, 6),
    "condyle": (46, 6, -22),
    "gonion": (42, -2, -62),
    "ventricle": (13, -26, 40),
}

HEAD_TEMPLATE = Template(
    (*_MIDLINE, *(f"{label}_{side}" for label in _LEFT for side in "LR")),
    measurements=(
        Measurement("jaw_width", "distance", ("gonion_L", "gonion_R")),
        Measurement("mid_condyle", "midpoint", ("condyle_L", "condyle_R")),
        Measurement("profile", "angle", ("incisor", "nose_tip", "chin"), positive_towards="sella"),
    ),
    frame=Frame(
        "mid_condyle",
        Axis("condyle_R", "condyle_L", "left"),
        Axis("mid_condyle", "nose_tip", "anterior"),
    ),
)
"""The landmarks of the 3D head, with some measurements and a frame."""


def head(seed: int, dimension: int = 3, size: int | None = None) -> Case:
    """A head with 12 landmarks, or its profile with 8, in a field of view of 256 mm.

    Args:
        size: Voxels along each side; by default 96 in 3D and 256 in 2D.
    """
    if dimension not in (2, 3):
        raise InputError(f"a phantom is 2D or 3D, not {dimension}D")
    if dimension == 2:
        landmarks = {label: _in_profile(at) for label, at in (_MIDLINE | _LEFT).items()}
    else:
        paired = [(side * x, y, z) for x, y, z in _LEFT.values() for side in (1, -1)]
        landmarks = dict(zip(HEAD_TEMPLATE.labels, [*_MIDLINE.values(), *paired], strict=True))
    atlas = _atlas(dimension, size or (96 if dimension == 3 else 256))
    return scan_subject("head", seed, atlas, landmarks, degrees=10)


def _in_profile(position: Vector) -> Vector:
    return (-position[1], -position[2], 0)


@lru_cache(maxsize=4)
def _atlas(dimension: int, size: int) -> Image:
    if dimension == 3:
        return paint(_solids(), (size,) * 3, (_WIDTH,) * 3)
    flattened = [
        Solid(
            solid.intensity,
            _in_profile(solid.centre),
            tuple(np.broadcast_to(solid.radii, 3)[[1, 2, 0]]),
            solid.end and _in_profile(solid.end),
        )
        for solid in _solids()
    ]
    return paint(flattened, (size, size, 1), (_WIDTH, _WIDTH, _WIDTH / size))


def _solids() -> Iterator[Solid]:
    yield Solid(_SOFT, (0, 22, -40), (40, 42, 30), (0, 30, -140))
    yield Solid(_SOFT, (0, -26, -34), (56, 52, 54))
    yield Solid(_SOFT, (0, -14, -40), (60, 46, 46))
    yield Solid(_SOFT, (0, -50, -64), (32, 23, 21))
    yield Solid(_SOFT, (0, 4, -10), (62, 44, 44))
    yield Solid(_SOFT, (0, 5, 26), (68, 84, 66))
    yield Solid(_SOFT, (0, -66, 6), 9, (0, -82, -18))
    yield Solid(_BONE, (0, 5, 28), (62, 77, 58))
    yield Solid(_BRAIN, (0, 6, 30), (55, 69, 49))
    yield Solid(_BONE, (0, -8, -14), (15, 16, 11))
    yield Solid(_BRAIN, (0, -8, -9), (9, 8, 7), (0, -10, 0))
    yield Solid(0, (0, -14, -34), (9, 6, 6), (0, -2, -130))
    for height in range(-44, -140, -19):
        yield Solid(_BONE, (0, 30, height), (15, 13, 7))
    for side in (1, -1):
        yield Solid(_FLUID, (side * 13, -19, 40), 7, (side * 20, 34, 30))
        yield Solid(_FLUID, (side * 30, 44, 8), 7)
        yield Solid(_BONE, (side * 27, -52, 6), 18)
        yield Solid(_FLUID, (side * 27, -56, 6), 12)
        yield Solid(0, (side * 22, -44, -22), (10, 12, 8))
        yield Solid(_BONE, (side * 46, 6, -22), 6, (side * 42, -2, -62))
        yield Solid(_BONE, (side * 42, -2, -62), 7, (0, -59, -72))
    for angle in np.radians(range(-80, 81, 20)):
        x, y = 31 * np.sin(angle), -26 - 37 * np.cos(angle)
        yield Solid(_TOOTH, (x, y, -40), 4, (x, y, -46))
