"""The cases as stages learn from them: all points at hand, images streamed."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from ..core.case import Case
from ..core.errors import InputError
from ..core.parallel import ordered_map
from ..core.progress import Progress, tracked
from ..core.settings import TrainOptions
from .scan import Scan

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class TrainingSet:
    """Cases with their geometry surveyed.

    Attributes:
        points: (cases, landmarks, 3) in each scan's working frame; NaN where not to be learned.
        voxel_size: For each case, the geometric mean of its voxel's sides.
        extent: For each case, the geometric mean of its image's sides.
    """

    cases: Sequence[Case]
    points: np.ndarray
    dimension: int
    voxel_size: np.ndarray
    extent: np.ndarray
    mm_per_unit: float | None
    options: TrainOptions
    progress: Progress

    @staticmethod
    def survey(cases: Sequence[Case], options: TrainOptions, progress: Progress) -> TrainingSet:
        """Look at every case once, so that a bad one is refused before any learning."""

        def measure(case: Case) -> tuple[np.ndarray, int, float, float, float | None]:
            scan = Scan(case.image)
            image, axes = scan.image, slice(scan.image.dimension)
            voxel_size = float(np.prod(image.spacing[axes]) ** (1 / image.dimension))
            extent = voxel_size * float(image.voxels.size ** (1 / image.dimension))
            points = scan.from_lps(case.training_positions)
            return points, image.dimension, voxel_size, extent, image.mm_per_unit

        measured = ordered_map(measure, cases, options.threads)
        points, dimensions, voxel_sizes, extents, units = zip(
            *tracked(measured, "Checking the scans", len(cases), progress), strict=True
        )
        if len(set(dimensions)) > 1:
            flat, solid = (cases[dimensions.index(dimension)].name for dimension in (2, 3))
            raise InputError(f"{flat} is 2D but {solid} is 3D; one model cannot learn from both")
        return TrainingSet(
            cases,
            np.array(points),
            dimensions[0],
            np.array(voxel_sizes),
            np.array(extents),
            units[0] if len(set(units)) == 1 else None,
            options,
            progress,
        )

    def random(self, purpose: str, *task: int) -> np.random.Generator:
        """A generator for one task, so that no result depends on which thread runs it."""
        return np.random.default_rng([self.options.seed, zlib.crc32(purpose.encode()), *task])

    def map(self, activity: str, work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """Work on all cores, with progress. Keep tasks short: cancelling waits for them."""
        items = list(items)
        results = ordered_map(work, items, self.options.threads)
        return tracked(results, activity, len(items), self.progress)

    def map_scans(
        self, activity: str, work: Callable[[int, Scan], R], spacing: float = 0.0
    ) -> Iterator[R]:
        """Call `work(case_number, scan)` on every case, holding one scan for each thread."""
        return self.map(
            activity,
            lambda number: work(number, Scan(self.cases[number].image, spacing)),
            range(len(self.cases)),
        )
