"""The examples and parameter tables in docs/methods.md."""

import re
import shlex

import pytest

from LandmarkFernsLib.cli import run
from LandmarkFernsLib.core.settings import METHODS
from LandmarkFernsLib.phantoms import head
from Testing.interface.helpers import write_cases
from Testing.shared_data import REPOSITORY

WHOLE_PAGE = (REPOSITORY / "docs/methods.md").read_text(encoding="utf-8")
PAGE = WHOLE_PAGE[WHOLE_PAGE.index("## The published methods") :]


@pytest.mark.parametrize("number", [0, 1])
def test_a_python_example_runs(number):
    exec(re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)[number], {})


def test_the_commands_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_cases(tmp_path / "cases", [head(seed, dimension=2, size=64) for seed in range(2)])
    for command in re.findall(r"^landmarkferns (.*)", PAGE, re.MULTILINE):
        assert run(shlex.split(command)) == 0
    assert (tmp_path / "ferns.lfm").exists()
    assert "learner=plain" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("heading", "methods"), [("ferns", ["ferns-classify", "ferns"]), ("forests", ["swrrf"])]
)
def test_a_parameter_table_shows_the_defaults(heading, methods):
    table = PAGE.split(f"### Parameters of the {heading}")[1].split("\n#")[0]
    shown = dict(re.findall(r"^\| `(\w+)` \| (\S+) ", table, re.MULTILINE))
    defaults = {name: p.default for method in methods for name, p in METHODS[method].items()}
    assert shown == {name: str(value).removesuffix(".0") for name, value in defaults.items()}
