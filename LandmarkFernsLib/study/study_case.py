"""One scan of a study folder, and the file that its points are saved in."""

from dataclasses import dataclass, field, replace
from enum import Enum
from functools import lru_cache
from pathlib import Path

from ..core.errors import InputError
from ..core.landmarks import Landmarks, Point, State
from ..core.template import Template
from ..files.atomic import write_bytes
from ..files.images import ImageFile
from ..files.points import format_points
from ..files.reading import naming
from .dataset import case_of
from .inventory import Entry, with_lost_states
from .labels import arrange
from .output_folder import back_up
from .pairing import Annotation, read_annotations
from .review import is_pending


class CaseState(str, Enum):
    """How far a case has come."""

    NEW = "new"
    UNFINISHED = "unfinished"
    PREDICTED = "predicted"
    REVIEWED = "reviewed"
    UNREADABLE = "unreadable"


@dataclass(eq=False)
class StudyCase:
    """A scan and its points, in the frame of its image file.

    Attributes:
        path: Where edits are saved. Points that came in another format are left as they are.
        problem: Why the case's points cannot be read. They are then never written either.
        doubt: The model's `Prediction.doubt`, if it has seen the scan.
        template: The study's, which says what points the case should have.
    """

    name: str
    image: ImageFile
    path: Path
    landmarks: Landmarks | None = None
    problem: str = ""
    doubt: float | None = None
    template: Template | None = None
    _imported: Annotation | None = field(default=None, repr=False)
    _imported_time: int | None = field(default=None, repr=False)
    _read_time: int | None = field(default=None, repr=False)
    _saved: bytes | None = field(default=None, repr=False)
    _arranged: tuple[Landmarks | None, Template, Landmarks] | None = field(default=None, repr=False)

    @property
    def state(self) -> CaseState:
        """Reviewed only once a person has decided about every landmark."""
        points = self.arranged
        if self.problem:
            return CaseState.UNREADABLE
        if any(point.state is State.PREDICTED for point in points):
            return CaseState.PREDICTED
        if all(map(is_pending, points)):
            return CaseState.NEW
        return CaseState.UNFINISHED if any(map(is_pending, points)) else CaseState.REVIEWED

    @property
    def has_points(self) -> bool:
        """Whether it has anything to export."""
        return self.state not in (CaseState.NEW, CaseState.UNREADABLE)

    @property
    def can_train(self) -> bool:
        """Whether a person has placed or accepted any point."""
        return any(point.position and not is_pending(point) for point in self.landmarks or ())

    @property
    def needs_work(self) -> bool:
        """Whether any of its points waits for a person."""
        return self.state not in (CaseState.REVIEWED, CaseState.UNREADABLE)

    @property
    def calibrated_image(self) -> ImageFile:
        """The image, with the calibration that its points carry."""
        mm_per_unit = self.landmarks.mm_per_unit if self.landmarks else None
        return replace(self.image, mm_per_unit=mm_per_unit)

    def read(self, annotation: Annotation) -> None:
        """Take the points that were paired with the scan."""
        if annotation.path != self.path:
            self._imported, self._imported_time = annotation, _file_time(annotation.path)
        self._take(annotation)

    def refresh(self) -> None:
        """Read the points again, since another program may have changed them."""
        self._saved, self._read_time = None, _file_time(self.path)
        own = _specimens(self.path)[0] if self.path.exists() else None
        # A change to a file that is outranked stays unread, so that `save` tells of it.
        if self._imported and self._imported_has_changed() and not (own and own.by_a_person):
            self._imported_time = _file_time(self._imported.path)
            self._imported = _read_again(self._imported, self._imported_time)
        # As in training, a person's points in another format outrank mere predictions.
        if sources := list(filter(None, (own, self._imported))):
            self._take(max(sources, key=lambda source: source.by_a_person))

    @property
    def arranged(self) -> Landmarks:
        """The template's points, unplaced if they are new, followed by any others of this case."""
        own, template, last = self.landmarks, self.template, self._arranged
        if template is None:
            return own or Landmarks(())
        # The table of cases asks for every case's state at every edit.
        if not (last and last[0] is own and last[1] is template):
            self._arranged = last = own, template, _arrange_all(own or Landmarks(()), template)
        return last[2]

    def save(self, landmarks: Landmarks) -> Path | None:
        """Write the points. A person's work that this sitting did not write is backed up first.

        Returns:
            The file that holds any changes which were made elsewhere since `refresh`.
        """
        if self.problem:
            raise InputError(self.problem)
        with naming(self.path):
            foreign = self.path.exists() and self.path.read_bytes() != self._saved
        unseen = self._saved is not None or _file_time(self.path) != self._read_time
        backup = back_up(self.path) if foreign and self._holds_a_persons_work() else None
        data = format_points(self.path, landmarks)
        write_bytes(self.path, data)
        self.landmarks, self._saved = landmarks, data
        if self._imported and self._imported_has_changed():
            return self._imported.path
        return backup if unseen else None

    def _take(self, annotation: Annotation) -> None:
        try:
            self.landmarks = case_of(Entry(self.name, self.image, annotation)).landmarks
            self.problem = ""
        except InputError as error:
            self.landmarks, self.problem = None, str(error)

    def _imported_has_changed(self) -> bool:
        now = _file_time(self._imported.path) if self._imported else None
        return now not in (None, self._imported_time)

    def _holds_a_persons_work(self) -> bool:
        points = _specimens(self.path)[0].points
        return points is None or not points.landmarks or not all(map(is_pending, points.landmarks))


def _file_time(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.exists() else None


def _specimens(path: Path) -> list[Annotation]:
    try:
        return read_annotations(path, None)
    except InputError as error:
        return [Annotation(path, None, str(error))]


@lru_cache(maxsize=1)  # All cases may share one file.
def _specimens_at(path: Path, _time: int | None) -> list[Annotation]:
    return _specimens(path)


def _read_again(before: Annotation, time: int | None) -> Annotation:
    """The same specimen in a file that has changed."""
    found = _specimens_at(before.path, time)
    if not found[0].points:
        return replace(before, error=found[0].error)
    if not (before.alone and found[0].alone):
        found = [now for now in found if now.specimen == before.specimen]
    if len(found) != 1:
        return replace(before, error=f"{before.path}: its specimens changed; open the study again")
    return with_lost_states(found[0], [before])


def _arrange_all(own: Landmarks, template: Template) -> Landmarks:
    # Each point's description carries its number, to tell which of them found no place.
    numbered = tuple(replace(point, description=str(n)) for n, point in enumerate(own))
    try:
        slots = arrange(Landmarks(numbered), Template(template.labels)).landmarks.points
    except InputError:
        slots = tuple(map(Point, template.labels))
    others = {point.description: own.points[n] for n, point in enumerate(numbered)}
    points = []
    for slot, text in zip(slots, template.descriptions, strict=True):
        point = others.pop(slot.description, slot)
        description = text or point.description
        points.append(replace(point, label=slot.label, description=description))
    points += [p for p in others.values() if not is_pending(p)]
    return Landmarks(tuple(points), own.mm_per_unit)
