"""FAST-MCD: the minimum covariance determinant of Rousseeuw and Van Driessen (1999)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtr, chdtri

from ..core.checks import require
from .c_steps import concentrate, squared_distances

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
    distances = squared_distances(columns, mean, covariance)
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


@dataclass(eq=False)
class FastMCD:
    """`fast_mcd` with the attributes of scikit-learn's `MinCovDet`."""

    support_fraction: float | None = None
    starts: int = 500
    random_state: int | None = 0

    def fit(self, X: np.ndarray) -> FastMCD:  # noqa: N803
        """Set `location_`, `covariance_`, `support_`, `raw_location_` and `raw_support_`."""
        fit = fast_mcd(X, self.support_fraction, self.starts, self.random_state)
        self.location_, self.covariance_, self.support_ = fit.location, fit.covariance, fit.inliers
        self.raw_location_, self.raw_support_ = fit.raw_location, fit.raw_support
        return self

    def mahalanobis(self, X: np.ndarray) -> np.ndarray:  # noqa: N803
        """Squared robust distances; huge for a point off the plane of flat inliers."""
        points, variances = np.asarray(X, float), np.diag(self.covariance_)
        require(points.ndim == 2 and points.shape[1] == len(variances), "X has another width")
        scale = np.sqrt(np.where(variances > 0, variances, 1))
        columns = np.ascontiguousarray(((points - self.location_) / scale).T)
        return squared_distances(columns, 0 * scale, self.covariance_ / np.outer(scale, scale))


def _standardised(points: np.ndarray) -> np.ndarray:
    centred = np.ascontiguousarray(points.T)
    centred = centred - np.median(centred, axis=1, keepdims=True)
    for column in centred:
        off_centre = np.abs(column[column != 0])
        column[:] /= np.median(off_centre) if len(off_centre) else 1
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
        determinants = concentrate(data, means, covariances, size, steps)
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
