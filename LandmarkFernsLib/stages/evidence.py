"""Evidence: the density of votes, relative to that on training scans held out from the voters."""

import numpy as np

from ..core.image import Image
from .base import Estimate

# More than this says that a place is plain, not that it is right.
MOST_EVIDENCE = 1.5
# The global vote counts as much as this many landmarks. It decides only where those are few, since
# another scanner's field of view lowers it more than it harms the result.
_GLOBAL_WORTH = 1.5
_FEWEST_IN_VIEW = 0.6


def cues_named(estimate: Estimate, kind: str) -> np.ndarray:
    """[stages, landmarks] of one kind of cue."""
    return np.array([cue for name, cue in estimate.cues.items() if name.startswith(kind)])


def point_evidence(estimate: Estimate) -> np.ndarray:
    """The geometric mean over the passes: a look-alike convinces one of them, but rarely all."""
    evidences = np.minimum(cues_named(estimate, "evidence"), MOST_EVIDENCE)
    return np.asarray(np.exp(np.log(evidences + 1e-3).mean(axis=0)))


def with_global_evidence(local: np.ndarray, overall: np.ndarray, landmarks: int) -> np.ndarray:
    """The evidence of some landmarks, tempered by that of the global vote."""
    share = _GLOBAL_WORTH / (_GLOBAL_WORTH + landmarks)
    return np.asarray(local ** (1 - share) * np.minimum(overall, MOST_EVIDENCE) ** share)


def scan_evidence(image: Image, estimate: Estimate) -> float:
    """The mean over the points in view; too few of them count against it."""
    in_view = image.distance_outside(estimate.points) < 0
    local = point_evidence(estimate)[in_view].sum() / max(
        in_view.sum(), _FEWEST_IN_VIEW * len(in_view)
    )
    return float(with_global_evidence(local, estimate.cues["global"][0], len(in_view)))
