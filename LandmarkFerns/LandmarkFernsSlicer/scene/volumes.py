"""Volume nodes. Their own frame counts: a parent transform is never applied."""

from pathlib import Path
from typing import Any

import numpy as np
import slicer
import vtk
from slicer.i18n import tr as _

from LandmarkFernsLib.core.errors import InputError
from LandmarkFernsLib.files.calibration import spacing_calibration
from LandmarkFernsLib.files.images import is_picture
from LandmarkFernsLib.files.point_sets import RAS_TO_LPS
from LandmarkFernsLib.worker.requests import Kept
from LandmarkFernsLib.worker.tasks import Voxels

from .nodes import Node, add_node

_CALIBRATION = "LandmarkFerns.MillimetresPerUnit"


def index_to_lps(volume: Node) -> np.ndarray:
    """The affine from a voxel's (i, j, k) to LPS."""
    matrix = vtk.vtkMatrix4x4()
    volume.GetIJKToRASMatrix(matrix)
    return RAS_TO_LPS @ slicer.util.arrayFromVTKMatrix(matrix)


def dimensions(volume: Node) -> tuple[int, ...]:
    """Voxel counts along (i, j, k)."""
    return tuple(volume.GetImageData().GetDimensions()) if volume.GetImageData() else (0, 0, 0)


def voxels_time(volume: Node) -> int:
    """When the voxels last changed, which hardening a linear transform does not do."""
    scalars = volume.GetImageData() and volume.GetImageData().GetPointData().GetScalars()
    return 0 if scalars is None else int(scalars.GetMTime())


def picture_file(volume: Node) -> Path | None:
    """The JPEG, PNG or similar file that a volume was loaded from."""
    name = volume.GetStorageNode() and volume.GetStorageNode().GetFileName()
    return Path(name) if name and is_picture(name) else None


def mm_per_unit(volume: Node) -> float | None:
    """The calibration, by the rules for files: a picture's dots per inch prove nothing."""
    if (known := volume.GetAttribute(_CALIBRATION)) is not None:
        return float(known) or None
    if picture_file(volume):
        return None
    return spacing_calibration(dimensions(volume), volume.GetSpacing())


def voxels_of(volume: Node, calibration: float | None = None) -> Voxels:
    """A volume for the worker, which keeps its voxels for as long as they stay the same."""
    if not all(dimensions(volume)):
        raise InputError(_("{name}: the volume is empty").format(name=volume.GetName()))
    array = slicer.util.arrayFromVolume(volume)
    # Modification times are unique in the process. The sample notices unannounced edits in place.
    sample = array.reshape(-1)[:: 1 + 2 * (array.size >> 17)].tobytes()
    kept: Any = Kept((volume.GetImageData().GetMTime(), hash(sample)), array)
    return Voxels(kept, index_to_lps(volume), calibration or mm_per_unit(volume))


def add_volume(name: str, voxels: Voxels) -> Node:
    """A new volume node."""
    colour = voxels.array.ndim == 4
    volume = add_node("vtkMRMLVectorVolumeNode" if colour else "vtkMRMLScalarVolumeNode", name)
    volume.SetIJKToRASMatrix(slicer.util.vtkMatrixFromArray(RAS_TO_LPS @ voxels.index_to_lps))
    array = voxels.array
    if array.dtype.kind in "iu" and array.itemsize == 8:  # Slicer takes no 64-bit integers.
        array = array.astype(float)
    slicer.util.updateVolumeFromArray(volume, array)
    volume.SetAttribute(_CALIBRATION, str(voxels.mm_per_unit or 0))
    if colour:
        volume.SetVoxelVectorType(volume.VoxelVectorTypeColorRGB)
    volume.CreateDefaultDisplayNodes()
    return volume
