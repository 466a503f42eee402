"""Measurements and alignment, from the points under review."""

from contextlib import suppress

import numpy as np
from slicer.i18n import tr as _

from LandmarkFernsLib.core.errors import InputError
from LandmarkFernsLib.core.landmarks import Landmarks, State
from LandmarkFernsLib.core.template import Template
from LandmarkFernsLib.model import Model
from LandmarkFernsLib.study.frames import alignment
from LandmarkFernsLib.study.labels import arrange, label_key
from LandmarkFernsLib.study.measurements import Measured, measure

from ..scene import results, views
from ..scene.live_list import LiveList
from ..signals import Signal
from ..timers import Deferred
from .context import Context
from .studying import Studying


class Measuring:
    """Keeps the table of measurements up to date.

    Attributes:
        measured: The values for the list under review.
    """

    def __init__(self, context: Context, studying: Studying) -> None:
        self._context, self._studying = context, studying
        self.measured: list[Measured] = []
        self.changed = Signal()
        # Not at once: a list may change because the scene is in the middle of removing nodes.
        self.update = Deferred(self._update)
        context.reviewing.changed.connect(self.update.request)
        context.models.changed.connect(self.update.request)

    def align(self) -> None:
        """Turn the scan into the template's frame, or the model's usual orientation."""
        if live := self._context.reviewing.live:
            self._context.activities.say(self._align(live))

    def align_if_wanted(self) -> None:
        """Align a scan that has just come up, if the user asked for that and its points allow."""
        if self._context.settings["always_align"] and (live := self._context.reviewing.live):
            with suppress(InputError):
                self._align(live)

    def _align(self, live: LiveList) -> str:
        live.flush()
        template, model = self._template(live), self._model(live)
        landmarks, usual = live.landmarks, None
        if template and template.frame:
            landmarks = arrange(landmarks, template).landmarks
        elif model:
            landmarks = arrange(landmarks, model.template).landmarks
            usual = np.array(model.info.mean_shape_lps)
        results.apply_alignment(live.volume, alignment(landmarks, template, usual))
        live.flush()
        views.show_volume(live.volume)
        self._context.reviewing.select(self._context.reviewing.current)
        return _aligned_message(landmarks, usual is None)

    def _model(self, live: LiveList) -> Model | None:
        model, labels = self._context.models.current, set(map(label_key, live.landmarks.labels))
        return model if model and labels >= set(map(label_key, model.labels)) else None

    def _template(self, live: LiveList) -> Template | None:
        study, model = self._studying.study, self._model(live)
        own = study.template if study and live is self._context.reviewing.pinned else None
        if own and (own.measurements or own.frame or not model):
            return own
        return model.template if model else None

    def _update(self) -> None:
        live = self._context.reviewing.live
        template = self._template(live) if live else None
        self.measured = []
        if live and template and template.measurements:
            self.measured = measure(template, live.landmarks)
            results.write_measurements(live.node, self.measured)
        self.changed.emit()


def _aligned_message(landmarks: Landmarks, by_frame: bool) -> str:
    message = _("Aligned to the template's frame.") if by_frame else _("Aligned like the model.")
    if unchecked := sum(point.state is State.PREDICTED for point in landmarks):
        more = _("{count} points are not reviewed yet: align again if you move any.")
        message += " " + more.format(count=unchecked)
    return message
