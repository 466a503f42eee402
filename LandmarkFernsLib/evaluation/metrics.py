"""How predictions compare with a person's points."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..core.case import Case
from ..core.landmarks import Landmarks, Prediction, Status
from ..core.settings import TrainOptions
from ..core.template import Template
from ..study.measurements import length_unit
from ..study.predicting import Failure
from .agreement import Agreement, ShapeVariance, measurement_agreement, shape_variance

_CEPHALOMETRIC_THRESHOLDS = (1, 2, 2.5, 3, 4)


@dataclass(frozen=True)
class ErrorSummary:
    """Errors of some points; NaN throughout if there are none.

    Attributes:
        within: For each threshold, the share of points found no further off than that.
    """

    count: int
    mean: float
    median: float
    percentile_90: float
    within: dict[float, float]


@dataclass(frozen=True)
class Doubt:
    """How well the model knew its own errors. All are shares; NaN where they do not apply.

    Attributes:
        covered: Of the points with a radius, those whose true position lies within it.
        worst_flagged: Of the worst 5% of errors, those that were not `ok`.
    """

    covered: float
    review: float
    not_found: float
    worst_flagged: float


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Predictions beside the truth. Only points that a person placed or moved are truth.

    Attributes:
        predictions: One for each case.
        failures: Unusable scans, and unrecognised ones, whose points also count as misses.
        options: What was trained, in a cross-validation.
        train_seconds: The mean time to train one fold.
    """

    name: str
    cases: Sequence[Case]
    predictions: Sequence[Prediction]
    failures: Sequence[Failure] = ()
    template: Template | None = None
    notes: Sequence[str] = ()
    options: TrainOptions | None = None
    train_seconds: float | None = None

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The landmarks, in order."""
        return self.predictions[0].labels

    @cached_property
    def _mm_per_unit(self) -> list[float | None]:
        """For each case; None for all if any is uncalibrated, since units must not be mixed."""
        scales = [prediction.mm_per_unit for prediction in self.predictions]
        return [None] * len(scales) if None in scales else scales

    @property
    def unit(self) -> str:
        """Either "mm", or "units" for the coordinates of uncalibrated images."""
        return length_unit(self._mm_per_unit[0])

    @cached_property
    def _scales(self) -> np.ndarray:
        return np.array([[scale or 1.0] for scale in self._mm_per_unit])

    @cached_property
    def _truth(self) -> np.ndarray:
        return np.array([case.true_positions for case in self.cases])

    @cached_property
    def _guesses(self) -> np.ndarray:
        return np.array([prediction.best_guess for prediction in self.predictions])

    @cached_property
    def _status(self) -> np.ndarray:
        return np.array([[str(point.status) for point in found] for found in self.predictions])

    @cached_property
    def errors(self) -> np.ndarray:
        """(cases, landmarks) distances; NaN without truth. Points not found count as guessed."""
        return np.asarray(np.linalg.norm(self._guesses - self._truth, axis=-1) * self._scales)

    @cached_property
    def thresholds(self) -> tuple[float, ...]:
        """The usual cephalometric ones, shifted by powers of ten to suit the anatomy's size."""
        spread = np.sqrt(self._guesses.var(axis=1).sum(axis=-1)) * self._scales[:, 0]
        power = np.floor(np.log10((np.median(spread) or 50) / 15)) if len(self.labels) > 2 else 0
        return tuple(float(f"{value * 10**power:g}") for value in _CEPHALOMETRIC_THRESHOLDS)

    @cached_property
    def found_errors(self) -> np.ndarray:
        """Like `errors`, but infinite for a point that has a truth and was not found."""
        missed = (self._status == Status.NOT_FOUND.value) & np.isfinite(self.errors)
        return np.where(missed, np.inf, self.errors)

    def summary(self, label: str | None = None, thresholds: Sequence[float] = ()) -> ErrorSummary:
        """The errors of one landmark, or of all. A point not found is within no threshold."""
        column = slice(None) if label is None else self.labels.index(label)
        known = np.isfinite(self.errors[:, column])
        errors, found = self.errors[:, column][known], self.found_errors[:, column][known]
        median, high = np.percentile(errors, (50, 90)) if errors.size else (np.nan, np.nan)
        within = {limit: _mean(found <= limit) for limit in thresholds or self.thresholds}
        return ErrorSummary(errors.size, _mean(errors), float(median), float(high), within)

    @property
    def mean(self) -> float:
        """The mean error of all points."""
        return self.summary().mean

    @property
    def median(self) -> float:
        """The median error of all points."""
        return self.summary().median

    @cached_property
    def doubt(self) -> Doubt:
        """How well radius and status told the errors apart."""
        known = np.isfinite(self.errors)
        radii = np.array([[point.radius for point in found] for found in self.predictions], float)
        errors, radii, status = (
            self.errors[known],
            (radii * self._scales)[known],
            self._status[known],
        )
        worst = np.argsort(-errors)[: -(-errors.size // 20)]
        return Doubt(
            covered=_mean((errors <= radii)[~np.isnan(radii)]),
            review=_mean(status == Status.REVIEW.value),
            not_found=_mean(status == Status.NOT_FOUND.value),
            worst_flagged=_mean(status[worst] != Status.OK.value),
        )

    @cached_property
    def agreement(self) -> list[Agreement]:
        """Bias and limits of agreement of each of the template's measurements."""
        if self.template is None:
            return []
        pairs = [
            (
                replace(Landmarks.from_positions(self.labels, truth), mm_per_unit=scale),
                replace(found, mm_per_unit=scale),
            )
            for truth, found, scale in zip(
                self._truth, self.predictions, self._mm_per_unit, strict=True
            )
        ]
        return measurement_agreement(self.template, pairs)

    @cached_property
    def shape_variance(self) -> ShapeVariance | None:
        """How much of the variation in shape survives; None with too few complete cases."""
        found = [prediction.positions for prediction in self.predictions]
        return shape_variance(self._truth, np.array(found))


def _mean(values: np.ndarray) -> float:
    return float(values.mean()) if values.size else np.nan
