"""Deciding which points belong to which image."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from operator import eq
from pathlib import Path, PureWindowsPath

from ..core.errors import InputError
from ..core.landmarks import State
from ..files.images import image_stem
from ..files.point_sets import PointSet
from ..files.points import READERS, points_stem, points_suffix, read_point_sets
from ..files.reading import NotPoints
from .discovery import qualified_name
from .labels import label_key

_WORD = r"(lms?|landmarks?|points?|pts|fiducials?|fids?|afids|markups?|annotations?|manual|gt)"
_AFFIX = re.compile(rf"([_\-. ]+{_WORD}\d*)+$|^{_WORD}[_\-. ]+")
_DIGITS = re.compile(r"\d+")
_OVERLAY = re.compile(r"[_\-. ](seg|segmentation|mask|labels?|labelmap)$", re.IGNORECASE)

_Namesakes = dict[Path | str, set[Path]]
"""Images of one name, by each folder that they lie in or below, and by their own folder's name."""


@dataclass(frozen=True, eq=False)
class Annotation:
    """One specimen of a point file, or the reason why the file cannot be read.

    Attributes:
        alone: The file holds no other specimen, so its own name may tell the image.
    """

    path: Path
    points: PointSet | None
    error: str = ""
    alone: bool = True

    @property
    def specimen(self) -> str:
        """What its file calls it."""
        return (self.points.image or self.points.name) if self.points else ""

    @property
    def title(self) -> str:
        """How messages call it."""
        if self.alone or not self.points:
            return self.path.name
        return f"{self.specimen or 'a specimen'} in {self.path.name}"

    @property
    def place(self) -> Path:
        """Where its image would be, going by the file alone."""
        if not self.points or not self.points.image:
            return self.path
        return named_path(self.path.parent, self.points.image)

    @property
    def by_a_person(self) -> bool:
        """False if it holds nothing but predictions and unplaced points."""
        points = self.points.landmarks if self.points else None
        return points is None or any(p.position and p.state is not State.PREDICTED for p in points)


def named_path(folder: Path, name: str) -> Path:
    """The path that a table or TPS file in `folder` names, with slashes of either kind."""
    return Path(os.path.normpath(folder / name.replace("\\", "/").replace("\0", "")))


def read_annotations(path: Path, frame: str | None) -> list[Annotation]:
    """A file's specimens. A table or JSON file of something else raises `NotPoints`."""
    try:
        sets = read_point_sets(path, frame)
    except NotPoints:
        raise
    except InputError as error:
        return [Annotation(path, None, str(error))]
    return [Annotation(path, found, alone=len(sets) == 1) for found in sets]


def pair(
    images: Sequence[Path],
    annotations: Sequence[Annotation],
    roots: Sequence[Path] = (),
    by_name_only: bool = False,
) -> dict[Path, list[list[Annotation]]]:
    """For each image with points, its annotations in groups of equal claim, best group first."""
    index = _index(images)
    claims: dict[Path, dict[tuple, list[Annotation]]] = defaultdict(lambda: defaultdict(list))
    strays = []
    for annotation in annotations:
        if match := _match(annotation, index):
            image, rank = match
            claims[image][_rank(annotation, rank)].append(annotation)
        elif annotation.alone and annotation.place == annotation.path and not by_name_only:
            strays.append(annotation)
    below = _scans_below(images) if strays else {}
    by_name = {i for i, c in claims.items() if any(a.by_a_person for g in c.values() for a in g)}
    for annotation in strays:
        subject = _only_scan_near(annotation.path, below, roots)
        if subject and subject not in by_name:
            claims[subject][_rank(annotation, (-9, 0, 0))].append(annotation)
    return {
        image: [groups[rank] for rank in sorted(groups, reverse=True)]
        for image, groups in claims.items()
    }


