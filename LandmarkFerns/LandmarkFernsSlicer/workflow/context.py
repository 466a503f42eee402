"""What every part of the workflow shares."""

from ..computing.engine import SlicerEngine
from .activities import Activities
from .models import Models
from .reviewing import Reviewing
from .settings import Settings
from .setup import Setup


class Context:
    """The engine, the settings, the chosen model and the list under review."""

    def __init__(self, engine: SlicerEngine, settings: Settings) -> None:
        self.engine, self.settings = engine, settings
        self.activities = Activities()
        self.setup = Setup(engine, self.activities)
        self.models = Models(engine, self.activities, settings)
        self.reviewing = Reviewing(self.activities, settings)
