"""The module's whole panel."""

from LandmarkFernsLib.study.folder import Study

from ..workflow.session import Session
from .landmarks import LandmarksPanel
from .measure import MeasurePanel
from .panel import Panel
from .predict import PredictPanel
from .review import ReviewPanel
from .status import StatusPanel
from .study import StudyPanel
from .train import TrainPanel


class ModulePanel(Panel):
    """The steps above, the status between, and the open scan's points below."""

    def __init__(self, session: Session) -> None:
        super().__init__("LandmarkFerns", session, session.studying.changed)
        ui = self.ui
        self._study: Study | None = None
        self._steps = [
            kind(session) for kind in (PredictPanel, StudyPanel, LandmarksPanel, TrainPanel)
        ]
        self._panels = [
            *self._steps,
            StatusPanel(session),
            ReviewPanel(session),
            MeasurePanel(session),
        ]
        pages = [ui.predictPage, ui.studyPage, ui.landmarksPage, ui.trainPage]
        pages += [ui.statusPage, ui.reviewPage, ui.measurePage]
        for page, panel in zip(pages, self._panels, strict=True):
            page.layout().addWidget(panel.widget)
        self.on(ui.steps, "currentChanged(int)", lambda _tab: self.refresh())

    def refresh(self) -> None:
        """Let the tabs be only as tall as the one on top, and leave the rest to the points."""
        study = self.session.studying.study
        if study is not self._study:
            self._study = study
            if study and study.cases and not study.template:
                self.ui.steps.setCurrentWidget(self.ui.landmarksPage)
        for number, panel in enumerate(self._steps):
            panel.widget.visible = number == self.ui.steps.currentIndex

    def close(self) -> None:
        """Stop every panel."""
        for panel in self._panels:
            panel.close()
        super().close()
