"""Point files of every format, chosen by extension."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from ..core.errors import InputError
from ..core.image import Image
from ..core.landmarks import Landmarks
from .atomic import PathLike, write_bytes
from .fcsv import format_fcsv, read_fcsv
from .images import ImageFile
from .markups_json import format_markups_json, read_markups_json
from .point_sets import PointSet, in_tps_frame
from .point_tables import format_point_table, read_point_table
from .reading import naming
from .tps import format_tps, read_tps

READERS: dict[str, Callable[[Path], list[PointSet]]] = {
    ".mrk.json": read_markups_json,
    ".json": read_markups_json,
    ".fcsv": read_fcsv,
    ".tps": read_tps,
    ".csv": read_point_table,
    ".tsv": read_point_table,
}
"""In order of preference, for an image that has several."""

ONE_SPECIMEN = {
    ".mrk.json": format_markups_json,
    ".json": format_markups_json,
    ".fcsv": format_fcsv,
}
MANY_SPECIMENS = {".tps": format_tps, ".csv": format_point_table}

AnyImage = Image | ImageFile | None


def points_suffix(path: PathLike) -> str:
    """A file's point-format extension in lower case, such as ".mrk.json"; empty if it has none."""
    return next(filter(os.fspath(path).lower().endswith, READERS), "")


def points_stem(path: PathLike) -> str:
    """A point file's name without its extension."""
    name = (path if isinstance(path, Path) else Path(path)).name
    return name[: len(name) - len(points_suffix(name))]


def read_point_sets(path: PathLike, frame: str | None = None) -> list[PointSet]:
    """Every specimen in a file. `frame`, a `Frame`'s name, serves files that state none."""
    with naming(path):
        if not (suffix := points_suffix(path)):
            raise InputError(f"this format is not supported; these are: {', '.join(READERS)}")
        return [found.assuming(frame) for found in READERS[suffix](Path(path))]


def read_points(path: PathLike, image: AnyImage = None, frame: str | None = None) -> Landmarks:
    """The points of a one-specimen file, in LPS. Pixels stay pixels unless `image` is given."""
    sets = read_point_sets(path, frame)
    with naming(path):
        if len(sets) != 1:
            raise InputError(f"it holds {len(sets)} specimens, where one was expected")
        return sets[0].to_lps(_geometry(image) if sets[0].needs_image else None)


def format_point_sets(path: PathLike, point_sets: Sequence[PointSet]) -> bytes:
    """The content of a file with this name. Slicer's formats hold one specimen."""
    suffix = points_suffix(path)
    if suffix in MANY_SPECIMENS:
        return MANY_SPECIMENS[suffix](point_sets)
    if suffix not in ONE_SPECIMEN:
        raise InputError(f"{path}: points are written as .mrk.json, .fcsv, .tps or .csv")
    (only,) = point_sets
    return ONE_SPECIMEN[suffix](only.to_lps(None))


def format_points(path: PathLike, landmarks: Landmarks, image: AnyImage = None) -> bytes:
    """What `write_points` would write."""
    name = points_stem(path)
    if points_suffix(path) == ".tps":
        return format_tps([tps_specimen(name, landmarks, image)])
    return format_point_sets(path, [PointSet(landmarks, name=name)])


def write_points(path: PathLike, landmarks: Landmarks, image: AnyImage = None) -> None:
    """Save LPS points in the format of the extension. TPS needs a 2D `image` to be in pixels."""
    write_bytes(path, format_points(path, landmarks, image))


def tps_specimen(name: str, landmarks: Landmarks, image: AnyImage) -> PointSet:
    """LPS points as a TPS record: in tpsDig's pixels if the image is 2D."""
    file_name = image.path.name if isinstance(image, ImageFile) else ""
    return in_tps_frame(landmarks, _geometry(image), file_name, name)


def _geometry(image: AnyImage) -> Image | None:
    return replace(image, mirrored=False).header() if isinstance(image, ImageFile) else image
