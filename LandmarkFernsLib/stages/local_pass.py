"""A finer look at each landmark, in the pose's frame."""

from dataclasses import dataclass, replace

import numpy as np

from ..core.similarity import scale_of
from .base import Estimate
from .local_voter import LocalVoter
from .scan import Scan


@dataclass(frozen=True)
class LocalPass:
    """Moves each point in view to the densest vote peak near it."""

    voter: LocalVoter

    @property
    def landmark_count(self) -> int:
        """See `Stage`."""
        return self.voter.landmark_count

    @property
    def dimension(self) -> int:
        """See `Stage`."""
        return self.voter.dimension

    def apply(self, scan: Scan, estimate: Estimate) -> Estimate:
        """Vote once, and again for points that were too far off for most voters to see."""
        frame, scale = estimate.pose[:3, :3], scale_of(estimate.pose)
        points, evidence = estimate.points.copy(), np.zeros(self.landmark_count)
        moving = np.flatnonzero(scan.image.distance_outside(points) < self.voter.reach * scale)
        for _ in range(2):
            if not len(moving):
                break
            peaks, support = self.voter.peaks(scan, moving, frame, points[moving], 1, estimate.fold)
            found = support[:, 0] > 0
            moves = np.linalg.norm(peaks[:, 0] - points[moving], axis=1)
            points[moving[found]], evidence[moving[found]] = peaks[found, 0], support[found, 0]
            moving = moving[found & (moves > self.voter.reach * scale)]
        number = sum(name.startswith("evidence") for name in estimate.cues)
        cues = {
            f"evidence {number}": evidence,
            f"move {number}": np.linalg.norm(points - estimate.points, axis=1) / scale,
        }
        return replace(estimate, points=points, cues={**estimate.cues, **cues})
