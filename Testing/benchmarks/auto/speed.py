"""Training and prediction from files, beside dlib and beside reading alone. Needs a quiet machine."""

import tempfile
import time
from pathlib import Path

import numpy as np
import SimpleITK

import LandmarkFernsLib as lf
from Testing.benchmarks.commands import measure
from Testing.benchmarks.page import hardware, seconds, table, verdict
from Testing.shared_data import DATA

from .peers import Dlib
from .sets import CALIBRATED, split

READINGS = {"brain": 3, "mouse": 12}


def timed(work, *arguments, **options):
    start = time.perf_counter()
    return work(*arguments, **options), time.perf_counter() - start


def _row(work, ours, peer, theirs, most):
    unit, factor = ("s", 1) if theirs > 1 else ("ms", 1000)
    ratio = f"{ours / theirs:.2f}"
    target = f"{most} ({verdict(ours <= most * theirs)})"
    return (
        work,
        f"{ours * factor:.1f} {unit}",
        f"{peer}: {theirs * factor:.1f} {unit}",
        ratio,
        target,
    )


def _each_file(work, name):
    return np.mean([seconds(work, case.image.path) for case in split(name)[1][:10]])


def _dlib_error(peer):
    cases = split("ceph")[1]
    found = [case.image.header().to_lps(peer.predict(case.image.path)) for case in cases]
    return np.linalg.norm(np.array(found) - [case.true_positions for case in cases], axis=2).mean()


def _thread_row(name, model, folder, two_thread_training):
    training = timed(lf.train, DATA / name / "train", threads=1)[1] / two_thread_training

    def batch(threads):
        output = tempfile.mkdtemp(dir=folder)
        return timed(lf.predict, model, DATA / name / "test", output, threads=threads)[1]

    one, two = np.median([[batch(1), batch(2)] for _ in range(3)], axis=0)
    return f"`{name}`", *(f"{gain:.2f} ({verdict(gain >= 1.7)})" for gain in (training, one / two))


def _first_run(folder):
    """Seconds that the first training and prediction spend on compiling."""
    arguments = f"train {DATA / 'photos' / 'tps-example.tps'} -o first.lfm"
    cold, warm = (
        measure(arguments, folder, NUMBA_CACHE_DIR=str(folder / "kernels"))[0] for _ in range(2)
    )
    return cold - warm


def section(lab):
    lf.train(split("photos")[0][:4])  # Loads the kernels.
    peer, peer_training = timed(Dlib, split("ceph")[0])
    rows, sizes, models, trainings = [], [], {}, {}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name in CALIBRATED:
            models[name], trainings[name] = timed(lf.train, DATA / name / "train")
            rows.append(
                _row(
                    f"Train on `{name}`",
                    trainings[name],
                    "dlib on `ceph`",
                    peer_training,
                    0.5 if name == "ceph" else 1,
                )
            )
            models[name].save(folder / f"{name}.lfm")
            size = (folder / f"{name}.lfm").stat().st_size / len(models[name].labels) / 1e6
            sizes.append(f"{size:.2f} MB (`{name}`)")
        for name, model in models.items():
            ours = _each_file(model.predict, name)
            if name == "ceph":
                rows.append(
                    _row("Predict a `ceph` file", ours, "dlib", _each_file(peer.predict, name), 2)
                )
            reading = _each_file(SimpleITK.ReadImage, name)
            rows.append(
                _row(
                    f"Predict a `{name}` file", ours, "`ReadImage`", reading, READINGS.get(name, 1)
                )
            )
        high, high_training = timed(lf.train, DATA / "ceph" / "train", effort="high")
        rows.append(
            _row(
                "Train on `ceph`, `--effort high`", high_training, "default", trainings["ceph"], 10
            )
        )
        usual = _each_file(models["ceph"].predict, "ceph")
        rows.append(
            _row(
                "Predict a `ceph` file with that model",
                _each_file(high.predict, "ceph"),
                "default",
                usual,
                3,
            )
        )
        gains = [_thread_row(name, models[name], folder, trainings[name]) for name in CALIBRATED]
        loading = seconds(lf.load, folder / "mouse.lfm")
        scan = split("ceph")[1][0].image.path
        cold = min(measure(f"predict ceph.lfm {scan} -o cold{n}", folder)[0] for n in range(3))
        compiling = _first_run(folder)
    return f"""\
## Speed

Through Python, from files, with compiled kernels, all in one run on {hardware()}. A prediction's
time is the median of five calls, averaged over ten files.

{table(("Work", "Ours", "Beside", "Ratio", "Target ratio"), rows)}

- dlib's mean error on `ceph` is {_dlib_error(peer):.2f} mm. It is a shape predictor on the whole image at 800 rows,
  with cascade 15, depth 4, nu 0.1, oversampling 20, jitter 0.05, a pool of 500 and 20 test splits.
- One `predict` of a `ceph` file from a cold process takes {cold:.2f} s (target 1.5, {verdict(cold <= 1.5)}). The first run
  ever also compiles for {compiling:.0f} s (target 30, {verdict(compiling < 30)}).
- A model takes, for each landmark, {", ".join(sizes)}; the target is 0.5. The `mouse`
  model loads in {loading:.2f} s.

Two threads against one, where the target is 1.7 times. The Python between the kernels runs on one
thread at a time, which shows most where a scan takes least.

{table(("Set", "Training", "A batch of the test folder"), gains)}
"""
