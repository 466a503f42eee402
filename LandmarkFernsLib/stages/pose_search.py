"""Finding the anatomy: the usual pose first, and every other only if the evidence is doubtful."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..core.checks import require, require_array, require_length
from ..core.geometry import transform_points
from ..core.similarity import even_rotations, scale_of
from .alignment import MIRROR, fit_robustly
from .base import Estimate
from .evidence import MOST_EVIDENCE, scan_evidence, with_global_evidence
from .global_voter import QUICK_VOTES, THOROUGH_VOTES, GlobalVoter, overview_of
from .local_voter import LocalVoter
from .scan import Scan
from .shape_model import ShapeModel

ROTATIONS = {2: 24, 3: 600}
_SIZES = (1.0, 0.78, 1.28)
_KEPT_POSES = 12
_PROBES = 8
_PLACING_ROUNDS = 3
_CONVINCING = 0.7
# How much better a less ordinary pose must fit. A wrong mirror fits symmetric anatomy as well as
# the truth, and would swap left and right.
_UNUSUAL_MARGIN, _MIRROR_MARGIN = 1.1, 1.5


@dataclass(frozen=True)
class _Sweep:
    """3 x 3 frames to try on an overview of one scale."""

    scale: float
    frames: np.ndarray
    margin: float = 1.0
    centres: int = 1


@dataclass(frozen=True)
class PoseSearch:
    """The global pass, the pose, and the coarsest pass for each landmark.

    Attributes:
        usual_frames: The rotations near which the training scans lay.
        usual_extent: The training images' size in the mean shape's frame.
        finest_spacing: The finest detail that later stages read.
    """

    global_voter: GlobalVoter
    voter: LocalVoter
    shape: ShapeModel
    usual_frames: np.ndarray
    usual_extent: float
    finest_spacing: float

    def __post_init__(self) -> None:
        require_array(self.usual_frames, np.float64, None, 3, 3)
        require(np.allclose(self.usual_frames @ self.usual_frames.mT, np.eye(3)), "not rotations")
        require(0 < len(self.usual_frames) <= 2 * ROTATIONS[3] + 1, "no usual pose")
        require(len(self.shape.mean) == self.landmark_count, "the shape has other landmarks")
        require(self.global_voter.dimension == self.dimension, "the passes differ in dimension")
        require_length(self.usual_extent, self.finest_spacing)

    @property
    def landmark_count(self) -> int:
        """See `Stage`."""
        return self.voter.landmark_count

    @property
    def dimension(self) -> int:
        """See `Stage`."""
        return self.voter.dimension

    def apply(self, scan: Scan, estimate: Estimate) -> Estimate:
        """Place every landmark roughly, and say how the anatomy lies."""
        best, best_score = estimate, -1.0
        for sweeps in self._widening_sweeps(scan):
            for pose, overall, margin in self._best_poses(scan, sweeps, estimate.fold):
                placed = self._place(scan, replace(estimate, pose=pose), overall)
                evidence = scan_evidence(scan.image, placed)
                if evidence / margin > best_score:
                    best, best_score = placed, evidence / margin
            if best_score >= _CONVINCING:
                break
        scan.require_detail(self.finest_spacing * float(scale_of(best.pose)))
        return replace(best, notes=best.notes + _describe(best.pose))

    def _widening_sweeps(self, scan: Scan) -> Iterator[Sequence[_Sweep]]:
        everyway = even_rotations(self.dimension, ROTATIONS[self.dimension])
        # A file's spacing may be missing or wrong; then the size of the image is the only clue.
        implied = scan.extent / self.usual_extent
        stated = 0.3 < implied < 6
        scales = [1.0] if stated else []
        if abs(np.log(implied)) > 0.2 or not stated:
            scales.append(implied)
        if self.dimension == 2 or not stated:
            scales += [implied / 1.8, implied * 1.8]
        yield [_Sweep(scales[0], self.usual_frames)]
        sized = np.concatenate([self.usual_frames * size for size in _SIZES])
        if len(sized) < len(everyway):
            yield [_Sweep(scale, sized, _UNUSUAL_MARGIN) for scale in scales[:2]]
            if self.dimension == 3:
                yield [_Sweep(scales[0], everyway, _UNUSUAL_MARGIN)]
        sized = np.concatenate([everyway * size for size in _SIZES])
        if self.dimension == 2:
            sized = np.concatenate([sized, sized @ MIRROR])
            yield [_Sweep(scale, sized, _UNUSUAL_MARGIN) for scale in scales]
        else:
            yield from ([_Sweep(scale, sized, _UNUSUAL_MARGIN)] for scale in scales)
        # Strong foreign edges, such as a border's, can outvote the anatomy in its usual pose.
        yield [_Sweep(scales[0], self.usual_frames, _UNUSUAL_MARGIN, centres=_KEPT_POSES)]

    def _best_poses(
        self, scan: Scan, sweeps: Sequence[_Sweep], fold: int | None
    ) -> Iterator[tuple[np.ndarray, float, float]]:
        """The most promising pose of each handedness, its global evidence, and its margin."""
        supposed = [self._supposed_poses(scan, sweep, fold) for sweep in sweeps]
        poses, overall = (np.concatenate(part) for part in zip(*supposed, strict=True))
        signs = np.sign(np.linalg.det(poses))
        for sign in np.unique(signs)[::-1]:
            rivals = np.flatnonzero(signs == sign)
            while True:
                poses[rivals], scores = self._probe(scan, poses[rivals], fold)
                scores = with_global_evidence(scores, overall[rivals], len(self._probes))
                rivals = rivals[np.argsort(-scores, kind="stable")[: max(len(rivals) // 3, 1)]]
                if len(rivals) == 1:
                    break
            yield (
                poses[rivals[0]],
                overall[rivals[0]],
                sweeps[0].margin * (1 if sign > 0 else _MIRROR_MARGIN),
            )

    def _supposed_poses(
        self, scan: Scan, sweep: _Sweep, fold: int | None
    ) -> tuple[np.ndarray, np.ndarray]:
        overview = overview_of(scan, self.global_voter.step * sweep.scale)
        frames = sweep.frames * (overview.step / self.global_voter.step)
        votes = THOROUGH_VOTES if len(frames) < 30 else QUICK_VOTES
        centres, overall = self.global_voter.centres(
            overview, frames, votes, fold, scan.threads, sweep.centres
        )
        frames = np.repeat(frames, sweep.centres, axis=0)
        poses = np.zeros((len(frames), 4, 4))
        poses[:, :3, :3], poses[:, :3, 3], poses[:, 3, 3] = frames, centres, 1
        best = np.argsort(-overall, kind="stable")
        best = best[self._distinct(poses[best])]
        return poses[best], overall[best]

    def _distinct(self, poses: np.ndarray) -> list[int]:
        """The first few poses that are not much like an earlier one."""
        reach = poses[:, :3] * (1, 1, 1, 1 / self.shape.length) / np.median(scale_of(poses))
        kept: list[int] = []
        open_ = np.ones(len(poses), bool)
        while open_.any() and len(kept) < _KEPT_POSES:
            kept.append(int(open_.argmax()))
            open_ &= ((reach - reach[kept[-1]]) ** 2).sum(axis=(1, 2)) > 0.3
        return kept

    @cached_property
    def _probes(self) -> np.ndarray:
        """A few landmarks that are easy to find and far from each other."""
        mean, ease = self.shape.mean, np.sqrt(self.voter.usual_density)
        gaps, chosen = np.linalg.norm(mean, axis=1), []
        for _ in range(min(_PROBES, len(mean))):
            chosen.append(int((gaps * ease).argmax()))
            gaps = np.minimum(
                gaps if len(chosen) > 1 else np.inf, np.linalg.norm(mean - mean[chosen[-1]], axis=1)
            )
        return np.unique(chosen)

    def _probe(
        self, scan: Scan, poses: np.ndarray, fold: int | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Refit each pose to the votes for a few landmarks, and score how well they agree."""
        source, length = self.shape.mean[self._probes], self.shape.length
        frames = poses[:, :3, :3]
        centres = source @ frames.mT + poses[:, np.newaxis, :3, 3]
        peaks, evidence = self.voter.peaks(
            scan,
            np.tile(self._probes, len(poses)),
            np.repeat(frames, len(source), axis=0),
            centres.reshape(-1, 3),
            1,
            fold,
        )
        evidence = np.minimum(evidence.reshape(len(poses), -1), MOST_EVIDENCE)
        poses, residuals = fit_robustly(
            source,
            peaks.reshape(centres.shape),
            evidence**2 + 1e-6,
            frames,
            self.shape.hold(self.dimension),
            length,
            self.dimension,
            2,
        )
        return poses, (evidence / (1 + (residuals / (0.25 * length)) ** 2)).mean(axis=1)

    def _place(self, scan: Scan, estimate: Estimate, overall: float) -> Estimate:
        mean, pose = self.shape.mean, estimate.pose
        points = transform_points(pose, mean)
        for _ in range(_PLACING_ROUNDS):
            peaks, evidence = self.voter.peaks(
                scan, np.arange(len(mean)), pose[:3, :3], points, 3, estimate.fold
            )
            chosen, evidence = self.shape.choose(
                transform_points(np.linalg.inv(pose), peaks), evidence
            )
            points, previous = transform_points(pose, chosen), points
            pose = self.shape.refit(pose, points, self.dimension)
            if np.linalg.norm(points - previous, axis=1).max() < self.voter.reach * scale_of(pose):
                break
        cues = {"global": np.full(len(mean), overall), "evidence 0": evidence}
        return replace(estimate, points=points, pose=pose, cues=cues)


def _describe(pose: np.ndarray) -> tuple[str, ...]:
    notes = []
    scale = float(scale_of(pose))
    if not 0.6 < scale < 1.6:
        notes.append(
            f"the anatomy measures {scale:.3g} times its size in the training images: "
            "the image's spacing is probably missing or wrong"
        )
    if np.linalg.det(pose) < 0:
        notes.append("the image is mirrored with respect to the training images")
    return tuple(notes)
