import logging
import os
import sys

import pytest

import LandmarkFernsLib as lf
from LandmarkFernsLib.core.engine import LocalEngine, use_engine
from LandmarkFernsLib.files.images import write_image
from Testing.shared_data import REPOSITORY
from Testing.slicer.availability import require_slicer_core

require_slicer_core()

from Testing.slicer.shell import application

application.start()

import slicer
import vtk

from Testing.slicer.helpers import load_volume
from Testing.slicer.shell.window import Window, load_module, make_views, run_events


@pytest.fixture(scope="session")
def module(tmp_path_factory):
    """The module, whose worker finds numba in this environment as if it had been installed."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LANDMARKFERNS_HOME", str(tmp_path_factory.mktemp("home")))
        # Empty means beside the source, where the other tests have their kernels too.
        patch.setenv("NUMBA_CACHE_DIR", os.environ.get("NUMBA_CACHE_DIR", ""))
        loaded = load_module(REPOSITORY / "LandmarkFerns" / "LandmarkFerns.py")
        use_engine(LocalEngine())
        loaded.shared_engine().packages.mkdir(parents=True)
        yield loaded
        loaded.shared_engine().quit()
        run_events()


@pytest.fixture(scope="session")
def views():
    return make_views()


@pytest.fixture
def engine(module, views, caplog, monkeypatch):
    """An empty scene and the worker. Any error that Slicer would only print fails the test."""
    errors = []
    monkeypatch.setattr(sys, "excepthook", lambda _kind, error, _trace: errors.append(error))
    previous, output = vtk.vtkOutputWindow.GetInstance(), vtk.vtkStringOutputWindow()
    vtk.vtkOutputWindow.SetInstance(output)
    use_engine(module.shared_engine())
    for view in views.values():
        view.resize()
    yield module.shared_engine()
    use_engine(LocalEngine())
    slicer.mrmlScene.Clear(0)
    sys.modules["qt"].QSettings().clear()
    vtk.vtkOutputWindow.SetInstance(previous)
    if errors:
        raise errors[0]
    assert not output.GetOutput()
    assert not [r.exc_text for r in caplog.get_records("call") if r.levelno >= logging.ERROR]


@pytest.fixture
def window(module, views, engine, monkeypatch):
    opened = Window(module, views)
    yield opened
    monkeypatch.setattr(engine, "close", lambda: None)  # The next test gets a warm worker.
    opened.close()


@pytest.fixture
def logic(module, engine):
    return module.LandmarkFernsLogic()


@pytest.fixture(scope="session")
def profiles():
    """2D phantoms, which are quick. The model has seen the first six."""
    return [lf.phantoms.head(seed, dimension=2) for seed in range(9)]


@pytest.fixture(scope="session")
def model_path(module, profiles, tmp_path_factory):
    labels = profiles[0].landmarks.labels
    template = lf.Template.from_json(
        {
            "landmarks": [{"label": name, "description": f"About {name}."} for name in labels],
            "measurements": [{"name": "height", "distance": ["sella", "chin"]}],
        }
    )
    path = tmp_path_factory.mktemp("models") / "profile.lfm"
    module.shared_engine().run("api:train", profiles[:6], template=template).save(path)
    return path


@pytest.fixture
def study(profiles, tmp_path):
    """A folder with two annotated scans and two new ones."""
    folder = tmp_path / "study"
    for name, case in zip("abcd", profiles[5:], strict=True):
        write_image(folder / f"{name}.nrrd", case.image.load())
        if name in "ab":
            lf.write_points(folder / f"{name}.mrk.json", case.landmarks)
    return folder


@pytest.fixture
def predicted(window, model_path, profiles, tmp_path):
    """The window after Predict on a phantom that the model has not seen."""
    load_volume(profiles[8], tmp_path)
    window.click("openModelButton", model_path)
    window.click("predictButton")
    return window
