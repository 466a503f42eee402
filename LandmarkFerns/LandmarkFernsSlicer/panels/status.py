"""Progress, messages, and the question before the first installation."""

from slicer.i18n import tr as _

from ..workflow.session import Session
from .dialogs import ask_for_folder
from .panel import Panel
from .rows import line_height

_PROBLEM_STYLE = "QLabel { border-left: 4px solid #d9822b; padding: 3px; font-weight: bold; }"


class StatusPanel(Panel):
    """It says in place what a dialog would interrupt with."""

    def __init__(self, session: Session) -> None:
        super().__init__("Status", session, session.activities.changed)
        # Room for a message, so that the buttons below do not move under the mouse.
        self.widget.minimumHeight = 3 * line_height(self.widget) + 6
        self.ui.setupLabel.text = session.engine.installation_question
        self.on_click(self.ui.installButton, session.setup.install)
        self.on_click(self.ui.installFromFolderButton, self._install_from_folder)
        self.on_click(self.ui.cancelButton, session.activities.cancel)

    def refresh(self) -> None:
        """Show the latest activity and message."""
        ui, activities, asking = self.ui, self.session.activities, self.session.setup.is_asking
        ui.setupBox.visible = asking
        ui.busyBox.visible = bool(activities.running)
        if activities.running:
            activity = activities.running[-1]
            text, done, total = activity.progress
            title = _("Waiting for your answer") if asking else activity.title
            ui.activityLabel.text = f"{title}: {text}" if text and text != title else f"{title}…"
            ui.progressBar.setRange(0, 1 if asking else total)
            ui.progressBar.value = done
        ui.messageLabel.text = activities.message
        ui.messageLabel.visible = bool(activities.message)
        ui.messageLabel.styleSheet = _PROBLEM_STYLE if activities.is_problem else ""

    def _install_from_folder(self) -> None:
        if wheels := ask_for_folder(self.widget, _("Choose the folder of wheels")):
            self.session.setup.install(wheels)
