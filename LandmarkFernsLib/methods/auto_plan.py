"""How finely `auto` looks and how much it learns, from the data's own lengths."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..learners.trees import Growth
from ..stages.alignment import Alignment

# Pixels to the anatomy's length, by dimension.
_COARSEST, _FINEST = {2: 24, 3: 14}, {2: 130, 3: 110}
# Patches finer than the voxels still help: votes and look-ups fall on whole pixels.
_FINEST_VOXELS = 0.7
_STEP_RATIO = 2.5
_PATCHES, _DESCRIPTORS = {2: 450, 3: 160}, {2: 750, 3: 500}


@dataclass(frozen=True)
class Plan:
    """The sizes of one training run. None grows without bound with the number of cases.

    Attributes:
        steps: The pixel size of each pass, coarsest first.
        patches: For each landmark and pass.
        samples: Pixels for each tree.
        descriptors: For each landmark's ridge regression.
        views: Further opinions on each point in prediction.
    """

    steps: tuple[float, ...]
    patches: int
    trees: int
    samples: int
    depth: int
    growth: Growth
    descriptors: int
    views: int

    @staticmethod
    def of(alignment: Alignment, dimension: int, effort: str) -> Plan:
        """The plan for these cases."""
        finest = max(
            alignment.length / _FINEST[dimension],
            _FINEST_VOXELS * alignment.voxel_size,
        )
        coarsest = max(alignment.length / _COARSEST[dimension], 2 * finest)
        passes = 1 + int(np.ceil(np.log(coarsest / finest) / np.log(_STEP_RATIO)))
        steps = tuple(np.geomspace(coarsest, finest, passes).tolist())
        patches, descriptors = _PATCHES[dimension], _DESCRIPTORS[dimension]
        if effort == "high":
            return Plan(steps, 2 * patches, 12, 24_000, 16, Growth(64, 3, 256, 5), descriptors, 2)
        return Plan(
            steps,
            patches,
            8,
            12_000,
            14,
            Growth(32, 2, 128, 5),
            descriptors,
            0,
        )
