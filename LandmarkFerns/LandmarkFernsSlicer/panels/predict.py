"""The Predict tab."""

import statistics
from pathlib import Path

from slicer.i18n import tr as _

from LandmarkFernsLib.core.stored import ModelInfo
from LandmarkFernsLib.study.labels import listed

from ..workflow.session import Session
from .dialogs import ask_for_file
from .panel import Panel
from .rows import amount_text


class PredictPanel(Panel):
    """A volume, a model and one button."""

    def __init__(self, session: Session) -> None:
        shows = (session.models.changed, session.predicting.changed, session.activities.changed)
        super().__init__("Predict", session, *shows)
        self._paths: list[Path] = []
        self._volumes = self.node_chooser(
            self.ui.volumeChooser, "vtkMRMLScalarVolumeNode", lambda: session.predicting.volume
        )
        self._volumes.chosen.connect(session.activities.guarded(session.predicting.choose))
        session.predicting.changed.connect(self._volumes.list_soon.request)
        self.on(self.ui.modelChooser, "activated(int)", self._choose_model)
        self.on_click(self.ui.openModelButton, self._open_model)
        self.on_click(self.ui.predictButton, session.studying.predict_chosen)
        self.on_click(self.ui.demoButton, session.predicting.demonstrate)

    def refresh(self) -> None:
        """Show the models, and offer what can be done."""
        ui, models, activities = self.ui, self.session.models, self.session.activities
        paths = list(dict.fromkeys(filter(None, [*models.remembered, models.path])))
        if paths != self._paths:
            self._paths, names = paths, [path.stem for path in paths]
            ui.modelChooser.clear()
            for path in paths:
                twin = names.count(path.stem) > 1
                ui.modelChooser.addItem(f"{path.stem} ({path.parent})" if twin else path.stem)
        ui.modelChooser.currentIndex = paths.index(models.path) if models.path else -1
        if models.current:
            ui.modelSummary.text = _summary(models.current.info)
        else:
            ui.modelSummary.text = (
                "" if models.path else _("Open a model, or train one on a study.")
            )
        ready = bool(models.path and self._volumes.node)
        ui.predictButton.enabled = ready and not activities.is_running("predict")
        ui.demoButton.enabled = not activities.is_running("demo")

    def _choose_model(self, row: int) -> None:
        self.session.models.choose(self._paths[row])

    def _open_model(self) -> None:
        if path := ask_for_file(self.widget, _("Open a model"), _("Models (*.lfm);;All files (*)")):
            self.session.models.choose(path)


def _summary(info: ModelInfo) -> str:
    if errors := [error for error in info.shown_errors if error is not None]:
        mean = amount_text(statistics.fmean(errors), info.error_unit)
        expected = _("Expected error: {length}.").format(length=mean)
    else:
        expected = _("Its error is not known: check every point.")
    return _("{count} landmarks in {axes}D: {labels}.\nTraining cases: {cases}. {expected}").format(
        count=len(info.labels),
        axes=info.dimension,
        labels=listed(info.labels),
        cases=info.cases,
        expected=expected,
    )
