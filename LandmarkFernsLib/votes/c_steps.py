"""The concentration step of FAST-MCD (Trapp, Algorithm 5.1). Points are the columns of [p, n]."""

import numpy as np

from ..kernels import kernel

# Added to the variances of standardised points. Flat and identical subsets then have a determinant
# and distances like any other, with whatever lies off them far away.
_RIDGE = 1e-11


def squared_distances(columns: np.ndarray, mean: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """Squared Mahalanobis distances, which are finite even if the covariance is singular."""
    distances, scratch = np.empty((2, columns.shape[1]))
    _measure(columns, mean, covariance, distances, np.empty_like(covariance), scratch)
    return distances


@kernel
def concentrate(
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
            low = int(middle)
        else:
            high, within = int(middle), int(count)
    for n in range(len(keys)):
        chosen[n] = keys[n] <= high
    n = 0
    while within > support:
        if keys[n] == high:
            chosen[n] = 0.0
            within -= 1
        n += 1
