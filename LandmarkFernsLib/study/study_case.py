"""One scan of a study folder, and the file that its points are saved in."""

from dataclasses import dataclass, field, replace
from enum import Enum
from pathlib import Path

from ..core.errors import InputError
from ..core.landmarks import Landmarks, Point, State
from ..core.template import Template
from ..files.atomic import write_bytes
from ..files.images import ImageFile
from ..files.points import format_points
from ..files.reading import naming
from .dataset import case_of
from .inventory import Entry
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

    def read(self, entry: Entry) -> None:
        """Take the points of an inventory's entry."""
        source = entry.annotation
        self._imported = source if source and source.path != self.path else None
        try:
            self.landmarks, self.problem = case_of(entry).landmarks, ""
        except InputError as error:
            self.landmarks, self.problem = None, str(error)

    def refresh(self) -> None:
        """Read the points again, since another program may have changed them."""
        if self.path.exists():
            own, imported = read_annotations(self.path, None)[0], self._imported
            # As in training, a person's points in another format outrank mere predictions.
            if own.by_a_person or not (imported and imported.by_a_person):
                self.read(Entry(self.name, self.image, own))
        self._saved, self._read_time = None, self._file_time()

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
            The backup, if it is of changes that were made elsewhere since `refresh`.
        """
        if self.problem:
            raise InputError(self.problem)
        with naming(self.path):
            foreign = self.path.exists() and self.path.read_bytes() != self._saved
        unseen = self._saved is not None or self._file_time() != self._read_time
        backup = back_up(self.path) if foreign and self._holds_a_persons_work() else None
        data = format_points(self.path, landmarks)
        write_bytes(self.path, data)
        self.landmarks, self._saved, self._imported = landmarks, data, None
        return backup if unseen else None

    def _file_time(self) -> int | None:
        return self.path.stat().st_mtime_ns if self.path.exists() else None

    def _holds_a_persons_work(self) -> bool:
        try:
            points = read_annotations(self.path, None)[0].points
        except InputError:
            return True
        return points is None or not points.landmarks or not all(map(is_pending, points.landmarks))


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
