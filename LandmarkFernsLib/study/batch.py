"""Predicting a whole study into a folder, doing only what is missing or out of date."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..core.errors import InputError
from ..core.landmarks import UNRECOGNISED, Landmarks, Prediction
from ..core.progress import Progress, silent
from ..core.stored import StoredModel
from ..files.atomic import PathLike
from ..files.images import ImageFile, ImageOptions
from ..files.points import format_points
from .discovery import numbered_apart, qualified_name
from .export import Export, ExportOptions, rebuild
from .image_changes import fingerprint, is_copy, stamp
from .output_folder import Facts, OutputFolder
from .predicting import Failure, PredictOptions, predict_each
from .protocol import mean_shape_in, remember_protocol
from .results import Listing, image_facts, read_results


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
    if export.template:
        mean_shape_in(export.template, model.info.labels, model.info.mean_shape_lps)
    listing = Listing(folder, ImageOptions())
    earlier = listing.images({})
    scans = _named_beside(earlier, scans)
    suffix = ".fcsv" if export.format == "fcsv" else ".mrk.json"
    existing = listing.point_files(earlier | dict(scans))
    due: list[tuple[str, ImageFile]] = []
    origins: dict[str, Facts] = {}
    for name, image in scans:
        origins[name] = _origin(model, image, options, folder)
        if folder.overwrite:
            due.append((name, image))
        elif any(folder.is_protected(path.name) for path in existing.get(name, ())):
            batch.kept.append(name)
        elif _is_current(folder.facts(name + suffix), origins[name]):
            batch.up_to_date.append(name)
        else:
            due.append((name, image))

    failures, written = [], {}
    answers = predict_each(model, due, options, progress) if due else ()
    for answer, (name, image) in zip(answers, due, strict=True):
        if isinstance(answer, Failure):
            failures.append(answer)
            continue
        prediction = image.mirror(answer)
        if _save(folder, name + suffix, image, prediction, origins[name]):
            if suffix == ".mrk.json":  # An .fcsv loses line breaks, so it is read back.
                written[name + suffix] = Landmarks(prediction.points, prediction.mm_per_unit)
            if not batch.predicted:
                remember_protocol(folder, export.template, model.info)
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

    results = read_results(folder, None, dict(scans), written, progress)
    unrecognised = [s.name for s in results.scans if not s.recognised and s.name in origins]
    results.failures[:0] = [*failures, *(Failure(name, UNRECOGNISED) for name in unrecognised)]
    vars(batch).update(vars(rebuild(folder, results, export, model.info, progress)))
    return batch


def _named_beside(
    earlier: Mapping[str, ImageFile], scans: Sequence[tuple[str, ImageFile]]
) -> list[tuple[str, ImageFile]]:
    """Over several runs, a scan keeps its name, and never takes that of another scan."""
    owners = {name.casefold(): image for name, image in earlier.items()}
    identities = {name: _identity(image) for name, image in earlier.items()}
    known_as = {identity: name for name, identity in identities.items()}
    names, displaced = [name for name, _ in scans], {}
    for number, (name, image) in enumerate(scans if earlier else ()):
        owner, identity = owners.get(name.casefold()), _identity(image)
        if identity in known_as:
            names[number] = name if identities.get(name) == identity else known_as[identity]
        elif owner and not is_copy(owner.path, image.path):
            displaced[number] = qualified_name(image.path, 1)
    taken = [*earlier, *(name for name, _ in scans)]
    free = numbered_apart([*taken, *displaced.values()])[len(taken) :]
    for number, name in zip(displaced, free, strict=True):
        names[number] = name
    return list(zip(numbered_apart(names), (image for _, image in scans), strict=True))


def _identity(image: ImageFile) -> tuple[str, str | None]:
    return os.path.normcase(os.path.realpath(image.path)), image.options.series


def _origin(
    model: StoredModel, image: ImageFile, options: PredictOptions, folder: OutputFolder
) -> Facts:
    """Everything that a prediction depends on, as it reads back from JSON."""
    origin = {
        "model": model.identity,
        "tolerance": options.tolerance,
        "image": image_facts(image, folder),
        "stamp": stamp(image.path),
    }
    return dict(json.loads(json.dumps(origin, default=float)))


def _is_current(facts: Facts | None, origin: Facts) -> bool:
    if not facts or origin["stamp"] is None:
        return False
    before, now = facts.get("image", {}), origin["image"]
    same_place = set(before.get("path", ())) & set(now["path"])
    recorded = facts | {"image": before | {"path": now["path"]}}
    return bool(same_place) and all(recorded.get(key) == value for key, value in origin.items())


def _save(
    folder: OutputFolder, file_name: str, image: ImageFile, prediction: Prediction, origin: Facts
) -> bool:
    facts = origin | {
        "fingerprint": fingerprint(image.path),
        "doubt": float(prediction.doubt),
        "recognised": bool(prediction.recognised),
        "notes": list(prediction.notes),
        "mm_per_unit": prediction.mm_per_unit,
    }
    return folder.write(file_name, format_points(file_name, prediction), facts)
