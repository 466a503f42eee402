"""The Study tab."""

from dataclasses import replace

from slicer.i18n import tr as _

from LandmarkFernsLib.files.images import STACK_DIRECTIONS
from LandmarkFernsLib.study.export import FORMATS
from LandmarkFernsLib.study.folder import Study
from LandmarkFernsLib.study.review import is_pending
from LandmarkFernsLib.study.study_case import CaseState, StudyCase

from ..scene.point_lists import POINT_LIST
from ..workflow.session import Session
from .dialogs import ask_for_folder
from .panel import Panel
from .rows import Rows

_STACKS = (None, *STACK_DIRECTIONS)


class StudyPanel(Panel):
    """The folder's cases, and what is done to all of them."""

    def __init__(self, session: Session) -> None:
        super().__init__("Study", session, session.studying.changed, session.models.changed)
        ui, studying = self.ui, session.studying
        self._rows, self._hint = Rows(ui.caseTable), ui.folderLabel.text
        self._shown: Study | None = None
        self._volumes = self.node_chooser(ui.addVolumeChooser, "vtkMRMLScalarVolumeNode")
        self._points = self.node_chooser(ui.addPointsChooser, POINT_LIST)
        self.fold(ui.moreToggle, ui.more)
        self.on(ui.caseTable, "cellClicked(int,int)", self._open_row)
        self.on(ui.formatChooser, "activated(int)", self._choose_format)
        self.on_click(ui.openStudyButton, self._open_folder)
        self.on_click(ui.previousCaseButton, studying.previous_case)
        self.on_click(ui.nextCaseButton, studying.next_case)
        self.on_click(ui.predictFolderButton, session.whole_study.predict_all)
        self.on_click(ui.exportButton, self._export)
        self.on_click(ui.addCaseButton, self._add)
        self.on_click(ui.rereadButton, self._read_again)

    def refresh(self) -> None:
        """Show each case's state."""
        ui, study, opened = self.ui, self.session.studying.study, self.session.studying.open
        ui.studyTools.visible = study is not None
        ui.formatChooser.currentIndex = FORMATS.index(self.session.settings["format"])
        if study is None:
            ui.folderLabel.text = self._hint
            return
        if study is not self._shown:
            self._shown = study
            ui.pixelSizeBox.value = study.options.pixel_size or 0.0
            ui.stackChooser.currentIndex = _STACKS.index(study.options.stack)
        states = [case.state for case in study.cases]
        counts = {state.value: states.count(state) for state in CaseState}
        summary = _("{folder}: {reviewed} reviewed, {predicted} predicted, {new} new")
        if counts["unfinished"]:
            summary += _(", {unfinished} unfinished")
        ui.folderLabel.text = summary.format(folder=study.folder.name, **counts)
        rows = list(map(_row, study.cases, states))
        self._rows.show(rows, study.cases.index(opened.case) if opened else None)
        ui.previousCaseButton.enabled = ui.nextCaseButton.enabled = bool(study.cases)
        ui.predictFolderButton.enabled = bool(self.session.models.path and study.cases)
        ui.exportButton.enabled = any(case.has_points for case in study.cases)
        ui.addCaseButton.enabled = bool(self._volumes.node and self._points.node)

    def _open_folder(self) -> None:
        if folder := ask_for_folder(self.widget, _("Open a folder of scans")):
            self.session.studying.open_folder(folder)

    def _open_row(self, row: int, _column: int) -> None:
        studying = self.session.studying
        case = studying.required().cases[row]
        if not (studying.open and studying.open.case is case):
            self.session.activities.say()
            studying.open_case(case)

    def _read_again(self) -> None:
        study = self.session.studying.required()
        size, stack = self.ui.pixelSizeBox.value, _STACKS[self.ui.stackChooser.currentIndex]
        options = replace(study.options, pixel_size=size or None, stack=stack)
        self.session.studying.open_folder(study.folder, options, self.session.settings["case"])

    def _choose_format(self, row: int) -> None:
        self.session.settings["format"] = FORMATS[row]

    def _export(self) -> None:
        if folder := ask_for_folder(self.widget, _("Choose a folder for the results")):
            self.session.whole_study.export(folder)

    def _add(self) -> None:
        self.session.whole_study.add_from_scene(self._volumes.node, self._points.node)


def _row(case: StudyCase, state: CaseState) -> tuple[str, ...]:
    words = {
        CaseState.NEW: _("○ new"),
        CaseState.UNFINISHED: _("◔ unfinished"),
        CaseState.PREDICTED: _("◐ predicted"),
        CaseState.REVIEWED: _("● reviewed"),
        CaseState.UNREADABLE: _("✕ unreadable"),
    }
    points = case.arranged if case.landmarks else ()
    done = f"{len(points) - sum(map(is_pending, points))} / {len(points)}" if points else ""
    doubt = f"{case.doubt:.2f}" if case.doubt and state is not CaseState.REVIEWED else ""
    return case.name, words[state], done, doubt
