"""The ferns as regressors on any arrays, with scikit-learn's conventions but no need for it."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ..core.checks import require
from .ferns import FernRecipe, grow_ferns

R = TypeVar("R", bound="RandomRegressionFerns")

_BATCH = 8192


@dataclass(eq=False)
class RandomRegressionFerns:
    """Pauly et al.'s ferns (Trapp, section 4.1.3): one random threshold for each projection.

    `X` is [samples, features], and `y` is [samples] or [samples, outputs], where NaN is unknown.

    Attributes:
        n_ferns: Z, the number of ferns.
        depth: L, the number of tests in each.
        cells: What a cell fits: "constant" or "linear".
        density: What weighs a cell: its own Gaussian, "cell", or Eq 4.17's "mixture" of all.
        random_state: The seed.
    """

    n_ferns: int = 20
    depth: int = 8
    cells: str = "constant"
    density: str = "cell"
    random_state: int | None = 0

    def fit(self: R, X: ArrayLike, y: ArrayLike) -> R:  # noqa: N803
        """Learn `y` from `X`."""
        features, targets = _as_features(X), np.asarray(y, float)
        require(targets.ndim in (1, 2) and len(targets) == len(features), "y needs a row a sample")
        require(not np.isinf(targets).any(), "y must not be infinite")
        require(np.isfinite(targets).any(axis=0).all(), "an output is NaN for every sample")
        require(self.cells in ("constant", "linear"), "cells must be constant or linear")
        require(self.density in ("cell", "mixture"), "density must be cell or mixture")
        # Standardised, every feature has its say in a projection, and float32 loses nothing.
        spread = features.std(axis=0)
        self._features = features.mean(axis=0), np.where(spread > 0, spread, 1)
        unit = float(np.nanstd(targets, axis=0).mean()) or 1.0
        self._targets = np.nanmean(targets, axis=0), unit
        self.n_features_in_ = features.shape[1]
        self.ferns_ = grow_ferns(
            self._standardised(features),
            ((targets - self._targets[0]) / unit).reshape(len(targets), -1),
            self._recipe(unit),
            np.random.default_rng(self.random_state),
        )
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:  # noqa: N803
        """The outputs, shaped as `y` was."""
        outputs = np.concatenate([self.ferns_.predict(batch) for batch in self._batches(X)])
        mean, unit = self._targets
        return np.asarray(outputs.reshape(-1, *np.shape(mean)) * unit + mean)

    def confidence(self, X: ArrayLike) -> np.ndarray:  # noqa: N803
        """How far to trust each sample's prediction, as a share of the best (Eq 4.19)."""
        trust = np.concatenate(
            [self.ferns_.confidence(self.ferns_.locate(batch)) for batch in self._batches(X)]
        )
        return np.asarray(trust / trust.max())

    def score(self, X: ArrayLike, y: ArrayLike) -> float:  # noqa: N803
        """R squared, averaged over the outputs."""
        targets = np.asarray(y, float)
        residual = np.nanmean((targets - self.predict(X)) ** 2, axis=0)
        return float(np.mean(1 - residual / np.nanvar(targets, axis=0)))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self: R, **params: Any) -> R:
        """Change some of the constructor's arguments."""
        known = self.get_params()
        for name, value in params.items():
            require(name in known, f"no parameter {name!r}; known: {', '.join(known)}")
            setattr(self, name, value)
        return self

    def __sklearn_tags__(self) -> Any:
        # Only scikit-learn calls this.
        from sklearn.utils import RegressorTags, Tags, TargetTags

        targets = TargetTags(required=True, multi_output=True)
        return Tags("regressor", targets, regressor_tags=RegressorTags())

    def _recipe(self, unit: float) -> FernRecipe:
        linear, mixture = self.cells == "linear", self.density == "mixture"
        return FernRecipe(self.n_ferns, self.depth, linear=linear, mixture=mixture)

    def _standardised(self, features: np.ndarray) -> np.ndarray:
        mean, spread = self._features
        return np.asarray((features - mean) / spread, np.float32)

    def _batches(self, samples: ArrayLike) -> list[np.ndarray]:
        require(hasattr(self, "ferns_"), "call fit first")
        features, width = _as_features(samples), self.n_features_in_
        require(features.shape[1] == width, f"X has {features.shape[1]} features, not {width}")
        return np.split(self._standardised(features), range(_BATCH, len(features), _BATCH))


@dataclass(eq=False)
class BoostedRandomRegressionFerns(RandomRegressionFerns):
    """Interval tests, placed by AdaBoost-R-delta (section 4.2).

    Attributes:
        delta: The mean absolute error that is a miss; by default the standard deviation of `y`.
    """

    delta: float | None = None

    def _recipe(self, unit: float) -> FernRecipe:
        return replace(super()._recipe(unit), delta=1 if self.delta is None else self.delta / unit)


@dataclass(eq=False)
class RobustBRRFerns(BoostedRandomRegressionFerns):
    """Boosted ferns that fit on one half of the samples and boost on the other (section 4.3).

    A cell predicts its median, with a confidence of exp(-IQR / 2 kappa).

    Attributes:
        learning_rate: The exponent of each boosting update, from 0 to 1.
        kappa: By default a fifth of the standard deviation of `y`.
    """

    learning_rate: float = 0.5
    kappa: float | None = None

    def _recipe(self, unit: float) -> FernRecipe:
        kappa = 0.2 if self.kappa is None else self.kappa / unit
        return replace(super()._recipe(unit), learning_rate=self.learning_rate, kappa=kappa)


def _as_features(samples: ArrayLike) -> np.ndarray:
    features = np.asarray(samples, float)
    require(features.ndim == 2 and features.size, "X must have the shape (samples, features)")
    require(np.isfinite(features).all(), "X must be finite")
    return features
