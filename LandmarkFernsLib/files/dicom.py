"""DICOM images. pydicom gives the geometry, and SimpleITK decodes the pixels."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..core.errors import InputError
from ..core.geometry import make_affine
from ..core.image import Image
from .dicom_series import DicomFile, choose_series, group_series, is_dicom, read_header
from .reading import naming
from .voxels import (
    blank_voxels,
    check_voxel_count,
    open_sitk,
    sitk_affine,
    sitk_size,
    sitk_voxels,
)

_GDCM = "GDCMImageIO"
_NEGLIGIBLE = 0.05  # Of a voxel: positions in headers are rounded.
_FINEST_STEP = 0.25  # Of the mean step, so that two close slices cannot blow up the volume.


def read_dicom_folder(folder: Path, series: str | None, header_only: bool) -> Image:
    """Read the one series of a folder, or the chosen one."""
    paths = [p for p in sorted(folder.iterdir()) if p.is_file() and not p.name.startswith(".")]
    headers = {path: read_header(path) for path in paths if is_dicom(path)}
    files = [file for file in headers.values() if file]
    found = group_series(files) + [[file] for file in files if file.size[2] > 1]
    if not files:
        raise InputError("it holds no DICOM images; to read numbered slices as one, use --stack")
    chosen = choose_series(found or [[file] for file in files], series)
    if len(chosen) == 1:
        return read_dicom_file(chosen[0].path, header_only)
    return _assemble(chosen, header_only)


def read_dicom_file(path: Path, header_only: bool) -> Image:
    """Read a radiograph, a single slice or a multi-frame file."""
    file = read_header(path)
    if file is None:
        raise InputError("this DICOM file holds no image")
    check_voxel_count(file.size)
    if file.size[2] > 1 and file.positions is not None:
        return _assemble([file], header_only)
    reader = open_sitk(path, _GDCM)
    voxels = blank_voxels(sitk_size(reader)) if header_only else sitk_voxels(reader.Execute())
    # ITK, and so Slicer, may take the detector's spacing although the patient's is stated.
    mm_per_unit = None if file.pixel is None else float(file.pixel[0] / reader.GetSpacing()[0])
    return Image(voxels, sitk_affine(reader), mm_per_unit and round(mm_per_unit, 7))


def _assemble(files: Sequence[DicomFile], header_only: bool) -> Image:
    """Place slices by their own positions. A tilt shears the grid; uneven steps are resampled."""
    first = files[0]
    in_plane = np.asarray(first.axes).T * (1.0 if first.pixel is None else first.pixel)
    positions = np.concatenate([np.asarray(file.positions) for file in files])
    normal = np.cross(*np.asarray(first.axes))
    order = np.argsort(positions @ normal, kind="stable")
    positions = positions[order]
    depth = (positions - positions[0]) @ normal
    if np.diff(depth).min() < 1e-4:
        raise InputError("several slices lie at one position; export one phase or echo alone")
    fraction = depth / depth[-1]
    count = len(depth)
    even = np.abs(fraction * (count - 1) - np.arange(count)).max() < _NEGLIGIBLE
    if not even:
        count = round(1 / max(np.diff(fraction).min(), _FINEST_STEP / (count - 1))) + 1
    travel = positions[-1] - positions[0]
    affine = make_affine(np.column_stack([in_plane, travel / (count - 1)]), positions[0])
    size = (*first.size[:2], count)
    check_voxel_count(size)
    blank = Image(blank_voxels(size), affine, None if first.pixel is None else 1.0)
    if header_only:
        return blank
    voxels = _read_frames(files, np.argsort(order))
    _undo_drift(voxels, blank.to_index(positions)[:, 1::-1])
    return Image(voxels if even else _resample(voxels, fraction, count), affine, blank.mm_per_unit)


def _read_frames(files: Sequence[DicomFile], places: np.ndarray) -> np.ndarray:
    voxels, reader = np.empty(0), None
    for number, file in enumerate(files):
        with naming(file.path.name, RuntimeError):
            # To open each file first would be to read it once more; its size is known already.
            reader = reader or open_sitk(file.path, _GDCM)
            reader.SetFileName(str(file.path))
            frames = sitk_voxels(reader.Execute())
            if frames.shape != file.size[::-1]:
                raise InputError("its pixels do not match its header")
        if len(files) == 1 and (np.diff(places) > 0).all():
            return frames
        if number == 0:
            voxels = np.empty((len(places), *frames.shape[1:]), frames.dtype)
        # Each slice has its own rescaling, and so may need a wider type.
        voxels = voxels.astype(np.result_type(voxels, frames), copy=False)
        voxels[places[number : number + len(frames)]] = frames
    return voxels


def _undo_drift(voxels: np.ndarray, drift: np.ndarray) -> None:
    """Move slices whose corner is off the line from the first slice's to the last's."""
    for k in np.flatnonzero(np.abs(drift).max(axis=1) > _NEGLIGIBLE):
        from scipy import ndimage

        voxels[k] = ndimage.shift(voxels[k], drift[k], order=1, mode="nearest")


def _resample(voxels: np.ndarray, fraction: np.ndarray, count: int) -> np.ndarray:
    result = np.empty((count, *voxels.shape[1:]), voxels.dtype)
    for k, source in enumerate(np.interp(np.linspace(0, 1, count), fraction, range(len(voxels)))):
        below = min(int(source), len(voxels) - 2)
        weight = np.float32(source - below)
        plane = voxels[below] * (1 - weight) + voxels[below + 1] * weight
        result[k] = plane if result.dtype.kind == "f" else np.rint(plane)
    return result
