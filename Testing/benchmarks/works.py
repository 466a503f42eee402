"""Every feature as a command and as a call, with the phantoms that it works on.

A call gets an object with the methods of `LandmarkFernsLogic`. All of them run in order in one
folder, beside `inputs`.
"""

import itertools
import os
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass

import LandmarkFernsLib as lf
from LandmarkFernsLib.core.settings import METHODS
from Testing.benchmarks.enlarging import enlarged
from Testing.files.samples import dicom
from Testing.interface.helpers import write_cases

FIRST_SEED = 700  # No test or other benchmark comes near it.
_NEW = f"head{FIRST_SEED - 1}.nrrd"


@dataclass(frozen=True)
class Work:
    title: str
    command: str
    call: Callable | None = None


def write_inputs(folder):
    for name, dimension, count, size in (
        ("tiny", 2, 4, 64),
        ("profiles", 2, 4, None),
        ("more-profiles", 2, 100, None),
        ("heads", 3, 4, None),
    ):
        seeds = range(FIRST_SEED, FIRST_SEED + count)
        write_cases(folder / name, (lf.phantoms.head(seed, dimension, size) for seed in seeds))
    for name, dimension in (("new-profiles", 2), ("new-heads", 3)):
        unseen = (lf.phantoms.head(FIRST_SEED - 1 - number, dimension) for number in range(5))
        write_cases(folder / name, unseen, points=False)
    _repeat(folder / "new-heads", folder / "many-heads", 40)
    head = lf.phantoms.head(FIRST_SEED - 1)
    _write_series(folder / "short-series", head.image)
    _write_series(folder / "long-series", enlarged(head, (512, 512, 500)).image)


def make_room(folder):
    """A folder to work in. It holds a large study, since `export` writes where it reads."""
    _repeat(folder.parent / "inputs" / "more-profiles", folder / "study", 20)


def _repeat(source, target, times):
    target.mkdir(parents=True)
    for copy, path in itertools.product(range(times), source.iterdir()):
        os.link(path, target / f"{copy}{path.name}")


def _write_series(folder, image):
    for k, plane in enumerate(image.voxels):
        dicom(
            folder / f"{k}.dcm",
            plane,
            ImagePositionPatient=image.to_lps((0, 0, k)).round(4).tolist(),
            ImageOrientationPatient=[1, 0, 0, 0, 1, 0],
            PixelSpacing=image.spacing[1::-1].round(6).tolist(),
            SeriesInstanceUID="1.2.3",
        )


def _flags(**options):
    return "".join(f" --{k}" if v is True else f" --{k} {v}" for k, v in options.items())


def _train(title, data, model, method="auto", **settings):
    data, overrides = f"../inputs/{data}", "".join(f" --set {k}={v}" for k, v in settings.items())
    return Work(
        title,
        f"train {data} -o {model}.lfm --method {method}{overrides}",
        lambda logic: logic.train(data, method=method, settings=settings).save(f"{model}.lfm"),
    )


def _load(title, model):
    return Work(title, f"info {model}.lfm", lambda _logic: lf.load(f"{model}.lfm"))


def _predict(title, model, scan):
    command = f"predict {model}.lfm ../inputs/{scan} -o one/{model}/{scan}"
    return Work(title, command, lambda logic: logic.predict(f"../inputs/{scan}", f"{model}.lfm"))


def _batch(title, model, scans, **options):
    return Work(
        title,
        f"predict {model}.lfm ../inputs/{scans} -o {scans}{_flags(**options)}",
        lambda logic: logic.predict_folder(f"{model}.lfm", f"../inputs/{scans}", scans, **options),
    )


def _export(title, folder, **options):
    command = f"export {folder}{_flags(**options)}"
    return Work(title, command, lambda logic: logic.export(folder, **options))


def _check(title, data):
    return Work(title, f"check ../inputs/{data}", lambda logic: logic.check(f"../inputs/{data}"))


def _crossval(title, data, method):
    return Work(
        title,
        f"crossval ../inputs/{data} --folds 2 --method {method}",
        lambda logic: logic.crossval(f"../inputs/{data}", folds=2, methods=method),
    )


def _evaluate(title, model, data):
    return Work(
        title,
        f"evaluate {model}.lfm ../inputs/{data} -o {data}",
        lambda logic: logic.evaluate(f"{model}.lfm", f"../inputs/{data}", output=data),
    )


def _published(method, kind):
    model = f"{method}-{kind}"
    return [
        _train(f"`{method}`: train on 4 {kind}s", f"{kind}s", model, method),
        _predict(f"`{method}`: predict a {kind}", model, f"new-{kind}s/{_NEW}"),
    ]


# These load the libraries, bytecode and kernels, and are not shown.
WARM_UP = [
    _train("", "heads", "warm", "ferns-classify", samples=100, local_samples=100, trees=1),
    _predict("", "warm", "short-series"),
    _train("", "tiny", "warm", "plrrf", trees=1),
    _predict("", "warm", f"new-profiles/{_NEW}"),
    _train("", "tiny", "warm"),
    _batch("", "warm", "tiny", report=True),
]

WORKS = [
    Work("`--help`", "--help"),
    _train("Train on 4 profiles", "profiles", "profile"),
    _train("Train on 4 heads", "heads", "head"),
    _load("Load the model of profiles", "profile"),
    _load("Load the model of heads", "head"),
    _predict("Predict a profile", "profile", f"new-profiles/{_NEW}"),
    _predict("Predict a head", "head", f"new-heads/{_NEW}"),
    _predict("Predict a DICOM series of 96 slices", "head", "short-series"),
    _predict("Predict a DICOM series of 500 slices of 512 x 512", "head", "long-series"),
    _batch("Predict 5 profiles into a folder", "profile", "new-profiles"),
    _export("Export them with a report", "new-profiles", report=True),
    _batch("Predict 200 heads into a folder", "head", "many-heads"),
    _batch("The same again, all up to date", "head", "many-heads"),
    _export("Export them with a report", "many-heads", report=True),
    _export(
        "Export 2,000 profiles' TPS and transforms", "study", format="tps", model="profile.lfm"
    ),
    _evaluate("`evaluate` 4 heads, with a report", "head", "heads"),
    _evaluate("`evaluate` 100 profiles, with a report", "profile", "more-profiles"),
    _check("`check` 100 profiles", "more-profiles"),
    _crossval("`crossval` 100 profiles in 2 folds", "more-profiles", "auto"),
    _crossval("`ferns-global`: `crossval` 4 profiles in 2 folds", "profiles", "ferns-global"),
    *(work for method in METHODS if method != "auto" for work in _published(method, "profile")),
    *(work for method in ("ferns", "swrrf") for work in _published(method, "head")),
    _load("`swrrf`: load the model of heads", "swrrf-head"),
]


def time_calls(logic):
    """The seconds of each of `WORKS`, in the current folder; None where there is no call."""
    for work in WARM_UP:
        work.call(logic)
    return [work.call and _timed(work, logic) for work in WORKS]


def _timed(work, logic):
    start = time.perf_counter()
    work.call(logic)
    seconds = time.perf_counter() - start
    print(f"  {work.title}: {seconds:.3f} s", file=sys.stderr)
    return seconds
