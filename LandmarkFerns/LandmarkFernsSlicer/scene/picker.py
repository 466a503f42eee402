"""Asking for clicks in the views, through Slicer's own place mode."""

from collections.abc import Callable

import slicer
import vtk

from LandmarkFernsLib.core.landmarks import Position

from ..timers import Deferred
from .nodes import Node, in_scene, remove_nodes
from .point_lists import POINT_LIST

Answer = Callable[[list[Position] | None], None]


class Picker(slicer.util.VTKObservationMixin):
    """Places a throwaway markup, so that no list is ever in a half-placed state."""

    def __init__(self) -> None:
        super().__init__()
        self._node: Node = None
        self._answer: Answer | None = None
        self._check = Deferred(self._look)

    def ask(self, labels: list[str], answer: Answer) -> None:
        """Wait for one click, or two for a line. `answer` gets world RAS, or None if given up."""
        self.stop()
        kind = POINT_LIST if len(labels) == 1 else "vtkMRMLMarkupsLineNode"
        node = slicer.mrmlScene.CreateNodeByClass(kind)
        node.UnRegister(None)
        node.SetHideFromEditors(True)
        node.SetSaveWithScene(False)
        slicer.mrmlScene.AddNode(node).CreateDefaultDisplayNodes()
        display = node.GetDisplayNode()
        display.SetSaveWithScene(False)
        display.SetPropertiesLabelVisibility(False)
        display.SetGlyphType(display.Cross2D)
        for label in labels:
            node.UnsetNthControlPointPosition(node.AddControlPoint(0, 0, 0, label))
        node.SetFixedNumberOfControlPoints(True)
        self._node, self._answer = node, answer

        logic = slicer.app.applicationLogic()
        selection, interaction = logic.GetSelectionNode(), logic.GetInteractionNode()
        selection.SetReferenceActivePlaceNodeClassName(kind)
        selection.SetActivePlaceNodeID(node.GetID())
        interaction.SetCurrentInteractionMode(interaction.Place)
        self.addObserver(node, node.PointPositionDefinedEvent, self._check.request)
        self.addObserver(interaction, interaction.InteractionModeChangedEvent, self._check.request)
        self.addObserver(selection, vtk.vtkCommand.ModifiedEvent, self._check.request)

    def stop(self) -> None:
        """Leave place mode without an answer."""
        self.removeObservers()
        self._check.cancel()
        if self._is_placing():
            slicer.app.applicationLogic().GetInteractionNode().SwitchToViewTransformMode()
        remove_nodes(self._node)
        self._node = self._answer = None

    def _is_placing(self) -> bool:
        logic = slicer.app.applicationLogic()
        interaction = logic.GetInteractionNode()
        return (
            in_scene(self._node)
            and interaction.GetCurrentInteractionMode() == interaction.Place
            and logic.GetSelectionNode().GetActivePlaceNodeID() == self._node.GetID()
        )

    def _look(self) -> None:
        node, answer = self._node, self._answer
        count = node.GetNumberOfControlPoints()
        complete = node.GetNumberOfDefinedControlPoints() == count
        if answer and (complete or not self._is_placing()):
            clicks = [tuple(node.GetNthControlPointPositionWorld(n)) for n in range(count)]
            self.stop()
            answer(clicks if complete else None)
