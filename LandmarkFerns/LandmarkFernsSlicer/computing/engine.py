"""The engine that the library uses inside Slicer, whose own process never imports numba."""

import os
import threading
from functools import cache
from pathlib import Path
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from LandmarkFernsLib.core.errors import Cancelled, LandmarkFernsError
from LandmarkFernsLib.core.progress import Progress, silent

from ..signals import Signal
from .installer import Installation, packages_folder
from .job import Job
from .process import PythonProcess
from .worker import Worker


class SlicerEngine:
    """Two workers, so that a scan can be opened while a model trains.

    Attributes:
        computer: Trains and predicts; it needs the private packages.
        reader: Reads and writes files; it needs only what Slicer bundles.
        started: Emits each job that a script waits for, so that the panel can offer to cancel it.
    """

    def __init__(self, home: Path) -> None:
        self.home = home
        self.packages = packages_folder(home)
        self.computer = Worker(str(home / "kernels"), str(self.packages))
        self.reader = Worker(str(home / "kernels"))
        self.started = Signal()

    @property
    def is_installed(self) -> bool:
        """Whether the private packages are there."""
        return self.packages.is_dir()

    @property
    def installation_question(self) -> str:
        """What the user is asked before anything is installed."""
        return _(
            "Training and predicting need numba and a few other Python packages (a download of "
            "about 120 MB, once). They go in a folder of their own, and Slicer's packages stay "
            "as they are: {folder}"
        ).format(folder=self.home)

    def install(self, wheels: Path | None = None) -> Job:
        """Start installing the private packages."""
        return Installation(self.packages, wheels).job

    def run(self, task: str, /, *args: Any, progress: Progress = silent, **kwargs: Any) -> Any:
        """Call a task in the worker and wait for it, while the application keeps responding."""
        if threading.current_thread() is not threading.main_thread():
            raise LandmarkFernsError("inside Slicer, call LandmarkFerns from the main thread")
        if not self.is_installed:
            if not slicer.util.confirmOkCancelDisplay(self.installation_question):
                raise Cancelled(_("Nothing was installed."))
            self.wait_for(self.install(), progress)
        return self.wait_for(self.computer.submit(task, *args, **kwargs), progress)

    def wait_for(self, job: Job, progress: Progress = silent) -> Any:
        """The result of a script's job."""
        self.started.emit(job)
        return job.result(progress)

    def close(self) -> None:
        """End both workers. They start again when they are needed."""
        self.computer.close()
        self.reader.close()

    def quit(self) -> None:
        """Slicer is about to end."""
        self.close()
        PythonProcess.end_all()


@cache
def shared_engine() -> SlicerEngine:
    """The one engine of the panel and the console. LANDMARKFERNS_HOME moves its files."""
    data = qt.QStandardPaths.writableLocation(qt.QStandardPaths.GenericDataLocation)
    engine = SlicerEngine(Path(os.environ.get("LANDMARKFERNS_HOME", Path(data, "LandmarkFerns"))))
    qt.QCoreApplication.instance().connect("aboutToQuit()", engine.quit)
    return engine
