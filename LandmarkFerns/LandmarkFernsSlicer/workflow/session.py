"""The whole workflow, for as long as the panel exists, across scenes."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import slicer
from slicer.i18n import tr as _

from LandmarkFernsLib.core.landmarks import Landmarks

from ..computing.engine import SlicerEngine
from ..computing.job import Job
from ..scene import point_lists
from ..scene.nodes import Node, in_scene
from ..scene.results import remove_scan
from ..signals import Signal
from ..timers import Deferred
from .context import Context
from .measuring import Measuring
from .predicting import Predicting
from .settings import Settings
from .studying import Studying
from .whole_study import WholeStudy


class Session(Context, slicer.util.VTKObservationMixin):
    """The parts of the workflow, and what happens to them when a scene closes or opens.

    Attributes:
        restored: Emits when the settings have been replaced by another scene's.
    """

    def __init__(self, engine: SlicerEngine, settings: Settings) -> None:
        Context.__init__(self, engine, settings)
        slicer.util.VTKObservationMixin.__init__(self)
        self.predicting = Predicting(self)
        self.studying = Studying(self, self.predicting)
        self.whole_study = WholeStudy(self, self.studying)
        self.measuring = Measuring(self, self.studying)
        self.predicting.presented.connect(self.measuring.align_if_wanted)
        self.restored = Signal()
        self._copy: Node = None
        self._restore_soon = Deferred(self.activities.guarded(self._restore))
        self._adopt_soon = Deferred(self.activities.guarded(self._adopt))
        scene = slicer.mrmlScene
        self.addObserver(scene, scene.StartCloseEvent, self._put_away)
        self.addObserver(scene, scene.StartSaveEvent, self._flush)
        self.addObserver(scene, scene.EndCloseEvent, self._restore_soon.request)
        self.addObserver(scene, scene.EndImportEvent, self._restore_soon.request)
        self.addObserver(scene, scene.NodeAddedEvent, self._adopt_soon.request)
        engine.started.connect(self._follow_script)
        self._restore_soon.request()

    def warm_up(self) -> None:
        """Start the worker while the user is still choosing."""
        if self.engine.is_installed:
            self.engine.computer.submit("worker.tasks:warm_up")

    def close(self) -> None:
        """Save, and leave nothing running or observing."""
        self._put_away()
        self.activities.drop()
        self.removeObservers()
        self.engine.started.disconnect(self._follow_script)
        self.engine.close()
        for call in (self._restore_soon, self._adopt_soon, self.measuring.update):
            call.cancel()

    def _flush(self, *_event: object) -> None:
        for live in filter(None, (self.reviewing.live, self.reviewing.pinned)):
            live.flush()

    def _put_away(self, *_event: object) -> None:
        for activity in list(self.activities.running):
            if not activity.kind.startswith(("script", "install")):
                self.activities.drop(activity.kind)
        self.reviewing.detach()
        self.studying.close()
        self.activities.say()

    def _restore(self) -> None:
        self.models.restore()
        self.predicting.choose(self.predicting.volume)
        self.restored.emit()
        folder, study = Path(self.settings["study"]), self.studying.study
        if folder.is_absolute() and folder.is_dir() and not (study and study.folder == folder):
            self._copy = self.settings.node("case")
            self.studying.changed.connect(self._remove_copy)
            self.studying.open_folder(folder, case=self.settings["case"])

    def _adopt(self) -> None:
        """Review the points that a script has predicted on the chosen volume."""
        if self.reviewing.live is None and not slicer.mrmlScene.IsBatchProcessing():
            self.predicting.choose(self.predicting.volume)

    def _remove_copy(self) -> None:
        """A saved scene holds a copy of its case, which only misleads once the case is open."""
        if (opened := self.studying.open) is None:
            return
        self.studying.changed.disconnect(self._remove_copy)
        volume, self._copy = self._copy, None
        if in_scene(volume) and volume is not opened.volume:
            lists = point_lists.lists_of(volume)
            if len(lists) == 1 and _alike(point_lists.read_list(lists[0]), opened.live.landmarks):
                remove_scan(volume, lists[0])

    def _follow_script(self, job: Job) -> None:
        async def follow() -> None:
            with suppress(Exception):  # The script gets the error itself.
                await job

        self.activities.start(f"script {id(job)}", _("Working for a script"), follow())


def _alike(first: Landmarks, second: Landmarks) -> bool:
    """Equal but for the last digits, which Slicer's files do not keep."""
    same = [(p.label, p.state) for p in first] == [(p.label, p.state) for p in second]
    return same and np.allclose(first.positions, second.positions, equal_nan=True)
