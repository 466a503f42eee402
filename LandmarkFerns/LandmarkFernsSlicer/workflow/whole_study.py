"""Work on all of a study at once: training, predicting, exporting, and adding to it."""

import re
from pathlib import Path

from slicer.i18n import tr as _

from LandmarkFernsLib.core.errors import InputError
from LandmarkFernsLib.core.landmarks import UNRECOGNISED, Landmarks
from LandmarkFernsLib.core.parallel import thread_count
from LandmarkFernsLib.core.settings import TrainOptions
from LandmarkFernsLib.model import Model
from LandmarkFernsLib.study.discovery import numbered_apart
from LandmarkFernsLib.study.export import ExportOptions
from LandmarkFernsLib.study.folder import Study
from LandmarkFernsLib.study.labels import arrange, common_template, listed
from LandmarkFernsLib.study.predicting import Failure
from LandmarkFernsLib.study.study_case import CaseState

from ..scene import point_lists, results, volumes
from ..scene.nodes import Node
from ..signals import Signal
from ..timers import Deferred
from .context import Context
from .studying import Studying

# Few enough that a click on Next never waits long behind them.
_SCANS_AT_A_TIME = max(2, thread_count(None))
# Recording and redrawing a large study takes longer than those scans do.
_RECORD_MS = 500


class WholeStudy:
    """Long work, during which cases can still be opened and edited."""

    def __init__(self, context: Context, studying: Studying) -> None:
        self._context, self._studying = context, studying
        self._trained: dict[Study | None, Model] = {}
        self.changed = Signal()
        self._record_soon = Deferred(context.activities.guarded(self._record), _RECORD_MS)

    @property
    def trained(self) -> Model | None:
        """The model that has just been trained on the open study, with its findings."""
        return self._trained.get(self._studying.study)

    def train(self) -> None:
        """Train on every point that a person placed or accepted, then rank the other cases."""
        settings = self._context.settings
        overrides = settings["parameters"].get(settings["method"], {})
        options = TrainOptions(
            settings["method"], settings["seed"], settings["effort"], None, overrides
        )
        self._context.activities.drop("folder")
        self._context.activities.start(
            "train", _("Training"), self._train(self._flushed(), options)
        )

    def predict_all(self) -> None:
        """Predict and save every case that is new or has unchecked predictions."""
        steps = self._predict_all(self._flushed(), save=True)
        self._context.activities.start("folder", _("Predicting the folder"), steps)

    def export(self, target: Path) -> None:
        """Write tables, transforms and point files."""
        steps = self._export(self._flushed(), target)
        self._context.activities.start("export", _("Exporting"), steps)

    def add_from_scene(self, volume: Node, points: Node) -> None:
        """Copy a volume and its points into the study."""
        steps = self._add(self._flushed(), volume, point_lists.read_list_on(points, volume))
        self._context.activities.start("add", _("Adding the case"), steps)

    def _flushed(self) -> Study:
        if self._studying.open:
            self._studying.open.live.flush()
        return self._studying.required()

    async def _train(self, study: Study, options: TrainOptions) -> None:
        context = self._context
        await context.setup.ready()
        model: Model = await context.engine.computer.submit(
            "api:train",
            study.folder,
            method=options.method,
            settings=options.overrides,
            effort=options.effort,
            seed=options.seed,
            template=study.template,
            image_options=study.options,
        )
        study.make_way_for_model()
        await context.engine.computer.submit("worker.tasks:save_model", model, study.model_path)
        study.note_new_model()
        self._trained = {study: model}
        context.models.use(study.model_path, model)
        results.write_expected_errors(context.settings.parameter_node(), model.info)
        done = _("Trained on {count} cases, and saved as {name}.")
        done = done.format(count=model.info.cases, name=study.model_path.name)
        context.activities.say("\n".join([done, *model.problems[:3]]), bool(model.problems))
        self.changed.emit()
        self._studying.predict_open_case()
        steps = self._predict_all(study, save=False)
        context.activities.start("folder", _("Finding the least sure case"), steps)

    async def _predict_all(self, study: Study, save: bool) -> None:
        context, studying = self._context, self._studying
        model = await studying.fitting_model()
        await context.setup.ready()
        due = [case for case in study.cases if case.needs_work]
        if save:  # A gap in a person's file may be meant, and is filled only under their eyes.
            due = [case for case in due if case.state is not CaseState.UNFINISHED]
        failures: list[Failure] = []
        for start in range(0, len(due), _SCANS_AT_A_TIME):
            context.activities.report("folder", start, len(due))
            cases = due[start : start + _SCANS_AT_A_TIME]
            scans = [(case.name, case.calibrated_image) for case in cases]
            answers = await context.engine.computer.submit(
                "worker.tasks:predict_scans", model.stored, scans
            )
            for case, answer in zip(cases, answers, strict=True):
                if isinstance(answer, Failure):
                    failures.append(answer)
                    continue
                case.doubt = float(answer.doubt)
                failures += [] if answer.recognised else [Failure(case.name, UNRECOGNISED)]
                try:
                    if save:
                        studying.take_prediction(case, answer)
                except InputError as error:
                    failures.append(Failure(case.name, str(error)))
            self._record_soon.request()
        self._record_soon.flush()
        if save:
            done = _("Predicted {count} cases. Next opens the least sure.")
            self._report(done.format(count=len(due) - len(failures)), failures)

    def _record(self) -> None:
        if study := self._studying.study:
            study.write_record()
            self._studying.changed.emit()

    async def _export(self, study: Study, target: Path) -> None:
        context, model = self._context, self._context.models.current
        options = ExportOptions(context.settings["format"], report=True, template=study.template)
        info = model.info if model and study.suits(model.labels) else None
        export = await context.engine.reader.submit(
            "worker.tasks:export_study", study, target, options, info
        )
        lines = [
            _("Exported {count} cases to {folder}").format(count=len(export.scans), folder=target)
        ]
        if unchecked := [scan.name for scan in export.scans if scan.doubt]:
            lines.append(_("Not reviewed yet: {names}").format(names=listed(unchecked)))
        self._report("\n".join([*lines, *export.notes[:3]]), export.failures)

    async def _add(self, study: Study, volume: Node, landmarks: Landmarks) -> None:
        if study.template and (problems := arrange(landmarks, study.template).problems):
            raise InputError(problems[0])
        stem = re.sub(r"[^\w\- ]+", "_", volume.GetName()).strip() or "case"
        taken = [case.name for case in study.cases]
        taken += [path.name.partition(".")[0] for path in study.folder.iterdir()]
        name = numbered_apart([*dict.fromkeys(taken), stem])[-1]
        voxels, picture = volumes.voxels_of(volume), volumes.picture_file(volume)
        image = await self._context.engine.reader.submit(
            "worker.tasks:store_scan", voxels, picture, study.folder, name
        )
        study.add_case(image).save(landmarks)
        if study.template is None:
            study.set_template(common_template([landmarks]))
        self._context.activities.say(_("Added the case {name}.").format(name=name))
        self._studying.changed.emit()

    def _report(self, done: str, failures: list[Failure]) -> None:
        lines = [done, *map(str, failures[:4])]
        if failures[4:]:
            lines.append(
                _("Also failed: {names}").format(names=listed([f.name for f in failures[4:]]))
            )
        self._context.activities.say("\n".join(lines), bool(failures))
