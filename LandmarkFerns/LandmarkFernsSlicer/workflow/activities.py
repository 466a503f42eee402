"""What the panel is busy with, and what it last had to say."""

import logging
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from slicer.i18n import tr as _

from LandmarkFernsLib.core.errors import Cancelled, LandmarkFernsError

from ..computing.job import Job
from ..signals import Signal

Steps = Coroutine[Job, None, Any]


@dataclass(eq=False)
class Activity:
    """A coroutine that awaits jobs.

    Attributes:
        kind: At most one activity of a kind is wanted at a time.
        progress: (text, done, total), with a total of 0 if that is unknown.
    """

    kind: str
    title: str
    steps: Steps
    job: Job | None = None
    progress: tuple[str, int, int] = ("", 0, 0)
    dropped: bool = False


class Activities:
    """Runs activities on the event loop, so that the interface never waits."""

    def __init__(self) -> None:
        self.running: list[Activity] = []
        self.message, self.is_problem = "", False
        self.changed = Signal()

    def start(self, kind: str, title: str, steps: Steps) -> None:
        """Begin an activity in place of any of the same kind."""
        self.drop(kind)
        self.running.append(activity := Activity(kind, title, steps))
        self._step(activity)

    def is_running(self, kind: str) -> bool:
        """Whether an activity of this kind is under way."""
        return any(activity.kind == kind for activity in self.running)

    def report(self, kind: str, done: int, total: int) -> None:
        """Give the progress of an activity that is made of many jobs."""
        for activity in self.running:
            if activity.kind == kind:
                activity.progress = ("", done, total)
        self.changed.emit()

    def cancel(self) -> None:
        """Stop everything, and say so once it has stopped."""
        for activity in list(self.running):
            if activity.job:
                activity.job.cancel()

    def drop(self, *kinds: str) -> None:
        """Stop the activities of these kinds, or all, without a word."""
        for activity in [a for a in self.running if a.kind in kinds or not kinds]:
            self.running.remove(activity)
            activity.dropped = True
            if activity.job:
                activity.job.cancel()
            self.changed.emit()

    def say(self, message: str = "", is_problem: bool = False) -> None:
        """Show a message until the next one."""
        self.message, self.is_problem = message, is_problem
        self.changed.emit()

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Turn a failure into a message."""
        try:
            yield
        except Cancelled as reason:
            self.say(str(reason))
        except (LandmarkFernsError, OSError) as error:
            self.say(str(error), True)
        except MemoryError:
            self.say(_("There is not enough memory for this."), True)
        except Exception as error:
            self.say(_("Something went wrong: {error}").format(error=repr(error)), True)
            logging.exception("LandmarkFerns")

    def guarded(self, action: Callable[..., object]) -> Callable[..., None]:
        """The action, with its failures explained."""

        def run(*values: Any) -> None:
            with self.explaining():
                action(*values)

        return run

    def _step(self, activity: Activity) -> None:
        activity.job = None
        if activity.dropped:
            activity.steps.close()
            return
        with self.explaining(), suppress(StopIteration):
            activity.job = activity.steps.send(None)
        if activity.job:
            activity.job.progressed.connect(lambda *values: self._progressed(activity, *values))
            activity.job.ended.connect(lambda: self._step(activity))
        elif activity in self.running:
            self.running.remove(activity)
        self.changed.emit()

    def _progressed(self, activity: Activity, text: str, done: int, total: int) -> None:
        if activity.progress[0] or not activity.progress[2]:  # `report` knows better.
            activity.progress = (text, done, total)
            self.changed.emit()
