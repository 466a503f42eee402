"""Regression ferns: plain (Trapp, section 4.1.3), boosted (4.2) and robust (4.3).

A fern asks whether each of a few random projections of the features lies in an interval. The
answers number a cell, which holds a prediction and how far to trust it.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core.checks import require, require_array, require_range
from ..kernels import kernel
from .fern_cells import CellFitter, Cells

MAX_DEPTH = 16
_UNBOUNDED = np.finfo(np.float32).min


@dataclass(frozen=True)
class FernRecipe:
    """How to grow ferns.

    Attributes:
        delta: Boost, counting a mean absolute error of this much as a miss. None for plain ferns.
        learning_rate: The exponent of each boosting update.
        kappa: Be robust; a cell's confidence is exp(-IQR / 2 kappa). None for means.
        linear: Fit a linear function in each cell, not a constant.
        mixture: Weigh a cell by Eq 4.17's mixture of all cells, not by its own Gaussian.
    """

    count: int
    depth: int
    delta: float | None = None
    learning_rate: float = 1.0
    kappa: float | None = None
    linear: bool = False
    mixture: bool = False

    def __post_init__(self) -> None:
        require(self.count >= 1, "there must be at least one fern")
        require(1 <= self.depth <= MAX_DEPTH, f"depth must be from 1 to {MAX_DEPTH}")
        require(self.delta is None or self.delta > 0, "delta must be positive")
        require(self.kappa is None or self.kappa > 0, "kappa must be positive")
        require(not (self.linear and self.mixture), "the mixture density is for constant cells")
        require(0 <= self.learning_rate <= 1, "the learning rate must be from 0 to 1")


@dataclass(frozen=True)
class Ferns:
    """A trained ensemble.

    Attributes:
        directions: int8 [ferns * depth, features]. Whole numbers make the projections of binary
            features exact, whatever order a matrix product sums them in.
        intervals: float32 [ferns, depth, 2].
        rows: int32 [ferns, 2 ** depth]; each cell's row in the arrays below.
        values: float32 [rows, outputs].
        weights: float32 [rows, outputs]; density times confidence.
        slopes: float32 [rows, features, outputs], or None if the cells are constant.
    """

    directions: np.ndarray
    intervals: np.ndarray
    rows: np.ndarray
    values: np.ndarray
    weights: np.ndarray
    slopes: np.ndarray | None = None

    def __post_init__(self) -> None:
        require_array(self.intervals, np.float32, None, None, 2)
        count, depth, _ = self.intervals.shape
        require(count and 1 <= depth <= MAX_DEPTH, "ferns are empty or too deep")
        require_array(self.directions, np.int8, count * depth, None)
        require_array(self.rows, np.int32, count, 2**depth)
        require_array(self.values, np.float32, None, None)
        require_range(self.rows, 0, len(self.values) - 1)
        require_array(self.weights, np.float32, *self.values.shape)
        require((self.weights > 0).all(), "a cell has no weight")
        if self.slopes is not None:
            require_array(self.slopes, np.float32, len(self.values), *self.shape)

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of features and of outputs."""
        return self.directions.shape[1], self.values.shape[1]

    @cached_property
    def _mean_weights(self) -> np.ndarray:
        return np.asarray(self.weights.mean(axis=1))

    def locate(self, features: np.ndarray) -> np.ndarray:
        """The row that each sample falls into, as [ferns, samples]."""
        projections = _project(self.directions, features).reshape(*self.intervals.shape[:2], -1)
        cells = [_cells(*fern) for fern in zip(projections, self.intervals, strict=True)]
        return np.take_along_axis(self.rows, np.array(cells), axis=1)

    def confidence(self, rows: np.ndarray) -> np.ndarray:
        """Each located sample's summed weight, the psi of Algorithm 4.5."""
        return np.asarray(self._mean_weights[rows].sum(axis=0))

    def blend(self, rows: np.ndarray) -> np.ndarray:
        """The weighted mean of the constants in located samples' cells, as [samples, outputs]."""
        return _blend(np.ascontiguousarray(rows), self.values, self.weights)

    def predict(self, features: np.ndarray) -> np.ndarray:
        """Outputs for [samples, features] (Eq 4.20)."""
        rows = self.locate(features)
        outputs = self.blend(rows)
        if self.slopes is not None:
            total = sum(self.weights[fern] for fern in rows)
            for fern in rows:
                share = self.weights[fern] / total
                outputs += share * np.einsum("nf,nfo->no", features, self.slopes[fern])
        return outputs


