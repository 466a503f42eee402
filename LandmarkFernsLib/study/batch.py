"""Predicting a whole study into a folder, doing only what is missing or out of date."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ..core.errors import InputError
from ..core.landmarks import Prediction
from ..core.progress import Progress, silent
from ..core.stored import StoredModel
from ..files.atomic import PathLike
from ..files.images import ImageFile, image_stem
from ..files.points import format_points
from .export import Export, ExportOptions, rebuild, remember_protocol
from .output_folder import Facts, OutputFolder
from .predicting import UNRECOGNISED, Failure, PredictOptions, predict_each
from .results import Results, image_facts, point_files, read_results

_VOXEL_FILES = (".raw", ".zraw", ".raw.gz", ".img", ".img.gz")


@dataclass
class Batch(Export):
    """What became of each scan, by name, besides the folder's current content.

    Attributes:
        kept: Scans whose points a person made or edited, and which were left alone.
    """

    predicted: list[str] = field(default_factory=list)
    up_to_date: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)


def predict_folder(
    model: StoredModel,
    scans: Sequence[tuple[str, ImageFile]],
    output: PathLike,
    options: PredictOptions,
    export: ExportOptions,
    progress: Progress = silent,
) -> Batch:
    """Write each (name, image)'s point file as soon as it is known, and then the tables."""
    folder, batch = OutputFolder(output, export.overwrite), Batch()
    remember_protocol(folder, export.template, model.info)
    suffix = ".fcsv" if export.format == "fcsv" else ".mrk.json"
    existing = point_files(folder.path, dict(scans))
    due: list[tuple[str, ImageFile]] = []
    origins: dict[str, Facts] = {}
    for name, image in scans:
        origins[name] = _origin(model, image, options, folder.path)
        if folder.overwrite:
            due.append((name, image))
        elif any(folder.is_protected(path.name) for path in existing.get(name, ())):
            batch.kept.append(name)
        elif _is_current(folder.facts(name + suffix), origins[name]):
            batch.up_to_date.append(name)
        else:
            due.append((name, image))

    failures = []
    answers = predict_each(model, due, options, progress) if due else ()
    for answer, (name, image) in zip(answers, due, strict=True):
        if isinstance(answer, Failure):
            failures.append(answer)
        elif _save(folder, name + suffix, image.mirror(answer), origins[name]):
            batch.predicted.append(name)
            for path in existing.get(name, ()):
                if path.name != name + suffix and not folder.is_protected(path.name):
                    folder.remove(path.name)
        else:  # A person saved it while it was being predicted.
            batch.kept.append(name)
    if len(failures) == len(scans):
        raise InputError(
            f"no scan could be predicted; {failures[0]}" if scans[1:] else str(failures[0])
        )

    results: Results = read_results(folder, images=dict(scans), progress=progress)
    unrecognised = [s.name for s in results.scans if not s.recognised and s.name in origins]
    results.failures[:0] = [*failures, *(Failure(name, UNRECOGNISED) for name in unrecognised)]
    vars(batch).update(vars(rebuild(folder, results, export, model.info, progress)))
    return batch


def _origin(model: StoredModel, image: ImageFile, options: PredictOptions, folder: Path) -> Facts:
    """Everything that a prediction depends on, as it reads back from JSON."""
    origin = {
        "model": model.identity,
        "tolerance": options.tolerance,
        "image": image_facts(image, folder),
        "stamp": _stamp(image.path),
    }
    return dict(json.loads(json.dumps(origin, default=float)))


def _stamp(path: Path) -> list[int] | None:
    """Changes when the image does: the count, total size and times of its files."""
    with suppress(OSError):
        if path.is_dir():
            files = [file for file in path.iterdir() if not _may_be_output(file)]
        else:
            beside = (path.with_name(image_stem(path) + suffix) for suffix in _VOXEL_FILES)
            files = [path, *filter(Path.exists, beside)]
        stats = [file.stat() for file in files]
        return [len(stats), sum(s.st_size for s in stats), sum(s.st_mtime_ns for s in stats)]
    return None


def _may_be_output(path: Path) -> bool:
    suffixes = (".json", ".fcsv", ".csv", ".tps", ".html")
    return path.name.startswith(".") or path.suffix in suffixes or path.is_dir()


def _is_current(facts: Facts | None, origin: Facts) -> bool:
    if not facts or origin["stamp"] is None:
        return False
    before, now = facts.get("image", {}), origin["image"]
    same_place = set(before.get("path", ())) & set(now["path"])
    recorded = facts | {"image": before | {"path": now["path"]}}
    return bool(same_place) and all(recorded.get(key) == value for key, value in origin.items())


def _save(folder: OutputFolder, file_name: str, prediction: Prediction, origin: Facts) -> bool:
    facts = origin | {
        "doubt": float(prediction.doubt),
        "recognised": bool(prediction.recognised),
        "notes": list(prediction.notes),
        "mm_per_unit": prediction.mm_per_unit,
    }
    return folder.write(file_name, format_points(file_name, prediction), facts)
