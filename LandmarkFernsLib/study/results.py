"""The point files of an output or study folder, as they are now."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from ..core.errors import InputError
from ..core.landmarks import Landmarks, State
from ..core.progress import Progress, silent, tracked
from ..files.atomic import PathLike
from ..files.images import ImageFile, ImageOptions
from ..files.points import ONE_SPECIMEN, points_stem, points_suffix, read_point_sets, read_points
from ..files.reading import NotPoints
from .discovery import MAX_DEPTH, discover, unique_names
from .image_changes import was_replaced
from .output_folder import Facts, OutputFolder
from .pairing import Annotation, pair
from .predicting import Failure


@dataclass(frozen=True)
class StudyScan:
    """One scan's current points.

    Attributes:
        image: None if it cannot be found.
        path: The point file.
        doubt: The model's, about 1 for an ordinary scan; 0 once no point awaits a person.
        notes: What the model remarked.
    """

    name: str
    image: ImageFile | None
    path: Path
    landmarks: Landmarks
    doubt: float = 0.0
    recognised: bool = True
    notes: tuple[str, ...] = ()


@dataclass
class Results:
    """A folder's scans by name, and the point files that could not be read."""

    scans: list[StudyScan] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def least_sure(self) -> list[StudyScan]:
        """The scans, those that most need a look first."""
        return sorted(self.scans, key=lambda scan: -scan.doubt)


def image_facts(image: ImageFile, folder: Path) -> Facts:
    """How to find and read an image again, even if it has moved together with `folder`."""
    places = [str(image.path.absolute())]
    with suppress(ValueError):  # Windows has no relative path to another drive.
        places.insert(0, os.path.relpath(image.path.resolve(), folder.resolve()))
    return asdict(image) | {"path": places}


def _recorded_image(facts: Facts, resolved_folder: Path) -> ImageFile | None:
    with suppress(LookupError, TypeError, ValueError):
        values = facts["image"]
        for place in values["path"]:
            path = Path(os.path.normpath(resolved_folder / place))
            if path.exists():
                return ImageFile(
                    **values | {"path": path, "options": ImageOptions(**values["options"])}
                )
    return None


def point_files(
    folder: Path, images: Mapping[str, ImageFile], depth: int = 0
) -> dict[str, list[Path]]:
    """The Slicer point files in a folder, by the name of their image or else by their own."""
    paths = _slicer_files(folder, depth)
    names = {image.path: name for name, image in images.items()}
    strays = [Annotation(p, None) for p in paths if depth or points_stem(p) not in images]
    claims = pair(list(names), strays, [folder], by_name_only=not depth) if strays else {}
    owners = {a.path: names[image] for image, groups in claims.items() for g in groups for a in g}
    files: dict[str, list[Path]] = {}
    for path in sorted(paths, key=lambda path: list(ONE_SPECIMEN).index(points_suffix(path))):
        files.setdefault(owners.get(path, points_stem(path)), []).append(path)
    return dict(sorted(files.items()))


def _slicer_files(folder: Path, depth: int) -> list[Path]:
    found = discover(folder, ImageOptions(), depth).point_files if folder.is_dir() else []
    return [path for path in found if _holds_one_specimen(path)]


def _holds_one_specimen(path: Path) -> bool:
    if points_suffix(path) == ".json":  # Templates and scanners' sidecars share this extension.
        try:
            read_point_sets(path)
        except InputError:
            return False
    return points_suffix(path) in ONE_SPECIMEN


def images_of(folder: OutputFolder, options: ImageOptions, depth: int = 0) -> dict[str, ImageFile]:
    """The images of a folder's point files, by name: those recorded, and those that lie there."""
    own = _slicer_files(folder.path, depth)
    resolved = folder.path.resolve()
    images = {
        points_stem(path): image
        for path in own
        if (image := _recorded_image(folder.latest_facts(path.name), resolved))
    }
    inside = discover(folder.path, options, depth).images if folder.path.is_dir() else []
    if not depth and any(points_stem(path) not in images for path in own):
        with suppress(InputError):  # Beside folders of slices lies whatever else the user keeps.
            inside += [p for p in discover(folder.path, options, 1).images if p.is_dir()]
        inside = list(dict.fromkeys(inside))
    pairs = zip(unique_names(inside), inside, strict=True)
    return {name: ImageFile(path, options) for name, path in pairs} | images


def read_results(
    folder: OutputFolder | PathLike,
    options: ImageOptions | None = None,
    images: Mapping[str, ImageFile] | None = None,
    progress: Progress = silent,
) -> Results:
    """Read every scan's point file. Subfolders count only if the folder itself has none.

    Args:
        options: How to read images that lie in the folder, or a `pixel_size` for all.
        images: Images by name, besides those in the folder and those recorded by `predict`.
    """
    folder = folder if isinstance(folder, OutputFolder) else OutputFolder(folder)
    options = options or ImageOptions()
    if not folder.path.is_dir():
        raise InputError(f"{folder.path}: there is no such folder")
    depth = 0 if _slicer_files(folder.path, 0) else MAX_DEPTH
    known = images_of(folder, options, depth) | dict(images or {})
    results, files = Results(), point_files(folder.path, known, depth)
    for name, paths in tracked(files.items(), "Reading the points", len(files), progress):
        # What a person made or edited outranks a prediction.
        personal = [path for path in paths if paths[1:] and folder.is_protected(path.name)]
        chosen, *others = personal or paths[:1]
        if others:
            results.notes.append(f"{name}: took {chosen.name}, and passed over {others[0].name}")
        image = known.get(name)
        if image and options.pixel_size:
            image = replace(image, options=replace(image.options, pixel_size=options.pixel_size))
        try:
            results.scans.append(_read_scan(name, image, chosen, folder))
        except NotPoints:
            continue
        except InputError as error:
            results.failures.append(Failure(name, str(error)))
    return results


def _read_scan(name: str, image: ImageFile | None, path: Path, folder: OutputFolder) -> StudyScan:
    landmarks, facts = read_points(path, image), folder.latest_facts(path.name)
    if image and was_replaced(image.path, facts.get("fingerprint"), path):
        raise InputError(
            f"{path}: left out of the tables, since its image has been replaced; move it away if "
            "it is another scan's, or check it and save it again"
        )
    in_file = landmarks.mm_per_unit
    set_with_ruler = in_file not in (None, facts.get("mm_per_unit", in_file))
    if image and not set_with_ruler and (image.options.pixel_size or not in_file):
        with suppress(InputError):  # Points outlive their image.
            landmarks = replace(landmarks, mm_per_unit=image.header().mm_per_unit)
        if image.options.pixel_size and path.parent == folder.path:
            # The point file is not rewritten, so the folder remembers the calibration.
            calibrated = {"image": image_facts(image, folder.path), "mm_per_unit": in_file}
            folder.amend(path.name, calibrated)
    if all(point.state is not State.PREDICTED for point in landmarks):
        return StudyScan(name, image, path, landmarks)
    touched = any(point.state is not State.PREDICTED for point in landmarks)
    doubt, recognised = facts.get("doubt", 1.0), touched or facts.get("recognised", True)
    return StudyScan(name, image, path, landmarks, doubt, recognised, tuple(facts.get("notes", ())))
