"""The methods' names and parameters, known without importing numba."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any

from .errors import InputError
from .parallel import thread_count

Value = bool | int | float | str

EFFORTS = ("normal", "high")


@dataclass(frozen=True)
class Parameter:
    """Something that `--set` can override: one of `choices`, or a number from `low` to `high`."""

    default: Value
    help: str
    choices: tuple[str, ...] = ()
    low: float = 0
    high: float = 1000

    @property
    def allowed(self) -> str:
        """The values that it takes, in words."""
        if self.choices:
            return f"one of {', '.join(self.choices)}"
        kind = "a whole number" if isinstance(self.default, int) else "a number"
        return f"{kind} from {self.low} to {self.high}"

    def checked(self, name: str, value: Value) -> Value:
        """The value, or its text, as this parameter's type."""
        text = str(value).strip().lower()
        for choice in self.choices:
            if choice.lower() == text:
                return choice
        try:
            number = math.nan if self.choices else float(text)
        except ValueError:
            number = math.nan
        if self.low <= number <= self.high and type(self.default)(number) == number:
            return type(self.default)(number)
        raise InputError(f"{name} must be {self.allowed}, not {value!r}")


def _count(default: int, help_: str, high: int, low: int = 1) -> Parameter:
    return Parameter(default, help_, low=low, high=high)


def _length(default: float, help_: str) -> Parameter:
    return Parameter(float(default), f"{help_} (mm, times scale)", low=0.01)


def _choice(help_: str, *choices: str) -> Parameter:
    return Parameter(choices[0], help_, choices)


_SCALE = Parameter(
    0.0, "image units to a millimetre of the lengths here; 0 fits them to the anatomy", high=10**6
)

_FERNS_GLOBAL = {
    "scale": _SCALE,
    "feature": _choice("descriptor", "cuboidalBRIEF", "BRIEF", "GaussLBP", "GaussianTests", "LBP"),
    "learner": _choice("kind of ferns", "robust", "boosted", "plain"),
    "density": _choice("that weighs a cell: its own, or the mixture of all", "cell", "mixture"),
    "ferns": _count(14, "ferns of the global pass", 500),
    "depth": _count(6, "tests in each of them", 12),
    "samples": _count(40_000, "training voxels of the global pass, over all cases", 10**6, 100),
    "spacing": _length(2, "voxel size of the global pass"),
    "stride": _count(4, "voxels from one voter to the next, at most", 64),
    "reach": Parameter(1.0, "multiplies the global descriptor's lengths", low=0.1, high=100),
    "delta": _length(30, "L1 error of a landmark that boosting counts as a miss"),
    "learning_rate": Parameter(0.5, "how fast boosting reweights the samples", high=1),
    "kappa": _length(100, "spread of a global cell at which its confidence falls to 0.61"),
    "confidence": Parameter(0.5, "votes under this share of the best are dropped", high=1),
}

_SPREAD = Parameter(1.0, "of the local training voxels, in global errors", low=0.1, high=10)

_LOCAL = {
    "local_samples": _count(10_000, "training voxels of a landmark, over all cases", 10**6, 100),
    "local_spacing": _length(1, "voxel size of the refinement"),
}

_FERNS = {
    **_FERNS_GLOBAL,
    **_LOCAL,
    "spread": _SPREAD,
    "local_ferns": _count(30, "ferns of each landmark", 500),
    "local_depth": _count(10, "tests in each of them", 12),
    "local_kappa": _length(10, "spread of a local cell at which its confidence falls to 0.61"),
    "voters": _count(300, "voxels that vote in each refinement", 100_000, 10),
    "iterations": _count(0, "refinements; 0 repeats them until the point settles", 100, 0),
}

_FERNS_CLASSIFY = {
    **_FERNS_GLOBAL,
    **_LOCAL,
    "spread": replace(_SPREAD, default=2.0),
    "trees": _count(60, "trees of each landmark's classifier", 1000),
    "positive_radius": _length(4, "voxels this near to a landmark are its positive samples"),
    "density_radius": _length(10, "sphere in which positive voxels are counted"),
}

_SWRRF = {
    "scale": _SCALE,
    "spacing": _length(0.4, "voxel size"),
    "trees": _count(7, "trees of each landmark", 200),
    "radius": _length(10, "R: the neighbourhood of a landmark, and the first stage's offsets"),
    "samples": _count(750, "training voxels of a tree within R, for each case", 10**5, 10),
    "image_samples": _count(3750, "the same from anywhere in the image", 10**5, 0),
    "first_depth": _count(12, "depth at which the first stage ends", 40, 0),
    "depth": _count(17, "depth of a tree", 40),
    "first_size": _length(1, "largest box of the first stage"),
    "size": _length(50, "largest box of the second stage"),
    "offset": _length(50, "largest offset of the second stage"),
    "feature_scale": _choice(
        "of the second stage's boxes, or searched at a node", "fixed", "searched"
    ),
    "candidates": _count(20, "features tried at a node", 2000),
    "thresholds": _count(10, "thresholds tried for each", 100),
    "votes": _choice("votes longer than R are", "pruned", "kept", "weighted"),
    "stride": _count(6, "voxels from one voter to the next, away from the likely places", 64),
}


def _variant(**defaults: Value) -> dict[str, Parameter]:
    return {
        name: replace(parameter, default=defaults.get(name, parameter.default))
        for name, parameter in _SWRRF.items()
    }


METHODS: dict[str, dict[str, Parameter]] = {
    "auto": {},
    "ferns": _FERNS,
    "ferns-classify": _FERNS_CLASSIFY,
    "ferns-global": _FERNS_GLOBAL,
    "swrrf": _SWRRF,
    "grrf": _variant(first_depth=0, votes="kept"),
    "plrrf": _variant(first_depth=17, image_samples=0),
    "lgrrf": _variant(image_samples=0),
    "wgrrf": _variant(first_depth=0, votes="weighted"),
    "sarrf": _variant(first_depth=0, image_samples=0, feature_scale="searched", candidates=500),
}


@dataclass(frozen=True)
class TrainOptions:
    """Everything about a training run but its cases. Bad values are refused on construction.

    Attributes:
        overrides: Parameter values by name; text is converted to the parameter's type.
        template: The template to store in the model, as plain JSON values.
    """

    method: str = "auto"
    seed: int = 0
    effort: str = "normal"
    threads: int | None = None
    overrides: Mapping[str, Value] = field(default_factory=dict)
    template: Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        # The papers write swRRF, the command line swrrf.
        method = str(self.method).lower()
        if method not in METHODS:
            raise InputError(f"unknown method {self.method!r}; known: {', '.join(METHODS)}")
        if self.effort not in EFFORTS:
            raise InputError(f"unknown effort {self.effort!r}; known: {', '.join(EFFORTS)}")
        if not isinstance(self.seed, Integral) or not 0 <= self.seed < 2**63:
            raise InputError(f"the seed must be a whole number, 0 or more, not {self.seed!r}")
        thread_count(self.threads)
        object.__setattr__(self, "method", method)
        object.__setattr__(self, "seed", int(self.seed))
        self.settings()

    def settings(self) -> dict[str, Value]:
        """Every parameter of the method, with the overrides checked and applied."""
        parameters = METHODS[self.method]
        settings = {name: parameter.default for name, parameter in parameters.items()}
        for name, value in self.overrides.items():
            if name not in parameters:
                known = ", ".join(parameters) or "none, it takes every setting from the data"
                raise InputError(f"{self.method} has no parameter {name!r}; known: {known}")
            settings[name] = parameters[name].checked(name, value)
        return settings
