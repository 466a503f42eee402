"""JPEG through Pillow, which can decode as grey and reduced, in the frame that ITK gives."""

from pathlib import Path

import numpy as np

from ..core.errors import InputError
from ..core.geometry import make_affine
from ..core.image import Image
from .voxels import blank_voxels

SIGNATURE = b"\xff\xd8\xff"

_MM_PER_DENSITY_UNIT = {1: 25.4, 2: 10.0}
_MOST_PIXELS_PER_BYTE = 1024  # An 8 x 8 block takes at least one bit.
_SMALLEST_SIDE = 32


def read_jpeg(path: Path, spacing: float = 0.0, header_only: bool = False) -> Image:
    """Read a JPEG as it is stored, with pixels no longer than `spacing` if that reduces it."""
    from PIL.JpegImagePlugin import JpegImageFile

    with JpegImageFile(path) as jpeg:
        width, height = jpeg.size
        if width * height > _MOST_PIXELS_PER_BYTE * path.stat().st_size:
            raise InputError(f"it is damaged: too short for its {width} x {height} pixels")
        # ITK takes the JFIF density alone: neither EXIF's resolution nor its rotation.
        unit = _MM_PER_DENSITY_UNIT.get(jpeg.info.get("jfif_unit", 0))
        density = np.array(jpeg.info.get("jfif_density", (0, 0)))
        pixel = unit / density if unit and density.all() else np.ones(2)
        if header_only:
            return Image(blank_voxels((width, height, 1)), np.diag([*pixel, 1, 1]))
        allowed = min(spacing / pixel.max() * (1 + 1e-9), min(width, height) / _SMALLEST_SIDE)
        wanted = next((factor for factor in (8, 4, 2) if factor <= allowed), 1)
        draft = jpeg.draft("L", (width // wanted, height // wanted))
        reduction = round(width / draft[1][2]) if draft else 1
        pixels = np.array(jpeg if jpeg.mode == "L" else jpeg.convert("L"))
    first_centre = np.append(pixel * (reduction - 1) / 2, 0)
    return Image(
        pixels, make_affine(np.diag([*pixel * reduction, 1]), first_centre), None, reduction
    )
