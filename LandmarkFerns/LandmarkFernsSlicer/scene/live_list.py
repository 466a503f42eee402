"""A point list under review: what a person does to the node becomes an edit that can be undone."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import slicer
import vtk

from LandmarkFernsLib.core.landmarks import Landmarks
from LandmarkFernsLib.files.point_sets import transformed
from LandmarkFernsLib.study.review import Review

from ..signals import Signal
from ..timers import Deferred
from .nodes import Node
from .point_lists import read_list, read_list_on, write_list
from .volumes import dimensions, index_to_lps, voxels_time

_FOLLOW_MS = 40
_SETTLE_MS = 700


class LiveList(slicer.util.VTKObservationMixin):
    """Keeps a `Review` and a node the same, in the volume's own frame.

    Attributes:
        index_to_lps: The volume's affine, which the review's positions go with.
        changed: Emits after every edit, and many times in a drag.
        settled: Emits when an edit is ready to be saved.
        touched: Emits the index of a point that the mouse has taken hold of.
        lost: Emits when the list or its volume is about to go, or the volume has been resampled.
    """

    def __init__(self, node: Node, volume: Node) -> None:
        super().__init__()
        self.node, self.volume = node, volume
        self.review = Review(read_list_on(node, volume))
        self.changed, self.settled, self.touched, self.lost = (Signal() for _ in range(4))
        self.index_to_lps, self._dimensions = index_to_lps(volume), dimensions(volume)
        self._voxels_time = voxels_time(volume)
        self._writing = False
        self._drag_start: np.ndarray | None = None
        self._drag_has_step = False
        self._sync = Deferred(self._read, _FOLLOW_MS)
        self._settle = Deferred(self.settled.emit, _SETTLE_MS)
        self._write()
        for event in (node.PointModifiedEvent, node.PointRemovedEvent):
            self.addObserver(node, event, self._points_modified)
        self.addObserver(node, node.PointStartInteractionEvent, self._drag_started)
        self.addObserver(node, node.PointEndInteractionEvent, self._drag_ended)
        for owner in (node, volume):
            self.addObserver(owner, owner.TransformModifiedEvent, self._sync.request)
        self.addObserver(volume, vtk.vtkCommand.ModifiedEvent, self._sync.request)
        scene = slicer.mrmlScene
        self.addObserver(scene, scene.NodeAboutToBeRemovedEvent, self._node_going)

    @property
    def landmarks(self) -> Landmarks:
        """The current points."""
        return self.review.landmarks

    def edit(self, change: Callable[[Review], Landmarks]) -> None:
        """Make one step, show it and have it saved."""
        self.flush()
        if self.review.edit(change(self.review)):
            self._publish()

    def undo(self) -> int | None:
        """Take back one step, and return the index of a point that it changed."""
        self.flush()
        index = self.review.undo()
        self._publish()
        return index

    def flush(self) -> None:
        """Take in and settle whatever has happened to the node."""
        self._sync.flush()
        self._settle.flush()
        self._drag_start = None

    def close(self) -> None:
        """Stop following the node."""
        self.removeObservers()
        self._sync.cancel()
        self._settle.cancel()

    def _publish(self) -> None:
        self._write()
        self.changed.emit()
        self._settle.request()
        if self._drag_start is None:
            self._settle.flush()

    def _write(self) -> None:
        self._writing = True
        try:
            self.node.SetAndObserveTransformNodeID(self.volume.GetTransformNodeID())
            write_list(self.node, self.landmarks)
        finally:
            self._writing = False

    def _read(self) -> None:
        affine, before = index_to_lps(self.volume), self._voxels_time
        self._voxels_time = voxels_time(self.volume)
        moved = not np.array_equal(affine, self.index_to_lps)
        if dimensions(self.volume) != self._dimensions or (moved and self._voxels_time != before):
            self.lost.emit()
        elif moved:
            self._follow_volume(affine)
        elif self.node.GetTransformNodeID() != self.volume.GetTransformNodeID():
            self._write()  # The points belong on the image, wherever either has been put.
        else:
            dragging = self._drag_start is not None
            if self.review.edit(read_list(self.node), same_step=dragging and self._drag_has_step):
                self._drag_has_step = True
                self._publish()

    def _follow_volume(self, affine: np.ndarray) -> None:
        """Keep the points on their voxels after a transform was hardened or the spacing edited."""
        move = affine @ np.linalg.inv(self.index_to_lps)
        self.index_to_lps = affine
        self.review.convert(lambda points: replace(transformed(points, move), notes=()))
        self._write()
        self.changed.emit()

    def _positions(self) -> np.ndarray:
        return slicer.util.arrayFromMarkupsControlPoints(self.node)

    def _points_modified(self, *_: object) -> None:
        if self._writing:
            return
        if self._is_dragged_as_a_whole():
            self._write()
        else:
            self._sync.request()

    def _is_dragged_as_a_whole(self) -> bool:
        """The middle button does that, and Slicer has no switch for it."""
        if self._drag_start is None or len(self._drag_start) != len(now := self._positions()):
            return False
        return bool((np.abs(now - self._drag_start).max(axis=1) > 1e-6).sum() > 1)

    def _drag_started(self, *_: object) -> None:
        self.flush()
        self._drag_start, self._drag_has_step = self._positions(), False
        self.touched.emit(self.node.GetDisplayNode().GetActiveControlPoint())

    def _drag_ended(self, *_: object) -> None:
        self.flush()

    @vtk.calldata_type(vtk.VTK_OBJECT)  # type: ignore[untyped-decorator]
    def _node_going(self, _scene: Node, _event: str, node: Node) -> None:
        if node is self.node or node is self.volume:
            self.flush()
            self.lost.emit()
