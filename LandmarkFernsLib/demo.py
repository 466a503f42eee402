"""The whole job on generated scans, so that it can be tried with no data."""

import io
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from . import api, phantoms
from .core.case import Case
from .core.landmarks import Prediction
from .core.progress import Progress, silent, tracked
from .evaluation.metrics import Evaluation
from .files.atomic import PathLike
from .files.images import write_image
from .files.points import write_points
from .files.template import write_template
from .study.output_folder import IN_THE_WAY, OutputFolder
from .study.predicting import Failure
from .study.views import projections, slices

_TRAINING, _UNSEEN = range(12), range(100, 105)
_VIEW_SIZE, _FOOTER = 360, 30
_PREDICTED, _TRUE = "#21c58b", "#ff5470"


@dataclass(frozen=True)
class Demo:
    """How the demonstration went. Lengths are in millimetres."""

    training_cases: int
    train_seconds: float
    voxel_size: float
    evaluation: Evaluation
    mean_shape_error: float
    picture: Path
    failures: Sequence[Failure]


def run_demo(output: PathLike, threads: int | None = None, progress: Progress = silent) -> Demo:
    """Train on head phantoms, predict unseen ones, and leave all of it in `output`."""
    folder = OutputFolder(output)
    seeds = [*_TRAINING, *_UNSEEN]
    cases = list(tracked(map(phantoms.head, seeds), "Making phantoms", len(seeds), progress))
    training, unseen = cases[: len(_TRAINING)], cases[len(_TRAINING) :]
    _save(folder, "template.json", partial(write_template, template=phantoms.HEAD_TEMPLATE))
    for part, group in (("train", training), ("test", unseen)):
        for case in group:
            _save(folder, f"{part}/{case.name}.nii", partial(write_image, image=case.image.load()))
            _save(
                folder,
                f"{part}/{case.name}.mrk.json",
                partial(write_points, landmarks=case.landmarks),
            )

    started = time.perf_counter()
    model = api.train(training, template=phantoms.HEAD_TEMPLATE, threads=threads, progress=progress)
    seconds = time.perf_counter() - started
    _save(folder, "head.lfm", model.save)
    scans = [folder.path / "test" / f"{case.name}.nii" for case in unseen]
    batch = api.predict(
        model, scans, folder.path / "predictions", threads=threads, progress=progress
    )
    evaluation = api.evaluate(model, unseen, threads=threads, progress=progress)
    folder.write("demo.png", _picture(unseen[0], evaluation.predictions[0]))

    mean_shape = np.mean([case.true_positions for case in training], axis=0)
    misses = np.linalg.norm([case.true_positions - mean_shape for case in unseen], axis=-1)
    return Demo(
        training_cases=len(training),
        train_seconds=seconds,
        voxel_size=float(cases[0].image.load().spacing[0]),
        evaluation=evaluation,
        mean_shape_error=float(misses.mean()),
        picture=folder.path / "demo.png",
        failures=[*(Failure(str(path), IN_THE_WAY) for path in folder.kept), *batch.failures],
    )


def _save(folder: OutputFolder, name: str, write: Callable[[Path], None]) -> None:
    """Pass a writer's file through the folder's protection."""
    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch, Path(name).name)
        write(draft)
        folder.write(name, draft.read_bytes())


def _picture(case: Case, prediction: Prediction) -> bytes:
    """All points on three projections, over three slices through one of them."""
    image, truth, found = case.image.load(), case.true_positions, prediction.best_guess
    shown = prediction.labels.index("sella")
    region = np.array([(-70, -75, -70), (70, 75, 70)])  # The whole head.
    rows = [
        ("projection", projections(image, region, _VIEW_SIZE), slice(None)),
        (
            "slice through sella",
            slices(image, region, truth[shown], _VIEW_SIZE),
            slice(shown, shown + 1),
        ),
    ]
    sheet = Image.new("RGB", (3 * _VIEW_SIZE, 2 * _VIEW_SIZE + _FOOTER))
    pen = ImageDraw.Draw(sheet)
    for row, (kind, views, chosen) in enumerate(rows):
        for column, view in enumerate(views):
            corner = (column * _VIEW_SIZE, row * _VIEW_SIZE)
            sheet.paste(view.picture, corner)
            pen.text((corner[0] + 8, corner[1] + 6), f"{view.title} {kind}", "white", font_size=14)
            for x, y in view.locate(found[chosen]) + corner:
                pen.ellipse((x - 7, y - 7, x + 7, y + 7), outline=_PREDICTED, width=2)
            for x, y in view.locate(truth[chosen]) + corner:
                pen.ellipse((x - 2, y - 2, x + 2, y + 2), _TRUE)
    legend = "An unseen phantom. Green rings: predicted. Red dots: true."
    pen.text((8, 2 * _VIEW_SIZE + 6), legend, "white", font_size=16)
    png = io.BytesIO()
    sheet.save(png, "PNG")
    return png.getvalue()
