"""The examples in docs/files.md."""

import re
import shlex
import subprocess
import sys

from LandmarkFernsLib.study.dataset import load_cases
from Testing.files.samples import annotation, picture, text_file
from Testing.shared_data import REPOSITORY

PAGE = (REPOSITORY / "docs/files.md").read_text(encoding="utf-8")
TPS, COMMAND, CONVERTED, CASE_TABLE = re.findall(r"```\w+\n(.*?)```", PAGE, re.DOTALL)


def test_the_conversion_writes_the_table_that_is_shown(tmp_path):
    text_file(tmp_path / "wing.tps", TPS)
    main = "import sys; from LandmarkFernsLib.cli import main; sys.exit(main())"
    subprocess.run(
        [sys.executable, "-c", main, *shlex.split(COMMAND)[1:]], cwd=tmp_path, check=True
    )
    assert (tmp_path / "wing.csv").read_text() == CONVERTED


def test_the_case_table_is_a_data_set(tmp_path):
    for side in ("left", "right"):
        picture(tmp_path / f"scans/a_{side}.png")
        annotation(tmp_path / f"points/a_{side}.fcsv")
    cases = load_cases(text_file(tmp_path / "cases.csv", CASE_TABLE)).cases
    assert [(c.subject, c.image.mirrored) for c in cases] == [("a", False), ("a", True)]
