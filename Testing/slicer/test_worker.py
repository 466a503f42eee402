import contextlib
import subprocess
import sys

import numpy as np
import psutil
import pytest
import qt
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import LandmarkFernsLib as lf
from LandmarkFernsLib.worker.messages import Inbox, decode, encode, framed
from LandmarkFernsLib.worker.requests import Call, Kept, Requests
from Testing.shared_data import REPOSITORY
from Testing.slicer.shell import launcher
from Testing.slicer.shell.window import wait_until


def workers(parent=None):
    found = []
    for child in psutil.Process(parent).children(recursive=True):
        with contextlib.suppress(psutil.Error):
            found += [child] if any("start.py" in word for word in child.cmdline()) else []
    return found


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    arrays.arrays(
        arrays.boolean_dtypes() | arrays.integer_dtypes() | arrays.floating_dtypes(),
        arrays.array_shapes(min_dims=0, min_side=0),
    ),
    st.integers(1, 200),
)
def test_arrays_arrive_whole_however_the_pipe_splits_them(array, piece):
    stream = b"".join(map(bytes, [*framed(encode([array.T, "x"])), *framed([])]))
    inbox = Inbox()
    pieces = (stream[start : start + piece] for start in range(0, len(stream), piece))
    message, cancel = (parts for data in pieces for parts in inbox.feed(data))
    received, text = decode(message, {})
    assert (received.dtype, received.shape, text, cancel) == (array.dtype, array.T.shape, "x", [])
    assert received.tobytes() == array.T.tobytes()
    assert received.flags.writeable


def test_a_model_is_sent_once_until_other_things_take_its_place(model_path):
    def size(*args):
        return sum(len(part) for parts in requests.encode(Call("task", args)) for part in parts)

    requests, model = Requests(), lf.load(model_path).stored
    assert size(model) > sum(array.nbytes for array in model.arrays)
    assert size(lf.load(model_path).stored) < 1000
    for key in range(1, 6):
        size(Kept(key, np.zeros(3)))
    assert size(model) > 100_000


def test_more_volumes_than_the_worker_keeps_all_arrive(engine, model_path, profiles):
    model, images = lf.load(model_path), [case.image.load() for case in profiles[:6]]
    task = "worker.tasks:predict_scans"
    scans = [(str(n), Kept(("scan", n), image)) for n, image in enumerate(images)]
    assert (
        engine.run(task, model.stored, scans) == engine.run(task, model.stored, scans[::-1])[::-1]
    )


def test_the_interface_keeps_responding_while_a_script_waits(engine, profiles):
    ticks, timer = [], qt.QTimer()
    timer.connect("timeout()", lambda: ticks.append(1))
    timer.start(1)

    def stop_after_some_ticks(*_):
        if len(ticks) > 20:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        lf.train(profiles, progress=stop_after_some_ticks)
    timer.stop()


def test_bad_input_raises_the_same_error_as_outside_slicer(engine, model_path, tmp_path):
    with pytest.raises(lf.InputError, match=r"absent\.nrrd"):
        lf.load(model_path).predict(tmp_path / "absent.nrrd")


def test_a_worker_that_dies_gives_a_plain_message_and_the_next_click_works(predicted, engine):
    engine.close()
    wait_until(lambda: not workers())
    predicted.click("predictButton", wait=False)
    wait_until(workers)
    workers()[-1].kill()
    predicted.settle()
    assert "stopped unexpectedly" in predicted.message
    predicted.click("predictButton")
    assert predicted.message.startswith("Predicted: ")


def test_the_worker_ends_with_slicer_in_the_middle_of_training(
    module, study, tmp_path, monkeypatch
):
    launcher.put_on_path(tmp_path / "bin", monkeypatch)
    code = f"""
import sys, time, LandmarkFernsLib as lf
def hang(*report):
    print("numba" in sys.modules, flush=True)
    time.sleep(600)
lf.train({str(study)!r}, effort="high", progress=hang)
"""
    command = [sys.executable, "-m", "Testing.slicer.shell", module.__file__, code]
    with subprocess.Popen(command, cwd=REPOSITORY, stdout=subprocess.PIPE, text=True) as other:
        try:
            assert other.stdout.readline() == "False\n"
            running = workers(other.pid)
        finally:
            other.kill()
    assert len(running) >= 2  # The launcher and the interpreter.
    wait_until(lambda: all(map(has_ended, running)))
