"""How finely `auto` looks and how much it learns, from the data's own lengths."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..learners.trees import Growth
from ..stages.alignment import Alignment
from ..stages.local_voter import X

# Pixels to the anatomy's length, by dimension.
_COARSEST, _FINEST = {2: 24, 3: 14}, {2: 130, 3: 110}
# Patches finer than the voxels still help: votes and look-ups fall on whole pixels.
_FINEST_VOXELS = 0.7
_STEP_RATIO = 2.5


@dataclass(frozen=True)
class Plan:
    """The sizes of one training run. None grows without bound with the number of cases.

    Attributes:
        steps: The pixel size of each pass, coarsest first.
        patches: For each landmark and pass.
        samples: Pixels for each tree.
        descriptors: For each landmark's ridge regression.
    """

    steps: tuple[float, ...]
    patches: int
    trees: int
    samples: int
    depth: int
    growth: Growth
    descriptors: int

    @staticmethod
    def of(alignment: Alignment, dimension: int, effort: str) -> Plan:
        """The plan for these cases."""
        finest = max(
            alignment.length / X.get("fin", _FINEST[dimension]),
            X.get("vox", _FINEST_VOXELS) * alignment.voxel_size,
        )
        coarsest = max(alignment.length / _COARSEST[dimension], 2 * finest)
        passes = 1 + int(np.ceil(np.log(coarsest / finest) / np.log(_STEP_RATIO)))
        steps = tuple(np.geomspace(coarsest, finest, passes).tolist())
        flat = dimension == 2
        growth = Growth(X.get("cand", 20), X.get("thr", 2), 128, X.get("leaf", 5))
        return Plan(
            steps,
            X.get("N", 450 if flat else 160),
            X.get("trees", 8),
            X.get("S", 12_000),
            14,
            growth,
            X.get("RN", 750 if flat else 500),
        )
