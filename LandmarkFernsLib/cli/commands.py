"""One function for each command: it calls the library, prints, and gives the exit status."""

import os
import time
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .. import api
from ..core.errors import InputError
from ..core.landmarks import Status
from ..core.stored import ModelInfo
from ..core.table import Table, figure
from ..evaluation.metrics import Evaluation
from ..evaluation.summary import describe_all
from ..files.images import ImageOptions
from ..files.template import read_template
from ..model import load, refuse_other_file
from ..study.convert import convert as convert_points
from ..study.export import Export
from ..study.labels import listed
from ..study.report import needs_review
from .terminal import Exit, Terminal

# Options that the library's functions take under the same name.
_PASSED_ON = (
    *("effort", "seed", "template", "tolerance", "format", "report"),
    *("overwrite", "threads", "scheduler", "frame"),
)
_SCANS_TO_LOOK_AT = 5


def demo(options: Namespace, terminal: Terminal) -> Exit:
    """Train and predict on phantoms."""
    from ..demo import run_demo

    with terminal.explaining_compilation():
        result = run_demo(options.output, options.threads, terminal.progress)
    terminal.say(
        f"Trained on {result.training_cases} head phantoms in {result.train_seconds:.1f} s.",
        f"Mean error on {len(result.evaluation.cases)} others: {result.evaluation.mean:.2f} mm",
        f"Mean error of the mean shape: {result.mean_shape_error:.2f} mm",
        f"One voxel: {result.voxel_size:.2f} mm",
        f"Picture: {result.picture}",
        f"The scans, model and predictions in {options.output} suit the other commands.",
    )
    return _ending(terminal, result.failures)


def train(options: Namespace, terminal: Terminal) -> Exit:
    """Learn and save a model."""
    refuse_other_file(options.output)
    # Learn now, not after training, that the model cannot be saved.
    Path(options.output).parent.mkdir(parents=True, exist_ok=True)
    if not os.access(Path(options.output).parent, os.W_OK):
        raise InputError(f"{options.output}: its folder cannot be written to")
    started = time.perf_counter()
    with terminal.explaining_compilation():
        model = api.train(
            options.data,
            method=options.method,
            settings=dict(options.set),
            **_common(options, terminal),
        )
    model.save(options.output)
    terminal.say(*model.notes, *_describe_model(model.info))
    terminal.say(*(found for found in model.findings if not found.mistake))
    if mistakes := [f"  {found}" for found in model.findings if found.mistake]:
        terminal.say("Possible annotation mistakes:", *mistakes)
    terminal.say(f"Saved {options.output} after {time.perf_counter() - started:.1f} s.")
    return _ending(terminal, model.problems)


def predict(options: Namespace, terminal: Terminal) -> Exit:
    """Predict a batch."""
    with terminal.explaining_compilation():
        batch = api.predict(
            options.model, options.images, options.output, **_common(options, terminal)
        )
    terminal.say(f"Predicted {len(batch.predicted)} scans into {options.output}.")
    if batch.up_to_date:
        terminal.say(f"Already up to date: {len(batch.up_to_date)}")
    if batch.kept:
        terminal.say(f"Kept, since a person made or edited their points: {', '.join(batch.kept)}")
    asked = {*batch.predicted, *batch.up_to_date, *batch.kept}
    scans = [scan for scan in batch.least_sure if scan.name in asked and scan.recognised]
    remarks: dict[str, list[str]] = {}
    for scan in scans:
        for note in scan.notes:
            remarks.setdefault(note, []).append(scan.name)
    terminal.say(*(f"{listed(names)}: {note}" for note, names in remarks.items()))
    _describe_export(batch, Path(options.output), terminal)
    status = _ending(terminal, batch.failures)
    if scans := [scan for scan in scans if scan.doubt][:_SCANS_TO_LOOK_AT]:
        terminal.say("These most need a look, and are the best to annotate next:")
    for scan in scans:
        waiting = [point.status for point in scan.landmarks if needs_review(point)]
        missing = waiting.count(Status.NOT_FOUND)
        terminal.say(f"  {scan.name}: {len(waiting) - missing} to review, {missing} not found")
    return status


def export(options: Namespace, terminal: Terminal) -> Exit:
    """Rebuild a folder's tables."""
    result = api.export(options.folder, model=options.model, **_common(options, terminal))
    terminal.say(f"Exported {len(result.scans)} scans.")
    _describe_export(result, Path(options.folder), terminal)
    return _ending(terminal, result.failures)


