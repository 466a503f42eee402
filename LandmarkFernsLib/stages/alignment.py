"""The training shapes brought into one frame, from which every length of `auto` is taken."""

from __future__ import annotations

import warnings
from dataclasses import dataclass

import numpy as np

from ..core.geometry import make_affine
from ..core.similarity import fit_similarity, nearest_rotation, scale_of
from .training import TrainingSet

FOLDS = 4
_ROUNDS = 6
MIRROR = np.diag([-1.0, 1.0, 1.0])
# Points that spread less than this share of the anatomy's length fix no rotation.
_FIRM_SPREAD = 0.2


@dataclass(frozen=True)
class Alignment:
    """A robust Procrustes alignment.

    Attributes:
        mean: (landmarks, 3), centred, of the median size, and lying as the scans usually do.
        poses: For each case, the similarity from the mean's frame to its own.
        shapes: Each case's points in the mean's frame; NaN where unplaced.
        length: The mean's RMS radius, or an eighth of the images if the points span less.
        voxel_size: The median, in the mean's frame.
        folds: For each case, the fold that holds it out; -1 if there are too few to hold any out.
    """

    mean: np.ndarray
    poses: np.ndarray
    shapes: np.ndarray
    length: float
    voxel_size: float
    folds: np.ndarray

    @staticmethod
    def of(training: TrainingSet) -> Alignment:
        """Align the cases, which may be partial, mirrored, and of any size and orientation."""
        points, dimension = training.points, training.dimension
        placed = np.isfinite(points[..., 0])
        patterns = np.unique(placed, axis=0, return_inverse=True)[1].ravel()
        fullest = int(placed.sum(axis=1).argmax())
        mean = points[fullest] - np.nanmean(points[fullest], axis=0)
        extent = float(training.extent[fullest])
        for _ in range(_ROUNDS):
            length = max(float(np.sqrt(np.nanmean((mean**2).sum(axis=1)))), extent / 8)
            poses = np.empty((len(points), 4, 4))
            for pattern in np.unique(patterns):
                alike = patterns == pattern
                poses[alike] = _poses_of(points[alike], mean, length, dimension)
            poses[:, :3, :3] = poses[:, :3, :3] @ np.linalg.inv(_usual_frame(poses, dimension))
            shapes = (points - poses[:, np.newaxis, :3, 3]) @ np.linalg.inv(poses[:, :3, :3]).mT
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", RuntimeWarning)
                mean = np.nanmedian(shapes, axis=0)
            centre = np.nanmean(mean, axis=0)
            mean, shapes = mean - centre, shapes - centre
            poses[:, :3, 3] += poses[:, :3, :3] @ centre
            extent = float(np.median(training.extent / scale_of(poses)))
        voxel_size = float(np.median(training.voxel_size / scale_of(poses)))
        return Alignment(mean, poses, shapes, length, voxel_size, _folds(training))

    @property
    def mirrored(self) -> np.ndarray:
        """Which cases face the other way from most."""
        return np.asarray(np.linalg.det(self.poses) < 0)


def pose_hold(source: np.ndarray, length: float, dimension: int) -> float:
    """How firmly a prior must hold a pose that these points cannot fix."""
    centred = source - source.mean(axis=0)
    variances = np.linalg.eigvalsh(centred.T @ centred / len(source))
    return float(
        np.sqrt(max((_FIRM_SPREAD * length) ** 2 - variances[4 - dimension], 1e-6 * length**2))
    )


def fit_robustly(
    source: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    prior: np.ndarray,
    hold: float,
    length: float,
    dimension: int,
    rounds: int = 3,
) -> tuple[np.ndarray, np.ndarray]:
    """Like `fit_similarity`, discounting stray points; also each residual in the source's frame."""
    trust = weights
    for _ in range(rounds):
        poses = fit_similarity(source, targets, trust, prior, hold, dimension)
        fitted = source @ poses[..., :3, :3].mT + poses[..., np.newaxis, :3, 3]
        residuals = (
            np.sqrt(((targets - fitted) ** 2).sum(axis=-1)) / scale_of(poses)[..., np.newaxis]
        )
        trust = weights / (1 + (residuals / (0.2 * length)) ** 2)
    return poses, residuals


def _poses_of(points: np.ndarray, mean: np.ndarray, length: float, dimension: int) -> np.ndarray:
    """For cases that have the same landmarks placed."""
    shared = np.isfinite(points[0, :, 0] + mean[:, 0])
    if not shared.any():
        return np.array([make_affine(np.eye(3), np.nanmean(case, axis=0)) for case in points])
    source, targets = mean[shared], points[:, np.newaxis, shared]
    hold = pose_hold(source, length, dimension)
    priors = np.array([np.eye(3), MIRROR] if dimension == 2 and len(source) > 3 else [np.eye(3)])
    poses, residuals = fit_robustly(
        source, targets, np.ones(len(source)), priors, hold, length, dimension, rounds=5
    )
    # By every point: those near a line fit either way, so the few others must decide.
    misfit = residuals.mean(axis=-1) + 0.03 * length
    mirrored = 2 * misfit[:, -1] < misfit[:, 0]
    return np.where(mirrored[:, np.newaxis, np.newaxis], poses[:, -1], poses[:, 0])


def _usual_frame(poses: np.ndarray, dimension: int) -> np.ndarray:
    """The handedness of most poses, their mean rotation and their median scale."""
    signs, scales = np.sign(np.linalg.det(poses)), scale_of(poses)
    usual_sign = -1.0 if signs.sum() < 0 else 1.0
    rotations = (poses[:, :3, :3] / scales[:, np.newaxis, np.newaxis])[signs == usual_sign]
    rotation = nearest_rotation(rotations.sum(axis=0), dimension, usual_sign)
    return np.asarray(rotation * np.sort(scales)[len(scales) // 2])


def _folds(training: TrainingSet) -> np.ndarray:
    count = training.groups.max() + 1
    if count < FOLDS:
        return np.full(len(training.cases), -1)
    return np.asarray((training.random("folds").permutation(count) % FOLDS)[training.groups])


def learning_mask(folds: np.ndarray, held_out: int) -> np.ndarray:
    """What a learner that leaves out one fold may learn from; that fold, if there is no other."""
    mask = folds != held_out
    return np.asarray(mask if mask.any() else ~mask)
