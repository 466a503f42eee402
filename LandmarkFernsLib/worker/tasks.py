"""The Slicer module's work that is too slow for Slicer's own process."""

import importlib
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..core.errors import InputError
from ..core.image import Image
from ..core.landmarks import Prediction
from ..core.progress import Progress, silent, tracked
from ..core.stored import ModelInfo, StoredModel
from ..files.atomic import atomic_path
from ..files.images import ImageFile, image_suffix, write_image
from ..files.voxels import image_from_array
from ..model import Model, load
from ..study.export import Export, ExportOptions, rebuild
from ..study.folder import Study
from ..study.output_folder import OutputFolder
from ..study.predicting import Failure, PredictOptions, predict_each
from ..study.results import Results, StudyScan


@dataclass(frozen=True)
class Voxels:
    """An image as Slicer holds it, perhaps in colour.

    Attributes:
        array: Indexed [k, j, i] or [k, j, i, channel]. On its way to the worker it may be `Kept`.
    """

    array: np.ndarray
    index_to_lps: np.ndarray
    mm_per_unit: float | None

    def load(self, spacing: float = 0.0) -> Image:
        """The grey image."""
        array = self.array if self.array.ndim == 4 else self.array[..., np.newaxis]
        return image_from_array(array, self.index_to_lps, self.mm_per_unit)


def warm_up(progress: Progress = silent) -> dict[str, str]:
    """Import the locator before it is needed, and say where numpy and numba came from."""
    importlib.import_module("LandmarkFernsLib.methods.locator")
    return {name: str(importlib.import_module(name).__file__) for name in ("numpy", "numba")}


def read_scan(file: ImageFile, progress: Progress = silent) -> Voxels:
    """Read an image for display, in exactly the frame in which training reads it."""
    image, colours = file.load(), file.colours()
    array = image.voxels if colours is None else colours
    return Voxels(array, image.index_to_lps, image.mm_per_unit)


def store_scan(
    voxels: Voxels, picture: Path | None, folder: Path, name: str, progress: Progress = silent
) -> Path:
    """Put a scan in a folder: as a copy of the picture that it came from, if that still fits."""
    image = voxels.load()
    if picture and picture.is_file():
        header = ImageFile(picture).header()
        same_frame = np.allclose(header.index_to_lps, image.index_to_lps)
        if same_frame and header.voxels.shape == image.voxels.shape:
            with atomic_path(copy := folder / (name + image_suffix(picture))) as draft:
                shutil.copyfile(picture, draft)
            return copy
    write_image(path := folder / f"{name}.nrrd", image)
    return path


def read_model(path: Path, progress: Progress = silent) -> Model:
    """`load`, as a task."""
    return load(path)


def save_model(model: Model, path: Path, progress: Progress = silent) -> None:
    """`Model.save`, as a task."""
    model.save(path)


def predict_scans(
    model: StoredModel, scans: Sequence[tuple[str, ImageFile]], progress: Progress = silent
) -> list[Prediction | Failure]:
    """Predict without writing: only Slicer's process writes a study's points, so none can race."""
    return list(predict_each(model, scans, PredictOptions(), progress))


def export_study(
    study: Study,
    target: Path,
    options: ExportOptions,
    info: ModelInfo | None,
    progress: Progress = silent,
) -> Export:
    """Write the tables, transforms and point files of every case that has points."""
    results = Results()
    for case in tracked(study.cases, "Reading the points", len(study.cases), progress):
        case.refresh()
        try:
            if case.problem:
                raise InputError(case.problem)
            if case.landmarks and case.has_points:
                image = case.calibrated_image
                landmarks = replace(case.landmarks, mm_per_unit=image.header().mm_per_unit)
                doubt = (case.doubt or 1.0) if case.needs_work else 0.0
                # Given the image for a point file, `rebuild` writes the points in any format.
                results.scans.append(StudyScan(case.name, image, image.path, landmarks, doubt))
        except InputError as error:
            results.failures.append(Failure(case.name, str(error)))
    if not results.scans:
        raise InputError(f"{study.folder}: no case has points yet")
    return rebuild(OutputFolder(target), results, options, info, progress, everything=True)
