"""What the cells of one fern predict, and how much each prediction weighs."""

from dataclasses import dataclass

import numpy as np

from ..core.checks import require
from ..kernels import kernel

# A cell's variance counts this many samples of the overall variance besides its own, or a cell
# that holds one sample would outweigh all others.
_PRIOR_SAMPLES = 1.0
_RIDGE = 1e-6
_LEAST_WEIGHT = 1e-20


@dataclass(frozen=True)
class Cells:
    """One fern's part of `Ferns`. Empty cells share row 0: the overall mean, barely weighted."""

    rows: np.ndarray
    values: np.ndarray
    weights: np.ndarray
    slopes: np.ndarray | None


class CellFitter:
    """Fits the cells of fern after fern to the same samples. The options are `FernRecipe`'s."""

    def __init__(
        self,
        features: np.ndarray,
        targets: np.ndarray,
        kappa: float | None,
        linear: bool,
        mixture: bool,
    ) -> None:
        require(np.isfinite(targets).any(axis=0).all(), "an output is missing for every sample")
        self._features, self._kappa, self._linear, self._mixture = features, kappa, linear, mixture
        self._targets = np.ascontiguousarray(targets, np.float32)
        self._mean = np.nanmean(targets, axis=0, dtype=float)
        variance = np.nanvar(targets, axis=0, dtype=float)
        self._variance = np.where(variance > 0, variance, 1.0)
        # Sorted once, the targets give every fern's quartiles in a single pass.
        self._sorted = None if kappa is None or linear else _sort(self._targets)

    def fit(self, cells: np.ndarray, fitting: np.ndarray, cell_count: int) -> Cells:
        """Fit to the samples marked in `fitting`, given each sample's cell."""
        occupied = np.bincount(cells[fitting], minlength=cell_count) > 0
        rows = (np.cumsum(occupied) * occupied).astype(np.int32)
        row_count, groups = int(occupied.sum()) + 1, rows[cells] * fitting
        residuals, slopes = self._targets, None
        if self._linear:
            slopes = self._fit_slopes(groups, row_count)
            residuals = self._without_slopes(slopes, groups)
        counts, values, squares = _moments(groups, residuals, row_count)
        spare = np.maximum(counts - (self._features.shape[1] if self._linear else 0), 0)
        variances = (squares + _PRIOR_SAMPLES * self._variance) / (spare + _PRIOR_SAMPLES)
        means, confidence = values, np.ones(1)
        if self._kappa is not None:
            lower, values, upper = _quartiles(groups, *(self._sorted or _sort(residuals)), counts)
            confidence = np.exp(-0.5 * (upper - lower) / self._kappa)
        values = np.asarray(np.where(counts > 0, values, self._mean))
        weights = confidence * self._density(values, means, variances, counts)[:, np.newaxis]
        weights = np.maximum(weights * (counts > 0), _LEAST_WEIGHT)
        return Cells(rows, values.astype(np.float32), weights.astype(np.float32), slopes)

    def errors(self, fitted: Cells, cells: np.ndarray) -> np.ndarray:
        """Each sample's mean absolute error under this one fern."""
        groups, residuals = fitted.rows[cells], self._targets
        if fitted.slopes is not None:
            residuals = self._without_slopes(fitted.slopes, groups)
        return _mean_absolute_errors(groups, residuals, fitted.values)

    def _density(
        self, values: np.ndarray, means: np.ndarray, variances: np.ndarray, counts: np.ndarray
    ) -> np.ndarray:
        """The density of each cell's prediction (Eq 4.16 or 4.17), up to a constant.

        It is taken per three outputs: over 171, the narrowest cell would be the only one heard.
        """
        power = min(3 / values.shape[1], 1)
        peak = -0.5 * np.log(variances / self._variance).sum(axis=1)
        if not self._mixture:
            return np.exp(power * (peak - 0.5 * ((values - means) ** 2 / variances).sum(axis=1)))
        prior = counts.max(axis=1) / counts.max(axis=1).sum()
        squares = np.array([((value - means) ** 2 / variances).sum(axis=1) for value in values])
        return np.asarray(np.exp(power * (peak - 0.5 * squares)) @ prior)

    def _fit_slopes(self, groups: np.ndarray, row_count: int) -> np.ndarray:
        width = self._features.shape[1]
        slopes = np.zeros((row_count, width, self._targets.shape[1]), np.float32)
        complete = np.flatnonzero(np.isfinite(self._targets).all(axis=1))
        order = complete[np.argsort(groups[complete], kind="stable")]
        members = np.split(order, np.searchsorted(groups[order], np.arange(1, row_count)))
        for row, samples in enumerate(members):
            if row and len(samples) > 2 * width:
                x, y = (a[samples].astype(float) for a in (self._features, self._targets))
                x -= x.mean(axis=0)
                slopes[row] = np.linalg.solve(x.T @ x + _RIDGE * np.eye(width), x.T @ y)
        return slopes

    def _without_slopes(self, slopes: np.ndarray, groups: np.ndarray) -> np.ndarray:
        trend = np.einsum("nf,nfo->no", self._features, slopes[groups])
        return np.ascontiguousarray(self._targets - trend, np.float32)


