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
_CANDIDATES, _JUDGED = {2: 192, 3: 64}, {2: 256, 3: 128}
_PATCHES, _DESCRIPTORS = {2: 450, 3: 160}, {2: 1500, 3: 1200}


@dataclass(frozen=True)
class Plan:
    """The sizes of one training run. None grows without bound with the number of cases.

    Attributes:
        steps: The pixel size of each pass, coarsest first.
        expert_steps: That of each regression in the last step.
        patches: For each landmark and pass.
        samples: Pixels for each tree.
        descriptors: For each landmark's ridge regression.
        views: Further opinions on each point in prediction.
    """

    steps: tuple[float, ...]
    expert_steps: tuple[float, ...]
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
        cases, candidates = len(alignment.poses), _CANDIDATES[dimension]
        if effort == "high":
            return Plan(
                steps,
                tuple(finest * 2 ** (power / 2) for power in range(-4, 5)),
                patches=2 * patches,
                trees=12,
                samples=24_000,
                depth=16,
                growth=_growth(cases, 2 * candidates, 256),
                descriptors=3 * descriptors // 2,
                views=4,
            )
        return Plan(
            steps,
            (finest / 2, finest, 2 * finest),
            patches=patches,
            trees=8,
            samples=12_000,
            depth=14,
            growth=_growth(cases, candidates, _JUDGED[dimension]),
            descriptors=descriptors,
            views=0,
        )


def _growth(cases: int, candidates: int, judged: int) -> Growth:
    """Splits chosen too carefully on a few cases fit those cases alone."""
    return Growth(min(candidates, 16 * cases), 2, min(judged, 32 * cases), min_leaf=5)
