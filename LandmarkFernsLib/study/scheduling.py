"""Hands independent tasks to a Dask cluster, for archives that outgrow a machine."""

import pickle
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from typing import Any, TypeVar

from ..core.errors import InputError, LandmarkFernsError

T = TypeVar("T")
R = TypeVar("R")

_CONNECT_SECONDS = 10
_TASKS_PER_THREAD = 4


def cluster_map(
    work: Callable[[T], R], items: Iterable[T], scheduler: str, lost: Callable[[T], R] | None = None
) -> Iterator[R]:
    """Like `ordered_map`, on the workers of the Dask scheduler at this address.

    Args:
        lost: Gives the result of an item that kills every worker that tries it.
    """
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise InputError("a scheduler needs Dask: pip install 'landmarkferns[dask]'") from error
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:  # The last: TLS that is not set up.
        raise InputError(f"{scheduler}: no Dask scheduler answers ({error})") from error

    def result(item: T, future: Any) -> R:
        try:
            return future.result()
        except (KilledWorker, CancelledError, ImportError) as error:
            if lost and isinstance(error, KilledWorker):
                return lost(item)
            raise LandmarkFernsError(f"{scheduler}: the cluster failed: {error}") from error

    with client:
        # `work` holds the model. As a task's result it travels once to each worker, and unlike
        # scattered data it is made again when a worker dies.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            shared = client.submit(pickle.loads, pickle.dumps(work))
        window = _TASKS_PER_THREAD * max(8, sum(client.nthreads().values()))
        pending: deque[tuple[T, Any]] = deque()
        for item in items:
            pending.append((item, client.submit(_call, shared, pickle.dumps(item), pure=False)))
            if len(pending) > window:
                yield result(*pending.popleft())
        while pending:
            yield result(*pending.popleft())


def _call(work: Callable[[Any], R], pickled_item: bytes) -> R:
    return work(pickle.loads(pickled_item))
