"""Whether predicted points would lead a study to the same numbers as manual ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.landmarks import Landmarks
from ..core.similarity import nearest_rotation
from ..core.template import Template
from ..study.measurements import DEGREES, measure

_PROCRUSTES_ROUNDS = 5


@dataclass(frozen=True)
class Agreement:
    """Bland and Altman's comparison of one measurement, as predicted minus manual.

    Attributes:
        limits: The bias give or take 1.96 standard deviations; NaN with fewer than two cases.
    """

    name: str
    unit: str
    count: int
    bias: float
    limits: tuple[float, float]


@dataclass(frozen=True)
class ShapeVariance:
    """Variance among Procrustes-aligned shapes, relative to that of the manual points.

    Attributes:
        kept: The predictions' variance. Below 1 they are drawn towards the mean shape.
        explained: The share that the predictions reproduce case by case, which noise cannot raise.
    """

    count: int
    kept: float
    explained: float


def measurement_agreement(
    template: Template, pairs: Sequence[tuple[Landmarks, Landmarks]]
) -> list[Agreement]:
    """Compare each measurement over (manual, predicted) pairs."""
    measured = [[measure(template, points) for points in pair] for pair in pairs]
    values = np.array([[[m.value for m in row] for row in pair] for pair in measured], float)
    agreements = []
    for first, differences in zip(measured[0][0], (values[:, 1] - values[:, 0]).T, strict=True):
        known = differences[np.isfinite(differences)]
        if first.unit == DEGREES:
            known = (known + 180) % 360 - 180
        bias = float(known.mean()) if known.size else np.nan
        reach = 1.96 * float(known.std(ddof=1)) if known.size > 1 else np.nan
        limits = (bias - reach, bias + reach)
        agreements.append(Agreement(first.name, first.unit, known.size, bias, limits))
    return agreements


def shape_variance(manual: np.ndarray, predicted: np.ndarray) -> ShapeVariance | None:
    """Compare (cases, landmarks, 3) arrays over the cases that are complete in both."""
    shapes = np.stack([manual, predicted])
    shapes = shapes[:, np.isfinite(shapes).all(axis=(0, 2, 3))]
    count, landmarks = shapes.shape[1:3]
    if count < 3 or landmarks < 3:
        return None
    shapes -= shapes.mean(axis=2, keepdims=True)
    shapes /= np.linalg.norm(shapes, axis=(2, 3), keepdims=True).clip(1e-12)
    consensus = shapes[0, 0]
    for _ in range(_PROCRUSTES_ROUNDS):
        shapes = shapes @ nearest_rotation(consensus.T @ shapes, 3).mT
        consensus = shapes[0].mean(axis=0)
    total, kept, unexplained = (v.var(axis=0).sum() for v in (*shapes, shapes[1] - shapes[0]))
    if total < 1e-12:
        return None
    return ShapeVariance(count, float(kept / total), float(1 - unexplained / total))
