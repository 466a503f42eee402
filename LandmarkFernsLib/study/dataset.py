"""From the paths that a user gives to cases for training, or to images for predicting."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..core.case import Case
from ..core.errors import InputError
from ..core.image import Image
from ..core.landmarks import Landmarks
from ..core.template import Template
from ..files.images import ImageFile, ImageOptions
from ..files.point_sets import PointSet
from ..files.reading import naming
from .case_table import read_case_table
from .discovery import discover, is_point_file, unique_names
from .inventory import Entry, Paths, as_paths, take_inventory
from .labels import arrange, common_template, listed

_FEWEST_PIXELS_SPANNED = 8


@dataclass(frozen=True)
class Dataset:
    """Cases with the same labels in the same order.

    Attributes:
        notes: Lines for the user: what was paired and what was not, and then the problems.
        problems: The notes that tell of an annotation which could not be used, in whole or part.
    """

    cases: tuple[Case, ...]
    notes: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()


def load_cases(
    paths: Paths,
    template: Template | None = None,
    options: ImageOptions | None = None,
    frame: str | None = None,
) -> Dataset:
    """Pair images with points, and points with each other. No voxels are read.

    Args:
        paths: Folders, case tables, point files or images.
        template: The labels to pair with; by default those that the files agree on.
        options: How to read the images.
        frame: What coordinates mean in files that do not say.
    """
    inventory = take_inventory(paths, options, frame)
    notes, problems = list(inventory.notes), list(inventory.problems)
    read = []
    for entry in inventory.entries:
        if not entry.annotation:
            continue
        try:
            read.append(case_of(entry))
        except InputError as error:
            problems.append(str(error))
    if not read:
        where = listed([str(path) for path in as_paths(paths)])
        reason = "; ".join([f"{where}: no image there has landmarks", *notes[:1]])
        raise InputError(problems[0] if problems else reason)
    with naming(listed([case.name for case in read])):
        template = template or common_template([case.landmarks for case in read])
    cases = []
    remarks: dict[str, list[str]] = {}
    for case in read:
        try:
            arranged = arrange(case.landmarks, template)
        except InputError as error:
            problems.append(f"{case.name}: {error}")
            continue
        cases.append(replace(case, landmarks=arranged.landmarks))
        problems += [f"{case.name}: {problem}" for problem in arranged.problems]
        for remark in (*case.landmarks.notes, *arranged.notes):
            remarks.setdefault(remark, []).append(case.name)
    if not cases:
        raise InputError(problems[0])
    notes += [f"{listed(names)}: {remark}" for remark, names in remarks.items()]
    summary = _summary(inventory.entries, len(cases))
    return Dataset(tuple(cases), (*summary, *notes, *problems), tuple(problems))


def dataset_of(cases: Sequence[Case], template: Template | None) -> Dataset:
    """Cases in memory, with their points in the template's order if there is one."""
    if template is None:
        return Dataset(tuple(cases))
    ordered, problems = [], []
    for case in cases:
        with naming(case.name):
            arranged = arrange(case.landmarks, template)
        ordered.append(replace(case, landmarks=arranged.landmarks))
        problems += [f"{case.name}: {problem}" for problem in arranged.problems]
    return Dataset(tuple(ordered), tuple(problems), tuple(problems))


def case_of(entry: Entry) -> Case:
    """An annotated scan with its points in the image's frame, labelled as in their file."""
    annotation, image = entry.annotation, replace(entry.image, mirrored=False)
    if annotation is None or annotation.error or annotation.points is None:
        raise InputError(annotation.error if annotation else f"{image.path}: it has no points")
    if not image.path.exists():
        raise InputError(f"{image.path}: there is no such file or folder")
    header = image.header() if annotation.points.needs_image else None
    with naming(annotation.path):
        landmarks = _on_image(annotation.points, header)
    if image.options.pixel_size and landmarks.mm_per_unit:
        landmarks = replace(landmarks, mm_per_unit=None)
    image = replace(entry.image, mm_per_unit=landmarks.mm_per_unit)
    return Case(entry.name, image, image.mirror(landmarks), entry.subject)


def _on_image(points: PointSet, header: Image | None) -> Landmarks:
    placed = points.landmarks.positions[np.isfinite(points.landmarks.positions[:, 0])]
    span = np.ptp(placed, axis=0).max() if len(placed) > 2 else np.inf
    if points.frame.in_pixels and span < _FEWEST_PIXELS_SPANNED:
        raise InputError(f"its points span only {span:.2g} pixels; save them unscaled, in pixels")
    return points.to_lps(header)


def _summary(entries: list[Entry], usable: int) -> list[str]:
    lines = [f"Paired {usable} of {len(entries)} images with their points."]
    if bare := [entry.name for entry in entries if not entry.annotation]:
        lines.append(f"No points for: {listed(bare)}")
    if left := [entry.name for entry in entries if entry.image.mirrored]:
        lines.append(f"Left sides, mirrored to the right: {listed(left)}")
    return lines


def find_images(paths: Paths, options: ImageOptions | None = None) -> list[tuple[str, ImageFile]]:
    """The images in files, folders, case tables and TPS files, each with a unique name.

    A file that is missing or unreadable is listed too, and fails when it is loaded.
    """
    options = options or ImageOptions()
    images: list[ImageFile] = []
    for path in as_paths(paths):
        images += _images_at(path, options)
    images = list(dict.fromkeys(images))
    if not images:
        raise InputError(f"{listed([str(path) for path in as_paths(paths)])}: no images there")
    return list(zip(unique_names([image.path for image in images]), images, strict=True))


def _images_at(path: Path, options: ImageOptions) -> list[ImageFile]:
    if path.is_dir():
        return [ImageFile(image, options) for image in discover(path, options).images]
    if not is_point_file(path):
        return [ImageFile(path, options)]
    if (rows := read_case_table(path, options)) is not None:
        return [row.image for row in rows]
    inventory = take_inventory(path, options)
    absent = [ImageFile(stray.place, options) for stray in inventory.strays if stray.place != path]
    return [_calibrated(entry) for entry in inventory.entries] + absent


def _calibrated(entry: Entry) -> ImageFile:
    """The image, with the scale that a TPS file gives it."""
    try:
        points = entry.annotation.points if entry.annotation else None
        if points and points.landmarks.mm_per_unit:
            return replace(entry.image, mm_per_unit=points.to_lps(entry.image.header()).mm_per_unit)
    except InputError:
        pass  # Loading the image will fail with the reason.
    return entry.image