def evaluate(options: Namespace, terminal: Terminal) -> Exit:
    """Test a model."""
    with terminal.explaining_compilation():
        result = api.evaluate(
            options.model, options.data, options.output, **_common(options, terminal)
        )
    return _describe_evaluations([result], options.output, terminal)


def crossval(options: Namespace, terminal: Terminal) -> Exit:
    """Compare methods and settings."""
    with terminal.explaining_compilation():
        results = api.crossval(
            options.data,
            options.output,
            folds=options.folds,
            methods=_split(options.method),
            grid={name: _split(values) for name, values in options.grid},
            settings=dict(options.set),
            **_common(options, terminal),
        )
    return _describe_evaluations(results, options.output, terminal)


def check(options: Namespace, terminal: Terminal) -> Exit:
    """Look for annotation mistakes."""
    with terminal.explaining_compilation():
        findings = api.check(options.data, **_common(options, terminal))
    terminal.say("\n".join(map(str, findings)) or "No mistakes were found.")
    return Exit.SOME_FAILED if findings else Exit.DONE


def info(options: Namespace, terminal: Terminal) -> Exit:
    """Describe a model."""
    model = load(options.model)
    template, about = model.template, model.info
    terminal.say(*_describe_model(about), f"Effort {about.effort}, seed {about.seed}.")
    if about.settings:
        terminal.say(f"Settings: {' '.join(f'{k}={v}' for k, v in about.settings.items())}")
    if template.measurements:
        terminal.say(f"Measurements: {', '.join(m.name for m in template.measurements)}")
    if template.frame:
        terminal.say(f"Frame: from {', '.join(dict.fromkeys(template.frame.inputs))}")
    return Exit.DONE


def convert(options: Namespace, terminal: Terminal) -> Exit:
    """Convert a point file."""
    done = convert_points(
        options.source,
        options.target,
        read_template(options.template) if options.template else None,
        _image_options(options),
        options.frame,
        options.image,
        options.overwrite,
    )
    first, count = done.written[0], len(done.written)
    terminal.say(
        *done.notes, f"Wrote {first}" if count == 1 else f"Wrote {count} files in {first.parent}"
    )
    return Exit.DONE


def _image_options(options: Namespace) -> ImageOptions:
    return ImageOptions(options.pixel_size, options.series, options.stack, options.slice_spacing)


def _common(options: Namespace, terminal: Terminal) -> dict[str, Any]:
    given = {name: value for name, value in vars(options).items() if name in _PASSED_ON}
    return given | {"image_options": _image_options(options), "progress": terminal.progress}


def _split(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]


def _ending(terminal: Terminal, failures: Sequence[object]) -> Exit:
    terminal.warn(*(f"Failed: {failure}" for failure in failures))
    return Exit.SOME_FAILED if failures else Exit.DONE


def _describe_model(about: ModelInfo) -> list[Table | str]:
    unit, errors = about.error_unit, about.shown_errors
    known = [error for error in errors if error is not None]
    mean = sum(known) / len(known) if known else None
    rows = [
        [label, str(count), figure(error, mean)]
        for label, count, error in zip(about.labels, about.placed, errors, strict=True)
    ]
    title = (
        f"Method {about.method}: {len(about.labels)} landmarks in {about.dimension}D, "
        f"learned from {about.cases} cases"
    )
    if known:
        verdict = f"Expect a mean error of {figure(mean)} {unit} on scans like the training ones."
        verdict += "" if about.mm_per_unit else " One --pixel-size for all would give millimetres."
    elif about.method == "auto":
        verdict = "There are too few cases to know the error, so every point will be marked review."
    else:
        verdict = "This method does not estimate its error; crossval measures it."
    return [Table(title, ["landmark", "cases", f"expected error ({unit})"], rows), verdict]


def _describe_export(result: Export, folder: Path, terminal: Terminal) -> None:
    root = folder.absolute()
    names = dict.fromkeys(path.relative_to(root).parts[0] for path in result.written)
    terminal.say(*result.notes)
    if names:
        terminal.say(f"Wrote {', '.join(names)}")
    if result.backups:
        place = result.backups[0].parents[1]
        terminal.say(f"Replaced {len(result.backups)} files of a person's; copies are in {place}")


def _describe_evaluations(
    results: Sequence[Evaluation], output: str | None, terminal: Terminal
) -> Exit:
    terminal.say(*results[0].notes, *describe_all(results))
    if output:
        terminal.say(f"Tables and report.html are in {output}")
    failures = dict.fromkeys(str(failure) for result in results for failure in result.failures)
    return _ending(terminal, list(failures))
