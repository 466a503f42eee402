"""How much of each expert's step to take, from what they made of held-out cases."""

import numpy as np

# The usual blend counts as much as this many held-out cases; for one landmark, so does that of all.
_USUAL_CASES, _COMMON_CASES = 2.0, 40.0
# From few cases, a regression can hardly tell a shift from a difference in anatomy. With this many
# its step is halved.
_HALF_TRUSTED_CASES = 3
_ROUNDS = 8


def usual_shares(cases: int, landmarks: int, experts: int, dimension: int) -> np.ndarray:
    """The `shares` of a `Refinement` that no held-out case has tested."""
    share = cases / (cases + _HALF_TRUSTED_CASES) / experts
    return np.tile(share * np.eye(dimension), (landmarks, experts, 1, 1))


def fitted_shares(steps: np.ndarray, misses: np.ndarray) -> np.ndarray:
    """One blend for all, then one for each landmark along each axis of its errors.

    Args:
        steps: [cases, landmarks, experts, dimension].
        misses: [cases, landmarks, dimension], from each estimate to the annotation or NaN.
    """
    placed, shares = np.isfinite(misses[..., 0]), usual_shares(*steps.shape)
    common = _blend(
        steps[placed], misses[placed], shares[0, :, 0, 0], _USUAL_CASES * steps.shape[1]
    )
    for landmark in np.flatnonzero(placed.any(axis=0)):
        own_steps, own_misses = (a[placed[:, landmark], landmark] for a in (steps, misses))
        errors = own_misses - common @ own_steps
        axes = np.linalg.eigh(errors.T @ errors)[1].T[..., np.newaxis]
        along = _blend(own_steps @ axes[:, np.newaxis], own_misses @ axes, common, _COMMON_CASES)
        shares[landmark] = np.einsum("ae,aij->eij", along, axes @ axes.mT)
    return shares


def _blend(steps: np.ndarray, misses: np.ndarray, prior: np.ndarray, worth: float) -> np.ndarray:
    """The shares of steps[..., n, experts, axes] that leave the least mean distance."""
    shares = prior
    for _ in range(_ROUNDS):
        errors = misses - np.einsum("...e,...nei->...ni", shares, steps)
        distances = np.linalg.norm(errors, axis=-1)
        trust = 1 / (distances + 0.1 * np.median(distances, axis=-1, keepdims=True) + 1e-12)
        trusted = steps * trust[..., np.newaxis, np.newaxis]
        moments = np.einsum("...nai,...nbi->...ab", trusted, steps)
        hold = worth * np.einsum("...aa->...a", moments) / trust.shape[-1] + 1e-12
        pulls = np.einsum("...nai,...ni->...a", trusted, misses) + hold * prior
        system = moments + hold[..., np.newaxis] * np.eye(len(prior))
        shares = np.linalg.solve(system, pulls[..., np.newaxis])[..., 0].clip(-1, 2)
    return shares
