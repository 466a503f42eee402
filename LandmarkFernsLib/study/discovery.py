"""Finding the images and point files in folders, and naming the images."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ..core.errors import InputError
from ..files.dicom_series import DicomFile, group_series, is_dicom, read_header
from ..files.images import DICOM_SUFFIXES, ImageOptions, image_stem, image_suffix
from ..files.points import points_suffix
from ..files.reading import naming
from ..files.stack import numbered_runs

MAX_DEPTH = 6

OTHER_POINT_FORMATS = (".pts", ".dta", ".am", ".landmarkascii", ".points", ".nts", ".mps")
_DATA_OF_HEADER = {".img": ".hdr", ".img.gz": ".hdr"}


@dataclass
class Contents:
    """What some folders hold. An image may itself be a folder of slices."""

    images: list[Path] = field(default_factory=list)
    point_files: list[Path] = field(default_factory=list)


def discover(folder: Path, options: ImageOptions, depth: int = MAX_DEPTH) -> Contents:
    """The images and point files in and below a folder, by name. Hidden ones are passed over."""
    found = Contents()
    _walk(folder, options, depth, found, set())
    return found


def _walk(
    folder: Path, options: ImageOptions, depth: int, found: Contents, seen: set[Path]
) -> None:
    if folder.resolve() in seen:
        return
    seen.add(folder.resolve())
    with naming(folder):
        with os.scandir(folder) as listing:  # It knows each entry's kind without asking again.
            visible = [entry for entry in listing if not entry.name.startswith((".", "~$"))]
        visible.sort(key=lambda entry: os.path.normcase(entry.name))
        # A link that is broken or leads in a circle stays, to be reported when it is read.
        entries = [folder / e.name if e.is_symlink() else e for e in visible]
        folders = [folder / e.name for e in entries if e.is_dir()]
        files = [folder / e.name for e in entries if e.is_file() or _is_broken_link(e)]
        found.point_files += filter(is_point_file, files)
        found.images += _images_among(folder, files, options)
    for child in folders if depth else ():
        _walk(child, options, depth - 1, found, seen)


def _is_broken_link(entry: Path | os.DirEntry) -> bool:
    return isinstance(entry, Path) and not entry.exists()


def is_point_file(path: Path) -> bool:
    """Whether the extension is that of landmarks, in a format that we read or not."""
    return bool(points_suffix(path)) or path.suffix.lower() in OTHER_POINT_FORMATS


def _images_among(folder: Path, files: list[Path], options: ImageOptions) -> list[Path]:
    if options.stack and numbered_runs(folder):
        return [folder]
    names = {path.name.lower() for path in files}
    images, dicom = [], []
    for path in files:
        suffix = image_suffix(path)
        header = suffix in _DATA_OF_HEADER and image_stem(path).lower() + _DATA_OF_HEADER[suffix]
        if suffix in DICOM_SUFFIXES or (not suffix and _may_be_dicom(path)):
            dicom.append(path)
        elif suffix and header not in names and not path.name.lower().endswith(".seg.nrrd"):
            images.append(path)
    return sorted(images + _dicom_images(folder, dicom))


def _may_be_dicom(path: Path) -> bool:
    try:
        return path.suffix.lower() not in (".raw", ".zraw", ".json", ".fcsv") and is_dicom(path)
    except OSError:
        return False


def _dicom_images(folder: Path, paths: list[Path]) -> list[Path]:
    """The folder if it holds a series, and otherwise each file."""
    middle = len(paths) // 2
    # Two neighbours nearly always settle it, which spares reading an archive's every header.
    for sample in (paths[max(0, middle - 1) : middle + 1], paths):
        headers: dict[Path, DicomFile | None] = {}
        for path in sample:
            with suppress(InputError):  # It stays an image, whose reading will give the reason.
                headers[path] = read_header(path)
        if group_series(filter(None, headers.values())):
            return [folder]
    return [p for p in paths if headers.get(p, True) or (p.suffix and not _has_preamble(p))]


def _has_preamble(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(132)[128:] == b"DICM"


def qualified_name(path: Path, folders: int) -> str:
    """An image's stem after the names of so many of its folders."""
    parents = path.parent.parts[1:]
    return "_".join([*parents[max(0, len(parents) - folders) :], image_stem(path)])


def unique_names(paths: Sequence[Path]) -> list[str]:
    """Stems, with folder names, then extensions, then numbers added where they collide.

    They differ in more than letter case, which Windows and macOS ignore.
    """
    names = [image_stem(path) for path in paths]
    for folders in range(1, MAX_DEPTH + 2):
        homes: dict[str, set[Path]] = {}
        for name, path in zip(names, paths, strict=True):
            homes.setdefault(name.casefold(), set()).add(path.parent)
        if all(len(home) == 1 for home in homes.values()):
            break
        names = [
            qualified_name(path, folders) if len(homes[name.casefold()]) > 1 else name
            for name, path in zip(names, paths, strict=True)
        ]
    counts = Counter(name.casefold() for name in names)
    return numbered_apart(
        [
            name + image_suffix(path).replace(".", "_") if counts[name.casefold()] > 1 else name
            for name, path in zip(names, paths, strict=True)
        ]
    )


def numbered_apart(names: Sequence[str]) -> list[str]:
    """The names, with a number after each repeat."""
    taken: set[str] = set()
    repeats: Counter[str] = Counter()
    result = []
    for name in names:
        unique = name
        while unique.casefold() in taken:
            repeats[name] += 1
            unique = f"{name}_{repeats[name] + 1}"
        taken.add(unique.casefold())
        result.append(unique)
    return result
