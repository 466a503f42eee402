"""What all panels share."""

from collections.abc import Callable
from typing import Any

import qt
import slicer

from ..resources import RESOURCES
from ..signals import Signal
from ..timers import Deferred
from ..workflow.session import Session
from .node_chooser import NodeChooser


class Panel:
    """A .ui file and the code that keeps it up to date.

    Handlers listen to signals that only the user causes, so `refresh` never sets one off.
    """

    def __init__(self, name: str, session: Session, *shows: Signal) -> None:
        self.session = session
        self.widget = slicer.util.loadUI(str(RESOURCES / "UI" / f"{name}.ui"))
        self.ui = slicer.util.childWidgetVariables(self.widget)
        self.refresh_soon = Deferred(self.refresh)
        self._choosers: list[NodeChooser] = []
        self._shows = (*shows, session.restored)
        for signal in self._shows:
            signal.connect(self.refresh_soon.request)
        self.refresh_soon.request()

    def refresh(self) -> None:
        """Show the current state."""

    def close(self) -> None:
        """Stop listening."""
        for signal in self._shows:
            signal.disconnect(self.refresh_soon.request)
        for chooser in self._choosers:
            chooser.close()
        self.refresh_soon.cancel()

    def on(self, widget: Any, signal: str, action: Callable[..., object]) -> None:
        """Connect a signal, with any failure shown as a message."""
        widget.connect(signal, self.session.activities.guarded(action))

    def on_click(self, button: Any, action: Callable[[], object]) -> None:
        """Connect a button. A click puts away the last message."""

        def clicked(*_checked: bool) -> None:
            self.session.activities.say()
            self.refresh_soon.request()
            action()

        self.on(button, "clicked()", clicked)

    def node_chooser(
        self, box: Any, class_name: str, wanted: Callable[[], Any] = lambda: None
    ) -> NodeChooser:
        """Let a combo box list the scene's nodes of a class."""
        self._choosers.append(chooser := NodeChooser(box, class_name, wanted))
        chooser.changed.connect(self.refresh_soon.request)
        return chooser

    def fold(self, toggle: Any, content: Any) -> None:
        """Let a tool button show and hide a widget."""

        def toggled(shown: bool) -> None:
            content.visible = shown
            toggle.arrowType = qt.Qt.DownArrow if shown else qt.Qt.RightArrow

        self.on(toggle, "toggled(bool)", toggled)
