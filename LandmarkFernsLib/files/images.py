"""Image files, read in the frame in which Slicer loads them."""

import math
import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from ..core.errors import InputError
from ..core.image import Image
from ..core.landmarks import Landmarks
from . import jpeg
from .atomic import PathLike, atomic_path
from .calibration import nrrd_calibration, spacing_calibration
from .dicom import read_dicom_file, read_dicom_folder
from .dicom_series import is_dicom
from .nifti import read_nifti_voxels
from .point_sets import transformed
from .reading import cause_of, naming
from .stack import read_stack
from .volume_checks import check_complete
from .voxels import (
    blank_voxels,
    grey_under_alpha,
    image_from_array,
    image_from_sitk,
    open_sitk,
    sitk_affine,
    sitk_array,
    sitk_size,
    sitk_voxels,
)

__all__ = [
    "STACK_DIRECTIONS",
    "ImageFile",
    "ImageOptions",
    "image_from_array",
    "image_from_sitk",
    "image_stem",
    "image_suffix",
    "is_picture",
    "write_image",
]

L = TypeVar("L", bound=Landmarks)

STACK_DIRECTIONS = ("ascending", "descending")
DICOM_SUFFIXES = (".dcm", ".dicom", ".ima")

_PICTURES = (".jpg", ".jpeg", ".jpe", ".png", ".bmp", ".tif", ".tiff", ".jp2", ".j2k")
_MEDICAL = (
    *(".nii.gz", ".nii", ".nrrd", ".nhdr", ".mha", ".mhd", ".hdr", ".img.gz", ".img", ".vtk"),
    *(".gipl.gz", ".gipl", ".mnc", ".mnc2", ".h5", ".hdf5"),
)
# The spacing of the microscopes' formats is in other units than millimetres.
_VOLUMES = (*_MEDICAL, ".mrc", ".rec", ".lsm", ".pic")
_SUFFIX = re.compile(rf"({'|'.join(map(re.escape, _VOLUMES + _PICTURES + DICOM_SUFFIXES))})\Z")
_IMAGE_IO = {".nii": "NiftiImageIO", ".nii.gz": "NiftiImageIO", ".nrrd": "NrrdImageIO"}


@dataclass(frozen=True)
class ImageOptions:
    """What the user says about images that their files do not.

    Attributes:
        pixel_size: Millimetres along one pixel of a row. It calibrates, and leaves the frame alone.
        series: The number, description or UID of the series to take from a DICOM folder.
        stack: Reads a folder of numbered slices as a volume: "ascending" if the numbers rise
            towards superior when rows run left and columns posterior, else "descending".
        slice_spacing: Millimetres between a stack's slices, if that is not `pixel_size`.
    """

    pixel_size: float | None = None
    series: str | None = None
    stack: str | None = None
    slice_spacing: float | None = None

    def __post_init__(self) -> None:
        for length in (self.pixel_size, self.slice_spacing):
            if length is not None and not 0 < length < math.inf:
                raise InputError(f"a pixel size or slice spacing must be positive, not {length}")
        if self.stack not in (None, *STACK_DIRECTIONS):
            raise InputError(f"a stack is {' or '.join(STACK_DIRECTIONS)}, not {self.stack!r}")


@dataclass(frozen=True)
class ImageFile:
    """An image file, DICOM folder or folder of slices, read whenever it is needed.

    Attributes:
        mm_per_unit: A calibration that came with the image's points; `pixel_size` outranks it.
        mirrored: Present a left side as a right one. `mirror` maps points there and back.
    """

    path: Path
    options: ImageOptions = field(default_factory=ImageOptions)
    mm_per_unit: float | None = None
    mirrored: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "path", Path(self.path))

    def load(self, spacing: float = 0.0) -> Image:
        """Read the image; a JPEG comes reduced as far as pixels of length `spacing` allow."""
        return self._present(spacing, header_only=False)

    def header(self) -> Image:
        """The image's size, frame and calibration, with blank voxels that take no memory."""
        return self._present(0.0, header_only=True)

    def colours(self) -> np.ndarray | None:
        """For display, a photograph's pixels as [k, j, i, rgb] on the grid of `load`; else None."""
        if not is_picture(self.path):
            return None
        with naming(self.path, RuntimeError):
            reader = open_sitk(self.path)
            if reader.GetDimension() != 2 or reader.GetNumberOfComponents() not in (3, 4):
                return None
            return sitk_array(reader.Execute())[np.newaxis, ..., :3]

    def mirror(self, landmarks: L) -> L:
        """Take points from the file's frame to that of `load`, or back. Unchanged if unmirrored."""
        return transformed(landmarks, _reflection(self.header())) if self.mirrored else landmarks

    def _present(self, spacing: float, header_only: bool) -> Image:
        # SimpleITK raises RuntimeError, and Pillow SyntaxError.
        with naming(self.path, RuntimeError, SyntaxError, UnicodeError):
            image = self._read(spacing, header_only)
            mm_per_unit = self.mm_per_unit or image.mm_per_unit
            if self.options.pixel_size:
                mm_per_unit = _calibration(image, self.options.pixel_size)
        affine = _reflection(image) @ image.index_to_lps if self.mirrored else image.index_to_lps
        return replace(image, index_to_lps=affine, mm_per_unit=mm_per_unit)

    def _read(self, spacing: float, header_only: bool) -> Image:
        path, options = self.path, self.options
        if path.is_dir():
            if not options.stack:
                series = None if options.series is None else str(options.series)
                return read_dicom_folder(path, series, header_only)
            if not (pixel := options.pixel_size):
                raise InputError("a stack of slices needs its voxel size: give --pixel-size")
            voxel = (pixel, pixel, options.slice_spacing or pixel)
            return read_stack(path, voxel, options.stack == "descending", header_only)
        with path.open("rb") as file:
            start = file.read(len(jpeg.SIGNATURE))
        if start == jpeg.SIGNATURE:
            return jpeg.read_jpeg(path, spacing, header_only)
        suffix = image_suffix(path)
        if suffix not in _VOLUMES and is_dicom(path):
            return read_dicom_file(path, header_only)
        return _read_with_itk(path, suffix, header_only)


