"""What a stage is, and what passes between stages.

Stages work in a scan's *working frame*: LPS for a volume, and for a 2D image the LPS axes nearest
to its plane, with the third coordinate zero.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from ..core.landmarks import Status
from .scan import Scan


@dataclass(frozen=True)
class Estimate:
    """What is believed about one scan so far.

    Attributes:
        points: (landmarks, 3) positions in the working frame.
        pose: 4 x 4 similarity from the mean shape's frame to the working frame.
        cues: Per-landmark signs of how well each stage went, by name.
        radius: Per-landmark 90% radius, if a stage knows it.
        status: Per-landmark status; None means that every point needs review.
        fold: Set while calibrating: only learners that never saw this fold may answer.
    """

    points: np.ndarray
    pose: np.ndarray = field(default_factory=lambda: np.eye(4))
    cues: Mapping[str, np.ndarray] = field(default_factory=dict)
    radius: np.ndarray | None = None
    status: tuple[Status, ...] | None = None
    notes: tuple[str, ...] = ()
    recognised: bool = True
    doubt: float = 1.0
    fold: int | None = None


class Stage(Protocol):
    """One step of a method.

    A stage is a frozen dataclass of arrays, plain values, and lists or dataclasses of those,
    which is all that storing it takes. A `fit` class method makes one from a `TrainingSet`.
    `__post_init__` checks every value that a kernel will index with, since it may come from a file.
    A first stage with a `finest_spacing` lets images be read reduced to that.
    """

    @property
    def landmark_count(self) -> int:
        """The number of points that it expects and returns."""

    @property
    def dimension(self) -> int:
        """That of the images that it expects."""

    def apply(self, scan: Scan, estimate: Estimate) -> Estimate:
        """Improve the estimate. The first stage is given the mean shape."""
