"""A folder of numbered pictures as one volume."""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from ..core.errors import InputError
from ..core.image import Image
from .reading import naming
from .voxels import blank_voxels, check_voxel_count, open_sitk, sitk_size, sitk_voxels

_NUMBERED = re.compile(r"([^.].*?|)(\d+)(\D*\.(?:tiff?|bmp|png|jpe?g))", re.IGNORECASE)


def numbered_runs(folder: Path) -> list[dict[int, Path]]:
    """The runs of pictures that differ only in a number, longest first."""
    runs: dict[tuple[str, str], dict[int, Path]] = defaultdict(dict)
    for path in sorted(folder.iterdir()):
        if not path.name.startswith(".") and (name := _NUMBERED.fullmatch(path.name)):
            runs[name[1].lower(), name[3].lower()][int(name[2])] = path
    return sorted((run for run in runs.values() if len(run) > 1), key=len, reverse=True)


def read_stack(
    folder: Path, voxel: tuple[float, float, float], descending: bool, header_only: bool
) -> Image:
    """Stack the slices from the origin towards superior, the highest number first if descending."""
    paths = _slice_paths(folder)[:: -1 if descending else 1]
    width, height, _ = sitk_size(open_sitk(paths[0]))
    size = (width, height, len(paths))
    check_voxel_count(size)
    voxels = blank_voxels(size)
    for k, path in enumerate(() if header_only else paths):
        with naming(path.name, RuntimeError):
            plane = sitk_voxels(open_sitk(path).Execute())
            if k == 0:
                voxels = np.empty(voxels.shape, plane.dtype)
            if plane.shape != (1, height, width) or plane.dtype != voxels.dtype:
                raise InputError(f"its size or pixel type differs from that of {paths[0].name}")
            voxels[k] = plane[0]
    return Image(voxels, np.diag([*voxel, 1.0]), 1.0)


def _slice_paths(folder: Path) -> list[Path]:
    runs = numbered_runs(folder)
    if not runs:
        raise InputError("it holds no numbered TIFF, BMP, PNG or JPEG slices")
    if len(runs) > 1 and 2 * len(runs[1]) > len(runs[0]):
        first, second = (next(iter(run.values())).name for run in runs[:2])
        raise InputError(f"it holds two runs of slices ({first}, {second}); give each a folder")
    numbers = sorted(runs[0])
    steps = np.diff(numbers)
    if steps.max() != steps.min():
        raise InputError(f"a slice is missing after {runs[0][numbers[steps.argmax()]].name}")
    return [runs[0][number] for number in numbers]
