"""Every scan that some paths lead to, with its points if it has any."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..core.errors import InputError
from ..core.landmarks import Point, State
from ..files.atomic import PathLike
from ..files.images import ImageFile, ImageOptions
from ..files.point_ids import UNMOVED, has_moved
from ..files.reading import NotPoints
from .case_table import CaseRow, read_case_table
from .discovery import Contents, discover, is_point_file, unique_names
from .labels import label_key, listed
from .pairing import Annotation, pair, read_annotations

Paths = PathLike | Iterable[PathLike]


@dataclass(frozen=True)
class Entry:
    """A scan. Its name is unique, and safe as a file name."""

    name: str
    image: ImageFile
    annotation: Annotation | None = None
    subject: str | None = None


@dataclass
class Inventory:
    """Scans, and remarks on the files that did not pair.

    Attributes:
        problems: Annotations that were asked for but cannot be used.
        strays: Annotations that pair with no image.
        subjects: By image, from case tables that were merely found in a folder.
    """

    entries: list[Entry] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    strays: list[Annotation] = field(default_factory=list)
    subjects: dict[Path, str] = field(default_factory=dict)


def as_paths(paths: Paths) -> list[Path]:
    """One path or several, absolute and each once."""
    several = [paths] if isinstance(paths, str | os.PathLike) else paths
    return list(dict.fromkeys(Path(os.path.normpath(Path(p).absolute())) for p in several))


def take_inventory(
    paths: Paths, options: ImageOptions | None = None, frame: str | None = None
) -> Inventory:
    """Pair the images and points in folders, case tables, TPS files and single files."""
    options = options or ImageOptions()
    inventory, given, annotations, roots = Inventory(), Contents(), [], []
    for path in as_paths(paths):
        if not path.exists():
            raise InputError(f"{path}: there is no such file or folder")
        if path.is_dir():
            found = discover(path, options)
            roots.append(path)
            given.images += found.images
            given.point_files += found.point_files
        elif (rows := read_case_table(path, options)) is not None:
            inventory.entries += _table_entries(rows, frame)
        elif is_point_file(path):
            annotations += read_annotations(path, frame)
            if annotations[-1].error:
                raise InputError(annotations[-1].error)
        else:
            given.images.append(path)
    read = {annotation.path for annotation in annotations}
    for path in dict.fromkeys(given.point_files):
        annotations += [] if path in read else _annotations_if_any(path, frame, inventory)
    _pair_up(list(dict.fromkeys(given.images)), annotations, roots, options, frame, inventory)
    names = unique_names([entry.image.path for entry in inventory.entries])
    pairs = zip(inventory.entries, names, strict=True)
    inventory.entries = [replace(entry, name=name) for entry, name in pairs]
    return inventory


def _annotations_if_any(path: Path, frame: str | None, inventory: Inventory) -> list[Annotation]:
    try:
        return read_annotations(path, frame)
    except NotPoints as error:
        if path.name.lower().endswith(".mrk.json"):
            inventory.notes.append(str(error))
        else:
            _take_subjects(path, inventory)
        return []


def _take_subjects(path: Path, inventory: Inventory) -> None:
    """Tested on a scan of a subject that it has learned, a model seems better than it is."""
    try:
        rows = read_case_table(path, ImageOptions())
    except InputError as error:
        inventory.notes.append(str(error))
        return
    if rows is not None:
        inventory.subjects |= {row.image.path: row.subject for row in rows if row.subject}
        inventory.notes.append(
            f"{path.name} is a case table; to use more than its subjects, "
            "give it in place of its folder"
        )


def _table_entries(rows: list[CaseRow], frame: str | None) -> list[Entry]:
    files = {row.landmarks for row in rows if row.landmarks}
    read = {path: read_annotations(path, frame) for path in files}
    images = list({row.image.path for row in rows})
    paired = {path: pair(images, found) for path, found in read.items() if len(found) > 1}
    entries = []
    for row in rows:
        annotation = read[row.landmarks][0] if row.landmarks else None
        if row.landmarks in paired:
            error = f"{row.landmarks}: none of its specimens names {row.image.path.name}"
            absent = [[Annotation(row.landmarks, None, error)]]
            annotation = paired[row.landmarks].get(row.image.path, absent)[0][0]
        entries.append(Entry("", row.image, annotation, row.subject))
    return entries


def images_near(annotations: list[Annotation], options: ImageOptions) -> list[Path]:
    """Where to look for the images of point files that were given alone."""
    folders = dict.fromkeys(annotation.path.parent for annotation in annotations)
    named = [a.place for a in annotations if a.place != a.path and os.path.isfile(a.place)]  # noqa: PTH113
    nearby = [image for folder in folders for image in _discover_quietly(folder, options).images]
    return list(dict.fromkeys(named + nearby))


def _discover_quietly(folder: Path, options: ImageOptions) -> Contents:
    """Nobody asked for these subfolders, so one that cannot be read is no error."""
    try:
        return discover(folder, options, depth=1)
    except InputError:
        return discover(folder, options, depth=0)


def _pair_up(
    images: list[Path],
    annotations: list[Annotation],
    roots: list[Path],
    options: ImageOptions,
    frame: str | None,
    inventory: Inventory,
) -> None:
    searched, offered = images or images_near(annotations, options), annotations
    if not annotations:
        # Images that were given alone find their points beside them, where others' lie too.
        folders = dict.fromkeys(image.parent for image in images if image.parent not in roots)
        beside = [discover(folder, options, depth=0) for folder in folders]
        others = [i for folder in folders for i in _discover_quietly(folder, options).images]
        searched = list(dict.fromkeys(images + others))
        files = [path for found in beside for path in found.point_files]
        offered = [a for path in files for a in _annotations_if_any(path, frame, Inventory())]
    claims = pair(searched, offered, roots)
    for image in images or [image for image in searched if image in claims]:
        chosen = _choose(image, claims[image], inventory) if image in claims else None
        subject = inventory.subjects.get(image)
        inventory.entries.append(Entry("", ImageFile(image, options), chosen, subject))
    claimed = {a for groups in claims.values() for group in groups for a in group}
    inventory.strays = strays = [
        annotation for annotation in annotations if annotation not in claimed
    ]
    inventory.notes += [stray.error for stray in strays if stray.error]
    if titles := [stray.title for stray in strays if not stray.error]:
        inventory.notes.append(f"No single image pairs with: {listed(titles)}")


def _choose(image: Path, groups: list[list[Annotation]], inventory: Inventory) -> Annotation | None:
    best = groups[0][0]
    rivals = [a for group in groups for a in group if a.by_a_person and _differ(a, best)]
    if tied := [a for a in rivals if a in groups[0] and a.path != best.path]:
        inventory.problems.append(
            f"{image.name}: both {best.path} and {tied[0].path} claim it; give only one of them"
        )
        return None
    if rivals:
        passed = listed([rival.title for rival in rivals])
        inventory.notes.append(f"{image.name}: took {best.title}, and passed over {passed}")
    return with_lost_states(best, [other for group in groups for other in group])


def with_lost_states(chosen: Annotation, claims: list[Annotation]) -> Annotation:
    """An export that drops the states, as Slicer's to CSV does, makes no prediction a person's."""
    if chosen.points is None:
        return chosen
    guesses = {
        label_key(point.label): point
        for claim in claims
        if claim is not chosen and claim.points and claim.points.frame is chosen.points.frame
        for point in claim.points.landmarks
        if point.position and point.state in UNMOVED
    }

    def restored(point: Point) -> Point:
        guess = guesses.get(label_key(point.label))
        if guess is None or point.position is None or point.state is not State.MANUAL:
            return point
        copy = replace(guess, position=point.position)
        return point if has_moved(copy) else copy

    landmarks = chosen.points.landmarks
    landmarks = replace(landmarks, points=tuple(map(restored, landmarks)))
    return replace(chosen, points=replace(chosen.points, landmarks=landmarks))


def _differ(first: Annotation, second: Annotation) -> bool:
    if not first.points or not second.points:
        return first is not second
    return first.points.landmarks.points != second.points.landmarks.points
