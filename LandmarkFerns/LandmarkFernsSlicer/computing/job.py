"""Work in another process, as the rest of the module sees it."""

from collections.abc import Callable, Generator
from typing import Any

import qt
from slicer.i18n import tr as _

from LandmarkFernsLib.core.errors import Cancelled
from LandmarkFernsLib.core.progress import Progress, silent

from ..signals import Signal


class Job:
    """Something that reports progress and then ends, with a value or an error.

    Scripts wait for it with `result`; the panel's activities `await` it.

    Attributes:
        progressed: Emits (activity, done, total).
        ended: Emits nothing; `result` then answers at once.
    """

    def __init__(self, stop: Callable[["Job"], None]) -> None:
        self.progressed, self.ended = Signal(), Signal()
        self.has_ended = False
        self.error: BaseException | None = None
        self._value: Any = None
        self._stop = stop

    def cancel(self, reason: BaseException | None = None) -> None:
        """Ask the work to stop. It will end with `reason`, or with `Cancelled`."""
        if not self.has_ended and self.error is None:
            self.error = reason or Cancelled(_("Cancelled."))
            self._stop(self)

    def end(self, value: Any = None, error: BaseException | None = None) -> None:
        """Record the outcome."""
        self.has_ended, self._value, self.error = True, value, self.error or error
        self.ended.emit()

    def __await__(self) -> Generator["Job", None, Any]:
        if not self.has_ended:
            yield self
        return self.result()

    def result(self, progress: Progress = silent) -> Any:
        """Wait, with the application still responding, and return the value or raise the error."""

        def report(activity: str, done: int, total: int) -> None:
            try:
                progress(activity, done, total)
            except BaseException as reason:  # noqa: BLE001
                self.cancel(reason)

        if not self.has_ended:
            loop = qt.QEventLoop()
            self.progressed.connect(report)
            self.ended.connect(loop.quit)
            loop.exec_()
            self.ended.disconnect(loop.quit)
            self.cancel()  # Only if the loop ended because the application is quitting.
        if self.error:
            raise self.error
        return self._value
