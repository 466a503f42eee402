"""The LandmarkFerns module of 3D Slicer."""

import sys
from pathlib import Path
from typing import Any

import qt
from slicer.i18n import tr as _
from slicer.i18n import translate
from slicer.ScriptedLoadableModule import (
    ScriptedLoadableModule,
    ScriptedLoadableModuleTest,
    ScriptedLoadableModuleWidget,
)

# Once installed the library is beside this file; in a checkout it is one level up.
_HERE = Path(__file__).resolve().parent
if not (_HERE / "LandmarkFernsLib").is_dir() and str(_HERE.parent) not in sys.path:
    sys.path.append(str(_HERE.parent))

from LandmarkFernsLib.core.engine import use_engine
from LandmarkFernsSlicer.computing.engine import shared_engine
from LandmarkFernsSlicer.logic import LandmarkFernsLogic
from LandmarkFernsSlicer.panels.module import ModulePanel
from LandmarkFernsSlicer.resources import RESOURCES
from LandmarkFernsSlicer.self_test import predict_a_phantom
from LandmarkFernsSlicer.workflow.session import Session
from LandmarkFernsSlicer.workflow.settings import Settings

__all__ = ["LandmarkFerns", "LandmarkFernsLogic", "LandmarkFernsTest", "LandmarkFernsWidget"]

use_engine(shared_engine())


class LandmarkFerns(ScriptedLoadableModule):
    """What Slicer shows about the module."""

    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        parent.title = _("LandmarkFerns")
        parent.categories = [translate("qSlicerAbstractCoreModule", "Quantification")]
        parent.dependencies = ["Markups", "Plots", "Tables", "Transforms", "Volumes"]
        parent.contributors = ["The LandmarkFerns developers"]
        parent.icon = qt.QIcon(str(RESOURCES / "Icons" / "LandmarkFerns.png"))
        parent.helpText = _(
            "<p>Learns your landmarks from a few 2D or 3D scans, places them on the rest, and says "
            "which points to check. Open a folder in <b>Study</b>, name the points in "
            "<b>Landmarks</b>, place them on a case or two, and <b>Train</b>.</p>"
            "<p><b>This is research software, not a medical device.</b></p>"
        )
        parent.acknowledgementText = _(
            "<p>The methods build on:</p>"
            "<p>M. Trapp, <i>Fast and Accurate Automatic Localization of Anatomical Landmarks on "
            "Medical Images</i>, diploma thesis, TU Wien, 2013.</p>"
            "<p>D. Štern, T. Ebner and M. Urschler, <i>Automatic Localization of Locally Similar "
            "Structures Based on the Scale-Widening Random Regression Forest</i>, IEEE ISBI, "
            "2016.</p>"
        )


class LandmarkFernsWidget(ScriptedLoadableModuleWidget):
    """The module's panel."""

    def setup(self) -> None:
        """Build the panel."""
        super().setup()
        self.logic = LandmarkFernsLogic()
        self.session = Session(shared_engine(), Settings(self.logic.getParameterNode))
        self.panel = ModulePanel(self.session)
        self.layout.addWidget(self.panel.widget)

    def enter(self) -> None:
        """The user has switched to this module."""
        self.session.warm_up()

    def exit(self) -> None:
        """The user has switched to another module, where a click must not place a point."""
        self.session.reviewing.stop_clicking()

    def cleanup(self) -> None:
        """Slicer is closing, or reloading the module."""
        self.session.close()
        self.panel.close()

    def onReload(self) -> None:
        """Reload the sub-package too; Slicer reloads only this file."""
        for name in [name for name in sys.modules if name.startswith("LandmarkFernsSlicer")]:
            del sys.modules[name]
        super().onReload()


class LandmarkFernsTest(ScriptedLoadableModuleTest):
    """What Reload and Test runs."""

    def runTest(self) -> None:
        """Train on phantoms in the scene, and predict another."""
        self.delayDisplay(_("Training on phantoms"))
        error = predict_a_phantom(LandmarkFernsLogic())
        self.assertLess(error, 3.0)  # noqa: PT009
        self.delayDisplay(_("Passed, with a mean error of {error:.2f} mm").format(error=error))
