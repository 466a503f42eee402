"""Times each command as a process of its own, and rewrites the end of docs/command-line.md.

python -m Testing.benchmarks.commands
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

import LandmarkFernsLib as lf
from Testing.benchmarks.page import hardware
from Testing.interface.helpers import write_cases
from Testing.shared_data import REPOSITORY

PAGE, HEADING = REPOSITORY / "docs" / "command-line.md", "## Time and memory"
RUNS = {
    "`--help`": "--help",
    "`train`, 10 scans": "train cases -o model.lfm --template template.json",
    "`check`, 10 scans": "check cases",
    "`crossval`, 10 scans, 2 folds": "crossval cases --folds 2",
    "`evaluate -o`, 10 scans": "evaluate model.lfm cases -o evaluation",
    "`info`": "info model.lfm",
    "`predict`, 1 scan": "predict model.lfm few/0.nrrd -o one",
    "`predict`, 100 scans": "predict model.lfm few -o hundred",
    "`predict`, 1,000 scans": "predict model.lfm many -o thousand",
    "`predict`, 1,000 scans, `--threads 1`": "predict model.lfm many -o serial --threads 1",
    "`predict`, 1,000 scans, all up to date": "predict model.lfm many -o thousand",
    "`export --format tps`, 1,000 scans": "export thousand --format tps",
    "`export --report`, 100 scans": "export hundred --report",
}


def measure(arguments, folder, **variables):
    """Seconds on the clock, seconds of processor time, and peak megabytes."""
    # Users' Python keeps its bytecode, whatever this shell says.
    environment = os.environ | {
        **variables,
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPYCACHEPREFIX": str(folder / ".pyc"),
    }
    command = [sys.executable, "-m", "LandmarkFernsLib", *arguments.split()]
    started, before, peak = time.perf_counter(), os.times(), 0
    quiet = subprocess.DEVNULL
    with psutil.Popen(command, cwd=folder, env=environment, stdout=quiet, stderr=quiet) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.01)
    if process.returncode:
        raise SystemExit(f"{arguments}: exit status {process.returncode}")
    after = os.times()
    processor = sum(after[2:4]) - sum(before[2:4])
    return time.perf_counter() - started, processor, peak / 1e6


def prepare(folder):
    cases = [lf.phantoms.head(seed) for seed in range(20)]
    write_cases(folder / "cases", cases[:10])
    unseen = sorted(write_cases(folder / "unseen", cases[10:], points=False).iterdir())
    lf.write_template(folder / "template.json", lf.phantoms.HEAD_TEMPLATE)
    for name, count in (("few", 100), ("many", 1000)):
        (folder / name).mkdir()
        for number in range(count):
            os.link(unseen[number % len(unseen)], folder / name / f"{number}.nrrd")
    # Fill the caches of kernels and bytecode.
    measure("train cases -o model.lfm", folder)
    measure("predict model.lfm unseen -o warm --report", folder)
    shutil.rmtree(folder / "warm")


def main():
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        prepare(Path(scratch))
        for title, arguments in RUNS.items():
            clock, processor, peak = measure(arguments, Path(scratch))
            rows.append(f"| {title} | {clock:.2f} | {processor:.2f} | {peak:.0f} |")
            print(rows[-1], flush=True)
    section = [
        f"{HEADING}\n",
        "Whole processes with cached kernels, on head phantoms of 96³ voxels with 12 landmarks.",
        f"Measured by `python -m Testing.benchmarks.commands` on {hardware()}.\n",
        "| Command | Clock (s) | Processor (s) | Peak memory (MB) |",
        "| --- | --- | --- | --- |",
        *rows,
    ]
    manual = PAGE.read_text(encoding="utf-8").partition(HEADING)[0].rstrip()
    PAGE.write_text("\n".join([manual, "", *section, ""]), encoding="utf-8")


if __name__ == "__main__":
    main()
