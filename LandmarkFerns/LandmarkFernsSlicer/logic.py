"""The module for scripts: nodes or paths in, and no widget needed."""

import logging
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from slicer.ScriptedLoadableModule import ScriptedLoadableModuleLogic

from LandmarkFernsLib import api
from LandmarkFernsLib.core.case import Case, Finding
from LandmarkFernsLib.core.landmarks import Landmarks
from LandmarkFernsLib.core.progress import Progress, silent
from LandmarkFernsLib.evaluation.metrics import Evaluation
from LandmarkFernsLib.files.atomic import PathLike
from LandmarkFernsLib.files.images import ImageFile, ImageOptions, image_stem
from LandmarkFernsLib.model import Model, as_model
from LandmarkFernsLib.study.batch import Batch
from LandmarkFernsLib.study.export import Export
from LandmarkFernsLib.study.labels import common_template

from .computing.engine import shared_engine
from .scene import point_lists, volumes
from .scene.nodes import Node


class LandmarkFernsLogic(ScriptedLoadableModuleLogic):
    """The library's calls, for nodes too. Slicer keeps responding while they wait.

    `data` is one or more paths as for the command line, or pairs of a volume node and a point-list
    node. A `model` is a `Model` or its path. Other options are those of the library's call.
    """

    def install(self, wheels: PathLike | None = None, progress: Progress = silent) -> None:
        """Install numba and its companions without asking, from a folder of wheels if given."""
        engine = shared_engine()
        if not engine.is_installed:
            engine.wait_for(engine.install(Path(wheels).absolute() if wheels else None), progress)

    def train(self, data: Any, **options: Any) -> Model:
        """Learn the landmarks of annotated scans."""
        return api.train(**_with_cases(data, options))

    def predict(
        self,
        volume: Node | PathLike,
        model: Model | PathLike,
        image_options: ImageOptions | None = None,
        **options: Any,
    ) -> Node:
        """Place landmarks on a volume, which is loaded first if it is a path; return their list.

        Points that a person has moved or confirmed in the volume's list stay as they are.
        """
        if isinstance(volume, str | os.PathLike):
            file = ImageFile(Path(volume).absolute(), image_options or ImageOptions())
            voxels = shared_engine().reader.submit("worker.tasks:read_scan", file).result()
            volume = volumes.add_volume(image_stem(file.path), voxels)
        prediction = as_model(model).predict(point_lists.calibrated_voxels(volume), **options)
        for note in prediction.notes:
            logging.warning("%s: %s", volume.GetName(), note)
        return point_lists.put_prediction(volume, prediction)

    def landmarks(self, points: Node) -> Landmarks:
        """A point list as the library's `Landmarks`: LPS positions, state, status and radius."""
        return point_lists.read_list(points)

    def predict_folder(
        self, model: Model | PathLike, images: Any, output: PathLike, **options: Any
    ) -> Batch:
        """Predict image files and folders into the folder `output`, with its tables."""
        return api.predict(model, images, output, **options)

    def predict_volumes(
        self, volume_nodes: Iterable[Node], model: Model | PathLike, **options: Any
    ) -> list[Node]:
        """`predict` for each of several volumes."""
        model = as_model(model)
        return [self.predict(volume, model, **options) for volume in volume_nodes]

    def export(self, folder: PathLike, **options: Any) -> Export:
        """Rebuild a folder's tables and transforms from its point files."""
        return api.export(folder, **options)

    def evaluate(self, model: Model | PathLike, data: Any, **options: Any) -> Evaluation:
        """Compare a model's predictions with a person's points."""
        return api.evaluate(model, _as_data(data), **options)

    def crossval(self, data: Any, **options: Any) -> list[Evaluation]:
        """Compare methods and settings on held-out cases."""
        return api.crossval(**_with_cases(data, options))

    def check(self, data: Any, **options: Any) -> list[Finding]:
        """Suspected annotation mistakes."""
        return api.check(**_with_cases(data, options))


def _as_data(data: Any) -> list[Any]:
    items = [data] if isinstance(data, str | os.PathLike) else data
    return [_case(*item) if isinstance(item, tuple | list) else item for item in items]


def _case(volume: Node, points: Node) -> Case:
    landmarks = point_lists.read_list_on(points, volume)
    return Case(volume.GetName(), volumes.voxels_of(volume, landmarks.mm_per_unit), landmarks)


def _with_cases(data: Any, options: dict[str, Any]) -> dict[str, Any]:
    """The arguments of a call that trains. Lists pair by label, as files do."""
    items = _as_data(data)
    if items and all(isinstance(item, Case) for item in items) and not options.get("template"):
        options = options | {"template": common_template([case.landmarks for case in items])}
    return {"data": items, **options}
