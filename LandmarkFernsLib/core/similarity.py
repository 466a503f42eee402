"""Rotations, and similarity transforms fitted to points."""

from functools import cache

import numpy as np


def nearest_rotation(
    matrices: np.ndarray, dimension: int, sign: np.ndarray | float = 1.0
) -> np.ndarray:
    """The nearest orthogonal 3 x 3 matrices whose determinant is `sign`; in 2D they keep z."""
    left, _, right = np.linalg.svd(matrices[..., :dimension, :dimension])
    left[..., -1] *= (sign * np.linalg.det(left @ right))[..., np.newaxis]
    rotations = np.zeros(matrices.shape)
    rotations[..., 2, 2] = 1
    rotations[..., :dimension, :dimension] = left @ right
    return rotations


def scale_of(poses: np.ndarray) -> np.ndarray:
    """The scale of similarity transforms, as 3 x 3 or 4 x 4 matrices."""
    return np.asarray(np.sqrt((poses[..., :3, 0] ** 2).sum(axis=-1)))


def fit_similarity(
    source: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    prior: np.ndarray,
    hold: float,
    dimension: int,
) -> np.ndarray:
    """4 x 4 least-squares similarities from source[n, 3] to each of targets[..., n, 3].

    Each keeps the handedness of its `prior`, a 3 x 3 matrix, and is drawn towards it as if the
    points also spread by `hold` along every axis. That settles whatever too few points leave open.
    """
    shares = (weights / weights.sum(axis=-1, keepdims=True))[..., np.newaxis]
    source_centre = (shares * source).sum(axis=-2, keepdims=True)
    target_centre = (shares * targets).sum(axis=-2, keepdims=True)
    centred = source - source_centre
    moments = (shares * (targets - target_centre)).mT @ centred + hold**2 * prior
    spread = (shares * centred**2).sum(axis=(-2, -1)) + hold**2 * dimension
    rotations = nearest_rotation(moments, dimension, np.sign(np.linalg.det(prior)))
    scales = (moments * rotations)[..., :dimension, :dimension].sum(axis=(-2, -1)) / spread
    poses = np.zeros((*rotations.shape[:-2], 4, 4))
    poses[..., :3, :3] = rotations * scales[..., np.newaxis, np.newaxis]
    poses[..., :3, 3] = (target_centre - source_centre @ poses[..., :3, :3].mT)[..., 0, :]
    poses[..., 3, 3] = 1
    return poses


def rotations_about(vectors: np.ndarray) -> np.ndarray:
    """The rotation by each vector's length, in radians, about its direction."""
    angles = np.linalg.norm(vectors, axis=-1)[..., np.newaxis, np.newaxis]
    cross = np.cross(np.eye(3), vectors[..., np.newaxis, :])
    return np.asarray(
        np.eye(3)
        + np.sinc(angles / np.pi) * cross
        + np.sinc(angles / (2 * np.pi)) ** 2 / 2 * cross @ cross
    )


@cache
def even_rotations(dimension: int, count: int) -> np.ndarray:
    """Rotations spread evenly over all orientations; in 3D, Alexa's super-Fibonacci spiral."""
    if dimension == 2:
        return rotations_about(np.outer(np.arange(count) * 2 * np.pi / count, (0, 0, 1)))
    steps = np.arange(count) + 0.5
    inner, outer = np.sqrt(steps / count), np.sqrt(1 - steps / count)
    alpha, beta = 2 * np.pi * steps / np.sqrt(2), 2 * np.pi * steps / 1.533751168755204
    axes = np.stack([inner * np.sin(alpha), inner * np.cos(alpha), outer * np.sin(beta)], axis=1)
    angles = 2 * np.arccos(outer * np.cos(beta))
    return rotations_about(axes * (angles / np.linalg.norm(axes, axis=1))[:, np.newaxis])


def angles_between(rotations: np.ndarray, others: np.ndarray) -> np.ndarray:
    """[rotations, others] in radians."""
    traces = rotations.reshape(-1, 9) @ others.reshape(-1, 9).T
    return np.asarray(np.arccos(np.clip((traces - 1) / 2, -1, 1)))


def random_distortions(
    random: np.random.Generator,
    count: int,
    dimension: int,
    angle: float,
    scale: float,
    shear: float,
) -> np.ndarray:
    """3 x 3 matrices near the identity; each amount is a standard deviation."""
    turns = random.normal(0, angle, (count, 3)) * ((1, 1, 1) if dimension == 3 else (0, 0, 1))
    strain = np.tile(np.eye(3), (count, 1, 1))
    strain[:, :dimension, :dimension] += random.normal(0, shear, (count, dimension, dimension))
    return np.asarray(
        rotations_about(turns) @ strain * np.exp(random.normal(0, scale, (count, 1, 1)))
    )
