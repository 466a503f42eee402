"""Point-list nodes. A point's state is in its ID, as in files, so Slicer's own Save keeps it."""

from dataclasses import replace

import numpy as np
import slicer
import vtk

from LandmarkFernsLib.core.landmarks import Landmarks, Point, Position, State, as_position
from LandmarkFernsLib.files.point_ids import decode_ids, encode_ids
from LandmarkFernsLib.study.labels import label_key
from LandmarkFernsLib.study.review import is_pending, merged
from LandmarkFernsLib.worker.tasks import Voxels

from .nodes import Node, add_node
from .volumes import voxels_of

POINT_LIST = "vtkMRMLMarkupsFiducialNode"

_VOLUME_ROLE = "LandmarkFerns.Volume"
_PENDING_COLOUR, _DONE_COLOUR, _CURRENT_COLOUR = (1.0, 0.6, 0.1), (0.3, 0.8, 1.0), (1.0, 1.0, 0.2)
_MOST_LABELS_SHOWN = 100


def flipped(position: Position) -> Position:
    """RAS as LPS, or LPS as RAS."""
    return 0.0 - position[0], 0.0 - position[1], position[2]


def read_list(node: Node) -> Landmarks:
    """A list's points in its own frame. A prediction that has been moved reads as corrected."""
    points, ids = [], []
    for n in range(node.GetNumberOfControlPoints()):
        placed = node.GetNthControlPointPositionStatus(n) == node.PositionDefined
        position = flipped(node.GetNthControlPointPosition(n)) if placed else None
        label, description = node.GetNthControlPointLabel(n), node.GetNthControlPointDescription(n)
        points.append(Point(label, position, description))
        ids.append(node.GetNthControlPointID(n))
    return decode_ids(points, ids)


def read_list_on(node: Node, volume: Node) -> Landmarks:
    """A list's points in a volume's own frame, whatever transforms the two are under."""
    landmarks = read_list(node)
    if node.GetTransformNodeID() == volume.GetTransformNodeID():
        return landmarks
    transform = vtk.vtkGeneralTransform()
    slicer.vtkMRMLTransformNode.GetTransformBetweenNodes(
        node.GetParentTransformNode(), volume.GetParentTransformNode(), transform
    )

    def moved(position: Position | None) -> Position | None:
        return position and flipped(transform.TransformPoint(flipped(position)))

    points = (
        replace(p, position=moved(p.position), predicted=moved(p.predicted)) for p in landmarks
    )
    return replace(landmarks, points=tuple(points))


def position_on(volume: Node, world_ras: Position) -> Position | None:
    """A position in the views as LPS in a volume's own frame."""
    local = [0.0] * 3
    volume.TransformPointFromWorld(world_ras, local)
    return as_position(np.array(local) * (-1, -1, 1))


def write_list(node: Node, landmarks: Landmarks) -> None:
    """Make a list show these points. Only what differs is touched."""
    with slicer.util.NodeModify(node):
        if node.GetNumberOfControlPoints() != len(landmarks):
            node.SetFixedNumberOfControlPoints(False)
            while node.GetNumberOfControlPoints() > len(landmarks):
                node.RemoveNthControlPoint(node.GetNumberOfControlPoints() - 1)
            while node.GetNumberOfControlPoints() < len(landmarks):
                node.AddControlPoint(0, 0, 0)
            node.SetFixedNumberOfControlPoints(True)
        for n, (point, point_id) in enumerate(zip(landmarks, encode_ids(landmarks), strict=True)):
            _write_point(node, n, point, point_id)


def _write_point(node: Node, n: int, point: Point, point_id: str) -> None:
    if node.GetNthControlPointID(n) != point_id:
        # Only a storage node may set an ID. This is a row of .fcsv, and resets the other fields.
        row = f"{point_id},0,0,0,0,0,0,1,{int(node.GetNthControlPointVisibility(n))}"
        slicer.vtkMRMLMarkupsFiducialStorageNode().SetPointFromString(node, n, row)
    status = node.GetNthControlPointPositionStatus(n)
    if point.position:
        position = flipped(point.position)
        if status != node.PositionDefined or node.GetNthControlPointPosition(n) != position:
            node.SetNthControlPointPosition(n, *position)
    elif is_pending(point):
        node.UnsetNthControlPointPosition(n)
    else:
        node.SetNthControlPointPositionMissing(n)
    for name, value in (
        ("Label", point.label),
        ("Description", point.description),
        ("Locked", point.state is State.CONFIRMED),
        ("Selected", is_pending(point)),  # Only for its colour.
    ):
        if getattr(node, f"GetNthControlPoint{name}")(n) != value:
            getattr(node, f"SetNthControlPoint{name}")(n, value)


def add_list(volume: Node, landmarks: Landmarks) -> Node:
    """A new list that belongs to a volume and shares its transform."""
    node = add_node(POINT_LIST, f"{volume.GetName()} landmarks")
    node.SetNodeReferenceID(_VOLUME_ROLE, volume.GetID())
    node.SetAndObserveTransformNodeID(volume.GetTransformNodeID())
    node.CreateDefaultDisplayNodes()
    display = node.GetDisplayNode()
    display.SetSelectedColor(_PENDING_COLOUR)
    display.SetColor(_DONE_COLOUR)
    display.SetActiveColor(_CURRENT_COLOUR)
    display.SetGlyphScale(1.6)
    display.SetTextScale(2.5)
    display.SetPointLabelsVisibility(len(landmarks) <= _MOST_LABELS_SHOWN)
    display.SetHandlesInteractive(False)
    write_list(node, landmarks)
    return node


def lists_of(volume: Node) -> list[Node]:
    """The lists that were made for a volume, the newest first."""
    nodes = slicer.util.getNodesByClass(POINT_LIST)
    return [node for node in reversed(nodes) if node.GetNodeReference(_VOLUME_ROLE) is volume]


def show_only_lists_of(volume: Node) -> None:
    """Hide the lists that were made for other volumes: on this one they would mislead."""
    for node in slicer.util.getNodesByClass(POINT_LIST):
        if owner := node.GetNodeReference(_VOLUME_ROLE):
            node.SetDisplayVisibility(owner is volume)


def list_with(volume: Node, labels: tuple[str, ...]) -> Node:
    """The volume's list that has all of these labels, or None."""
    wanted = set(map(label_key, labels))
    for node in lists_of(volume):
        if wanted <= set(map(label_key, read_list(node).labels)):
            return node
    return None


def calibrated_voxels(volume: Node) -> Voxels:
    """A volume for the worker, with the scale that the ruler gave its points, if it did."""
    scales = (read_list(node).mm_per_unit for node in lists_of(volume))
    return voxels_of(volume, next(filter(None, scales), None))


def put_prediction(volume: Node, prediction: Landmarks) -> Node:
    """Show a prediction in the volume's list, where a person's points stay, or in a new list."""
    node = list_with(volume, prediction.labels)
    if node is None:
        return add_list(volume, prediction)
    landmarks = merged(read_list_on(node, volume), prediction)
    node.SetAndObserveTransformNodeID(volume.GetTransformNodeID())
    write_list(node, landmarks)
    return node
