"""Notifications between plain Python objects."""

from collections.abc import Callable
from typing import Any


class Signal:
    """Calls its listeners in the order in which they connected."""

    def __init__(self) -> None:
        self._listeners: list[Callable[..., Any]] = []

    def connect(self, listener: Callable[..., Any]) -> None:
        """Add a listener."""
        self._listeners.append(listener)

    def disconnect(self, listener: Callable[..., Any]) -> None:
        """Remove a listener, if it is one."""
        self._listeners = [other for other in self._listeners if other != listener]

    def emit(self, *values: Any) -> None:
        """Call every listener."""
        for listener in list(self._listeners):
            listener(*values)
