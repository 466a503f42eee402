"""Tables, TPS, transforms and the report, always rebuilt from the current point files."""

import zlib
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ..core.errors import InputError
from ..core.landmarks import Landmarks
from ..core.progress import Progress, silent, tracked
from ..core.stored import ModelInfo
from ..core.template import Template
from ..files.atomic import PathLike
from ..files.images import ImageFile, ImageOptions
from ..files.point_sets import PointSet
from ..files.points import format_point_sets, format_points, points_suffix, tps_specimen
from ..files.tables import format_table
from .frames import alignment, transform_file_text
from .labels import arrange, common_template, listed
from .measurements import measure
from .output_folder import IN_THE_WAY, OutputFolder
from .predicting import Failure
from .protocol import remember_protocol
from .report import REPORT_NAME, Card, gallery, listing, page
from .results import Results, StudyScan, read_results

FORMATS = ("mrk.json", "fcsv", "tps")

_TABLE, _TPS, _MEASUREMENTS = "landmarks.csv", "landmarks.tps", "measurements.csv"
_TRANSFORMS = "transforms"


@dataclass(frozen=True)
class ExportOptions:
    """What to write besides `landmarks.csv`.

    Attributes:
        overwrite: Replace even files that a person made or edited, after backing them up.
        template: Takes the place of the model's. The folder remembers it.
    """

    format: str | None = None
    report: bool = False
    overwrite: bool = False
    template: Template | None = None
    threads: int | None = None

    def __post_init__(self) -> None:
        if self.format not in (None, *FORMATS):
            raise InputError(f"unknown format {self.format!r}; known: {', '.join(FORMATS)}")


@dataclass
class Export(Results):
    """A folder's scans, and what was written from them.

    Attributes:
        backups: Copies of a person's files that `overwrite` replaced.
    """

    written: list[Path] = field(default_factory=list)
    backups: list[Path] = field(default_factory=list)


def export_folder(
    path: PathLike,
    options: ExportOptions,
    info: ModelInfo | None = None,
    image_options: ImageOptions | None = None,
    progress: Progress = silent,
) -> Export:
    """Rebuild everything, with transforms, and with copies of point files in another format."""
    folder = OutputFolder(path, options.overwrite)
    results = read_results(folder, image_options, progress=progress)
    if not results.scans:
        cause = results.failures[0] if results.failures else "no .mrk.json or .fcsv file is there"
        raise InputError(f"{path}: nothing to export: {cause}")
    return rebuild(folder, results, options, info, progress, everything=True)


def rebuild(
    folder: OutputFolder,
    results: Results,
    options: ExportOptions,
    info: ModelInfo | None,
    progress: Progress,
    everything: bool = False,
) -> Export:
    """Write what `options` asks for, and refresh whatever was derived from the points before."""
    export = Export([], list(results.failures), list(results.notes))
    first_written, first_kept = len(folder.written), len(folder.kept)
    protocol = remember_protocol(folder, options.template, info)
    template = protocol.template or common_template([scan.landmarks for scan in results.scans])
    _arrange_scans(results.scans, template, export)
    if export.scans:
        point_sets = [PointSet(scan.landmarks, name=scan.name) for scan in export.scans]
        table = format_point_sets(_TABLE, point_sets)
        folder.write(_TABLE, table)
        if template.measurements:
            folder.write(_MEASUREMENTS, _measurement_table(template, export.scans))
        elif folder.facts(_MEASUREMENTS) is not None:
            folder.remove(_MEASUREMENTS)
        if options.format == "tps" or folder.facts(_TPS) is not None:
            _write_tps(folder, export)
        wanted = everything or template.frame or (folder.path / _TRANSFORMS).is_dir()
        if wanted and (template.frame or protocol.mean_shape):
            _write_transforms(folder, template, protocol.mean_shape, export, progress)
        for extension in ("mrk.json", "fcsv"):
            asked = everything and options.format == extension
            if asked or (folder.path / extension).is_dir():
                _write_copies(folder, extension, export.scans, asked)
        points = zlib.crc32(table)
        if options.report or (folder.facts(REPORT_NAME) or {}).get("points", points) != points:
            report = _report(export, options.threads, progress)
            folder.write(REPORT_NAME, report, {"points": points})
    export.failures += [Failure(path.name, IN_THE_WAY) for path in folder.kept[first_kept:]]
    export.written, export.backups = folder.written[first_written:], folder.backups
    return export


