"""How long work reports on itself, and how it is stopped."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

Progress = Callable[[str, int, int], None]
"""Takes (activity, done, total) on the thread that started the work. Raising stops the work."""


def silent(activity: str, done: int, total: int) -> None:
    """Report nothing."""


def tracked(items: Iterable[T], activity: str, total: int, progress: Progress) -> Iterator[T]:
    """Yield the items, reporting each as done."""
    progress(activity, 0, total)
    for done, item in enumerate(items, start=1):
        progress(activity, done, total)
        yield item
