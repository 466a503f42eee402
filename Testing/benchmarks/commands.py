"""Runs a command as a process of its own, and measures it."""

import os
import subprocess
import sys
import time
from contextlib import suppress

import psutil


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
    # For `check`, 1 says that it found something.
    if process.returncode not in ((0, 1) if arguments.startswith("check") else (0,)):
        raise SystemExit(f"{arguments}: exit status {process.returncode}")
    after = os.times()
    processor = sum(after[2:4]) - sum(before[2:4])
    return time.perf_counter() - started, processor, peak / 1e6