def _read_with_itk(path: Path, suffix: str, header_only: bool) -> Image:
    # ITK cannot open a grey PNG with transparency, and scrambles such a TIFF.
    voxels = grey_under_alpha(path) if suffix in (".png", ".tif", ".tiff") else None
    if voxels is not None and suffix == ".png":
        return image_from_array(voxels)
    reader = open_sitk(path, _IMAGE_IO.get(suffix, ""))
    size = sitk_size(reader)
    check_complete(path, suffix, reader)
    if header_only:
        voxels = blank_voxels(size)
    elif suffix in (".nii", ".nii.gz"):
        voxels = read_nifti_voxels(path, size)
    if voxels is None:
        voxels = sitk_voxels(reader.Execute())
    mm_per_unit = spacing_calibration(size, reader.GetSpacing()) if suffix in _MEDICAL else None
    if suffix in (".nrrd", ".nhdr"):
        mm_per_unit = nrrd_calibration(path, mm_per_unit)
    return Image(voxels, sitk_affine(reader), mm_per_unit)


def _calibration(image: Image, pixel_size: float) -> float:
    across, down = image.spacing[:2] / image.reduction
    if image.mm_per_unit is None and not math.isclose(across, down, rel_tol=1e-3):
        raise InputError("its pixels are not square, so one pixel size cannot calibrate it")
    return float(f"{pixel_size / across:.12g}")


def _reflection(image: Image) -> np.ndarray:
    """Swaps left and right; for a sagittal 2D image, where that does nothing, front and back."""
    normal = np.cross(*image.index_to_lps[:3, :2].T)
    sagittal = image.dimension == 2 and np.abs(normal).argmax() == 0
    return np.diag([1.0, -1, 1, 1] if sagittal else [-1.0, 1, 1, 1])


def image_suffix(path: PathLike) -> str:
    """A file's image extension in lower case, such as ".nii.gz"; empty if it has none."""
    found = _SUFFIX.search(os.fspath(path).lower())
    return found[0] if found else ""


def is_picture(path: PathLike) -> bool:
    """Whether the extension is that of a photograph's format, such as JPEG or TIFF."""
    return image_suffix(path) in _PICTURES


def image_stem(path: PathLike) -> str:
    """An image's name without its extension. Other dots stay."""
    name = (path if isinstance(path, Path) else Path(path)).name
    if name in ("", ".."):
        name = Path(path).resolve().name
    return name[: len(name) - len(image_suffix(name))] or name


def write_image(path: PathLike, image: Image) -> None:
    """Save an image in a single-file format that SimpleITK writes. A picture loses its frame."""
    import SimpleITK

    suffix = image_suffix(path)
    if not suffix or suffix.startswith((".nhdr", ".mhd", ".hdr", ".img")):
        raise InputError(f"{path}: write an image as one file, such as .nrrd, .nii.gz or .png")
    axes = 2 if suffix in _PICTURES and image.dimension == 2 else 3
    result = SimpleITK.GetImageFromArray(image.voxels[0] if axes == 2 else image.voxels, False)
    result.SetSpacing(image.spacing[:axes].tolist())
    if suffix not in _PICTURES:
        result.SetOrigin(image.index_to_lps[:3, 3].tolist())
        result.SetDirection((image.index_to_lps[:3, :3] / image.spacing).ravel().tolist())
    with atomic_path(path, suffix) as draft:
        try:
            SimpleITK.WriteImage(result, str(draft))
        except RuntimeError as error:
            raise OSError(cause_of(error)) from error
