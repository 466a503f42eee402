"""What a recipe returns."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.case import Finding
from ..stages.base import Stage


@dataclass(frozen=True)
class Trained:
    """The stages of a method, and what training found out.

    Attributes:
        mean_shape: (landmarks, 3) in the working frame; the estimate that the stages start from.
        expected_error: Each landmark's mean held-out error, NaN where it is unknown.
    """

    stages: Sequence[Stage]
    mean_shape: np.ndarray
    expected_error: np.ndarray | None = None
    findings: Sequence[Finding] = ()
