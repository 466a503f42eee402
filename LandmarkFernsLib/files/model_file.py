"""The model file: a zip archive of `model.json` and the arrays that it describes."""

import json
import math
import zipfile
import zlib
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

from ..core.checks import require
from ..core.errors import InputError
from ..core.limits import MAX_MODEL_BYTES
from ..core.stored import ModelInfo, StoredModel
from .atomic import PathLike, atomic_write
from .reading import DEFLATE_RATIO, MAX_TEXT_BYTES, check_landmark_count, naming

FORMAT = "LandmarkFerns model"
VERSION = 1

_HEADER, _ARRAYS = "model.json", "arrays.bin"
_TYPES = {
    *("bool", "float16", "float32", "float64"),
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
}
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError),
    *(ValueError, LookupError, TypeError, OverflowError),
)


def write_model(path: PathLike, model: StoredModel) -> None:
    """Save a model. The same model always gives the same bytes."""
    header = {
        "format": FORMAT,
        "version": VERSION,
        "identity": model.identity,
        "info": asdict(model.info),
        "stages": model.stages,
        "arrays": [[array.dtype.name, array.shape] for array in model.arrays],
    }
    # Members opened by name get a fixed date, so the file tells nothing of when it was made.
    with (
        atomic_write(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        with archive.open(_HEADER, "w") as member:
            member.write(json.dumps(header, separators=(",", ":")).encode())
        with archive.open(_ARRAYS, "w", force_zip64=True) as member:
            for array in model.arrays:
                member.write(_byte_planes(array))


def read_model(path: PathLike) -> StoredModel:
    """Load a model, refusing a damaged, foreign, newer or oversized file."""
    with naming(path), Path(path).open("rb") as file:
        if file.read(4) != b"PK\x03\x04":
            raise InputError(f"it is not a {FORMAT}")
        try:
            with zipfile.ZipFile(file) as archive:
                return _read_archive(archive, Path(path).stat().st_size)
        except InputError:
            raise
        except _DAMAGE as error:
            raise InputError(f"the model is damaged or incomplete: {error}") from error


def _read_archive(archive: zipfile.ZipFile, file_size: int) -> StoredModel:
    if _HEADER not in archive.namelist():
        raise InputError(f"it is not a {FORMAT}")
    for entry in archive.infolist():
        limit = MAX_TEXT_BYTES if entry.filename == _HEADER else MAX_MODEL_BYTES
        if entry.file_size > limit:
            raise InputError(f"the model is larger than the limit of {limit >> 20:,} MB")
        require(entry.file_size <= DEFLATE_RATIO * file_size, "it claims more than it holds")
        require(entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED), "compression")
    with archive.open(_HEADER) as member:
        header = json.loads(member.read(archive.getinfo(_HEADER).file_size))
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        raise InputError(f"it is not a {FORMAT}")
    version = _typed(header["version"], int)
    if version > VERSION:
        raise InputError(
            f"the model has format {version}, newer than this LandmarkFerns reads ({VERSION}); "
            "update LandmarkFerns"
        )
    require(version == VERSION, f"there is no format {version}")
    info = _read_info(header["info"])
    layouts = _typed(header["arrays"], tuple[tuple[str, tuple[int, ...]], ...])
    require(all(name in _TYPES and min(shape, default=0) >= 0 for name, shape in layouts), "arrays")
    sizes = [np.dtype(name).itemsize * math.prod(shape) for name, shape in layouts]
    require(sum(sizes) == archive.getinfo(_ARRAYS).file_size, "its arrays have the wrong size")
    with archive.open(_ARRAYS) as member:
        arrays = [
            _from_byte_planes(member.read(size), *layout)
            for size, layout in zip(sizes, layouts, strict=True)
        ]
    stages = list(_typed(header["stages"], tuple[dict[str, Any], ...]))
    return StoredModel(info, stages, arrays, _typed(header["identity"], str))


def _byte_planes(array: np.ndarray) -> bytes:
    """All lowest bytes, then all second bytes and so on: the high ones then compress well."""
    values = np.ascontiguousarray(array, array.dtype.newbyteorder("<")).reshape(-1)
    return values.view(np.uint8).reshape(-1, array.itemsize).T.tobytes()


def _from_byte_planes(data: bytes, name: str, shape: tuple[int, ...]) -> np.ndarray:
    dtype = np.dtype(name).newbyteorder("<")
    planes = np.frombuffer(data, np.uint8).reshape(dtype.itemsize, math.prod(shape))
    return np.stack(list(planes), axis=1).view(dtype).reshape(shape).astype(name, copy=False)


def _read_info(values: Any) -> ModelInfo:
    hints = get_type_hints(ModelInfo)
    given = _typed(values, dict[str, Any])
    info = ModelInfo(**{name: _typed(value, hints[name]) for name, value in given.items()})
    check_landmark_count(len(info.labels))
    per_landmark = (info.descriptions, info.placed, info.mean_shape_lps, info.expected_error)
    require(info.labels and all(len(v) == len(info.labels) for v in per_landmark), "landmarks")
    require(info.dimension in (2, 3), "it is neither 2D nor 3D")
    require(info.mm_per_unit is None or info.mm_per_unit > 0, "its calibration is not positive")
    require(info.voxel_size > 0, "its voxel size is not positive")
    return info


def _typed(value: Any, hint: Any) -> Any:
    """A JSON value as the annotated type. Slicer's own process has no library that does this."""
    origin, parts = get_origin(hint), get_args(hint)
    if hint is Any:
        return value
    if isinstance(hint, UnionType) or (parts and origin not in (tuple, dict)):
        for part in sorted(parts, key=lambda part: part is not type(value)):
            with suppress(TypeError):
                return _typed(value, part)
    elif origin is tuple and isinstance(value, list):
        kinds = parts[:1] * len(value) if parts[-1] is ... else parts
        return tuple(_typed(item, kind) for item, kind in zip(value, kinds, strict=True))
    elif origin is dict and isinstance(value, dict):
        return {key: _typed(item, parts[1]) for key, item in value.items()}
    elif hint is float:
        if type(value) in (int, float) and math.isfinite(value):
            return value
    elif type(value) is hint:
        return value
    raise TypeError(f"expected {getattr(hint, '__name__', hint)}, found {str(value)[:40]!r}")
