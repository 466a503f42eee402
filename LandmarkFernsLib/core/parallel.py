"""The thread pool that all kernels run under."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from .errors import InputError

T = TypeVar("T")
R = TypeVar("R")

_THREAD_NAME = "landmarkferns"


def thread_count(threads: int | None) -> int:
    """The number of threads to use; None means every core that the process may use."""
    if threads is None:
        # A cluster's job or a container may be allowed only some of the machine's cores.
        allowed = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else ()
        return len(allowed) or os.cpu_count() or 1
    if threads < 1:
        raise InputError(f"threads must be at least 1, not {threads}")
    return threads


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, thread_name_prefix=_THREAD_NAME)


def ordered_map(work: Callable[[T], R], items: Iterable[T], threads: int | None) -> Iterator[R]:
    """Map in parallel and in order, holding only a few results at a time.

    Called from inside another map it runs serially: the outer one already fills the cores.
    """
    threads = thread_count(threads)
    alone = isinstance(items, Sized) and len(items) == 1
    if alone or threads == 1 or threading.current_thread().name.startswith(_THREAD_NAME):
        yield from map(work, items)
        return
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(_pool(threads).submit(work, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()
