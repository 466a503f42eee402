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
    placed, usual = np.isfinite(misses[..., 0]), usual_shares(*steps.shape)[0, :, 0, 0]
    common = _blend(steps[placed], misses[placed], usual, _USUAL_CASES * steps.shape[1])
    errors = np.nan_to_num(misses - common @ steps)
    axes = np.linalg.eigh(np.einsum("cli,clj->lij", errors, errors))[1]
    along = _blend(
        np.einsum("clei,lia->lace", steps, axes)[..., np.newaxis],
        np.einsum("cli,lia->lac", misses, axes)[..., np.newaxis],
        common,
        _COMMON_CASES,
    )
    return np.asarray(np.einsum("lae,lia,lja->leij", along, axes, axes))


def _blend(steps: np.ndarray, misses: np.ndarray, prior: np.ndarray, worth: float) -> np.ndarray:
    """The shares of steps[..., n, experts, axes] that leave the least mean distance."""
    placed, misses, shares = np.isfinite(misses[..., 0]), np.nan_to_num(misses), prior
    count = np.maximum(placed.sum(axis=-1, keepdims=True), 1)
    # One row for each axis of each point.
    rows = np.moveaxis(steps, -2, -1).reshape(*placed.shape[:-1], -1, len(prior))
    targets = misses.reshape(*rows.shape[:-1], 1)
    for _ in range(_ROUNDS):
        errors = (targets - rows @ shares[..., np.newaxis]).reshape(misses.shape)
        distances = np.linalg.norm(errors, axis=-1) * placed
        trust = placed / (distances + 0.1 * distances.sum(axis=-1, keepdims=True) / count + 1e-12)
        trusted = rows.mT * np.repeat(trust, misses.shape[-1], axis=-1)[..., np.newaxis, :]
        moments = trusted @ rows
        hold = (worth * np.einsum("...aa->...a", moments) / count + 1e-12)[..., np.newaxis]
        pulls = trusted @ targets + hold * prior[:, np.newaxis]
        shares = np.linalg.solve(moments + hold * np.eye(len(prior)), pulls)[..., 0].clip(-1, 2)
    return shares
