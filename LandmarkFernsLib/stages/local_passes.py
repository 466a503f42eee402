"""Ever finer looks at each landmark in the pose's frame, with a second opinion where it strays."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..core.checks import require
from ..core.geometry import transform_points
from ..core.similarity import random_distortions, scale_of
from .base import Estimate
from .local_voter import LocalVoter
from .scan import Scan
from .shape_model import ShapeModel, plausibility, squared_surprise

_MOST_VIEWS = 8
_BEND = (0.05, 0.04, 0.02)  # A view's rotation, scale and shear.
_STRAY, _AGREEING = 0.5, 1.0  # In reaches of the first voter.
_DECISIVENESS = 1.5


class _Opinion(NamedTuple):
    """Points, and each pass's evidence and move as [passes, landmarks]."""

    points: np.ndarray
    evidences: np.ndarray
    moves: np.ndarray


@dataclass(frozen=True)
class LocalPasses:
    """Moves each point in view to the densest vote peak near it, once for each voter.

    A look-alike nearby can capture a point. So one that ends far from where the others put it
    starts again from there, and the better supported answer wins.

    Attributes:
        views: Further opinions on every point, through slightly distorted frames.
    """

    voters: list[LocalVoter]
    shape: ShapeModel
    views: int

    def __post_init__(self) -> None:
        kinds = {(voter.landmark_count, voter.dimension) for voter in self.voters}
        require(kinds == {(len(self.shape.mean), self.dimension)}, "the passes differ")
        require(0 <= self.views <= _MOST_VIEWS, "too many views")

    @property
    def landmark_count(self) -> int:
        """See `Stage`."""
        return len(self.shape.mean)

    @property
    def dimension(self) -> int:
        """See `Stage`."""
        return self.voters[0].dimension

    @cached_property
    def _bends(self) -> np.ndarray:
        return random_distortions(np.random.default_rng(0), self.views, self.dimension, *_BEND)

    def apply(self, scan: Scan, estimate: Estimate) -> Estimate:
        """Gather the opinions, and average those that agree with the best."""
        everyone = np.ones(self.landmark_count, bool)
        first = self._descend(scan, estimate.pose[:3, :3], estimate.points, everyone, estimate.fold)
        pose = self.shape.refit(estimate.pose, first.points, self.dimension)
        frame, to_mean = pose[:3, :3], np.linalg.inv(pose)
        trust = np.minimum(first.evidences.mean(axis=0), 1) ** 2
        expected, precisions = self.shape.expect(transform_points(to_mean, first.points), trust)
        starts = transform_points(pose, expected)
        near = _STRAY * self.voters[0].reach * scale_of(pose)
        strays = np.linalg.norm(starts - first.points, axis=1) > near
        opinions = [first, self._descend(scan, frame, starts, strays, estimate.fold)]
        opinions += [
            self._descend(
                scan, frame @ bend, starts if view % 2 else estimate.points, everyone, estimate.fold
            )
            for view, bend in enumerate(self._bends)
        ]
        points, evidences, moves = map(np.array, zip(*opinions, strict=True))
        departures = transform_points(to_mean, points) - expected
        surprise = squared_surprise(departures.swapaxes(0, 1), precisions).T
        weights = (
            evidences.prod(axis=1) ** (2 / len(self.voters)) * plausibility(surprise)
        ) ** _DECISIVENESS
        weights[0] += 1e-30
        weights /= weights.sum(axis=0)
        best, rows = weights.argmax(axis=0), np.arange(self.landmark_count)
        gaps = np.linalg.norm(points - points[best, rows], axis=2)
        cues = {"move between opinions": (weights * gaps).sum(axis=0) / scale_of(pose)}
        for number in range(len(self.voters)):
            cues[f"evidence {number + 1}"] = (weights * evidences[:, number]).sum(axis=0)
            cues[f"move {number + 1}"] = (weights * moves[:, number]).sum(axis=0)
        weights *= gaps < _AGREEING * self.voters[0].reach * scale_of(pose)
        points = np.einsum("ol,oli->li", weights / weights.sum(axis=0), points)
        return replace(estimate, points=points, pose=pose, cues={**estimate.cues, **cues})

    def _descend(
        self, scan: Scan, frame: np.ndarray, starts: np.ndarray, asked: np.ndarray, fold: int | None
    ) -> _Opinion:
        points, scale = starts.copy(), scale_of(frame)
        evidences, moves = np.zeros((2, len(self.voters), len(points)))
        for voter, evidence, move in zip(self.voters, evidences, moves, strict=True):
            before, reach = points.copy(), voter.reach * scale
            moving = np.flatnonzero(asked & (scan.image.distance_outside(points) < reach))
            # A point that was too far off for most voters to see is voted on again.
            for _ in range(2):
                if not len(moving):
                    break
                peaks, support = voter.peaks(scan, moving, frame, points[moving], 1, fold)
                found = support[:, 0] > 0
                far = np.linalg.norm(peaks[:, 0] - points[moving], axis=1) > reach
                points[moving[found]], evidence[moving[found]] = peaks[found, 0], support[found, 0]
                moving = moving[found & far]
            move[:] = np.linalg.norm(points - before, axis=1) / scale
        return _Opinion(points, evidences, moves)
