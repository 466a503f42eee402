"""The Train tab."""

from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from LandmarkFernsLib.core.settings import METHODS, Parameter, Value
from LandmarkFernsLib.model import Model

from ..scene.results import write_expected_errors
from ..workflow.session import Session
from .panel import Panel
from .rows import Rows, amount_text


class TrainPanel(Panel):
    """Training, and what it found out."""

    def __init__(self, session: Session) -> None:
        shows = (session.studying.changed, session.whole_study.changed, session.activities.changed)
        super().__init__("Train", session, *shows)
        ui = self.ui
        self._errors = Rows(ui.errorTable)
        self._shown: Model | None = None
        self._form: Any = None
        self._form_method = ""
        session.restored.connect(self._forget_form)
        ui.methodChooser.addItems(list(METHODS))
        self.fold(ui.advancedToggle, ui.advanced)
        self.on(
            ui.methodChooser, "activated(int)", lambda row: self._set("method", [*METHODS][row])
        )
        self.on(
            ui.effortBox,
            "clicked(bool)",
            lambda on: self._set("effort", "high" if on else "normal"),
        )
        self.on(ui.seedBox, "valueChanged(int)", lambda seed: self._set("seed", seed))
        self.on(ui.findingList, "itemClicked(QListWidgetItem*)", self._go_to_finding)
        self.on_click(ui.trainButton, session.whole_study.train)
        self.on_click(ui.plotButton, self._plot)

    def refresh(self) -> None:
        """Show the settings and the last result."""
        ui, session = self.ui, self.session
        study, settings = session.studying.study, session.settings
        usable = sum(case.can_train for case in study.cases) if study else 0
        if study is None:
            ui.trainHint.text = _("Open a folder in the Study tab first.")
        elif not usable:
            ui.trainHint.text = _("Place the landmarks on a case first. One is enough to start.")
        else:
            hint = _("Cases with points that a person placed or accepted: {count} of {total}.")
            ui.trainHint.text = hint.format(count=usable, total=len(study.cases))
        ui.trainButton.enabled = bool(usable) and not session.activities.is_running("train")
        ui.effortBox.checked = settings["effort"] == "high"
        ui.seedBox.value = settings["seed"]
        ui.methodChooser.currentIndex = [*METHODS].index(settings["method"])
        if settings["method"] != self._form_method:
            self._show_parameters(settings["method"])
        if session.whole_study.trained is not self._shown:
            self._show_results(session.whole_study.trained)

    def _set(self, name: str, value: Any) -> None:
        self.session.settings[name] = value
        self.refresh_soon.request()

    def _forget_form(self) -> None:
        self._form_method = ""

    def _show_parameters(self, method: str) -> None:
        if self._form is not None:
            self._form.hide()
            self._form.deleteLater()
        self._form, self._form_method = qt.QWidget(self.ui.parameters), method
        layout = qt.QFormLayout(self._form)
        layout.setContentsMargins(0, 0, 0, 0)
        chosen = self.session.settings["parameters"].get(method, {})
        for name, parameter in METHODS[method].items():
            editor = self._editor(name, parameter, chosen.get(name, parameter.default))
            editor.objectName, editor.toolTip = name, parameter.help
            layout.addRow(f"{name}:", editor)
        self.ui.parameters.layout().addWidget(self._form)

    def _editor(self, name: str, parameter: Parameter, value: Value) -> Any:
        def keep(new: Value) -> None:
            chosen = self.session.settings["parameters"]
            chosen.setdefault(self._form_method, {})[name] = new
            self.session.settings["parameters"] = chosen

        if parameter.choices:
            editor = qt.QComboBox(self._form)
            editor.addItems(list(parameter.choices))
            editor.currentText = value
            self.on(editor, "currentTextChanged(QString)", keep)
            return editor
        kind = type(parameter.default)
        editor = qt.QSpinBox(self._form) if kind is int else qt.QDoubleSpinBox(self._form)
        if kind is float:
            editor.decimals = 3
        editor.setRange(kind(parameter.low), kind(parameter.high))
        editor.value = value
        self.on(editor, "valueChanged(int)" if kind is int else "valueChanged(double)", keep)
        return editor

    def _show_results(self, model: Model | None) -> None:
        ui, self._shown = self.ui, model
        ui.trainResults.visible = model is not None
        if model is None:
            return
        info = model.info
        errors = [amount_text(error, info.error_unit) for error in info.shown_errors]
        unknown = _("too few cases") if info.method == "auto" else _("not estimated")
        columns = (info.labels, [error or unknown for error in errors], map(str, info.placed))
        self._errors.show(list(zip(*columns, strict=True)))
        ui.plotButton.visible = any(errors)
        ui.findingList.clear()
        ui.findingList.addItems(list(map(str, model.findings)))
        ui.findingList.visible = ui.findingsLabel.visible = bool(model.findings)
        ui.findingsLabel.text = _("Worth a look in the annotations. Click one to go to it:")

    def _plot(self) -> None:
        if self._shown:
            chart = write_expected_errors(self.session.settings.parameter_node(), self._shown.info)
            slicer.modules.plots.logic().ShowChartInLayout(chart)

    def _go_to_finding(self, _item: Any) -> None:
        studying = self.session.studying
        if self._shown:
            finding = self._shown.findings[self.ui.findingList.currentRow]
            if case := studying.required().case(finding.case):
                studying.open_case(case, next(iter(finding.labels), ""), finding.expected_lps)
