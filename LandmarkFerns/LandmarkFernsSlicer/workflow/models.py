"""The chosen model, and those that were used before."""

import json
from pathlib import Path

import qt
from slicer.i18n import tr as _

from LandmarkFernsLib.core.errors import InputError
from LandmarkFernsLib.model import Model

from ..computing.engine import SlicerEngine
from ..signals import Signal
from .activities import Activities
from .settings import Settings

_KEY = "LandmarkFerns/RecentModels"
_REMEMBERED = 12


class Models:
    """The choice belongs to the scene, and the list to the user.

    Attributes:
        current: The model at `path`, once it has been read.
    """

    def __init__(self, engine: SlicerEngine, activities: Activities, settings: Settings) -> None:
        self._engine, self._activities, self._settings = engine, activities, settings
        self.path: Path | None = None
        self.current: Model | None = None
        self._modified = 0
        self.changed = Signal()

    @property
    def remembered(self) -> list[Path]:
        """The model files that were used and still exist, the latest first."""
        paths = map(Path, json.loads(qt.QSettings().value(_KEY, "[]")))
        return [path for path in paths if path.is_file()]

    def restore(self) -> None:
        """Choose the scene's model, or else the latest."""
        saved = Path(self._settings["model"])
        if path := saved if saved.is_file() else next(iter(self.remembered), None):
            self.choose(path)

    def choose(self, path: Path) -> None:
        """Start reading a model file."""
        self.path, self.current = path, None
        self.changed.emit()
        self._activities.start("model", _("Reading the model"), self.loaded())

    def use(self, path: Path, model: Model) -> None:
        """Choose a model that has just been read from, or saved at, `path`."""
        self.path, self.current, self._modified = path, model, path.stat().st_mtime_ns
        self._settings["model"] = str(path)
        paths = list(dict.fromkeys([path, *self.remembered]))[:_REMEMBERED]
        qt.QSettings().setValue(_KEY, json.dumps(list(map(str, paths))))
        self.changed.emit()

    async def loaded(self) -> Model:
        """The chosen model, read again if its file has changed."""
        if (path := self.path) is None:
            raise InputError(_("Choose a model first, or train one."))
        if self.current and not (path.is_file() and path.stat().st_mtime_ns != self._modified):
            return self.current
        try:
            model: Model = await self._engine.reader.submit("worker.tasks:read_model", path)
        except InputError:
            if path == self.path:
                self.path = self.current = None
                self.changed.emit()
            raise
        if path == self.path:
            self.use(path, model)
        return model
