"""Asking before the first installation."""

from pathlib import Path

from slicer.i18n import tr as _

from ..computing.engine import SlicerEngine
from ..computing.job import Job
from .activities import Activities


class Setup:
    """Holds back whatever needs numba until the user has agreed to install it."""

    def __init__(self, engine: SlicerEngine, activities: Activities) -> None:
        self.engine, self._activities = engine, activities
        self._waiting: list[Job] = []

    @property
    def is_asking(self) -> bool:
        """Whether something waits for the user's answer."""
        waiting = any(not job.has_ended for job in self._waiting)
        return waiting and not self._activities.is_running("install")

    async def ready(self) -> None:
        """Return once the packages are there."""
        if not self.engine.is_installed:
            self._waiting.append(job := Job(Job.end))
            await job

    def install(self, wheels: Path | None = None) -> None:
        """Install, and let what was waiting go on. After a failure the question stands."""
        self._activities.start("install", _("Installing"), self._install(wheels))

    async def _install(self, wheels: Path | None) -> None:
        await self.engine.install(wheels)
        self._activities.say(_("Installed. The first run also compiles, for up to a minute."))
        waiting, self._waiting = self._waiting, []
        for job in waiting:
            if not job.has_ended:
                job.end()
