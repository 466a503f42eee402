"""A small study of profile phantoms, with one model that all tests share."""

import shutil
from dataclasses import dataclass

import pytest

import LandmarkFernsLib as lf
from LandmarkFernsLib.cli import run
from LandmarkFernsLib.core.template import Axis, Frame, Measurement
from Testing.interface.helpers import write_cases


@pytest.fixture(scope="session")
def profiles():
    return [lf.phantoms.head(seed, dimension=2, size=128) for seed in range(14)]


@pytest.fixture(scope="session")
def profile_template(profiles):
    labels = profiles[0].landmarks.labels
    return lf.Template(
        labels,
        tuple(f"About {label}" for label in labels),
        (
            Measurement("ramus", "distance", ("condyle", "gonion")),
            Measurement("bite", "angle", ("incisor", "eye", "chin"), positive_towards="sella"),
        ),
        Frame("sella", Axis("sella", "eye", "anterior"), Axis("chin", "eye", "superior")),
    )


@pytest.fixture(scope="session")
def study(tmp_path_factory, profiles, profile_template):
    """Read-only: `train/` and `test/` are annotated, `new/` is not, and `model.lfm` is trained."""
    folder = tmp_path_factory.mktemp("study")
    write_cases(folder / "train", profiles[:10])
    write_cases(folder / "test", profiles[10:])
    write_cases(folder / "new", profiles[10:], points=False)
    lf.train(folder / "train", template=profile_template).save(folder / "model.lfm")
    return folder


@pytest.fixture(scope="session")
def model(study):
    return lf.load(study / "model.lfm")


@pytest.fixture
def scans(study, tmp_path):
    """Four scans without points, in a folder that the test may change."""
    return shutil.copytree(study / "new", tmp_path / "scans")


@pytest.fixture
def annotated(study, tmp_path):
    """The same scans with their true points."""
    return shutil.copytree(study / "test", tmp_path / "annotated")


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def command(capsys):
    def call(*arguments):
        try:
            status = run([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return Outcome(status, *capsys.readouterr())

    return call
