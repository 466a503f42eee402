"""The cases as stages learn from them: all points at hand, images streamed."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from ..core.case import Case, Finding
from ..core.errors import InputError
from ..core.parallel import ordered_map
from ..core.progress import Progress, tracked
from ..core.settings import TrainOptions
from .scan import Scan
from .survey import Surveyed, duplicates

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class TrainingSet:
    """Cases with their geometry surveyed.

    Attributes:
        points: (cases, landmarks, 3) in each scan's working frame; NaN where not to be learned.
        voxel_size: For each case, the geometric mean of its voxel's sides.
        extent: For each case, the geometric mean of its image's sides.
        groups: For each case, a number that it shares with repeats of its subject or image.
    """

    cases: Sequence[Case]
    points: np.ndarray
    working_to_lps: np.ndarray
    dimension: int
    voxel_size: np.ndarray
    extent: np.ndarray
    mm_per_unit: float | None
    groups: np.ndarray
    findings: Sequence[Finding]
    options: TrainOptions
    progress: Progress

    @staticmethod
    def survey(cases: Sequence[Case], options: TrainOptions, progress: Progress) -> TrainingSet:
        """Look at every case once. Points outside their image, and cases of only such, drop out."""
        looks = ordered_map(Surveyed.of, cases, options.threads)
        surveyed = list(tracked(looks, "Checking the scans", len(cases), progress))
        dimensions = [one.dimension for one in surveyed]
        if len(set(dimensions)) > 1:
            flat, solid = (cases[dimensions.index(dimension)].name for dimension in (2, 3))
            raise InputError(f"{flat} is 2D but {solid} is 3D; one model cannot learn from both")
        findings = [finding for one in surveyed for finding in one.findings]
        placed = np.array([np.isfinite(one.points[:, 0]) for one in surveyed])
        if not placed.any(axis=0).all():
            label = cases[0].landmarks.labels[int(placed.any(axis=0).argmin())]
            raise InputError(f"no case has {label} inside its image ({findings[0]})")
        kept = np.flatnonzero(placed.any(axis=1)).tolist()
        cases, surveyed = [cases[number] for number in kept], [surveyed[number] for number in kept]
        first_of_subject: dict[object, int] = {}
        groups = np.array(
            [first_of_subject.setdefault(case.subject or n, n) for n, case in enumerate(cases)]
        )
        for number, earlier, shared in duplicates(surveyed):
            findings.append(
                Finding(cases[number].name, (), f"has the same {shared} as {cases[earlier].name}")
            )
            if shared == "image":
                groups[groups == groups[number]] = groups[earlier]
        units = {one.mm_per_unit for one in surveyed}
        return TrainingSet(
            cases,
            np.array([one.points for one in surveyed]),
            np.array([one.working_to_lps for one in surveyed]),
            dimensions[0],
            np.array([one.voxel_size for one in surveyed]),
            np.array([one.extent for one in surveyed]),
            units.pop() if len(units) == 1 else None,
            np.unique(groups, return_inverse=True)[1],
            findings,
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
