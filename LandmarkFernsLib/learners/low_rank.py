"""What the other points of a low-rank Gaussian shape say about each one.

A prediction asks this many times of small matrices. Through numpy that holds the GIL for longer
than the sums take, and numba's own `linalg` would import scipy into every cold start.
"""

import numpy as np

from ..kernels import kernel


@kernel
def _invert(matrix: np.ndarray) -> None:
    """In place, by Gauss-Jordan elimination; a positive definite matrix needs no pivoting."""
    size = len(matrix)
    pivot_row = np.empty(size)
    for pivot in range(size):
        scale, matrix[pivot, pivot] = 1 / matrix[pivot, pivot], 1
        for column in range(size):
            pivot_row[column] = matrix[pivot, column] * scale
        for row in range(size):
            factor, matrix[row, pivot] = matrix[row, pivot], 0
            for column in range(size):
                matrix[row, column] -= factor * pivot_row[column]
        for column in range(size):
            matrix[pivot, column] = pivot_row[column]


@kernel
def _dot(first: np.ndarray, second: np.ndarray) -> float:
    total = 0.0
    for n in range(len(first)):
        total += first[n] * second[n]
    return total


@kernel
def left_out_residuals(
    modes: np.ndarray, noise: float, departures: np.ndarray, trust: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """How far each point is from where the others put it, and the 3 x 3 precision of that.

    The departures [points, 3] are taken as `modes[points, 3, rank]` times a standard normal
    vector, plus noise whose variance is `noise**2 / trust`.
    """
    count, rank = len(modes), modes.shape[2]
    covariance, pulls = np.zeros((rank, rank)), np.zeros(rank)
    for a in range(rank):
        covariance[a, a] = 1
    for point in range(count):
        for axis in range(3):
            for a in range(rank):
                weight = modes[point, axis, a] * trust[point] / noise**2
                pulls[a] += weight * departures[point, axis]
                for b in range(rank):
                    covariance[a, b] += weight * modes[point, axis, b]
    _invert(covariance)
    residuals, precisions = np.empty((count, 3)), np.empty((count, 3, 3))
    gains, misfit = np.empty(rank), np.empty(3)
    leverage, without_itself = np.empty((3, 3)), np.empty((3, 3))
    for point in range(count):
        for i in range(3):
            for a in range(rank):
                gains[a] = _dot(covariance[a], modes[point, i])
            misfit[i] = departures[point, i] - _dot(gains, pulls)
            for j in range(3):
                leverage[i, j] = _dot(gains, modes[point, j])
                without_itself[i, j] = (i == j) - trust[point] * leverage[i, j] / noise**2
        _invert(without_itself)
        for i in range(3):
            residuals[point, i] = _dot(without_itself[i], misfit)
            for j in range(3):
                precisions[point, i, j] = _dot(leverage[i], without_itself[j]) + (i == j) * noise**2
        _invert(precisions[point])
    return residuals, precisions
