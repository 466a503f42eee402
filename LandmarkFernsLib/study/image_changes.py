"""Telling whether an image is still the one that was predicted, without reading all of it."""

import filecmp
import os
import zlib
from contextlib import suppress
from pathlib import Path

from ..files.images import image_stem, image_suffix

_HEADERS = (".mhd", ".mha", ".nhdr", ".nrrd", ".hdr")
_VOXEL_FILES = (".raw", ".zraw", ".raw.gz", ".img", ".img.gz")
_SAMPLED_BYTES = 64 * 1024


def is_copy(first: Path, second: Path) -> bool:
    """Detached headers can be alike while their voxels differ."""
    if not (first.is_file() and second.is_file()) or len(_files_of(first)) > 1:
        return False
    return first != second and filecmp.cmp(first, second, shallow=False)


def stamp(path: Path) -> list[int] | None:
    """Changes when the image does: the count, total size and times of its files."""
    with suppress(OSError):
        stats = [file.stat() for file in _files_of(path)]
        return [len(stats), sum(s.st_size for s in stats), sum(s.st_mtime_ns for s in stats)]
    return None


def fingerprint(path: Path) -> int | None:
    """A checksum of the middle of the image's largest file. Copying does not change it."""
    with suppress(OSError, ValueError):
        size, largest = max((file.stat().st_size, file) for file in _files_of(path))
        with largest.open("rb") as file:
            file.seek(size // 2)
            return zlib.crc32(file.read(_SAMPLED_BYTES))
    return None


def was_replaced(path: Path, recorded: int | None, points: Path) -> bool:
    """Whether the image has lost its recorded fingerprint since `points` was last saved."""
    with suppress(OSError, ValueError):
        # A file that is copied or moved here may keep its old time of modification.
        arrived = max(max(s.st_mtime, s.st_ctime) for s in map(Path.stat, _files_of(path)))
        if recorded is not None and arrived >= points.stat().st_mtime:
            return fingerprint(path) not in (None, recorded)
    return False


def _files_of(path: Path) -> list[Path]:
    if path.is_dir():
        return [file for file in path.iterdir() if not _may_be_output(file)]
    if image_suffix(path) not in _HEADERS:
        return [path]
    stem = os.fspath(path.with_name(image_stem(path)))
    return [path, *map(Path, filter(os.path.exists, (stem + end for end in _VOXEL_FILES)))]


def _may_be_output(path: Path) -> bool:
    suffixes = (".json", ".fcsv", ".csv", ".tps", ".html")
    return path.name.startswith(".") or path.suffix in suffixes or path.is_dir()
