"""`slicer.app`, `slicer.mrmlScene`, `slicer.modules` and `qt`, which `slicer-core` lacks.

Each member names the file of Slicer's source that it stands for. Under a real PythonQt
interpreter, that is used for `qt`.
"""

import importlib
import os
import sys
import tempfile
import types
from functools import cache

import slicer
import vtk

from . import scripted_module


def _provide_qt():
    if "PythonQt" in sys.modules:  # As Libs/Scripting/Python/Core/Python/qt/__init__.py in CTK.
        qt = types.ModuleType("qt")
        for part in ("QtCore", "QtGui", "QtUiTools"):
            names = vars(importlib.import_module(f"PythonQt.{part}"))
            vars(qt).update({name: names[name] for name in names if name.startswith("Q")})
    else:
        from .python_qt import make_module

        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        qt = make_module()
        qt.application = qt.QApplication(["Slicer"])
    sys.modules["qt"] = qt
    return qt


def _make_scene():
    """As qSlicerCoreApplicationPrivate::init and qSlicerCoreApplication::setMRMLScene."""
    scene = slicer.vtkMRMLScene()
    crosshair = slicer.vtkMRMLCrosshairNode()
    crosshair.SetCrosshairName("default")
    scene.AddNode(crosshair)
    scene.SetCacheManager(slicer.vtkCacheManager())
    scene.SetDataIOManager(slicer.vtkDataIOManager())
    scene.GetDataIOManager().SetCacheManager(scene.GetCacheManager())
    slicer.vtkMRMLSliceNode.AddDefaultSliceOrientationPresets(scene, True)
    logic = slicer.vtkSlicerApplicationLogic()
    logic.SetMRMLScene(scene)
    logic.SetSliceLogics(vtk.vtkCollection())
    logic.SetViewLogics(vtk.vtkCollection())
    return scene, logic


def _make_modules(scene, application_logic):
    """As qSlicerAbstractCoreModule::logic."""
    modules = types.SimpleNamespace()
    for name, logic in {
        "Colors": application_logic.GetColorLogic(),
        "Volumes": slicer.vtkSlicerVolumesLogic(),
        "Markups": slicer.vtkSlicerMarkupsLogic(),
        "Tables": slicer.vtkSlicerTablesLogic(),
        "Plots": slicer.vtkSlicerPlotsLogic(),
        "Transforms": slicer.vtkSlicerTransformLogic(),
    }.items():
        logic.SetMRMLApplicationLogic(application_logic)
        logic.SetMRMLScene(scene)
        application_logic.SetModuleLogic(name, logic)
        setattr(modules, name.lower(), types.SimpleNamespace(logic=lambda logic=logic: logic))
    modules.layout_logic = slicer.vtkMRMLLayoutLogic()  # qMRMLLayoutManager owns this one.
    modules.layout_logic.SetMRMLScene(scene)
    application_logic.GetColorLogic().AddDefaultColorNodes()
    return modules


@cache
def start():
    """Complete the `slicer` package, once."""
    qt = _provide_qt()
    settings = tempfile.TemporaryDirectory()
    qt.QCoreApplication.setOrganizationName("LandmarkFernsTests")
    qt.QCoreApplication.setAttribute(qt.Qt.AA_DontUseNativeDialogs)
    qt.QSettings.setDefaultFormat(qt.QSettings.IniFormat)
    qt.QSettings.setPath(qt.QSettings.IniFormat, qt.QSettings.UserScope, settings.name)

    slicer.mrmlScene, logic = _make_scene()
    slicer.modules = _make_modules(slicer.mrmlScene, logic)
    slicer.app = types.SimpleNamespace(  # Base/QTCore/qSlicerCoreApplication.h
        applicationLogic=lambda: logic,
        applicationName="Slicer",
        testingEnabled=lambda: True,  # slicer.util's message boxes then answer OK.
        settings_folder=settings,
    )
    slicer.i18n = sys.modules["slicer.i18n"] = types.ModuleType("slicer.i18n")
    slicer.i18n.tr = lambda text: text  # Base/Python/slicer/i18n.py, in English
    slicer.i18n.translate = lambda context, text: text
    slicer.ScriptedLoadableModule = sys.modules["slicer.ScriptedLoadableModule"] = scripted_module
