"""Going through one scan's points: accepting, placing and taking back."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from slicer.i18n import tr as _

from LandmarkFernsLib.core.errors import InputError
from LandmarkFernsLib.core.landmarks import Point, Position
from LandmarkFernsLib.study import review

from ..scene.live_list import LiveList
from ..scene.nodes import Node
from ..scene.picker import Picker
from ..scene.point_lists import position_on
from ..scene.views import centre_on, is_shown, scroll_to, show_volume, zoom_in, zoom_out
from ..signals import Signal
from .activities import Activities
from .settings import Settings


class Reviewing:
    """The list under review, and the point of it that the keys act on.

    Attributes:
        pinned: The list of a study's open case, which is followed even while another is reviewed.
        clicking_for: "point" or "ruler" while a click in a view is awaited.
        changed: Emits when the list, its points, the current point or the mode have changed.
    """

    def __init__(self, activities: Activities, settings: Settings) -> None:
        self._activities, self._settings, self._picker = activities, settings, Picker()
        self.live: LiveList | None = None
        self.pinned: LiveList | None = None
        self.current: int | None = None
        self.clicking_for = ""
        self.changed = Signal()

    @property
    def point(self) -> Point | None:
        """The current point."""
        if self.live is None or self.current is None or self.current >= len(self.live.landmarks):
            return None
        return self.live.landmarks.points[self.current]

    def attach(self, node: Node, volume: Node) -> None:
        """Review a list."""
        if self.live and self.live.node is node:
            return
        self.detach()
        self.live = self.pinned if self.pinned and self.pinned.node is node else None
        self.live = self.live or LiveList(node, volume)
        for signal, listener in self._listeners(self.live):
            signal.connect(listener)
        self.changed.emit()

    def detach(self) -> None:
        """Finish with the list."""
        live, self.live, self.current = self.live, None, None
        if live:
            live.flush()
            for signal, listener in self._listeners(live):
                signal.disconnect(listener)
            if live is not self.pinned:
                live.close()
            self.stop_clicking()

    def _listeners(self, live: LiveList) -> list[tuple[Signal, Any]]:
        return [
            (live.changed, self.changed.emit),
            (live.touched, self._touched),
            (live.lost, self.detach),
        ]

    def select(self, index: int | None, centre: bool = True) -> None:
        """Make a point the current one, and show it."""
        self.current = index
        if self.live and (point := self.point):
            if centre and not is_shown(self.live.volume):
                show_volume(self.live.volume)
            self.live.node.GetDisplayNode().SetActiveControlPoint(index)
            if centre and (position := point.position or point.predicted):
                if self._settings["zoom"]:
                    zoom_in(self.live.volume)
                centre_on(self.live.volume, position)
        if self.clicking_for == "point":
            self.start_placing()
        self.changed.emit()

    def set_zoom(self, zoom: bool) -> None:
        """Choose whether the views are enlarged around the current point."""
        self._settings["zoom"] = zoom
        if not zoom:
            zoom_out()
        self.select(self.current)

    def select_first_pending(self) -> None:
        """Go to the point that most needs a person."""
        if self.live:
            self.live.flush()
            self.select(self.live.review.next_pending())

    def step(self, rows: int) -> None:
        """Go down or up the table."""
        if self.live and (order := review.least_sure_first(self.live.landmarks)):
            row = order.index(self.current) + rows if self.current in order else 0
            self.select(order[row % len(order)])

    def accept(self) -> None:
        """Confirm the current point and go on."""
        self._change(review.accepted)
        self._advance()

    def mark_unplaceable(self) -> None:
        """Record that the current point cannot be placed, and go on."""
        self._change(review.unplaceable)
        self._advance()

    def reset(self) -> None:
        """Put the current point back where the model had it."""
        self._change(review.as_predicted)
        self.select(self.current)

    def undo(self) -> None:
        """Take back the last edit, and show its point."""
        if self.live and (index := self.live.undo()) is not None:
            self.select(index)

    def start_placing(self) -> None:
        """Let a click place the current point, and then each unplaced point in turn."""
        if self.live and not self.point:
            self.current = self.live.review.next_pending()
        if point := self.point:
            self._picker.ask([point.label], self._activities.guarded(self._placed))
            self.clicking_for = "point"
            self.changed.emit()

    def start_ruler(self, millimetres: Callable[[], float]) -> None:
        """Let two clicks, a known length apart, calibrate the image."""

        def calibrate(clicks: list[Position] | None) -> None:
            self.stop_clicking()
            if clicks and self.live:
                ends = np.array([position_on(self.live.volume, click) for click in clicks])
                if not (length := float(np.linalg.norm(ends[1] - ends[0]))):
                    raise InputError(_("Click two different places on the ruler."))
                scale = millimetres() / length
                self.live.edit(lambda points: replace(points.landmarks, mm_per_unit=scale))

        self._picker.ask(["", ""], self._activities.guarded(calibrate))
        self.clicking_for = "ruler"
        self.changed.emit()

    def stop_clicking(self) -> None:
        """Give the mouse back to the views."""
        self._picker.stop()
        self.clicking_for = ""
        self.changed.emit()

    def _placed(self, clicks: list[Position] | None) -> None:
        if clicks and self.live and (position := position_on(self.live.volume, clicks[0])):
            self._change(lambda point: review.placed_at(point, position))
            scroll_to(clicks[0])
            self._advance()
        else:
            self.stop_clicking()

    def _change(self, change: Callable[[Point], Point]) -> None:
        if self.live and self.point and (index := self.current) is not None:
            self.live.edit(lambda points: points.with_point(index, change))

    def _advance(self) -> None:
        if self.live is None:
            return
        following = self.live.review.next_pending(self.current if self.point else None)
        if following is None or self.live.landmarks.points[following].predicted:
            self.stop_clicking()  # A prediction is looked at before a click may move it.
        if following is not None or not any(map(review.is_pending, self.live.landmarks)):
            self.select(following)

    def _touched(self, index: int) -> None:
        if index >= 0:
            self.select(index, centre=False)
