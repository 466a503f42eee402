"""A trained model, as scripts use it."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from .core.case import Finding
from .core.engine import current_engine
from .core.errors import InputError
from .core.image import ImageSource
from .core.landmarks import Prediction
from .core.progress import Progress, silent
from .core.stored import ModelInfo, StoredModel
from .core.template import Template
from .files.atomic import PathLike
from .files.images import ImageFile, ImageOptions, image_from_sitk
from .files.model_file import read_model, write_model
from .study.predicting import PredictOptions
from .study.protocol import template_of


class Model:
    """Places landmarks on scans. `train` and `load` make one.

    Attributes:
        findings: Suspected annotation mistakes. They name cases, so they are not saved.
        notes: What was paired and what was left out in training. Not saved either.
        problems: The notes that tell of annotations which could not be used.
    """

    def __init__(
        self,
        stored: StoredModel,
        findings: Sequence[Finding] = (),
        notes: Sequence[str] = (),
        problems: Sequence[str] = (),
    ) -> None:
        self.stored = stored
        self.findings, self.notes, self.problems = tuple(findings), tuple(notes), tuple(problems)

    @property
    def info(self) -> ModelInfo:
        """What it finds, how it was trained, and the error to expect."""
        return self.stored.info

    @property
    def labels(self) -> tuple[str, ...]:
        """Its landmarks, in training order."""
        return self.info.labels

    @property
    def template(self) -> Template:
        """The template that it was trained with, or else its labels as one."""
        return template_of(self.info)

    def predict(
        self,
        image: PathLike | ImageSource | Any,
        *,
        tolerance: float | None = None,
        threads: int | None = None,
        image_options: ImageOptions | None = None,
        progress: Progress = silent,
    ) -> Prediction:
        """Place the landmarks on a path, a SimpleITK image or an `Image`.

        Args:
            tolerance: The largest radius that is still `ok`, in mm (in LPS units if uncalibrated).
            image_options: How to read a path.
        """
        options = PredictOptions(tolerance, threads)
        source = _as_source(image, image_options or ImageOptions())
        prediction: Prediction = current_engine().run(
            "methods.locator:predict",
            self.stored,
            source,
            options.tolerance,
            threads,
            progress=progress,
        )
        return source.mirror(prediction) if isinstance(source, ImageFile) else prediction

    def save(self, path: PathLike, overwrite: bool = False) -> None:
        """Write the model as one file. Only `overwrite` replaces a file that is no model."""
        if not overwrite:
            refuse_other_file(path)
        write_model(path, self.stored)

    def __repr__(self) -> str:
        info = self.info
        return (
            f"<Model {info.method}: {len(info.labels)} landmarks in {info.dimension}D, "
            f"from {info.cases} cases>"
        )


def load(path: PathLike) -> Model:
    """Read a model file."""
    return Model(read_model(path))


def as_model(model: Model | PathLike) -> Model:
    """The model, read first if it is a path."""
    return model if isinstance(model, Model) else load(model)


def refuse_other_file(path: PathLike) -> None:
    """Keep a slip of the hand from putting a model over an image or an annotation."""
    if Path(path).is_dir():
        raise InputError(f"{path}: it is a folder; give the model a file name, such as model.lfm")
    if Path(path).exists() and Path(path).suffix.lower() != ".lfm":
        try:
            read_model(path)
        except InputError as error:
            raise InputError(f"{path}: it exists and is no model, so it is not replaced") from error


def _as_source(image: Any, options: ImageOptions) -> ImageSource:
    if isinstance(image, str | os.PathLike):
        return ImageFile(Path(image).absolute(), options)
    if hasattr(image, "GetPixelID"):
        image = image_from_sitk(image)
        if options.pixel_size:
            image = replace(image, mm_per_unit=options.pixel_size / image.spacing[0])
    if not hasattr(image, "load") or hasattr(image, "getpixel"):
        raise InputError(
            f"cannot predict on a {type(image).__name__}: give a path, a SimpleITK image, "
            "or an Image, which places an array in space"
        )
    return image
