"""How well a feature vector pins down the displacement to a landmark (Trapp, section 6.1.1).

Samples with the same feature vector form a group. Both measures take [samples, features] and
[samples, outputs], and return one value for each group whose outputs vary; the thesis prints the
median.
"""

from collections.abc import Iterator

import numpy as np

from ..core.checks import require

_DENSITY_POINTS = 100


def mdvv(features: np.ndarray, displacements: np.ndarray) -> np.ndarray:
    """Maximum dependent variable variance (Eq 6.1) of each group. Less is better."""
    return np.array([g.var(axis=0, ddof=1).max() for g in _groups(features, displacements)])


def maximum_density(features: np.ndarray, displacements: np.ndarray) -> np.ndarray:
    """The highest peak of any output's Parzen estimate (Eq 6.2) in each group. More is better."""
    return np.array(
        [
            max(_peak(values) for values in group.T if np.ptp(values))
            for group in _groups(features, displacements)
        ]
    )


def _groups(features: np.ndarray, displacements: np.ndarray) -> Iterator[np.ndarray]:
    require(len(features) == len(displacements), "there must be a displacement for each sample")
    rows = np.ascontiguousarray(features).reshape(len(features), -1)
    _, group, sizes = np.unique(
        rows.view(f"V{rows[0].nbytes}").ravel(), return_inverse=True, return_counts=True
    )
    ordered = np.reshape(displacements, (len(rows), -1))[np.argsort(group, kind="stable")]
    for end, size in zip(np.cumsum(sizes)[sizes > 1], sizes[sizes > 1], strict=True):
        if np.ptp(ordered[end - size : end], axis=0).any():
            yield ordered[end - size : end]


def _peak(values: np.ndarray) -> float:
    # Silverman's bandwidth on a robust spread, as in the ksdensity that the thesis used.
    spread = np.median(np.abs(values - np.median(values))) / 0.6745 or np.ptp(values)
    width = spread * (4 / (3 * len(values))) ** 0.2
    places = np.linspace(values.min(), values.max(), _DENSITY_POINTS)[:, np.newaxis]
    kernels = np.exp(-0.5 * ((places - values) / width) ** 2)
    return float(kernels.mean(axis=1).max() / (width * np.sqrt(2 * np.pi)))
