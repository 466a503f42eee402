"""The real pip, real wheels, and a host whose numpy the installed numba refuses."""

import importlib.metadata
import re
import subprocess
import sys
from pathlib import Path

import pytest

from Testing.shared_data import REPOSITORY
from Testing.slicer.helpers import load_volume
from Testing.slicer.shell import launcher
from Testing.slicer.shell.window import Window, wait_until

LAST_FOR_INTEL_MACS = "numba==0.62.1"  # It needs numpy below 2.4; Slicer 5.12 has 2.4.6.


@pytest.fixture(scope="session")
def wheels(request):
    folder = request.config.cache.mkdir(f"wheels-{sys.implementation.cache_tag}")
    requirements = REPOSITORY / "Resources" / "requirements.txt"
    command = [sys.executable, "-m", "pip", "download", "-q", "--only-binary", ":all:"]
    subprocess.run([*command, "-d", folder, "-r", requirements, LAST_FOR_INTEL_MACS], check=True)
    return folder


@pytest.fixture
def first_use(module, views, engine, tmp_path, monkeypatch):
    launcher.put_on_path(tmp_path / "bin", monkeypatch)
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    fresh = type(engine)(tmp_path / "home")
    monkeypatch.setattr(module, "shared_engine", lambda: fresh)
    window = Window(module, views)
    yield window
    window.close()


def host_packages():
    return sorted((found.name, found.version) for found in importlib.metadata.distributions())


def test_first_use_asks_and_installs_privately_from_a_folder_of_wheels(first_use, wheels):
    engine, before, shown = first_use.session.engine, host_packages(), set()

    async def work():
        await first_use.session.setup.ready()
        sources.update(await engine.computer.submit("worker.tasks:warm_up"))

    sources = {}
    first_use.session.activities.start("work", "Working", work())
    first_use.settle()
    assert str(engine.home) in first_use.reach("setupLabel").text
    assert not engine.home.exists()

    first_use.click("installFromFolderButton", wheels, wait=False)
    label = first_use.ui.activityLabel
    wait_until(
        lambda: shown.add(label.text) or not first_use.session.activities.is_running("install")
    )
    first_use.settle()
    assert any(".whl" in text or "Installing collected" in text for text in shown)
    assert all(engine.packages in Path(sources[name]).parents for name in ("numpy", "numba"))
    assert any((engine.home / "kernels").iterdir())
    assert host_packages() == before


def test_a_failed_installation_is_explained_and_can_be_tried_again(
    first_use, model_path, profiles, tmp_path
):
    (empty := tmp_path / "wheels").mkdir()
    load_volume(profiles[0], tmp_path)
    first_use.click("openModelButton", model_path)
    first_use.click("predictButton")
    first_use.click("installFromFolderButton", empty)
    assert f"{empty} lacks a wheel" in first_use.message
    assert not list(first_use.session.engine.home.iterdir())
    first_use.reach("installButton")
    first_use.click("cancelButton")
    assert not first_use.ui.setupBox.visible


def test_a_cancelled_installation_leaves_nothing(first_use, wheels):
    engine = first_use.session.engine
    job = engine.install(wheels)
    job.progressed.connect(lambda *_: job.cancel())
    wait_until(lambda: job.has_ended)
    assert not list(engine.home.iterdir())


def test_the_private_packages_are_all_that_the_library_needs_beyond_slicers():
    def names(lines):
        return {re.match(r"[\w-]+", line)[0].lower() for line in lines if line[0] != "#"}

    needed = [line for line in importlib.metadata.requires("landmarkferns") if "extra" not in line]
    private = (REPOSITORY / "Resources" / "requirements.txt").read_text().splitlines()
    assert names(needed) - names(private) <= {"pillow", "pydicom", "simpleitk"}
