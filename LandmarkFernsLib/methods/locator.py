"""Training and prediction, the same for every method."""

import pkgutil
import threading
from collections.abc import Sequence

import numpy as np

from ..core.case import Case, Finding
from ..core.errors import InputError
from ..core.image import ImageSource
from ..core.landmarks import Point, Prediction, State, Status, as_position
from ..core.progress import Progress, silent
from ..core.settings import TrainOptions
from ..core.stored import ModelInfo, StoredModel
from ..stages.base import Estimate, Stage
from ..stages.scan import Scan
from ..stages.training import TrainingSet
from .registry import RECIPES
from .storage import pack, unpack
from .trained import Trained

_KEPT_MODELS = 2
_unpacked: dict[str, list[Stage]] = {}
_unpacking = threading.Lock()


def train(
    cases: Sequence[Case], options: TrainOptions, progress: Progress = silent
) -> tuple[StoredModel, list[Finding]]:
    """Train a model. The findings name cases, so they stay out of it."""
    settings = options.settings()
    _require_annotations(cases)
    cases = [case for case in cases if np.isfinite(case.training_positions).any()]
    training = TrainingSet.survey(cases, options, progress)
    placed = np.isfinite(training.points[..., 0]).sum(axis=0)
    recipe = pkgutil.resolve_name(f"{__package__}.{RECIPES[options.method]}")
    trained: Trained = recipe(training)
    errors = trained.expected_error
    if errors is None:
        errors = np.full(len(placed), np.nan)
    info = ModelInfo(
        method=options.method,
        settings=settings,
        seed=options.seed,
        effort=options.effort,
        dimension=training.dimension,
        labels=cases[0].landmarks.labels,
        descriptions=tuple(point.description for point in cases[0].landmarks),
        cases=len(training.cases),
        placed=tuple(placed.tolist()),
        mm_per_unit=training.mm_per_unit,
        mean_shape_lps=tuple((x, y, z) for x, y, z in trained.mean_shape.tolist()),
        expected_error=tuple(map(_known, errors)),
        template=None if options.template is None else dict(options.template),
        voxel_size=float(np.median(training.voxel_size)),
    )
    return pack(info, trained.stages), [*training.findings, *trained.findings]


def _require_annotations(cases: Sequence[Case]) -> None:
    if not cases or not len(cases[0].landmarks):
        raise InputError("there are no annotated cases to train on")
    labels = cases[0].landmarks.labels
    for case in cases:
        if case.landmarks.labels != labels:
            raise InputError(f"{case.name}: its labels differ from those of {cases[0].name}")
    placed = np.sum([np.isfinite(case.training_positions[:, 0]) for case in cases], axis=0)
    if not placed.all():
        missing = ", ".join(label for label, count in zip(labels, placed, strict=True) if not count)
        raise InputError(f"no case has a point placed or confirmed by a person for: {missing}")


def _known(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None


def _stages_of(model: StoredModel) -> list[Stage]:
    with _unpacking:
        stages = _unpacked.pop(model.identity, None) or unpack(model)
        _unpacked[model.identity] = stages
        if len(_unpacked) > _KEPT_MODELS:
            del _unpacked[next(iter(_unpacked))]
        return stages


def predict(
    model: StoredModel,
    source: ImageSource,
    tolerance: float | None = None,
    threads: int | None = None,
    progress: Progress = silent,
) -> Prediction:
    """Place the model's landmarks on one image. Safe to call from several threads."""
    info, stages = model.info, _stages_of(model)
    scan = Scan(source, getattr(stages[0], "finest_spacing", 0.0), threads)
    if scan.image.dimension != info.dimension:
        raise InputError(
            f"the image is {scan.image.dimension}D, but the model is for {info.dimension}D images"
        )
    estimate = Estimate(np.array(info.mean_shape_lps))
    for done, stage in enumerate(stages):
        progress("Predicting", done, len(stages))
        estimate = stage.apply(scan, estimate)
    points = []
    for number, guess in enumerate(map(as_position, scan.to_lps(estimate.points))):
        status = estimate.status[number] if estimate.status else Status.REVIEW
        radius = None if estimate.radius is None else _known(estimate.radius[number])
        length = (radius or 0) * (scan.image.mm_per_unit or 1)
        if status is Status.OK and tolerance is not None and length > tolerance:
            status = Status.REVIEW
        position = None if status is Status.NOT_FOUND else guess
        label, description = info.labels[number], info.descriptions[number]
        points.append(Point(label, position, description, State.PREDICTED, status, radius, guess))
    return Prediction(
        tuple(points), scan.image.mm_per_unit, estimate.notes, estimate.recognised, estimate.doubt
    )
