"""A person's decisions about points, with undo, and how a new prediction joins them."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace

from ..core.landmarks import Landmarks, Point, Position, State, Status
from .labels import label_key

_UNDO_STEPS = 200
_URGENCY = {Status.NOT_FOUND: 0, Status.REVIEW: 1, None: 2, Status.OK: 3}


def is_pending(point: Point) -> bool:
    """Whether the point still waits for a person. One that cannot be placed does not."""
    return point.state is State.PREDICTED or (point.state is State.MANUAL and not point.position)


def accepted(point: Point) -> Point:
    """A prediction confirmed as it is. A person's own point needs no confirming."""
    return replace(point, state=State.CONFIRMED) if point.state is State.PREDICTED else point


def placed_at(point: Point, position: Position) -> Point:
    """The point where a person has put it."""
    state = State.CORRECTED if point.predicted else State.MANUAL
    return replace(point, position=position, state=state)


def unplaceable(point: Point) -> Point:
    """The point marked as one that cannot be placed on this scan."""
    return replace(point, position=None, state=State.CORRECTED)


def as_predicted(point: Point) -> Point:
    """The point as the model left it. One that was never predicted stays as it is."""
    if point.predicted is None:
        return point
    position = None if point.status is Status.NOT_FOUND else point.predicted
    return replace(point, position=position, state=State.PREDICTED)


def merged(current: Landmarks | None, prediction: Landmarks) -> Landmarks:
    """A new prediction in place of the pending points; whatever a person decided stays."""
    if current is None:
        return Landmarks(prediction.points, prediction.mm_per_unit)
    fresh = {label_key(point.label): point for point in prediction}
    points = []
    for point in current:
        new = fresh.pop(label_key(point.label), None)
        if new and is_pending(point):
            description = point.description or new.description
            points.append(replace(new, label=point.label, description=description))
        else:
            points.append(point)
    return Landmarks((*points, *fresh.values()), current.mm_per_unit or prediction.mm_per_unit)


def least_sure_first(landmarks: Landmarks) -> list[int]:
    """The points' indices in the order for review. Deciding about a point does not change it."""
    points = landmarks.points
    return sorted(
        range(len(points)), key=lambda n: (_URGENCY[points[n].status], -(points[n].radius or 0))
    )


class Review:
    """The points of one scan, and their earlier versions."""

    def __init__(self, landmarks: Landmarks) -> None:
        self.landmarks = landmarks
        self._earlier: deque[Landmarks] = deque(maxlen=_UNDO_STEPS)

    @property
    def can_undo(self) -> bool:
        """Whether there is an earlier version."""
        return bool(self._earlier)

    def edit(self, landmarks: Landmarks, same_step: bool = False) -> bool:
        """Take a new version, and say if it differs. A drag is many edits in the same step."""
        if landmarks == self.landmarks:
            return False
        if not same_step:
            self._earlier.append(self.landmarks)
        self.landmarks = landmarks
        return True

    def with_point(self, index: int, change: Callable[[Point], Point]) -> Landmarks:
        """The current version with one point changed."""
        points = list(self.landmarks)
        points[index] = change(points[index])
        return replace(self.landmarks, points=tuple(points))

    def undo(self) -> int | None:
        """Go back one step, and return the index of the first point that this changes."""
        if not self._earlier:
            return None
        undone, self.landmarks = self.landmarks, self._earlier.pop()
        pairs = enumerate(zip(undone, self.landmarks, strict=False))
        return next((index for index, (new, old) in pairs if new != old), None)

    def convert(self, conversion: Callable[[Landmarks], Landmarks]) -> None:
        """Change every version alike, as when the scan's frame has changed."""
        self.landmarks = conversion(self.landmarks)
        self._earlier = deque(map(conversion, self._earlier), maxlen=_UNDO_STEPS)

    def next_pending(self, after: int | None = None) -> int | None:
        """The index of the next point that waits, in review order and coming round again."""
        order = least_sure_first(self.landmarks)
        start = 0 if after is None else order.index(after) + 1
        waiting = (n for n in order[start:] + order[:start] if is_pending(self.landmarks.points[n]))
        return next((index for index in waiting if index != after), None)
