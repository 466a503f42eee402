"""The Measure and align tab."""

import numpy as np
from slicer.i18n import tr as _

from LandmarkFernsLib.core.errors import InputError
from LandmarkFernsLib.core.landmarks import State, Status
from LandmarkFernsLib.study.measurements import DEGREES, Measured

from ..workflow.session import Session
from .panel import Panel
from .rows import Rows


class MeasurePanel(Panel):
    """Measurements, the ruler and Align."""

    def __init__(self, session: Session) -> None:
        super().__init__("Measure", session, session.measuring.changed)
        self._rows = Rows(self.ui.measurementTable)
        self.on(self.ui.rulerLengthBox, "valueChanged(double)", self._keep_length)
        self.on(self.ui.alwaysAlignBox, "clicked(bool)", self._always_align)
        self.on_click(self.ui.rulerButton, self._toggle_ruler)
        self.on_click(self.ui.alignButton, session.measuring.align)

    def refresh(self) -> None:
        """Show the scale and the values."""
        ui, reviewing = self.ui, self.session.reviewing
        live, measured = reviewing.live, self.session.measuring.measured
        self._rows.show(list(map(_row, measured)))
        ui.measurementHint.visible = not measured
        ui.rulerButton.enabled = ui.alignButton.enabled = bool(live and len(live.landmarks))
        ui.alwaysAlignBox.checked = self.session.settings["always_align"]
        ui.rulerButton.checked = reviewing.clicking_for == "ruler"
        if ui.rulerLengthBox.value != self.session.settings["ruler"]:
            ui.rulerLengthBox.value = self.session.settings["ruler"]
        if live is None:
            ui.scaleLabel.text = ""
        elif ui.rulerButton.checked:
            ui.scaleLabel.text = _("Click both ends of the length below in the image.")
        elif scale := live.landmarks.mm_per_unit:
            pixel = scale * np.linalg.norm(live.index_to_lps[:3, 0])
            ui.scaleLabel.text = _("One pixel is {size:.4g} mm wide.").format(size=pixel)
        else:
            ui.scaleLabel.text = _("This image is not calibrated, so lengths are not millimetres.")

    def _always_align(self, wanted: bool) -> None:
        self.session.settings["always_align"] = wanted
        self.session.measuring.align_if_wanted()

    def _keep_length(self, millimetres: float) -> None:
        self.session.settings["ruler"] = millimetres

    def _toggle_ruler(self) -> None:
        reviewing, study = self.session.reviewing, self.session.studying.study
        if reviewing.clicking_for == "ruler":
            reviewing.stop_clicking()
        elif study and study.options.pixel_size and reviewing.live is reviewing.pinned:
            raise InputError(_("The study's pixel size calibrates every image. Clear it first."))
        else:
            reviewing.start_ruler(lambda: self.session.settings["ruler"])


def _row(measured: Measured) -> tuple[str, ...]:
    if measured.value is None:
        return measured.name, "", _("✕ missing")
    unit = {DEGREES: "°", "mm": " " + _("mm")}.get(measured.unit, " " + _("units"))
    if measured.state is not State.PREDICTED:
        basis = _("● reviewed")
    else:
        basis = _("○ predicted") if measured.status is Status.OK else _("? review")
    return measured.name, f"{measured.value:.2f}{unit}", basis
