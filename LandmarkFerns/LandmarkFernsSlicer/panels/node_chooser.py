"""A combo box of the scene's nodes."""

from collections.abc import Callable
from typing import Any

import slicer
import vtk

from ..scene.nodes import Node, in_scene
from ..scene.views import is_shown
from ..signals import Signal
from ..timers import Deferred


class NodeChooser(slicer.util.VTKObservationMixin):
    """Unlike qMRMLNodeComboBox, it changes a choice only when the user does or the node has gone.

    Attributes:
        list_soon: Request it when `wanted`, which tells a choice made elsewhere, has changed.
        changed: Emits when the list or the choice has changed.
        chosen: Emits the node that the user chose, or that took the place of none.
    """

    def __init__(self, box: Any, class_name: str, wanted: Callable[[], Node]) -> None:
        super().__init__()
        self._box, self._class_name, self._wanted = box, class_name, wanted
        self._listed: list[tuple[Node, str]] = []
        self._node: Node = None
        self.changed, self.chosen = Signal(), Signal()
        self.list_soon = Deferred(self._list)
        box.connect("activated(int)", lambda row: self._choose(self._listed[row][0]))
        self.addObserver(
            slicer.mrmlScene, slicer.mrmlScene.EndBatchProcessEvent, self.list_soon.request
        )
        self.list_soon.request()

    @property
    def node(self) -> Node:
        """The chosen node, or None."""
        return self._node if in_scene(self._node) else None

    def close(self) -> None:
        """Stop observing."""
        self.removeObservers()
        self.list_soon.cancel()

    def _choose(self, node: Node) -> None:
        self._node = node
        self.chosen.emit(node)
        self.changed.emit()

    def _list(self) -> None:
        if slicer.mrmlScene.IsBatchProcessing():
            return  # The scene is half loaded; its last event asks again.
        scene, everything = slicer.mrmlScene, slicer.util.getNodesByClass(self._class_name)
        nodes = [
            node
            for node in everything
            if not node.GetHideFromEditors() and not node.IsA("vtkMRMLLabelMapVolumeNode")
        ]
        self.removeObservers()
        for event in (scene.NodeAddedEvent, scene.NodeRemovedEvent, scene.EndBatchProcessEvent):
            self.addObserver(scene, event, self.list_soon.request)
        for node in nodes:
            self.addObserver(node, vtk.vtkCommand.ModifiedEvent, self.list_soon.request)
        if (listed := [(node, node.GetName()) for node in nodes]) != self._listed:
            self._listed = listed
            self._box.clear()
            self._box.addItems([name for _, name in listed])
            self.changed.emit()
        if (wanted := self._wanted()) in nodes:
            self._node = wanted
        elif nodes and self._node not in nodes:
            self._choose(next(filter(is_shown, nodes), nodes[-1]))
        self._box.currentIndex = nodes.index(self._node) if nodes else -1
