"""Calls that wait for the event loop."""

from collections.abc import Callable

import qt


class Deferred:
    """Many requests in a short while lead to one call."""

    def __init__(self, function: Callable[[], None], milliseconds: int = 0) -> None:
        self._function = function
        self._timer = qt.QTimer()
        self._timer.setSingleShot(True)
        self._timer.setInterval(milliseconds)
        self._timer.connect("timeout()", function)

    def request(self, *_: object) -> None:
        """Call the function soon."""
        if not self._timer.active:
            self._timer.start()

    def flush(self) -> None:
        """Call it now, if it was requested."""
        if self._timer.active:
            self._timer.stop()
            self._function()

    def cancel(self) -> None:
        """Forget any request."""
        self._timer.stop()
