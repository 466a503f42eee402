"""The Landmarks tab."""

from slicer.i18n import tr as _

from LandmarkFernsLib.core.template import Template
from LandmarkFernsLib.files.template import read_template
from LandmarkFernsLib.study.labels import common_template
from LandmarkFernsLib.study.template_text import template_text, typed_template

from ..scene.point_lists import POINT_LIST, read_list
from ..workflow.session import Session
from .dialogs import ask_for_file
from .panel import Panel


class LandmarksPanel(Panel):
    """The study's template: typed in, taken from a point list, or opened from a file."""

    def __init__(self, session: Session) -> None:
        super().__init__("Landmarks", session, session.studying.changed)
        self._hint = self.ui.templateHint.text
        self._shown: Template | None = None
        self._lists = self.node_chooser(self.ui.templateListChooser, POINT_LIST)
        self.on_click(self.ui.applyTemplateButton, self._from_text)
        self.on_click(self.ui.templateFromListButton, self._from_list)
        self.on_click(self.ui.templateFromFileButton, self._from_file)

    def refresh(self) -> None:
        """Show the template, without disturbing what is being typed."""
        ui, study = self.ui, self.session.studying.study
        template = study.template if study else None
        ui.templateTools.visible = study is not None
        ui.templateHint.text = self._hint if study else _("Open a folder in the Study tab first.")
        ui.templateFromListButton.enabled = self._lists.node is not None
        if template != self._shown:
            self._shown = template
            ui.templateEdit.plainText = template_text(template) if template else ""
        ui.templateSummary.visible = bool(template and (template.measurements or template.frame))
        if template:
            ui.templateSummary.text = _("Measurements: {count}. Anatomical frame: {frame}.").format(
                count=len(template.measurements), frame=_("yes") if template.frame else _("no")
            )

    def _from_text(self) -> None:
        self.session.studying.set_template(
            typed_template(self.ui.templateEdit.plainText, self._shown)
        )

    def _from_list(self) -> None:
        self.session.studying.set_template(common_template([read_list(self._lists.node)]))

    def _from_file(self) -> None:
        kinds = _("Templates and points (*.json *.fcsv *.csv *.tsv *.tps);;All files (*)")
        if path := ask_for_file(self.widget, _("Open a template"), kinds):
            self.session.studying.set_template(read_template(path))