def _sort(targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    columns = np.ascontiguousarray(targets.T)
    order = np.argsort(columns, axis=1).astype(np.int32)
    return order, np.take_along_axis(columns, order, axis=1)


@kernel
def _moments(groups: np.ndarray, targets: np.ndarray, group_count: int) -> np.ndarray:
    """Counts, means and summed squared deviations, as [3, groups, outputs]. Group 0 stays empty."""
    width = targets.shape[1]
    moments = np.zeros((3, group_count, width))
    for n in range(len(groups)):
        group = groups[n]
        for output in range(width):
            known = np.isfinite(targets[n, output])
            value = np.float64(targets[n, output]) if known else 0.0
            moments[0, group, output] += known
            moments[1, group, output] += value
            moments[2, group, output] += value * value
    for group in range(group_count):
        for output in range(width):
            count = moments[0, group, output] if group else 0.0
            mean = moments[1, group, output] / count if count else 0.0
            squares = moments[2, group, output] - count * mean * mean if count else 0.0
            moments[0, group, output], moments[1, group, output] = count, mean
            moments[2, group, output] = max(squares, 0.0)
    return moments


@kernel
def _quartiles(
    groups: np.ndarray, order: np.ndarray, ordered: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """The three quartiles, interpolated as numpy does, as [3, groups, outputs]."""
    group_count, width = counts.shape
    quartiles = np.zeros((3, group_count, width))
    sizes, cursors = np.zeros(group_count, np.int64), np.empty(group_count, np.int64)
    for n in range(len(groups)):
        sizes[groups[n]] += 1
    grouped = np.empty(len(groups), np.float32)
    for output in range(width):
        start = 0
        for group in range(group_count):
            cursors[group] = start
            start += sizes[group]
        for n in range(len(groups)):
            group = groups[order[output, n]]
            grouped[cursors[group]] = ordered[output, n]
            cursors[group] += 1
        # NaN sorts last, so a group's known values are its first.
        for group in range(group_count):
            last, start = int(counts[group, output]) - 1, cursors[group] - sizes[group]
            for quarter in range(3 if last >= 0 else 0):
                below, rest = divmod(last * (quarter + 1), 4)
                low, high = grouped[start + below], grouped[start + min(below + 1, last)]
                quartiles[quarter, group, output] = low + (high - low) * rest / 4
    return quartiles


@kernel
def _mean_absolute_errors(
    groups: np.ndarray, targets: np.ndarray, values: np.ndarray
) -> np.ndarray:
    errors = np.empty(len(groups))
    for n in range(len(groups)):
        total, count = 0.0, 0
        for output in range(targets.shape[1]):
            error = abs(targets[n, output] - values[groups[n], output])
            total += error if np.isfinite(error) else 0.0
            count += np.isfinite(error)
        errors[n] = total / max(count, 1)
    return errors
