"""The point files of an output or study folder, as they are now."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..core.errors import InputError
from ..core.landmarks import Landmarks, State
from ..core.progress import Progress, silent, tracked
from ..files.images import ImageFile, ImageOptions
from ..files.points import ONE_SPECIMEN, points_stem, points_suffix, read_point_sets, read_points
from ..files.reading import NotPoints
from .discovery import MAX_DEPTH, Contents, discover, unique_names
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


def image_facts(image: ImageFile, folder: OutputFolder) -> Facts:
    """How to find and read an image again, even if it has moved together with `folder`."""
    places = [str(image.path.absolute())]
    with suppress(ValueError):  # Windows has no relative path to another drive.
        places.insert(0, os.path.relpath(os.path.realpath(image.path), folder.resolved))
    return vars(image) | {"path": places, "options": dict(vars(image.options))}


def _recorded_image(folder: OutputFolder, file_name: str) -> ImageFile | None:
    with suppress(LookupError, TypeError, ValueError):
        values = folder.latest_facts(file_name)["image"]
        for place in values["path"]:
            path = Path(os.path.normpath(folder.resolved / place))
            if path.exists():
                return ImageFile(
                    **values | {"path": path, "options": ImageOptions(**values["options"])}
                )
    return None


class Listing:
    """One look at a folder's point files and images.

    Attributes:
        stems: The name of each Slicer point file, without its extension.
    """

    def __init__(self, folder: OutputFolder, options: ImageOptions, depth: int = 0) -> None:
        self._folder, self._options, self._depth = folder, options, depth
        found = discover(folder.path, options, depth) if folder.path.is_dir() else Contents()
        self._images = found.images
        paths = sorted(filter(_holds_one_specimen, found.point_files), key=_preference)
        self.stems = {path: points_stem(path) for path in paths}

    def images(self, given: Mapping[str, ImageFile]) -> dict[str, ImageFile]:
        """By name: the images that lie in the folder, those recorded, and those given."""
        named = {
            stem: image
            for path, stem in reversed(self.stems.items())  # The preferred file has the last word.
            if stem not in given and (image := _recorded_image(self._folder, path.name))
        } | dict(given)
        inside = list(self._images)
        if not self._depth and any(stem not in named for stem in self.stems.values()):
            with suppress(InputError):  # Beside folders of slices lies whatever else people keep.
                below = discover(self._folder.path, self._options, 1).images
                inside = list(dict.fromkeys([*inside, *filter(Path.is_dir, below)]))
        pairs = zip(unique_names(inside), inside, strict=True)
        return {name: ImageFile(path, self._options) for name, path in pairs} | named

    def point_files(self, images: Mapping[str, ImageFile]) -> dict[str, list[Path]]:
        """The point files, by the name of their image or else by their own."""
        nested, owners = self._depth > 0, {}
        strays = [Annotation(p, None) for p, s in self.stems.items() if nested or s not in images]
        if strays:
            names = {image.path: name for name, image in images.items()}
            claims = pair(list(names), strays, [self._folder.path], by_name_only=not nested)
            owners = {a.path: names[i] for i, groups in claims.items() for g in groups for a in g}
        files: dict[str, list[Path]] = {}
        for path, stem in self.stems.items():
            files.setdefault(owners.get(path, stem), []).append(path)
        return dict(sorted(files.items()))


def _preference(path: Path) -> int:
    return list(ONE_SPECIMEN).index(points_suffix(path))


def _holds_one_specimen(path: Path) -> bool:
    suffix = points_suffix(path)
    if suffix == ".json":  # Templates and scanners' sidecars share this extension.
        try:
            read_point_sets(path)
        except InputError:
            return False
    return suffix in ONE_SPECIMEN


def read_results(
    folder: OutputFolder,
    options: ImageOptions | None = None,
    images: Mapping[str, ImageFile] | None = None,
    just_written: Mapping[str, Landmarks] | None = None,
    progress: Progress = silent,
) -> Results:
    """Read every scan's point file. Subfolders count only if the folder itself has none.

    Args:
        options: How to read images that lie in the folder, or a `pixel_size` for all.
        images: Images by name, besides those in the folder and those recorded by `predict`.
        just_written: The points of files, by file name, that need no parsing if still untouched.
    """
    options = options or ImageOptions()
    if not folder.path.is_dir():
        raise InputError(f"{folder.path}: there is no such folder")
    listing = Listing(folder, options)
    if not listing.stems:
        listing = Listing(folder, options, MAX_DEPTH)
    known = listing.images(images or {})
    results, files = Results(), listing.point_files(known)
    for name, paths in tracked(files.items(), "Reading the points", len(files), progress):
        # What a person made or edited outranks a prediction.
        personal = [path for path in paths if paths[1:] and folder.is_protected(path.name)]
        chosen, *others = personal or paths[:1]
        if others:
            results.notes.append(f"{name}: took {chosen.name}, and passed over {others[0].name}")
        image = known.get(name)
        if image and options.pixel_size:
            image = replace(image, options=replace(image.options, pixel_size=options.pixel_size))
        written = (just_written or {}).get(chosen.name)
        try:
            results.scans.append(_read_scan(name, image, chosen, folder, written))
        except NotPoints:
            continue
        except InputError as error:
            results.failures.append(Failure(name, str(error)))
    return results


def _read_scan(
    name: str, image: ImageFile | None, path: Path, folder: OutputFolder, written: Landmarks | None
) -> StudyScan:
    untouched = written if written and folder.is_as_last_written(path.name) else None
    landmarks, facts = untouched or read_points(path, image), folder.latest_facts(path.name)
    if image and was_replaced(image.path, facts.get("fingerprint"), path):
        raise InputError(
            f"{path}: left out of the tables, since its image has been replaced; move it away if "
            "it is another scan's, or check it and save it again"
        )
    if image and not untouched:
        landmarks = _calibrated(landmarks, image, path, folder)
    waiting = [point.state is State.PREDICTED for point in landmarks]
    if not any(waiting):
        return StudyScan(name, image, path, landmarks)
    doubt, recognised = facts.get("doubt", 1.0), not all(waiting) or facts.get("recognised", True)
    return StudyScan(name, image, path, landmarks, doubt, recognised, tuple(facts.get("notes", ())))


def _calibrated(
    landmarks: Landmarks, image: ImageFile, path: Path, folder: OutputFolder
) -> Landmarks:
    in_file, pixel_size = landmarks.mm_per_unit, image.options.pixel_size
    recorded = folder.latest_facts(path.name).get("mm_per_unit", in_file)
    set_with_ruler = in_file not in (None, recorded)
    if set_with_ruler or (in_file and not pixel_size):
        return landmarks
    with suppress(InputError):  # Points outlive their image.
        landmarks = replace(landmarks, mm_per_unit=image.header().mm_per_unit)
    if pixel_size and path.parent == folder.path:
        # The point file is not rewritten, so the folder remembers the calibration.
        folder.amend(path.name, {"image": image_facts(image, folder), "mm_per_unit": in_file})
    return landmarks
