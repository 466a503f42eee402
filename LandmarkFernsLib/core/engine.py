"""Where computing happens: in this process, or in a worker that stands in for it."""

import pkgutil
from typing import Any, Protocol

from .progress import Progress, silent


class Engine(Protocol):
    """Runs a function of the library that may need numba."""

    def run(self, task: str, /, *args: Any, progress: Progress = silent, **kwargs: Any) -> Any:
        """Call `task`, a "module:function" below the package, with picklable arguments.

        The function takes a `progress` keyword. Whatever it or `progress` raises is raised here.
        """


class LocalEngine:
    """Computes in this process."""

    def run(self, task: str, /, *args: Any, progress: Progress = silent, **kwargs: Any) -> Any:
        """Import the task and call it."""
        return pkgutil.resolve_name(f"LandmarkFernsLib.{task}")(*args, progress=progress, **kwargs)


_engine: Engine = LocalEngine()


def current_engine() -> Engine:
    """The engine that the public functions use."""
    return _engine


def use_engine(engine: Engine) -> None:
    """Send all later computing to this engine."""
    global _engine  # noqa: PLW0603
    _engine = engine
