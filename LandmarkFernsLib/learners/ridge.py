"""Ridge regression, fitted once without each fold."""

from functools import reduce

import numpy as np
from scipy.linalg import cho_solve


def cross_fitted_ridge(
    features: np.ndarray, targets: np.ndarray, folds: np.ndarray, fits: int, penalty: float
) -> np.ndarray:
    """Weights [fits, targets, features] for centred features; fit f leaves out fold f.

    A fold that has all the samples is not left out. The penalty is a share of the samples' total
    sum of squares, so it needs no unit.
    """
    table = np.concatenate([features, targets], axis=1, dtype=np.float32)
    count = features.shape[1]
    parts = {fold: table[folds == fold] for fold in np.unique(folds).tolist()}
    moments = {fold: part.T @ part for fold, part in parts.items()}
    total, weights = reduce(np.add, moments.values()), []
    for fold in range(fits):
        kept = total - moments.get(fold, 0) if len(moments) > 1 else total.copy()
        system = kept[:count, :count]
        system[np.diag_indices(count)] += penalty * np.trace(system) + 1e-6
        # numpy's factorisation releases the GIL, and scipy's does not.
        factor = np.linalg.cholesky(system)
        weights.append(cho_solve((factor.T, False), kept[:count, count:], check_finite=False).T)
    return np.array(weights)
