"""A study folder that is being annotated: its cases, template and model."""

import json
from collections import Counter
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from ..core.errors import InputError
from ..core.landmarks import Prediction
from ..core.progress import Progress, silent, tracked
from ..core.template import Template
from ..files.atomic import PathLike, write_bytes
from ..files.images import ImageFile, ImageOptions, image_stem
from ..files.points import points_suffix
from ..files.template import read_template, write_template
from .inventory import Entry, as_paths, take_inventory
from .labels import common_template, label_key
from .output_folder import PRIVATE_FOLDER, back_up
from .review import merged
from .study_case import StudyCase

TEMPLATE_NAME = "template.json"


class Study:
    """The folder that `train` reads, seen case by case.

    Attributes:
        template: From template.json, or else what the point files agree on; None in a new study.
        notes: Remarks on files that did not pair.
    """

    def __init__(
        self, folder: PathLike, options: ImageOptions | None = None, progress: Progress = silent
    ) -> None:
        """Read a folder. Without `options`, its images are read as they were the last time."""
        (self.folder,) = as_paths(folder)
        if not self.folder.is_dir():
            raise InputError(f"{self.folder}: there is no such folder")
        remembered, doubts, self._model_time = self._read_record()
        self.options = options or remembered
        self._refuse_to_move_stacks(remembered)
        inventory = take_inventory(self.folder, self.options)
        self.notes = (*inventory.problems, *inventory.notes)
        self.cases: list[StudyCase] = []
        stems = Counter(_stem_key(entry.image.path) for entry in inventory.entries)
        for entry in tracked(inventory.entries, "Reading points", len(inventory.entries), progress):
            path = self._points_path(entry, stems[_stem_key(entry.image.path)] > 1)
            case = StudyCase(entry.name, entry.image, path, doubt=doubts.get(entry.name))
            if entry.annotation:
                case.read(entry.annotation)
            self.cases.append(case)
        self._use_template(self._read_template())
        if self.options != remembered:
            self.write_record()

    @property
    def model_path(self) -> Path:
        """Where the model that is trained on this study goes."""
        return self.folder / f"{self.folder.name or 'study'}.lfm"

    def make_way_for_model(self) -> None:
        """Back up a model at `model_path` that was not trained here."""
        if self.model_path.exists() and self.model_path.stat().st_mtime_ns != self._model_time:
            back_up(self.model_path)

    def note_new_model(self) -> None:
        """Record that the model at `model_path` was trained here, and has seen no case yet."""
        self._model_time = self.model_path.stat().st_mtime_ns
        for case in self.cases:
            case.doubt = None
        self.write_record()

    def case(self, name: str) -> StudyCase | None:
        """The case with this name."""
        return next((case for case in self.cases if case.name == name), None)

    def next_case(self, current: StudyCase | None, seen: set[str]) -> StudyCase | None:
        """The case that the model is least sure of, among those that need work and were not seen.

        Without a model they come in order. When all were seen, it is simply the next in the list.
        """
        start = self.cases.index(current) + 1 if current else 0
        others = [case for case in self.cases[start:] + self.cases[:start] if case is not current]
        waiting = [case for case in others if case.needs_work]
        unseen = [case for case in waiting if case.name not in seen]
        if unseen:
            return max(unseen, key=lambda case: case.doubt or 0)
        return next(iter(waiting or others), None)

    def suits(self, labels: tuple[str, ...]) -> bool:
        """Whether a model with these labels is one for this study."""
        own = self.template.labels if self.template else ()
        return set(map(label_key, labels)) <= set(map(label_key, own))

    def set_template(self, template: Template) -> None:
        """Save the study's template. No point file changes until its case is edited."""
        path = self.folder / TEMPLATE_NAME
        if path.exists():
            back_up(path)
        write_template(path, template)
        self._use_template(template)

    def take_prediction(self, case: StudyCase, prediction: Prediction) -> None:
        """Save a prediction for a case's pending points."""
        case.refresh()
        case.save(merged(case.arranged, prediction))

    def add_case(self, image: Path) -> StudyCase:
        """List an image that has just been put in the folder."""
        entry = Entry(image_stem(image), ImageFile(image, self.options))
        path = self._points_path(entry, False)
        self.cases.append(StudyCase(entry.name, entry.image, path, template=self.template))
        return self.cases[-1]

    def write_record(self) -> None:
        """Keep the image options and the model's doubts for the next sitting."""
        doubts = {case.name: case.doubt for case in self.cases if case.doubt is not None}
        record = {"options": asdict(self.options), "doubts": doubts, "model": self._model_time}
        write_bytes(self._record_path, json.dumps(record, indent=1).encode())

    def _refuse_to_move_stacks(self, before: ImageOptions) -> None:
        """A stack's frame comes from the options, so its points would slip off the anatomy."""
        if not before.stack or replace(self.options, series=before.series) == before:
            return
        for entry in take_inventory(self.folder, before).entries:
            points = entry.annotation and entry.annotation.points
            # Only points that were saved here have a calibration. Others may need the change.
            if entry.image.path.is_dir() and points and points.landmarks.mm_per_unit:
                raise InputError(
                    f"{entry.name}: its points were placed with the present pixel size and slice "
                    "order, and would not fit others; to change those, move the points away first"
                )

    def _use_template(self, template: Template | None) -> None:
        self.template = template
        for case in self.cases:
            case.template = template

    @property
    def _record_path(self) -> Path:
        return self.folder / PRIVATE_FOLDER / "study.json"

    def _read_record(self) -> tuple[ImageOptions, dict[str, float], int | None]:
        if not self._record_path.exists():
            return ImageOptions(), {}, None
        try:
            record = json.loads(self._record_path.read_bytes())
            doubts = {name: float(doubt) for name, doubt in record["doubts"].items()}
            return ImageOptions(**record["options"]), doubts, record["model"]
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise InputError(f"{self._record_path}: it is damaged; delete it") from error

    def _read_template(self) -> Template | None:
        if (self.folder / TEMPLATE_NAME).exists():
            return read_template(self.folder / TEMPLATE_NAME)
        with suppress(InputError):
            return common_template([case.landmarks for case in self.cases if case.landmarks])
        return None

    def _points_path(self, entry: Entry, shares_its_stem: bool) -> Path:
        annotation, image = entry.annotation, entry.image.path
        if annotation and points_suffix(annotation.path).endswith(".json"):
            return annotation.path
        name = image.name if shares_its_stem else image_stem(image)
        return (image if image == self.folder else image.parent) / f"{name}.mrk.json"


def _stem_key(image: Path) -> tuple[Path, str]:
    return image.parent, label_key(image_stem(image))
