"""A trained model as plain values and arrays: what a model file holds."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .settings import Value


@dataclass(frozen=True)
class ModelInfo:
    """What a model finds and how it was trained. Nothing in it identifies a scan.

    Attributes:
        cases: The number of training cases.
        placed: For each landmark, the number of cases that it was learned from.
        mm_per_unit: Millimetres in one of the model's units; None if they are uncalibrated.
        mean_shape_lps: The landmarks' mean positions, lying as the training scans usually do.
        expected_error: For each landmark, its mean error on held-out cases, in the model's
            units; None where there were too few cases to know.
        voxel_size: The median side of the training scans' voxels, in the model's units.
    """

    method: str
    settings: dict[str, Value]
    seed: int
    effort: str
    dimension: int
    labels: tuple[str, ...]
    descriptions: tuple[str, ...]
    cases: int
    placed: tuple[int, ...]
    mm_per_unit: float | None
    mean_shape_lps: tuple[tuple[float, float, float], ...]
    expected_error: tuple[float | None, ...]
    template: dict[str, Any] | None = None
    voxel_size: float = 1.0

    @property
    def error_unit(self) -> str:
        """The unit of `shown_errors`. Uncalibrated coordinates would mean nothing to a person."""
        return "mm" if self.mm_per_unit else "pixels" if self.dimension == 2 else "voxels"

    @property
    def shown_errors(self) -> tuple[float | None, ...]:
        """`expected_error` in `error_unit`."""
        scale = self.mm_per_unit or 1 / self.voxel_size
        return tuple(None if error is None else error * scale for error in self.expected_error)


@dataclass(frozen=True, eq=False)
class StoredModel:
    """A model's info, and its stages in a form that needs no numba.

    Attributes:
        stages: JSON values, in which `{"array": n}` stands for `arrays[n]`.
        identity: A digest of the content, by which caches and batches recognise the model.
    """

    info: ModelInfo
    stages: list[dict[str, Any]] = field(repr=False)
    arrays: list[np.ndarray] = field(repr=False)
    identity: str
