"""FAST-MCD: the minimum covariance determinant of Rousseeuw and Van Driessen (1999)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtr, chdtri

from ..core.checks import require
from ..kernels import kernel

# Added to the variances of standardised points. Flat and identical subsets then have a determinant
# and distances like any other, with whatever lies off them far away.
_RIDGE = 1e-11
_FLAT = 1e-9
_INLIER_QUANTILE = 0.975
_GROUP_SIZE, _MAX_GROUPS, _FINALISTS = 300, 5, 10
_MAX_STEPS = 100


@dataclass(frozen=True)
class RobustFit:
    """A robust centre and covariance.

    Attributes:
        inliers: For each point, whether `location` and `covariance` were computed from it.
        raw_support: For each point, whether it is in the subset of least determinant.
        raw_covariance: That subset's, made consistent with a Gaussian's.
    """

    location: np.ndarray
    covariance: np.ndarray
    inliers: np.ndarray
    raw_location: np.ndarray
    raw_covariance: np.ndarray
    raw_support: np.ndarray


def fast_mcd(
    points: np.ndarray,
    support_fraction: float | None = None,
    starts: int = 500,
    seed: int | np.random.Generator | None = 0,
) -> RobustFit:
    """Fit [n, p] points, of which all but `support_fraction` (just over half) may be outliers.

    If that many lie in one plane or coincide, so do the inliers, and the covariance is singular.
    """
    points = np.asarray(points, float)
    require(points.ndim == 2 and points.size, "points must be an array of shape (n, p)")
    require(np.isfinite(points).all(), "points must be finite")
    require(support_fraction is None or 0 < support_fraction <= 1, "support_fraction is in (0, 1]")
    require(starts >= 1, "starts must be at least 1")
    count, width = points.shape
    wanted = (count + width + 2) // 2 if support_fraction is None else support_fraction * count
    support = min(max(int(wanted), width + 1), count)

    columns = _standardised(points)
    mean, covariance = _search(columns, support, starts, np.random.default_rng(seed))
    distances = np.empty(count)
    _measure(columns, mean, covariance, distances, np.empty((width, width)), np.empty(count))
    raw_support = np.zeros(count, bool)
    raw_support[np.argpartition(distances, support - 1)[:support]] = True

    freedom = max(int((np.linalg.eigvalsh(covariance) > _FLAT).sum()), 1)
    raw_factor = _consistency(freedom, support / count)
    inliers = distances <= raw_factor * chdtri(freedom, 1 - _INLIER_QUANTILE)
    raw_location, raw_covariance = _mean_and_covariance(points[raw_support], raw_factor)
    location, covariance = _mean_and_covariance(
        points[inliers], _consistency(freedom, _INLIER_QUANTILE)
    )
    return RobustFit(location, covariance, inliers, raw_location, raw_covariance, raw_support)


def _standardised(points: np.ndarray) -> np.ndarray:
    centred = np.ascontiguousarray(points.T)
    centred = centred - np.median(centred, axis=1, keepdims=True)
    for column in centred:
        off_centre = np.abs(column[column != 0])
        column /= np.median(off_centre) if len(off_centre) else 1
    return centred


def _consistency(freedom: int, share: float) -> float:
    """Undoes the shrinkage of a Gaussian's covariance when only its central `share` is kept."""
    return float(share / chdtr(freedom + 2, chdtri(freedom, 1 - share)))


def _mean_and_covariance(points: np.ndarray, factor: float) -> tuple[np.ndarray, np.ndarray]:
    mean = points.mean(axis=0)
    return mean, factor * (points - mean).T @ (points - mean) / len(points)


