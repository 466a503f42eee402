"""The Review tab."""

from typing import Any

import qt
from slicer.i18n import tr as _

from LandmarkFernsLib.core.landmarks import Landmarks, Point, State, Status
from LandmarkFernsLib.study.review import is_pending, least_sure_first

from ..scene import volumes
from ..scene.live_list import LiveList
from ..workflow.session import Session
from .panel import Panel
from .rows import Rows, amount_text


class ReviewPanel(Panel):
    """The table of points, and the keys that go through it."""

    def __init__(self, session: Session) -> None:
        super().__init__("Review", session, session.reviewing.changed, session.studying.changed)
        ui, reviewing = self.ui, session.reviewing
        self._rows = Rows(ui.pointTable)
        self._order: list[int] = []
        self._states = {
            State.PREDICTED: _("○ to check"),
            State.CONFIRMED: _("● confirmed"),
            State.CORRECTED: _("● corrected"),
            State.MANUAL: _("● placed"),
        }
        self._statuses = {
            Status.OK: _("✓ ok"),
            Status.REVIEW: _("? review"),
            Status.NOT_FOUND: _("✕ not found"),
            None: "",
        }
        self.on(ui.pointTable, "currentCellChanged(int,int,int,int)", self._choose_row)
        self.on(ui.pointTable, "cellClicked(int,int)", self._choose_row)
        self.on(ui.zoomBox, "clicked(bool)", reviewing.set_zoom)
        self.on_click(ui.onwardButton, session.studying.next_case)
        # Letters that Slicer's views and main window leave free.
        for button, key, action in (
            (ui.acceptButton, "A", reviewing.accept),
            (ui.placeButton, "C", self._toggle_placing),
            (ui.unplaceableButton, "X", reviewing.mark_unplaceable),
            (ui.previousPointButton, "P", lambda: reviewing.step(-1)),
            (ui.nextPointButton, "N", lambda: reviewing.step(1)),
            (ui.undoButton, "Z", reviewing.undo),
            (ui.resetButton, "", reviewing.reset),
        ):
            self.on(button, "clicked()", action)  # A warning stays while points are reviewed.
            if key:
                self._add_shortcut(button, key)

    def _add_shortcut(self, button: Any, key: str) -> None:
        """It works anywhere in the window, and only while its button is shown and enabled."""
        shortcut = qt.QShortcut(button)
        shortcut.setKey(qt.QKeySequence(key))
        shortcut.autoRepeat = False  # A key that is held down must not confirm unseen points.
        shortcut.connect("activated()", lambda: button.click())  # noqa: PLW0108

    def refresh(self) -> None:
        """Show the points and what to do next."""
        ui, reviewing = self.ui, self.session.reviewing
        live, point = reviewing.live, reviewing.point
        landmarks = live.landmarks if live else Landmarks(())
        self._order = least_sure_first(landmarks)
        unit = _shown_unit(live) if live else (1.0, "")
        rows = [self._row(landmarks.points[n], *unit) for n in self._order]
        current = reviewing.current if point else None
        self._rows.show(rows, None if current is None else self._order.index(current))
        ui.pointLabel.text = self._instruction(landmarks, point)
        ui.descriptionLabel.text = point.description if point else ""
        ui.descriptionLabel.visible = any(other.description for other in landmarks)
        ui.zoomBox.checked = self.session.settings["zoom"]
        ui.onwardButton.visible = self.session.studying.study is not None
        ui.acceptButton.enabled = ui.unplaceableButton.enabled = point is not None
        ui.placeButton.enabled = bool(point or any(map(is_pending, landmarks)))
        ui.placeButton.checked = reviewing.clicking_for == "point"
        ui.previousPointButton.enabled = ui.nextPointButton.enabled = bool(rows)
        ui.undoButton.enabled = bool(live and live.review.can_undo)
        ui.resetButton.enabled = bool(point and point.predicted and not is_pending(point))
        ui.progressLabel.text = self._progress(landmarks)

    def _row(self, point: Point, scale: float, unit: str) -> tuple[str, ...]:
        state = self._states[point.state]
        if point.position is None and point.state is not State.PREDICTED:
            state = _("○ to place") if is_pending(point) else _("● cannot be placed")
        radius = None if point.status is Status.NOT_FOUND else point.radius and point.radius * scale
        return point.label, self._statuses[point.status], state, amount_text(radius, unit)

    def _instruction(self, landmarks: Landmarks, point: Point | None) -> str:
        if point is None:
            if any(map(is_pending, landmarks)):
                return _("Choose a point.")
            if len(landmarks):
                return _("All points are done.")
            if self.session.studying.open:
                return _("Name the study's landmarks in the Landmarks tab.")
            return _("Points appear here after Predict, or when a study is open.")
        if self.session.reviewing.clicking_for == "point":
            text = _("Click on {label} in a view. Right-click to stop.")
        elif point.position:
            text = _("{label}: drag it if it is wrong.") if is_pending(point) else "{label}"
        elif point.state is State.PREDICTED:
            text = _("{label} was not found. Place it, or accept that it is not there.")
        else:
            text = _("{label}: press Place, then click on it.") if is_pending(point) else "{label}"
        return text.format(label=point.label)

    def _progress(self, landmarks: Landmarks) -> str:
        if not (live := self.session.reviewing.live) or not len(landmarks):
            return ""
        done = len(landmarks) - sum(map(is_pending, landmarks))
        opened = self.session.studying.open
        if not (opened and live is opened.live):
            text = _("{name}: {done} of {total} done. Use Slicer's Save to keep them.")
        elif opened.is_unsaved:
            text = _("{name}: {done} of {total} done. Not saved in the study!")
        else:
            text = _("{name}: {done} of {total} done. Every edit is saved.")
        return text.format(name=live.volume.GetName(), done=done, total=len(landmarks))

    def _choose_row(self, row: int, *_others: int) -> None:
        if 0 <= row < len(self._order):
            self.session.reviewing.select(self._order[row])

    def _toggle_placing(self) -> None:
        reviewing = self.session.reviewing
        if reviewing.clicking_for == "point":
            reviewing.stop_clicking()
        else:
            reviewing.start_placing()


def _shown_unit(live: LiveList) -> tuple[float, str]:
    """A factor for lengths and their unit. Uncalibrated coordinates mean nothing to a person."""
    if mm_per_unit := live.landmarks.mm_per_unit:
        return mm_per_unit, _("mm")
    flat = 1 in volumes.dimensions(live.volume)
    return 1 / live.volume.GetSpacing()[0], _("pixels") if flat else _("voxels")
