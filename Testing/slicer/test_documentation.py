import re

import numpy as np
import slicer

import LandmarkFernsLib as lf
from Testing.shared_data import REPOSITORY
from Testing.slicer.helpers import add_points, load_volume, mean_error

PAGE = REPOSITORY / "docs" / "slicer.md"


def test_every_console_example_runs(engine, study, profiles, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, case in zip(("skull1", "skull2", "skull3"), profiles, strict=False):
        load_volume(case, tmp_path).SetName(name)
        add_points(case.landmarks, f"{name} points")
    namespace = {"slicer": slicer, "getNode": slicer.util.getNode}
    for example in re.findall(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL):
        exec(example, namespace)
    assert mean_error(namespace["points"], profiles[2].landmarks) < 8
    assert np.isfinite(namespace["evaluation"].mean)
    assert len(lf.read_points(tmp_path / "results" / "d.mrk.json")) == 8


def test_the_tutorial_names_only_controls_and_pictures_that_exist():
    text = PAGE.read_text(encoding="utf-8")
    forms = "".join(path.read_text("utf-8") for path in (REPOSITORY / "Resources").rglob("*.ui"))
    assert [name for name in re.findall(r"\*\*(.+?)\*\*", text) if f">{name}" not in forms] == []
    assert all((PAGE.parent / name).is_file() for name in re.findall(r"\]\((images/.+?)\)", text))
