"""What SimpleITK overlooks in a volume's file: that it is cut short."""

import gzip
import math
import os
import zlib
from pathlib import Path
from typing import Any, Literal

from ..core.errors import InputError
from .reading import DEFLATE_RATIO, MOST_VOXELS_PER_BYTE, naming

_NIFTI = (".nii", ".nii.gz", ".hdr", ".img", ".img.gz")
_UNCOMPRESSED = (".gipl", ".gipl.gz", ".mrc", ".rec", ".pic", ".vtk")
_PACKED = (".nrrd", ".mha", ".png", ".bmp")
_TIFF = (".tif", ".tiff", ".lsm")


def check_complete(path: Path, suffix: str, reader: Any) -> None:
    """Refuse a file that is too short for its header. ITK would fill in the rest unasked."""
    count = math.prod(reader.GetSize())
    if suffix in _NIFTI and reader.HasMetaDataKey("bitpix"):
        bits, offset = (int(float(reader.GetMetaData(key))) for key in ("bitpix", "vox_offset"))
        endings = (".img", ".img.gz") if suffix == ".hdr" else ()
        data = next((p for p in map(path.with_suffix, endings) if p.exists()), path)
        complete = _holds(data, offset + count * bits // 8)
    elif suffix in _TIFF:
        if not _has_all_pages(path):
            raise InputError("it is incomplete: it ends before its last page")
        return
    elif suffix in _UNCOMPRESSED:
        import SimpleITK

        pixel = SimpleITK.Image([1, 1], reader.GetPixelID())
        complete = _holds(path, count * pixel.GetSizeOfPixelComponent())
    else:
        complete = suffix not in _PACKED or count <= MOST_VOXELS_PER_BYTE * path.stat().st_size
    if not complete:
        shown = " x ".join(map(str, reader.GetSize()))
        raise InputError(f"it is incomplete: too short for its {shown} voxels")


def _has_all_pages(path: Path) -> bool:
    """Each page of a TIFF points to the next. ITK takes a broken chain for a shorter stack."""
    with path.open("rb") as file:
        order: Literal["big", "little"] = "big" if file.read(2) == b"MM" else "little"

        def number(at: int, width: int) -> int:
            if at + width > size:
                raise EOFError
            file.seek(at)
            return int.from_bytes(file.read(width), order)

        size, seen = path.stat().st_size, {0}
        try:
            # Bytes in an offset, in a count of tags and in a tag: BigTIFF's, or else TIFF's.
            offset, count, tag = (8, 8, 20) if number(2, 2) == 43 else (4, 2, 12)
            page = number(offset, offset)
            while page not in seen:
                seen.add(page)
                page = number(page + count + tag * number(page, count), offset)
        except EOFError:
            return False
    return True


def _holds(path: Path, needed: int) -> bool:
    with path.open("rb") as file:
        if file.read(2) != b"\x1f\x8b":
            return path.stat().st_size >= needed
        # A whole gzip stream ends with its length, which spares inflating it twice.
        file.seek(-4, os.SEEK_END)
        if needed > DEFLATE_RATIO * file.tell():
            return False
        if int.from_bytes(file.read(), "little") == needed % 2**32:
            return True
    with naming(path, zlib.error), gzip.open(path) as stream:
        try:
            return stream.seek(needed) == needed
        except EOFError:
            return False
