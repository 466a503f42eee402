"""The voxels of an ordinary NIfTI-1 file. Its geometry is left to ITK, as in Slicer.

ITK holds a second copy while it reads, and takes a damaged gzip stream for a whole one.
"""

import gzip
import io
import math
import struct
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..core.errors import InputError

_TYPES = {2: "u1", 4: "i2", 8: "i4", 16: "f4", 64: "f8", 256: "i1", 512: "u2", 768: "u4"}
_HEADER_BYTES = 348
_CHUNK = 1 << 20


def read_nifti_voxels(path: Path, size: Sequence[int]) -> np.ndarray | None:
    """Rescaled voxels, indexed [k, j, i]; None unless the file has one real number for each."""
    try:
        with path.open("rb") as file:
            compressed = file.peek(2).startswith(b"\x1f\x8b")
            stream = gzip.GzipFile(fileobj=file) if compressed else file
            voxels = _read(stream, size)
            while compressed and stream.read(_CHUNK):
                pass  # Reaching the end is what compares the checksum.
            return voxels
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"it is damaged or incomplete: {error}") from error


def _read(stream: io.BufferedIOBase, size: Sequence[int]) -> np.ndarray | None:
    header = stream.read(_HEADER_BYTES)
    if header[344:] != b"n+1\0":
        return None
    order = "<" if int.from_bytes(header[:4], "little") == _HEADER_BYTES else ">"
    axes, *lengths = struct.unpack_from(f"{order}8h", header, 40)
    (code,) = struct.unpack_from(f"{order}h", header, 70)
    offset, slope, intercept = struct.unpack_from(f"{order}3f", header, 108)
    if (
        code not in _TYPES
        or math.prod(lengths[:axes]) != math.prod(size)
        or not 352 <= offset < 1e9
    ):
        return None
    stream.seek(int(offset))
    voxels = np.empty(tuple(size[::-1]), _TYPES[code])
    memory = voxels.data.cast("B")
    for start in range(0, len(memory), _CHUNK):
        chunk = memory[start : start + _CHUNK]
        if stream.readinto(chunk) != len(chunk):
            raise EOFError("it ends before its last voxel")
    if not np.dtype(order + _TYPES[code]).isnative:
        voxels.byteswap(inplace=True)
    slope = slope if slope and math.isfinite(slope) else 1.0
    intercept = intercept if math.isfinite(intercept) else 0.0
    if (slope, intercept) != (1, 0):
        real = voxels if voxels.dtype.kind == "f" else np.empty(voxels.shape, np.float32)
        voxels = np.multiply(voxels, slope, out=real, dtype=real.dtype)
        if intercept:
            voxels += intercept
    return voxels
