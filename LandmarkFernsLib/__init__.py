"""Anatomical landmarks from a few annotated scans.

Names load on first use, so that importing the package is quick and needs no numba.
"""

import importlib
from functools import partial
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api import check, crossval, evaluate, export, predict, train  # noqa: F401
    from .model import Model, load  # noqa: F401

__version__ = "0.1.0"

_NAMES = {
    "api": ("train", "predict", "export", "evaluate", "crossval", "check"),
    "model": ("Model", "load"),
    "core.case": ("Case", "Finding"),
    "core.errors": ("LandmarkFernsError", "InputError", "Cancelled"),
    "core.image": ("Image",),
    "core.landmarks": ("Landmarks", "Point", "Prediction", "State", "Status"),
    "core.template": ("Template",),
    "evaluation.metrics": ("Evaluation",),
    "files.images": ("ImageFile", "ImageOptions"),
    "files.points": ("read_points", "write_points"),
    "files.template": ("read_template", "write_template"),
    "study.convert": ("convert",),
    "study.dataset": ("load_cases",),
    "study.frames": ("alignment",),
    "study.measurements": ("measure",),
    # The published parts, under their published names. These need numba.
    "features.binary_tests": ("LBP", "GaussianBinaryTests", "GaussLBP", "BRIEF", "cuboidalBRIEF"),
    "features.summed_area": ("SummedAreaTable",),
    "learners.regressors": (
        "RandomRegressionFerns",
        "BoostedRandomRegressionFerns",
        "RobustBRRFerns",
    ),
    "votes.mcd": ("FastMCD", "fast_mcd"),
    "evaluation.feature_quality": ("mdvv", "maximum_density"),
    "evaluation.losses": ("lad", "rss"),
    "evaluation.noise": ("noise_sensitivity", "poisson_noise", "rice_noise"),
}
_MODULES = {name: module for module, names in _NAMES.items() for name in names}
# Each of these is `train` with that method.
_FORESTS = ("swRRF", "gRRF", "plRRF", "lgRRF", "wgRRF", "saRRF")


def __getattr__(name: str) -> Any:
    if name in _FORESTS:
        return partial(__getattr__("train"), method=name)
    if name == "phantoms":
        return importlib.import_module(f"{__name__}.phantoms")
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*_MODULES, *_FORESTS, "phantoms", "__version__"])
