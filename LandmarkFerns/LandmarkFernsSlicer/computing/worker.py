"""A long-lived process that runs the library's tasks one at a time."""

import logging
import pickle
from typing import Any

import qt
from slicer.i18n import tr as _

from LandmarkFernsLib.core.errors import LandmarkFernsError
from LandmarkFernsLib.worker.messages import GREETING, Inbox, decode, framed
from LandmarkFernsLib.worker.requests import Call, Requests

from ..resources import LIBRARY
from .job import Job
from .process import PythonProcess

_CANCEL_GRACE_MS = 1500


class _Connection:
    """One worker process. What it says is passed on until it is closed."""

    def __init__(self, arguments: list[str], worker: "Worker") -> None:
        self._worker: Worker | None = worker
        self._requests, self._inbox = Requests(), Inbox()
        self._before_greeting: bytes | None = b""
        self._process = PythonProcess(arguments, self._received, self._ended)

    def call(self, call: Call) -> None:
        for parts in self._requests.encode(call):
            self._process.send(framed(parts))

    def cancel(self) -> None:
        self._process.send(framed([]))

    def close(self) -> None:
        self._worker = None
        self._process.close_input()

    def _received(self, data: bytes) -> None:
        if self._before_greeting is not None:
            self._before_greeting += data
            _noise, greeted, data = self._before_greeting.partition(GREETING)
            if greeted:
                self._before_greeting = None
        for parts in self._inbox.feed(data):
            if self._worker:
                try:
                    kind, value = decode(parts, {})
                except Exception as error:  # noqa: BLE001
                    kind, value = "error", error  # The job must end whatever happens.
                self._worker.on_reply(kind, value, self._process.log)

    def _ended(self) -> None:
        if self._worker:
            self._worker.on_death(self._process.log)


class Worker:
    """Queues calls for a process that is started when needed, and again after it dies."""

    def __init__(self, kernel_cache: str, *package_folders: str) -> None:
        self._arguments = [str(LIBRARY / "worker" / "start.py"), kernel_cache, *package_folders]
        self._connection: _Connection | None = None
        self._waiting: dict[Job, Call] = {}
        self._running: Job | None = None

    def submit(self, task: str, /, *args: Any, **kwargs: Any) -> Job:
        """Queue a call, as for `Engine.run`. The job never ends before this returns."""
        job = Job(self._stop)
        self._waiting[job] = Call(task, args, kwargs)
        qt.QTimer.singleShot(0, self._start_next)
        return job

    def close(self) -> None:
        """Cancel everything and let the process end."""
        for job in list(self._waiting):
            job.cancel()
        if self._running:
            self._running.cancel()
        self._disconnect()

    def on_reply(self, kind: str, value: Any, log: str) -> None:
        """Pass a message from the process on to the running job."""
        if kind == "progress" and self._running:
            self._running.progressed.emit(*value)
        elif kind == "result":
            self._finish(value)
        elif kind == "error":
            if not isinstance(value, LandmarkFernsError):
                logging.warning("LandmarkFerns worker:\n%s", log)
            self._finish(error=value)

    def on_death(self, log: str) -> None:
        """Fail the running job; the next one gets a new process."""
        logging.warning("The LandmarkFerns worker ended:\n%s", log)
        self._connection = None
        message = _(
            "The computing process stopped unexpectedly, perhaps for lack of memory. "
            "Your points are safe. Please try again; Slicer's log has the details."
        )
        self._finish(error=LandmarkFernsError(message))

    def _start_next(self) -> None:
        if self._running or not self._waiting:
            return
        self._running = next(iter(self._waiting))
        self._connection = self._connection or _Connection(self._arguments, self)
        try:
            self._connection.call(self._waiting.pop(self._running))
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            self._finish(error=error)

    def _finish(self, value: Any = None, error: BaseException | None = None) -> None:
        job, self._running = self._running, None
        if job:
            # Not from here: whatever the job's end sets off may itself wait for the process, and
            # Qt announces no more output until this signal has returned.
            qt.QTimer.singleShot(0, lambda: job.end(value, error))
        qt.QTimer.singleShot(0, self._start_next)

    def _stop(self, job: Job) -> None:
        if self._waiting.pop(job, None):
            job.end()
        elif job is self._running and self._connection:
            self._connection.cancel()
            qt.QTimer.singleShot(_CANCEL_GRACE_MS, lambda: self._abandon(job))

    def _abandon(self, job: Job) -> None:
        """Give up a process that does not notice a cancellation, as while it compiles."""
        if job is self._running:
            self._disconnect()

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None
        self._finish()
