"""Slicer's Python as a child process."""

import shutil
import sys
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any

import qt

_CHUNK_BYTES = 1 << 22
_LOG_BYTES = 1 << 14
_LAST_WAIT_MS = 3000

# A QProcess that is collected kills its child, and must not be collected inside its own signal.
_alive: set["PythonProcess"] = set()


class PythonProcess:
    """Runs Python and drains both of its outputs, since a child blocks on a full pipe."""

    def __init__(
        self, arguments: list[str], on_output: Callable[[bytes], None], on_end: Callable[[], None]
    ) -> None:
        self.succeeded = True
        self._on_output, self._on_end = on_output, on_end
        self._log = b""
        self._unsent: deque[memoryview] = deque()
        self._process = qt.QProcess()
        self._process.connect("readyReadStandardOutput()", self._read)
        self._process.connect("readyReadStandardError()", self._read)
        self._process.connect("bytesWritten(qint64)", self._send_more)
        self._process.connect("stateChanged(QProcess::ProcessState)", self._state_changed)
        self._process.connect("errorOccurred(QProcess::ProcessError)", self._failed)
        _alive.add(self)
        self._process.start(shutil.which("PythonSlicer") or sys.executable, arguments)

    @property
    def log(self) -> str:
        """The end of what the process wrote to standard error."""
        return self._log.decode(errors="replace").strip()

    def send(self, buffers: Iterable[Any]) -> None:
        """Write to standard input a piece at a time, so that a large scan is not copied whole."""
        self._unsent.extend(memoryview(buffer) for buffer in buffers if len(buffer))
        self._send_more()

    def close_input(self) -> None:
        """Ask the process to end. Killing PythonSlicer would leave the real Python running."""
        self._unsent.clear()
        self._process.closeWriteChannel()

    @staticmethod
    def end_all() -> None:
        """See every process out. Qt would otherwise kill them while Python is shutting down."""
        for process in list(_alive):
            process.close_input()
            process._process.waitForFinished(_LAST_WAIT_MS)

    def _send_more(self, *_: Any) -> None:
        while self._unsent and self._process.bytesToWrite() < _CHUNK_BYTES:
            view = self._unsent.popleft()
            if len(view) > _CHUNK_BYTES:
                self._unsent.appendleft(view[_CHUNK_BYTES:])
            self._process.write(qt.QByteArray(bytes(view[:_CHUNK_BYTES])))

    def _read(self) -> None:
        self._log = (self._log + self._process.readAllStandardError().data())[-_LOG_BYTES:]
        if output := self._process.readAllStandardOutput().data():
            self._on_output(output)

    def _state_changed(self, *_: Any) -> None:
        # Unlike `finished`, this also comes when the program could not be started.
        if self._process.state() == qt.QProcess.NotRunning:
            qt.QTimer.singleShot(0, self._ended)

    def _failed(self, *_: Any) -> None:
        self.succeeded = False
        self._log += f"\n{self._process.errorString()}".encode()

    def _ended(self) -> None:
        self._unsent.clear()
        self.succeeded = self.succeeded and self._process.exitCode() == 0
        _alive.discard(self)
        self._on_end()
        self._process.deleteLater()
