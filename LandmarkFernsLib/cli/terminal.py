"""What the command prints, and how it ends."""

import os
import re
import shutil
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import Any, TextIO

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_SECONDS_BETWEEN_LOG_LINES, _SECONDS_BETWEEN_REDRAWS = 5.0, 0.1


class Exit(IntEnum):
    """Exit statuses."""

    DONE = 0
    SOME_FAILED = 1
    NOTHING_RAN = 2
    INTERRUPTED = 130


class Terminal:
    """Results go to standard output; progress and failures to standard error."""

    def __init__(self) -> None:
        self.interrupted = False
        self._lock = threading.RLock()
        self._progress_width = 0
        self._activity, self._shown_at = "", 0.0

    def say(self, *lines: object) -> None:
        """Print results."""
        for line in lines:
            self._print(str(line), sys.stdout)

    def warn(self, *lines: object) -> None:
        """Print failures and remarks, one line each."""
        for line in lines:
            self._print(" ".join(str(line).splitlines()), sys.stderr)

    def progress(self, activity: str, done: int, total: int) -> None:
        """Redraw one line on a terminal, and add a line now and then to a log."""
        if self.interrupted:
            raise KeyboardInterrupt
        live = sys.stderr.isatty()
        waited = time.monotonic() - self._shown_at
        pause = _SECONDS_BETWEEN_REDRAWS if live else _SECONDS_BETWEEN_LOG_LINES
        if not total or (activity == self._activity and waited < pause):
            return
        self._activity, self._shown_at = activity, time.monotonic()
        text = f"{activity}: {done} of {total}" if done else f"{activity}..."
        if not live:
            self.warn(text)
            return
        text = text[: shutil.get_terminal_size().columns - 1]
        with self._lock:
            print(f"\r{text:{self._progress_width}}", end="", file=sys.stderr, flush=True)
            self._progress_width = len(text)

    def interrupt(self, *_signal: object) -> None:
        """Handle Ctrl-C."""
        self.interrupted = True
        raise KeyboardInterrupt

    @contextmanager
    def explaining_compilation(self) -> Iterator[None]:
        """Say why the first ever run is slow. Kernels that come from the cache raise no event."""
        from numba.core import event

        once = threading.Lock()
        warn = self.warn

        class Listener(event.Listener):
            def on_start(self, _event: Any) -> None:
                if once.acquire(blocking=False):
                    warn("Compiling kernels for this computer. This happens only once.")

            def on_end(self, _event: Any) -> None:
                pass

        with event.install_listener("numba:compile", Listener()):
            yield

    def _print(self, text: str, stream: TextIO) -> None:
        with self._lock:
            if self._progress_width:
                print(f"\r{'':{self._progress_width}}\r", end="", file=sys.stderr, flush=True)
                self._progress_width = 0
            try:
                # Labels and file names must not be able to drive the terminal.
                print(_CONTROL_CHARACTERS.sub("?", text), file=stream, flush=True)
            except BrokenPipeError:  # The reader, such as `head`, has seen enough.
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