def _search(
    columns: np.ndarray, support: int, starts: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Two C-steps from every start, then the best few to convergence; in groups if n is large."""
    width, count = columns.shape

    def best(
        data: np.ndarray, means: np.ndarray, covariances: np.ndarray, steps: int
    ) -> tuple[np.ndarray, np.ndarray]:
        size = -(-data.shape[1] * support // count)
        determinants = _concentrate(data, means, covariances, size, steps)
        order = np.argsort(determinants, kind="stable")[:_FINALISTS]
        return means[order], covariances[order]

    def best_starts(data: np.ndarray, number: int) -> tuple[np.ndarray, np.ndarray]:
        chosen = data.T[random.integers(data.shape[1], size=(number, width + 1))]
        means = chosen.mean(axis=1)
        chosen -= means[:, np.newaxis]
        # The first step only grows the p + 1 points to a full subset.
        return best(data, means, chosen.transpose(0, 2, 1) @ chosen / (width + 1), 3)

    groups = min(count // max(_GROUP_SIZE, 5 * width), _MAX_GROUPS)
    if groups < 2:
        means, covariances = best_starts(columns, starts)
    else:
        merged = random.permutation(count)[: _MAX_GROUPS * max(_GROUP_SIZE, 5 * width)]
        found = [
            best_starts(columns.take(group, axis=1), -(-starts // groups))
            for group in np.array_split(merged, groups)
        ]
        means, covariances = map(np.concatenate, zip(*found, strict=True))
        means, covariances = best(columns.take(merged, axis=1), means, covariances, 2)
        if count > len(merged):
            means, covariances = (kept[:1] for kept in best(columns, means, covariances, 2))
    means, covariances = best(columns, means, covariances, _MAX_STEPS)
    return means[0], covariances[0]


@kernel
def _concentrate(
    columns: np.ndarray, means: np.ndarray, covariances: np.ndarray, support: int, steps: int
) -> np.ndarray:
    """Apply C-steps to each estimate in place, and return the log determinants."""
    width, count = columns.shape
    determinants, whitening = np.empty(len(means)), np.empty((width, width))
    distances, chosen, centred = np.empty(count), np.empty(count), np.empty((width, count))
    rounded = np.empty(count, np.float32)
    for trial in range(len(means)):
        mean, covariance, previous = means[trial], covariances[trial], np.inf
        for step in range(steps):
            determinant = _measure(columns, mean, covariance, distances, whitening, chosen)
            if determinant >= previous:
                break
            previous = determinant if step else np.inf
            _choose_nearest(distances, support, rounded, chosen)
            for a in range(width):
                column, total = columns[a], 0.0
                for n in range(count):
                    total += chosen[n] * column[n]
                mean[a] = centre = total / support
                row = centred[a]
                for n in range(count):
                    row[n] = chosen[n] * (column[n] - centre)
                for b in range(a + 1):
                    other, total = centred[b], 0.0
                    for n in range(count):
                        total += row[n] * other[n]
                    covariance[a, b] = covariance[b, a] = total / support
        determinants[trial] = _whiten(covariance, whitening)
    return determinants


@kernel
def _whiten(covariance: np.ndarray, whitening: np.ndarray) -> float:
    """Store the inverse of the Cholesky factor, and return the log determinant."""
    width, determinant = len(covariance), 0.0
    for a in range(width):
        for b in range(a + 1):
            value = covariance[a, b]
            for c in range(b):
                value -= whitening[a, c] * whitening[b, c]
            if b < a:
                whitening[a, b] = value / whitening[b, b]
            else:
                variance = max(value, 0.0) + _RIDGE
                whitening[a, a] = np.sqrt(variance)
                determinant += np.log(variance)
    for a in range(width):
        pivot = 1 / whitening[a, a]
        for b in range(a):
            value = 0.0
            for c in range(b, a):
                value -= whitening[a, c] * whitening[c, b]
            whitening[a, b] = value * pivot
        whitening[a, a] = pivot
    return determinant


@kernel
def _measure(
    columns: np.ndarray,
    mean: np.ndarray,
    covariance: np.ndarray,
    distances: np.ndarray,
    whitening: np.ndarray,
    scratch: np.ndarray,
) -> float:
    """Store the squared Mahalanobis distances (Eq 5.3), and return the log determinant."""
    width, count = columns.shape
    determinant = _whiten(covariance, whitening)
    for n in range(count):
        distances[n] = scratch[n] = 0.0
    for a in range(width):
        for b in range(a):
            column, weight, centre = columns[b], whitening[a, b], mean[b]
            for n in range(count):
                scratch[n] += weight * (column[n] - centre)
        column, weight, centre = columns[a], whitening[a, a], mean[a]
        for n in range(count):
            distances[n] += (scratch[n] + weight * (column[n] - centre)) ** 2
            scratch[n] = 0.0
    return determinant


@kernel
def _choose_nearest(
    distances: np.ndarray, support: int, rounded: np.ndarray, chosen: np.ndarray
) -> None:
    """Mark the `support` smallest distances with 1, and the others with 0."""
    for n in range(len(distances)):
        rounded[n] = distances[n]
    # Positive floats sort like their bits. Bisecting on those vectorises, and quickselect does not.
    keys, low, high, within = rounded.view(np.int32), -1, 2**31 - 1, len(distances)
    while high - low > 1 and within > support:
        middle, count = np.int32((low + high) // 2), np.int32(0)
        for n in range(len(keys)):
            count = np.int32(count + (keys[n] <= middle))
        if count < support:
            low = np.int64(middle)
        else:
            high, within = np.int64(middle), np.int64(count)
    for n in range(len(keys)):
        chosen[n] = keys[n] <= high
    n = 0
    while within > support:
        if keys[n] == high:
            chosen[n] = 0.0
            within -= 1
        n += 1