def _arrange_scans(scans: list[StudyScan], template: Template, export: Export) -> None:
    remarks: dict[str, list[str]] = {}
    for scan in scans:
        try:
            arranged = arrange(scan.landmarks, template)
        except InputError as error:
            export.failures.append(Failure(scan.name, f"{scan.path}: {error}"))
            continue
        export.scans.append(replace(scan, landmarks=arranged.landmarks))
        export.failures += [Failure(scan.name, problem) for problem in arranged.problems]
        for remark in arranged.notes:
            remarks.setdefault(remark, []).append(scan.name)
    export.notes += [f"{listed(names)}: {remark}" for remark, names in remarks.items()]


def _measurement_table(template: Template, scans: list[StudyScan]) -> bytes:
    header = ("image", "measurement", "value", "unit", "status", "state", "mm_per_unit")
    rows = (
        (scan.name, m.name, m.value, m.unit, m.status, m.state, scan.landmarks.mm_per_unit)
        for scan in scans
        for m in measure(template, scan.landmarks)
    )
    return format_table(header, rows)


def _write_tps(folder: OutputFolder, export: Export) -> None:
    specimens = []
    for scan in export.scans:
        try:
            # A flat shape is a photograph's, and only the image knows its pixels.
            if scan.image is None and not np.nan_to_num(scan.landmarks.positions[:, 2]).any():
                raise InputError("its image was not found")
            specimens.append(tps_specimen(scan.name, scan.landmarks, scan.image))
        except InputError as error:  # noqa: PERF203
            export.failures.append(Failure(scan.name, f"left out of {_TPS}, since {error}"))
    if specimens:
        folder.write(_TPS, format_point_sets(_TPS, specimens))


def _write_transforms(
    folder: OutputFolder,
    template: Template,
    mean_shape: Landmarks | None,
    export: Export,
    progress: Progress,
) -> None:
    names = {scan.name for scan in export.scans}
    for path in (folder.path / _TRANSFORMS).glob("*.tfm"):
        if path.stem not in names and not folder.is_protected(f"{_TRANSFORMS}/{path.name}"):
            folder.remove(f"{_TRANSFORMS}/{path.name}")
    reasons: dict[str, list[str]] = {}
    for scan in tracked(export.scans, "Aligning", len(export.scans), progress):
        name, usual = f"{_TRANSFORMS}/{scan.name}.tfm", mean_shape.positions if mean_shape else None
        if usual is not None and scan.image and scan.image.mirrored:
            usual = usual * (-1, 1, 1)
        try:
            transform = alignment(scan.landmarks, template, usual)
        except InputError as error:
            reasons.setdefault(str(error), []).append(scan.name)
            folder.remove(name)
        else:
            folder.write(name, transform_file_text(transform).encode())
    export.notes += [f"{listed(some)}: no transform: {why}" for why, some in reasons.items()]


def _write_copies(
    folder: OutputFolder, extension: str, scans: list[StudyScan], also_new: bool
) -> None:
    """They go into a subfolder, so that each scan still has one file to edit."""
    for scan in scans:
        name = f"{extension}/{scan.name}.{extension}"
        wanted = also_new or folder.facts(name) is not None
        if wanted and points_suffix(scan.path) != f".{extension}":
            folder.write(name, format_points(name, scan.landmarks))


def _report(export: Export, threads: int | None, progress: Progress) -> bytes:
    cards = [Card(s.name, _as_stored(s.image), s.landmarks, s.notes) for s in export.least_sure]
    scans = gallery(f"{len(cards)} scans, least sure first", cards, threads, progress)
    return page("Landmarks", [listing("Failed", export.failures), scans])


def _as_stored(image: ImageFile | None) -> ImageFile | None:
    return image and replace(image, mirrored=False)