def _rank(annotation: Annotation, match: tuple[int, ...]) -> tuple:
    suffix = points_suffix(annotation.path)
    preference = -list(READERS).index(suffix) if suffix else 0
    own_file = annotation.alone and annotation.place == annotation.path
    return bool(suffix), annotation.by_a_person, own_file, match, preference


def _index(images: Sequence[Path]) -> list[dict[str, _Namesakes]]:
    """Images by file name, by stem, and by the names that their folders give them."""
    index: list[dict[str, _Namesakes]] = [{}, {}, {}]
    for image in images:
        stem = image_stem(image)
        aliases = {qualified_name(image, folders) for folders in (1, 2, 3)}
        aliases.add(image.name.replace(".", "_"))
        if not _OVERLAY.search(stem):
            aliases.add(image.parent.name)
        homes: list[Path | str] = [image, *image.parents, image.parent.name]
        for table, names in zip(index, ([image.name], [stem], aliases), strict=True):
            for name in names:
                namesakes = table.setdefault(label_key(name), {})
                for home in homes:
                    namesakes.setdefault(home, set()).add(image)
    return index


def _names(annotation: Annotation) -> Iterator[str]:
    points = annotation.points
    if points and points.image:
        yield (file_name := PureWindowsPath(points.image).name)
        yield image_stem(file_name or "?")
    elif points and points.name and not annotation.alone:
        yield points.name
    if annotation.alone:
        path = annotation.path
        stem = points_stem(path) if points_suffix(path) else path.stem
        yield stem
        yield _AFFIX.sub("", label_key(stem))


def _match(
    annotation: Annotation, index: list[dict[str, _Namesakes]]
) -> tuple[Path, tuple[int, ...]] | None:
    for tier, name in enumerate(_names(annotation)):
        found = next(filter(None, (table.get(label_key(name)) for table in index)), None)
        place = annotation.place
        if candidates := [i for i in _closest(found, place) if not _other_subject(place, i)]:
            ranked = sorted(((_nearness(place, i), i) for i in candidates), reverse=True)
            if len(ranked) > 1 and ranked[0][0] == ranked[1][0]:
                return None
            return ranked[0][1], (-tier, *ranked[0][0])
    return None


def _closest(candidates: _Namesakes | None, place: Path) -> list[Path]:
    """The few worth ranking, so that a thousand scans called `ct` pair quickly."""
    if not candidates:
        return []
    near = next((candidates[folder] for folder in place.parents if folder in candidates), None)
    alike = candidates.get(place.parent.name, set())
    return list(near & alike or near) if near else list(alike or set().union(*candidates.values()))


def _other_subject(place: Path, image: Path) -> bool:
    """Whether two files part ways at folders such as `s4` and `s5`."""
    fork = _shared(place.parent.parts, image.parent.parts)
    names = [*place.parent.parts[fork : fork + 1], *image.parent.parts[fork : fork + 1]]
    return len(names) == 2 and _DIGITS.sub("0", names[0]) == _DIGITS.sub("0", names[1])


def _nearness(place: Path, image: Path) -> tuple[int, int]:
    """How many folders two files share from the root, and how many names from the end."""
    first, second = place.parent.parts, image.parent.parts
    return 2 * _shared(first, image.parts) + (first == second), _shared(first[::-1], second[::-1])


def _shared(first: Sequence[str], second: Sequence[str]) -> int:
    return sum(takewhile(bool, map(eq, first, second)))


def _scans_below(images: Sequence[Path]) -> dict[Path, list[Path]]:
    below = defaultdict(list)
    for image in images:
        if not _OVERLAY.search(image_stem(image)):
            for folder in (image, *image.parents):
                below[folder].append(image)
    return below


def _only_scan_near(
    path: Path, below: dict[Path, list[Path]], roots: Sequence[Path]
) -> Path | None:
    """With one folder a subject, names need not match."""
    for folder in path.parents:
        if folder != path.parent and not any(root in folder.parents for root in roots):
            break
        if folder in below:
            return below[folder][0] if len(below[folder]) == 1 else None
    return None
