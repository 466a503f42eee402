"""What the slice views show."""

import numpy as np
import slicer
import vtk

from LandmarkFernsLib.core.landmarks import Position

from .nodes import Node
from .point_lists import flipped, show_only_lists_of
from .volumes import dimensions

_ORIENTATIONS = ("Sagittal", "Coronal", "Axial")
_ZOOMED_SHARE = 0.35
_FEWEST_VOXELS_SHOWN = 64


def _slice_logics() -> list[Node]:
    return list(slicer.app.applicationLogic().GetSliceLogics() or ())


def is_shown(volume: Node) -> bool:
    """Whether the volume is the background of any slice view."""
    nodes = slicer.util.getNodesByClass("vtkMRMLSliceCompositeNode")
    return any(node.GetBackgroundVolumeID() == volume.GetID() for node in nodes)


def show_volume(volume: Node) -> None:
    """Fit the views to a volume. A 2D image gets the whole window, and is seen face on."""
    show_only_lists_of(volume)
    flat = 1 in dimensions(volume)
    if layout := slicer.mrmlScene.GetFirstNodeByClass("vtkMRMLLayoutNode"):
        if flat:
            layout.SetViewArrangement(layout.SlicerLayoutOneUpRedSliceView)
        elif layout.GetViewArrangement() == layout.SlicerLayoutOneUpRedSliceView:
            layout.SetViewArrangement(layout.SlicerLayoutFourUpView)
    for logic in _slice_logics():
        logic.GetSliceCompositeNode().SetBackgroundVolumeID(volume.GetID())
        view = logic.GetSliceNode()
        view.SetOrientationToDefault()
        if flat:
            normal = np.abs(_world_normal(volume))
            view.SetOrientation(_ORIENTATIONS[normal.argmax()])
            if normal.max() < 1 - 1e-9:
                view.RotateToVolumePlane(volume)
        logic.FitSliceToAll()
        logic.SnapSliceOffsetToIJK()


def _world_normal(volume: Node) -> np.ndarray:
    matrix = vtk.vtkMatrix4x4()
    volume.GetIJKToRASMatrix(matrix)
    index_to_ras = slicer.util.arrayFromVTKMatrix(matrix)
    in_plane = np.delete(np.eye(4)[:3], dimensions(volume).index(1), axis=0)
    corners = np.zeros((3, 3))
    for corner, index in zip(corners, [np.zeros(4), *in_plane], strict=True):
        volume.TransformPointToWorld((index_to_ras @ (index + np.eye(4)[3]))[:3], corner)
    normal = np.cross(*(corners[1:] - corners[0]))
    return normal / np.linalg.norm(normal)


def zoom_in(volume: Node) -> None:
    """Enlarge the views that show much of a volume. One that is closer already stays."""
    wanted = _ZOOMED_SHARE * max(np.multiply(dimensions(volume), volume.GetSpacing()))
    wanted = max(wanted, _FEWEST_VOXELS_SHOWN * min(volume.GetSpacing()))
    for view in slicer.util.getNodesByClass("vtkMRMLSliceNode"):
        width, height, depth = view.GetFieldOfView()
        if (factor := wanted / min(width, height)) < 1:
            view.SetFieldOfView(width * factor, height * factor, depth)


def zoom_out() -> None:
    """Fit every view to its image."""
    for logic in _slice_logics():
        logic.FitSliceToAll()


def scroll_to(world_ras: Position) -> None:
    """Bring every slice to a position, without moving any view sideways."""
    for view in slicer.util.getNodesByClass("vtkMRMLSliceNode"):
        view.JumpSliceByOffsetting(*world_ras)


def centre_on(volume: Node, position_lps: Position) -> None:
    """Centre every slice view on a position in a volume's own frame."""
    world = [0.0] * 3
    volume.TransformPointToWorld(flipped(position_lps), world)
    for view in slicer.util.getNodesByClass("vtkMRMLSliceNode"):
        view.JumpSliceByCentering(*world)