def grow_ferns(
    features: np.ndarray, targets: np.ndarray, recipe: FernRecipe, random: np.random.Generator
) -> Ferns:
    """Algorithms 4.1 and 4.3. A target of NaN is left out for that output only."""
    gaussian = random.standard_normal((recipe.count * recipe.depth, features.shape[1]))
    directions = np.clip(2 * np.floor(16 * gaussian) + 1, -127, 127).astype(np.int8)
    projections = _project(directions, features).reshape(recipe.count, recipe.depth, -1)
    fitter = CellFitter(features, targets, recipe.kappa, recipe.linear, recipe.mixture)
    boosting, everything = np.ones(len(features)), np.ones(len(features), bool)
    intervals, fitted = [], []
    for projection in projections:
        fitting = judging = everything
        if recipe.kappa is not None and len(features) > 1:
            fitting = random.permutation(len(features)) % 2 == 0
            judging = ~fitting
        weights = None if recipe.delta is None else boosting * fitting
        intervals.append(_draw_intervals(projection, weights, random))
        cells = _cells(projection, intervals[-1])
        fitted.append(fitter.fit(cells, fitting, 2**recipe.depth))
        if recipe.delta is not None:
            errors = fitter.errors(fitted[-1], cells)[judging]
            boosting[judging] = reweight(
                boosting[judging], errors >= recipe.delta, recipe.learning_rate
            )
    return _assemble(directions, np.array(intervals), fitted)


def reweight(weights: np.ndarray, missed: np.ndarray, learning_rate: float) -> np.ndarray:
    """AdaBoost-R-delta (Eq 4.23 and 4.27), keeping the weights' sum."""
    error = weights[missed].sum() / weights.sum()
    # From a half on, the published update would favour the samples that are already right.
    if not 1e-9 < error < 0.5:
        return weights
    updated = np.where(missed, weights, weights * (error / (1 - error)) ** learning_rate)
    return np.maximum(updated * (weights.sum() / updated.sum()), 1e-100)


def _draw_intervals(
    projection: np.ndarray, weights: np.ndarray | None, random: np.random.Generator
) -> np.ndarray:
    """One threshold for each test (Eq 4.10), or two from a weighted resample (Algorithm 4.4)."""
    if weights is None:
        upper = random.uniform(projection.min(axis=1), projection.max(axis=1))
        return np.column_stack([np.full(len(upper), _UNBOUNDED), upper]).astype(np.float32)
    # Only the resample's range matters, and so only whether each sample is drawn at all.
    chance = -np.expm1(weights * (-np.count_nonzero(weights) / weights.sum())).astype(np.float32)
    chance[weights.argmax()] = 1
    low, high = _ranges(projection, random.random(projection.shape, np.float32), chance)
    lower = random.uniform(low, high)
    return np.column_stack([lower, random.uniform(lower, high)]).astype(np.float32)


def _assemble(directions: np.ndarray, intervals: np.ndarray, fitted: list[Cells]) -> Ferns:
    starts = np.cumsum([0, *(len(cells.values) for cells in fitted[:-1])])
    slopes = [cells.slopes for cells in fitted if cells.slopes is not None]
    return Ferns(
        directions,
        intervals,
        (np.array([cells.rows for cells in fitted]) + starts[:, np.newaxis]).astype(np.int32),
        np.concatenate([cells.values for cells in fitted]),
        np.concatenate([cells.weights for cells in fitted]),
        np.concatenate(slopes) if slopes else None,
    )


def _project(directions: np.ndarray, features: np.ndarray) -> np.ndarray:
    return np.asarray(directions.astype(np.float32) @ features.astype(np.float32, copy=False).T)


@kernel
def _ranges(projection: np.ndarray, draws: np.ndarray, chance: np.ndarray) -> np.ndarray:
    ranges = np.empty((2, len(projection)))
    for test in range(len(projection)):
        low, high, values = np.inf, -np.inf, projection[test]
        for n in range(len(values)):
            if not low <= values[n] <= high and draws[test, n] < chance[n]:
                low, high = min(low, values[n]), max(high, values[n])
        ranges[0, test], ranges[1, test] = low, high
    return ranges


@kernel
def _cells(projection: np.ndarray, intervals: np.ndarray) -> np.ndarray:
    """Eq 4.13 over the interval tests of Eq 4.25."""
    cells = np.zeros(projection.shape[1], np.int32)
    for test in range(len(projection)):
        values, lower, upper = projection[test], intervals[test, 0], intervals[test, 1]
        for n in range(len(values)):
            cells[n] |= np.int32((lower <= values[n]) & (values[n] <= upper)) << test
    return cells


@kernel
def _blend(rows: np.ndarray, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    outputs, total = np.zeros((rows.shape[1], values.shape[1])), np.zeros(values.shape[1])
    for n in range(len(outputs)):
        for fern in range(len(rows)):
            row = rows[fern, n]
            for output in range(len(total)):
                outputs[n, output] += np.float64(weights[row, output]) * values[row, output]
                total[output] += weights[row, output]
        for output in range(len(total)):
            outputs[n, output] /= total[output]
            total[output] = 0.0
    return outputs
