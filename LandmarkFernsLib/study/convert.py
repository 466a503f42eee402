"""Converting point files from one format to another."""

import re
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

from ..core.errors import InputError
from ..core.template import Template
from ..files.atomic import PathLike, write_bytes
from ..files.images import ImageFile, ImageOptions, image_stem
from ..files.point_sets import Frame, PointSet
from ..files.points import (
    MANY_SPECIMENS,
    format_point_sets,
    points_stem,
    points_suffix,
    read_point_sets,
    tps_specimen,
)
from ..files.reading import naming
from .discovery import numbered_apart
from .inventory import as_paths, images_near
from .labels import arrange, listed
from .output_folder import back_up
from .pairing import Annotation, pair

_UNSAFE = re.compile(
    r'[\x00-\x1f<>:"/\\|?*]|^\.|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))', re.IGNORECASE
)
_LONGEST_NAME = 60


@dataclass(frozen=True)
class Conversion:
    """The files that were written, and remarks for the user."""

    written: tuple[Path, ...]
    notes: tuple[str, ...]


def convert(
    source: PathLike,
    target: PathLike,
    template: Template | None = None,
    options: ImageOptions | None = None,
    frame: str | None = None,
    image: PathLike | None = None,
    overwrite: bool = False,
) -> Conversion:
    """Convert by extension. Several specimens become `out/NAME.fcsv` for a target `out.fcsv`.

    Args:
        source: The point file to read.
        target: The point file to write.
        template: Gives the points names, order and descriptions.
        options: How to read the images.
        frame: What the coordinates mean, if the file does not say.
        image: The points' image; by default it is looked for beside them.
        overwrite: Replace existing files, after backing them up.
    """
    options, (path,), suffix = options or ImageOptions(), as_paths(source), points_suffix(target)
    sets = read_point_sets(source, frame)
    images = _images_of(path, sets, image, options)
    names = numbered_apart([_name(s, path, n, len(sets)) for n, s in enumerate(sets, start=1)])
    remarks: dict[str, list[str]] = {}
    converted = []
    for name, found, its_image in zip(names, sets, images, strict=True):
        with naming(source if len(sets) == 1 else f"{source}: {name}"):
            specimen = _named(found, template)
            specimen = _placed(replace(specimen, name=name), its_image, options, suffix)
            if suffix and suffix not in MANY_SPECIMENS:
                specimen.to_lps(None)  # Slicer's formats must state a frame.
        converted.append(specimen)
        for remark in (*specimen.landmarks.notes, *_frame_remarks(specimen, suffix)):
            remarks.setdefault(remark, []).append(name)
    if suffix in MANY_SPECIMENS or len(sets) == 1 or not suffix:
        files = {Path(target): format_point_sets(target, converted)}
    else:
        folder = Path(target).with_name(points_stem(target) or "points")
        files = {folder / (s.name + suffix): format_point_sets(target, [s]) for s in converted}
    existing = [file for file in files if file.exists()]
    if existing and not overwrite:
        raise InputError(f"{existing[0]}: it exists; to replace it, give --overwrite")
    notes = [f"{listed(some)}: {remark}" for remark, some in remarks.items()]
    if backups := [back_up(file) for file in existing]:
        notes.append(f"Copies of what was replaced are in {backups[0].parents[1]}")
    for file, content in files.items():
        write_bytes(file, content)
    return Conversion(tuple(files), tuple(notes))


def _images_of(
    path: Path, sets: list[PointSet], image: PathLike | None, options: ImageOptions
) -> list[ImageFile | None]:
    if image is not None:
        if len(sets) > 1:
            raise InputError(f"{path}: it holds {len(sets)} specimens, so one image is not enough")
        return [ImageFile(Path(image), options)]
    annotations = [Annotation(path, found, alone=len(sets) == 1) for found in sets]
    claims = pair(images_near(annotations, options), annotations, by_name_only=True)
    owners = {a: owner for owner, groups in claims.items() for group in groups for a in group}
    return [ImageFile(owners[a], options) if a in owners else None for a in annotations]


def _name(specimen: PointSet, path: Path, number: int, count: int) -> str:
    """A name from inside the file, made unable to lead out of a folder."""
    name = image_stem(PureWindowsPath(specimen.image).name or "?") if specimen.image else ""
    name = name or specimen.name or points_stem(path) + (f"_{number}" if count > 1 else "")
    return _UNSAFE.sub("_", name)[:_LONGEST_NAME] if count > 1 else name


def _named(specimen: PointSet, template: Template | None) -> PointSet:
    if template is None:
        return specimen
    arranged = arrange(specimen.landmarks, template)
    if arranged.problems:
        raise InputError(arranged.problems[0])
    notes = specimen.landmarks.notes + arranged.notes
    return replace(specimen, landmarks=replace(arranged.landmarks, notes=notes))


def _placed(
    specimen: PointSet, image: ImageFile | None, options: ImageOptions, suffix: str
) -> PointSet:
    """In the image's frame if there is an image, and otherwise as written."""
    landmarks = specimen.landmarks
    if suffix != ".tps":
        points = (replace(p, label=p.label or str(n)) for n, p in enumerate(landmarks, start=1))
        landmarks = replace(landmarks, points=tuple(points))
    if options.pixel_size and specimen.frame.in_pixels:
        landmarks = replace(landmarks, mm_per_unit=options.pixel_size)
    specimen = replace(specimen, landmarks=landmarks)
    if image is None or specimen.frame is Frame.UNKNOWN:
        return specimen
    header = image.header()
    landmarks = specimen.to_lps(header)
    if options.pixel_size or not landmarks.mm_per_unit:
        landmarks = replace(landmarks, mm_per_unit=header.mm_per_unit)
    if suffix == ".tps":
        return tps_specimen(specimen.name, landmarks, image)
    return PointSet(landmarks, name=specimen.name)


def _frame_remarks(specimen: PointSet, suffix: str) -> list[str]:
    if specimen.frame is Frame.UNKNOWN:
        return ["the file states no frame, so coordinates stay as written; --frame names one"]
    if specimen.frame.in_pixels and (suffix != ".tps" or specimen.frame is Frame.PIXELS_DOWN):
        edge = "up from the bottom" if specimen.frame is Frame.PIXELS_UP else "down from the top"
        return [f"no image was found, so coordinates stay pixels, with y {edge}"]
    return []
