"""Ridge regression, fitted once without each fold."""

import numpy as np
from scipy.linalg import cho_solve


def cross_fitted_ridge(
    features: np.ndarray, targets: np.ndarray, kept: list[np.ndarray], penalty: float
) -> np.ndarray:
    """Weights [fits, features, targets] for centred features, one fit on each mask of samples.

    The penalty is a share of the samples' total sum of squares, so it needs no unit.
    """
    gram = features @ features.T
    weights = []
    for mask in kept:
        system = gram[np.ix_(mask, mask)].astype(float)
        system[np.diag_indices_from(system)] += penalty * np.trace(system) + 1e-9
        dual = cho_solve((np.linalg.cholesky(system), True), targets[mask], check_finite=False)
        weights.append(features[mask].T @ dual.astype(np.float32))
    return np.array(weights)
