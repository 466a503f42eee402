"""Labelled points, with who placed them and how sure they are."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum

import numpy as np

Position = tuple[float, float, float]

UNRECOGNISED = "the image does not look like the training images"


class _Word(str, Enum):
    __str__ = str.__str__


class State(_Word):
    """Who is responsible for a point's position."""

    MANUAL = "manual"
    PREDICTED = "predicted"
    CONFIRMED = "confirmed"
    CORRECTED = "corrected"


class Status(_Word):
    """What the model thought of its own prediction."""

    OK = "ok"
    REVIEW = "review"
    NOT_FOUND = "not_found"


@dataclass(frozen=True)
class Point:
    """One landmark.

    Attributes:
        position: LPS, or None if the point is unplaced.
        status: None unless a model predicted the point.
        radius: The true point lies within this distance nine times in ten; None if unknown.
        predicted: The model's best guess, kept after a correction and for a point not found.
    """

    label: str
    position: Position | None = None
    description: str = ""
    state: State = State.MANUAL
    status: Status | None = None
    radius: float | None = None
    predicted: Position | None = None


def as_position(coordinates: np.ndarray | Sequence[float]) -> Position | None:
    """Three coordinates as a position, or None if any is not finite."""
    x, y, z = map(float, coordinates)
    return (x, y, z) if math.isfinite(x) and math.isfinite(y) and math.isfinite(z) else None


def as_array(positions: Iterable[Position | None]) -> np.ndarray:
    """Positions as an (n, 3) array, with NaN for None."""
    return np.array([p or (np.nan,) * 3 for p in positions], dtype=float).reshape(-1, 3)


@dataclass(frozen=True)
class Landmarks:
    """The points of one scan, in order. `landmarks["nasion"]` is that point's LPS position.

    Attributes:
        mm_per_unit: Millimetres in one LPS unit, or None if that is unknown.
        notes: Remarks for the user from whatever read or predicted the points.
    """

    points: tuple[Point, ...]
    mm_per_unit: float | None = None
    notes: tuple[str, ...] = field(default=(), compare=False)

    @staticmethod
    def from_positions(labels: Iterable[str], positions_lps: np.ndarray) -> Landmarks:
        """A person's points from an (n, 3) array in which NaN means unplaced."""
        pairs = zip(labels, positions_lps, strict=True)
        return Landmarks(tuple(Point(label, as_position(row)) for label, row in pairs))

    @property
    def labels(self) -> tuple[str, ...]:
        """The labels, in order."""
        return tuple(point.label for point in self.points)

    @property
    def positions(self) -> np.ndarray:
        """An (n, 3) array in LPS, with NaN for unplaced points."""
        return as_array(point.position for point in self.points)

    @property
    def radius(self) -> dict[str, float | None]:
        """Each point's radius, by label."""
        return {point.label: point.radius for point in self.points}

    @property
    def status(self) -> dict[str, Status | None]:
        """Each point's status, by label."""
        return {point.label: point.status for point in self.points}

    def point(self, label: str) -> Point:
        """The point with this label."""
        for point in self.points:
            if point.label == label:
                return point
        raise KeyError(f"no landmark {label!r}; there are {', '.join(self.labels)}")

    def __getitem__(self, label: str) -> np.ndarray:
        return np.asarray(as_array([self.point(label).position])[0])

    def __iter__(self) -> Iterator[Point]:
        return iter(self.points)

    def __len__(self) -> int:
        return len(self.points)


@dataclass(frozen=True)
class Prediction(Landmarks):
    """A model's answer for one scan.

    Attributes:
        recognised: False if the scan does not look like the training images at all.
        doubt: Ranks scans by their need for a look: about 1 for an ordinary one, more for worse.
    """

    recognised: bool = True
    doubt: float = 1.0

    @property
    def best_guess(self) -> np.ndarray:
        """Like `positions`, but points that were not found keep the model's guess."""
        return as_array(point.predicted for point in self.points)
