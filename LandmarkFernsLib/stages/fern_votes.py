"""What the passes of Trapp's locator share: their descriptor, their ferns and their votes."""

import numpy as np

from ..features.binary_tests import DESCRIPTORS, Descriptor
from ..learners.ferns import FernRecipe, Ferns
from ..votes.mcd import fast_mcd
from .upright import Settings

# One very sure voter would otherwise silence all the others.
_LEAST_SHARE = 0.2
_MOST_VOTES = 20_000
_MCD_STARTS = 20
# Section 6.4.4: the refinement's tests come at three scales.
_LOCAL_SIGMAS = (5, 7.5, 10)


def draw_descriptor(settings: Settings, spacing: float, local: bool) -> Descriptor:
    """The method's descriptor, for voxels of this size."""
    name, training = settings["feature"], settings.training
    scale = settings.scale * (1 if local else float(settings["reach"]))
    options = {"sigmas": _LOCAL_SIGMAS} if local and name.endswith("BRIEF") else {}
    voxel = (spacing / scale,) * training.dimension
    return DESCRIPTORS[name](voxel, training.random("descriptor", local), **options)


def fern_recipe(settings: Settings, prefix: str = "") -> FernRecipe:
    """The ferns of the global pass, or with the prefix "local_" those of the refinement."""
    learner = settings["learner"]
    delta = settings.length("delta") / settings.training.dimension
    return FernRecipe(
        settings.count(f"{prefix}ferns"),
        settings.count(f"{prefix}depth"),
        None if learner == "plain" else delta,
        float(settings["learning_rate"]),
        settings.length(f"{prefix}kappa") if learner == "robust" else None,
        mixture=settings["density"] == "mixture",
    )


def agreed_points(
    ferns: Ferns, rows: np.ndarray, voters: np.ndarray, confidence: float
) -> np.ndarray:
    """Each landmark's robust mean of the confident votes.

    Args:
        ferns: They predict the displacement to every landmark in turn.
        rows: What `ferns.locate` gave for the voters.
        voters: Their positions.
        confidence: Votes under this share of the best one's are dropped (Eq 4.19).
    """
    trust = ferns.confidence(rows)
    best = np.flatnonzero(
        trust >= min(confidence * trust.max(), np.quantile(trust, 1 - _LEAST_SHARE))
    )
    best = best[:: -(-len(best) // _MOST_VOTES)]
    displacements = ferns.blend(rows[:, best]).reshape(len(best), -1, voters.shape[1])
    return np.array([robust_mean(voters[best] + d) for d in displacements.swapaxes(0, 1)])


def robust_mean(votes: np.ndarray) -> np.ndarray:
    """The mean of the votes that FAST-MCD keeps (section 5.2.1)."""
    return fast_mcd(votes, starts=_MCD_STARTS).location
