"""Every feature through Python, the Slicer logic and the command line. Needs a quiet machine."""

import os
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from types import SimpleNamespace

import LandmarkFernsLib as lf
from LandmarkFernsLib.core.table import figure
from Testing.benchmarks.commands import measure
from Testing.benchmarks.page import hardware, table
from Testing.benchmarks.works import WARM_UP, WORKS, make_room, time_calls, write_inputs
from Testing.shared_data import REPOSITORY


def _in_python(folder):
    os.chdir(folder)
    library = SimpleNamespace(
        **{
            name: getattr(lf, name) for name in ("train", "export", "check", "crossval", "evaluate")
        },
        predict=lambda scan, model: lf.load(model).predict(scan),
        predict_folder=lf.predict,
    )
    return time_calls(library)


def _in_slicer(folder):
    from Testing.slicer.shell import application

    application.start()
    from Testing.slicer.shell.window import load_module

    # The worker finds numba in this environment, and the kernels where the others do.
    os.environ["LANDMARKFERNS_HOME"] = str(folder / "home")
    os.environ.setdefault("NUMBA_CACHE_DIR", "")
    module = load_module(REPOSITORY / "LandmarkFerns" / "LandmarkFerns.py")
    module.shared_engine().packages.mkdir(parents=True)
    os.chdir(folder)
    try:
        return time_calls(module.LandmarkFernsLogic())
    finally:
        module.shared_engine().quit()


def _in_a_new_process(work, folder):
    print(f"{folder.name}:", file=sys.stderr)
    make_room(folder)
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(work, folder).result()


def _as_commands(folder):
    print(f"{folder.name}:", file=sys.stderr)
    make_room(folder)
    for work in WARM_UP:
        measure(work.command, folder)
    for work in WORKS:
        seconds, _, megabytes = measure(work.command, folder)
        print(f"  {work.title}: {seconds:.3f} s", file=sys.stderr)
        yield seconds, megabytes


def section(lab):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_inputs(folder / "inputs")
        python = _in_a_new_process(_in_python, folder / "python")
        slicer = _in_a_new_process(_in_slicer, folder / "slicer")
        commands = list(_as_commands(folder / "commands"))
    rows = [
        (work.title, *(figure(s, max(s or 0, 0.1)) for s in (*calls, command)), f"{peak:.0f}")
        for work, *calls, (command, peak) in zip(WORKS, python, slicer, commands, strict=True)
    ]
    header = "Work", "Python (s)", "Slicer logic (s)", "Command (s)", "Its peak memory (MB)"
    return f"""\
## Every feature through every interface

One run of each, from files and with compiled kernels, on {hardware()}. A profile is a phantom of
256 x 256 pixels with 8 landmarks, and a head one of 96³ voxels with 12. The folders of 200 and 2,000
repeat fewer scans. The method is `auto` unless another is named, always with its defaults.

Python and Slicer have their libraries loaded, while a command is a whole process. The Slicer logic
runs on `slicer-core`, with its workers; for one scan it also puts the volume and the points in the
scene. Every prediction includes loading the model, and the command that only loads one is `info`.

{table(header, rows)}
"""
