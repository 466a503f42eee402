"""The functions that scripts, the command line and Slicer call.

Each makes one call to the current engine, so none needs numba in this process. `data` is always
what the command line takes as DATA (one path or several), or a list of `Case`.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from .core.case import Case, Finding
from .core.engine import current_engine
from .core.errors import InputError
from .core.landmarks import State
from .core.progress import Progress, silent
from .core.settings import TrainOptions, Value
from .core.template import Template
from .evaluation.crossval import expand_grid
from .evaluation.metrics import Evaluation
from .files.atomic import PathLike
from .files.images import ImageOptions
from .files.template import read_template
from .model import Model, as_model
from .study.batch import Batch
from .study.dataset import Dataset, dataset_of, find_images, load_cases
from .study.export import Export, ExportOptions
from .study.inventory import Paths
from .study.labels import listed
from .study.output_folder import OutputFolder
from .study.predicting import Failure, PredictOptions

Data = Paths | Iterable[Case] | Dataset

_LEFT_OUT = {
    State.PREDICTED: "predicted points that nobody has confirmed or corrected",
    State.CONFIRMED: "confirmed predictions, which are no measure of a model's error",
}


def train(
    data: Data,
    *,
    method: str = "auto",
    settings: Mapping[str, Value] | None = None,
    effort: str = "normal",
    seed: int = 0,
    threads: int | None = None,
    template: Template | PathLike | None = None,
    image_options: ImageOptions | None = None,
    frame: str | None = None,
    progress: Progress = silent,
) -> Model:
    """Learn the landmarks of annotated scans.

    Args:
        settings: Overrides of the method's parameters, by name.
        effort: "high" trains and predicts more slowly, for the best accuracy.
        template: Names, order, measurements and frame; it is stored in the model.
        frame: What coordinates mean in point files that do not say.
    """
    template = _as_template(template)
    values = template.to_json() if template else None
    options = TrainOptions(method, seed, effort, threads, settings or {}, values)
    dataset = _as_dataset(data, template, image_options, frame)
    stored, findings = current_engine().run(
        "methods.locator:train", dataset.cases, options, progress=progress
    )
    return Model(stored, findings, _notes(dataset, State.PREDICTED), dataset.problems)


def predict(
    model: Model | PathLike,
    images: Paths,
    output: PathLike,
    *,
    format: str = "mrk.json",  # noqa: A002
    overwrite: bool = False,
    report: bool = False,
    tolerance: float | None = None,
    template: Template | PathLike | None = None,
    image_options: ImageOptions | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Batch:
    """Predict images and folders of images into `output`, and rebuild its tables.

    Scans that are up to date are skipped. A file that a person made or edited is kept, unless
    `overwrite` is given, which backs it up first.
    """
    options = PredictOptions(tolerance, threads, scheduler)
    outputs = ExportOptions(format, report, overwrite, _as_template(template), threads)
    stored, scans = as_model(model).stored, find_images(images, image_options)
    batch: Batch = current_engine().run(
        "study.batch:predict_folder",
        stored,
        scans,
        Path(output).absolute(),
        options,
        outputs,
        progress=progress,
    )
    return batch


def export(
    folder: PathLike,
    *,
    format: str | None = None,  # noqa: A002
    overwrite: bool = False,
    report: bool = False,
    template: Template | PathLike | None = None,
    model: Model | PathLike | None = None,
    image_options: ImageOptions | None = None,
    threads: int | None = None,
    progress: Progress = silent,
) -> Export:
    """Rebuild a folder's tables and transforms from its point files, without predicting.

    Args:
        model: Supplies the template and usual orientation to a folder that it has not predicted.
    """
    options = ExportOptions(format, report, overwrite, _as_template(template), threads)
    info = None if model is None else as_model(model).info
    result: Export = current_engine().run(
        "study.export:export_folder",
        Path(folder).absolute(),
        options,
        info,
        image_options,
        progress=progress,
    )
    return result


def evaluate(
    model: Model | PathLike,
    data: Data,
    output: PathLike | None = None,
    *,
    overwrite: bool = False,
    tolerance: float | None = None,
    template: Template | PathLike | None = None,
    image_options: ImageOptions | None = None,
    frame: str | None = None,
    threads: int | None = None,
    progress: Progress = silent,
) -> Evaluation:
    """Compare a model's predictions with a person's points; `output` gets tables and a report.

    Args:
        template: Supplies measurements in place of the model's own.
    """
    model, options = as_model(model), PredictOptions(tolerance, threads)
    folder = _as_folder(output, overwrite)
    template = _as_template(template) or model.template
    if unknown := [label for label in template.labels if label not in model.labels]:
        raise InputError(f"the template does not fit the model, which lacks {listed(unknown)}")
    template = replace(template, labels=model.labels, descriptions=model.template.descriptions)
    dataset = _as_dataset(data, template, image_options, frame)
    evaluation = current_engine().run(
        "evaluation.evaluate:evaluate", model.stored, dataset.cases, options, progress=progress
    )
    return _finish([replace(evaluation, template=template)], dataset, folder, threads, progress)[0]


def crossval(
    data: Data,
    output: PathLike | None = None,
    *,
    folds: int | str = 5,
    methods: str | Sequence[str] = "auto",
    grid: Mapping[str, Sequence[Value]] | None = None,
    settings: Mapping[str, Value] | None = None,
    effort: str = "normal",
    seed: int = 0,
    overwrite: bool = False,
    tolerance: float | None = None,
    template: Template | PathLike | None = None,
    image_options: ImageOptions | None = None,
    frame: str | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> list[Evaluation]:
    """Compare methods and settings on the same folds: one evaluation for each combination.

    Args:
        folds: How many, or "loo" to leave one subject out at a time.
        grid: Values to try, by parameter. As in `settings`, only methods that have it take it.
    """
    template, folder = _as_template(template), _as_folder(output, overwrite)
    base = TrainOptions("auto", seed, effort, threads, {}, template.to_json() if template else None)
    values = {name: [value] for name, value in (settings or {}).items()} | dict(grid or {})
    candidates = expand_grid(base, [methods] if isinstance(methods, str) else methods, values)
    options = PredictOptions(tolerance, threads, scheduler)
    dataset = _as_dataset(data, template, image_options, frame)
    evaluations = current_engine().run(
        "evaluation.crossval:crossval", dataset.cases, candidates, folds, options, progress=progress
    )
    return _finish(evaluations, dataset, folder, threads, progress)


def check(
    data: Data,
    *,
    seed: int = 0,
    threads: int | None = None,
    template: Template | PathLike | None = None,
    image_options: ImageOptions | None = None,
    frame: str | None = None,
    progress: Progress = silent,
) -> list[Finding]:
    """Annotations that cannot be used, and then suspected mistakes, the likeliest first."""
    options = TrainOptions(seed=seed, threads=threads)
    dataset = _as_dataset(data, _as_template(template), image_options, frame)
    findings = current_engine().run(
        "methods.checking:check", dataset.cases, options, progress=progress
    )
    return [*(Finding("", (), problem) for problem in dataset.problems), *findings]


def _as_template(template: Template | PathLike | None) -> Template | None:
    return (
        template if template is None or isinstance(template, Template) else read_template(template)
    )


def _as_folder(path: PathLike | None, overwrite: bool) -> OutputFolder | None:
    return None if path is None else OutputFolder(Path(path).absolute(), overwrite)


def _as_dataset(
    data: Data, template: Template | None, options: ImageOptions | None, frame: str | None
) -> Dataset:
    if isinstance(data, Dataset):
        return data
    items: list = list(data) if isinstance(data, Iterable) and not isinstance(data, str) else [data]
    if not items:
        raise InputError("no data was given")
    if all(isinstance(item, Case) for item in items):
        return dataset_of(items, template)
    return load_cases(items, template, options, frame)


def _notes(dataset: Dataset, *left_out: State) -> list[str]:
    """The data set's notes but for its problems, and how many points in these states it has."""
    notes = [note for note in dataset.notes if note not in dataset.problems]
    states = [point.state for case in dataset.cases for point in case.landmarks]
    return notes + [f"Left out {states.count(s)} {_LEFT_OUT[s]}." for s in left_out if s in states]


def _finish(
    evaluations: list[Evaluation],
    dataset: Dataset,
    folder: OutputFolder | None,
    threads: int | None,
    progress: Progress,
) -> list[Evaluation]:
    def failing(more: Iterable[Failure]) -> list[Evaluation]:
        failures = list(more)
        return [replace(e, notes=notes, failures=[*e.failures, *failures]) for e in evaluations]

    notes = _notes(dataset, State.PREDICTED, State.CONFIRMED)
    evaluations = failing(Failure("", problem) for problem in dataset.problems)
    if folder is None:
        return evaluations
    task = "evaluation.reporting:write_results"
    return failing(current_engine().run(task, evaluations, folder, threads, progress=progress))
