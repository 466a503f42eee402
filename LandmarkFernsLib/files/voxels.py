"""Images from arrays and from SimpleITK, without copying where they are grey already."""

import math
import warnings
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from ..core.errors import InputError
from ..core.geometry import make_affine
from ..core.image import Image
from ..core.limits import MAX_VOXELS
from .calibration import spacing_calibration

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # As in JPEG, so all formats agree.
_MEASURED_FORMATS = {"ITK_InputFilterName", "bitpix"}  # Tags of NRRD and MetaImage, and of NIfTI.


def check_voxel_count(size: Sequence[int]) -> None:
    """Refuse a size past the limit."""
    if math.prod(size) > MAX_VOXELS:
        shown = " x ".join(map(str, size))
        raise InputError(f"{shown} voxels are more than the limit of {MAX_VOXELS:,}")


def blank_voxels(size: Sequence[int]) -> np.ndarray:
    """Zeros of an (i, j, k) size that take no memory."""
    return np.broadcast_to(np.uint8(0), tuple(size[::-1]))


def image_from_array(
    array: np.ndarray, index_to_lps: np.ndarray | None = None, mm_per_unit: float | None = None
) -> Image:
    """An image from voxels indexed [j, i] or [k, j, i], with any colour channels last.

    Three axes are a 2D colour image if the last has length 3 or 4.
    """
    array = np.asarray(array)
    if array.dtype.kind not in "biufc":
        raise InputError(f"an image must hold numbers, not {array.dtype}")
    colour = array.ndim == 4 or (array.ndim == 3 and array.shape[-1] in (3, 4))
    affine = np.eye(4) if index_to_lps is None else index_to_lps
    return Image(to_grey(array, colour), affine, mm_per_unit)


def to_grey(array: np.ndarray, colour: bool) -> np.ndarray:
    """One real intensity a voxel, in the array's own type where that can hold it."""
    if array.dtype.kind == "c":
        array = np.abs(array)
    elif array.dtype.kind == "b":
        array = array.view(np.uint8)
    array = array.astype(array.dtype.newbyteorder("="), copy=False)
    if not colour:
        return array
    if array.shape[-1] > 4:
        raise InputError(f"it has {array.shape[-1]} values a voxel; save one of them as an image")
    if array.shape[-1] < 3:
        return np.ascontiguousarray(array[..., 0])
    grey = np.empty(array.shape[:-1], array.dtype)
    for plane in np.ndindex(grey.shape[:-2]):
        luma = array[plane][..., :3] @ _LUMA
        grey[plane] = luma if grey.dtype.kind == "f" else np.rint(luma)
    return grey


def grey_under_alpha(path: Path) -> np.ndarray | None:
    """The pixels of a grey picture that has transparency; None for any other file."""
    import PIL.Image

    unreadable = (PIL.UnidentifiedImageError, PIL.Image.DecompressionBombError, ValueError)
    warnings.filterwarnings("ignore", module="PIL")  # Remarks on tags and size; we have our limit.
    with suppress(*unreadable), PIL.Image.open(path) as picture:
        if picture.mode == "LA":
            return np.array(picture.getchannel("L"))
    return None


class _Buffer:
    """Lends a SimpleITK image's memory to numpy, and keeps it alive for as long."""

    def __init__(self, image: Any) -> None:
        import SimpleITK

        interface = dict(SimpleITK.GetArrayViewFromImage(image).__array_interface__)
        # numba would compile every kernel a second time for a read-only array.
        self.__array_interface__ = interface | {"data": (interface["data"][0], False)}
        self._owner = SimpleITK.Image(image)


def sitk_array(image: Any) -> np.ndarray:
    """A SimpleITK image's own memory as an array."""
    return np.asarray(_Buffer(image))


def sitk_voxels(image: Any) -> np.ndarray:
    """The grey voxels of a SimpleITK image, indexed [k, j, i]."""
    view = sitk_array(image)
    voxels = to_grey(view, colour=view.ndim > image.GetDimension())
    return voxels.reshape(sitk_size(image)[::-1])


def sitk_size(header: Any) -> tuple[int, ...]:
    """The (i, j, k) size of a SimpleITK image or file reader."""
    size = (*header.GetSize(), 1)
    if math.prod(size[3:]) > 1:
        raise InputError(f"it holds {math.prod(size[3:])} volumes; save one of them as an image")
    return size[:3]


def sitk_affine(header: Any) -> np.ndarray:
    """The index-to-LPS affine of a SimpleITK image or file reader."""
    axes = len(header.GetSize())
    used = min(axes, 3)
    linear, origin = np.eye(3), np.zeros(3)
    steps = np.reshape(header.GetDirection(), (axes, axes)) * header.GetSpacing()
    linear[:used, :used] = steps[:used, :used]
    origin[:used] = header.GetOrigin()[:used]
    return make_affine(linear, origin)


def image_from_sitk(image: Any) -> Image:
    """An image that shares the memory of a SimpleITK image, unless that is in colour."""
    # A 2D image's spacing may be dots per inch, unless it was read from a format that has none.
    picture = image.GetDimension() == 2 and not _MEASURED_FORMATS & set(image.GetMetaDataKeys())
    mm_per_unit = None if picture else spacing_calibration(sitk_size(image), image.GetSpacing())
    return Image(sitk_voxels(image), sitk_affine(image), mm_per_unit)


def open_sitk(path: Path, image_io: str = "") -> Any:
    """A SimpleITK reader that has read the file's header and found its size acceptable."""
    import SimpleITK

    SimpleITK.ProcessObject.SetGlobalWarningDisplay(False)
    reader = SimpleITK.ImageFileReader()
    reader.SetImageIO(image_io)
    reader.SetFileName(str(path))
    reader.ReadImageInformation()
    check_voxel_count(reader.GetSize())
    return reader
