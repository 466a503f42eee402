"""The worker's loop: one call at a time, from standard input to standard output."""

import os
import queue
import threading
import time
import traceback
from typing import Any, BinaryIO

from ..core.engine import LocalEngine
from ..core.errors import Cancelled, LandmarkFernsError
from .messages import GREETING, Inbox, Parts, decode, encode, framed

_REPORT_SECONDS = 0.05
_UNWIND_SECONDS = 1.0


def serve() -> None:
    """Answer calls until standard input closes."""
    # The pipes get descriptors of their own, so that no library prints into one, and none blocks
    # on the other while it loads, as some do on Windows.
    requests, replies = os.dup(0), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    replies.write(GREETING)
    server = _Server(replies)
    threading.Thread(target=server.listen, args=(requests,), daemon=True).start()
    while True:
        server.answer_next_call()


class _Server:
    def __init__(self, replies: BinaryIO) -> None:
        self._replies = replies
        self._messages: queue.SimpleQueue[Parts] = queue.SimpleQueue()
        self._cancelled = threading.Event()
        self._working = threading.Lock()
        self._kept: dict[Any, Any] = {}
        self._last_report = ("", 0.0)

    def listen(self, requests: int) -> None:
        """Receive messages, and end the process when there can be no more, whatever it is doing."""
        inbox = Inbox()
        try:
            while data := os.read(requests, 1 << 20):
                for parts in inbox.feed(data):
                    if parts:
                        self._cancelled.clear()
                        self._messages.put(parts)
                    else:
                        self._cancelled.set()
        finally:
            self._cancelled.set()
            self._working.acquire(timeout=_UNWIND_SECONDS)  # Let it remove a half-written file.
            os._exit(0)

    def answer_next_call(self) -> None:
        new, held = decode(self._messages.get(), {})
        kept = self._kept | new
        self._kept = {key: kept[key] for key in held}
        request = self._messages.get()
        with self._working:
            try:
                call = decode(request, kept)
                value = LocalEngine().run(
                    call.task, *call.args, progress=self._report, **call.kwargs
                )
                reply = encode(("result", value))
            except Exception as error:  # noqa: BLE001
                reply = encode(("error", _portable(error)))
        self._send(reply)

    def _report(self, activity: str, done: int, total: int) -> None:
        if self._cancelled.is_set():
            raise Cancelled("Cancelled.")
        last_activity, last_time = self._last_report
        now = time.monotonic()
        if activity != last_activity or done == total or now - last_time > _REPORT_SECONDS:
            self._last_report = (activity, now)
            self._send(encode(("progress", (activity, int(done), int(total)))))

    def _send(self, parts: Parts) -> None:
        self._replies.writelines(framed(parts))
        self._replies.flush()


def _portable(error: Exception) -> Exception:
    """The error, in a form that Slicer can unpickle without importing numba."""
    if isinstance(error, LandmarkFernsError):
        return error
    traceback.print_exception(error)
    if type(error).__module__ == "builtins":
        return error
    return RuntimeError(f"{type(error).__name__}: {error}")
