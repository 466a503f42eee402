"""Working through a study folder, case by case."""

from pathlib import Path

from slicer.i18n import tr as _

from LandmarkFernsLib.core.errors import InputError
from LandmarkFernsLib.core.landmarks import Position, Prediction
from LandmarkFernsLib.core.template import Template
from LandmarkFernsLib.files.images import ImageOptions
from LandmarkFernsLib.model import Model
from LandmarkFernsLib.study.folder import Study
from LandmarkFernsLib.study.labels import label_key
from LandmarkFernsLib.study.review import is_pending, merged
from LandmarkFernsLib.study.study_case import StudyCase

from ..scene import views
from ..signals import Signal
from ..timers import Deferred
from .context import Context
from .open_case import OpenCase
from .predicting import Predicting


class Studying:
    """The open study and its open case.

    Attributes:
        changed: Emits when the study, its template, the open case or any case's state has changed.
    """

    def __init__(self, context: Context, predicting: Predicting) -> None:
        self._context, self._predicting = context, predicting
        self.study: Study | None = None
        self.open: OpenCase | None = None
        self.changed = Signal()
        self._visited: list[StudyCase] = []
        self._close_soon = Deferred(self.close_case)

    def required(self) -> Study:
        """The study, for work that needs one."""
        if self.study is None:
            raise InputError(_("Open a study folder first."))
        return self.study

    def open_folder(
        self, folder: Path, options: ImageOptions | None = None, case: str = ""
    ) -> None:
        """Read a folder, and open the named case or the first that needs work."""
        steps = self._open_folder(folder, options, case)
        self._context.activities.start("open", _("Reading the folder"), steps)

    def close(self) -> None:
        """Finish with the study."""
        self._context.activities.drop("open", "folder", "train")
        self.close_case()
        self.study, self._visited = None, []
        self.changed.emit()

    def open_case(self, case: StudyCase, label: str = "", at: Position | None = None) -> None:
        """Show a case in place of the last, with a point of it chosen if `label` names one."""
        title = _("Opening {name}").format(name=case.name)
        self._context.activities.start("open", title, self._open_case(case, label, at))

    def next_case(self) -> None:
        """Open the case that most needs a person."""
        current = self._visited[-1] if self._visited else None
        if case := self.required().next_case(current, {case.name for case in self._visited}):
            self.open_case(case)

    def previous_case(self) -> None:
        """Go back to the case that was open before, or else to the one above."""
        cases = self.required().cases
        current = self._visited.pop() if self._visited else None
        if self._visited:
            self.open_case(self._visited.pop())
        elif cases:
            self.open_case(cases[cases.index(current) - 1 if current else 0])

    def close_case(self) -> None:
        """Unload the open case."""
        self._close_soon.cancel()
        if opened := self.open:
            reviewing = self._context.reviewing
            if reviewing.live is opened.live:
                reviewing.detach()
            self.open = reviewing.pinned = None
            opened.unload()
            self.changed.emit()

    def set_template(self, template: Template) -> None:
        """Change the study's landmarks, in the open case too."""
        self.required().set_template(template)
        self._context.activities.say(
            _("The study has {count} landmarks.").format(count=len(template.labels))
        )
        if self.open:
            self.open_case(self.open.case)
        self.changed.emit()

    async def _open_folder(self, folder: Path, options: ImageOptions | None, name: str) -> None:
        context = self._context
        if self.open:
            self.open.live.flush()
        study: Study = await context.engine.reader.submit("study.folder:Study", folder, options)
        context.activities.drop("folder", "train")
        self.close_case()
        self.study, self._visited = study, []
        context.settings["study"] = str(study.folder)
        if study.model_path.is_file() and not (name and context.settings["model"]):
            context.models.choose(study.model_path)
        self.changed.emit()
        empty = [] if study.cases else [_("There are no images here yet.")]
        context.activities.say("\n".join([*empty, *study.notes[:3]]))
        if case := study.case(name) or study.next_case(None, set()):
            await self._open_case(case)

    async def _open_case(
        self, case: StudyCase, label: str = "", at: Position | None = None
    ) -> None:
        context = self._context
        if self._visited[-1:] != [case]:
            self._visited.append(case)
        self.close_case()
        case.refresh()
        self.changed.emit()
        if case.problem:
            raise InputError(case.problem)
        voxels = await context.engine.reader.submit("worker.tasks:read_scan", case.calibrated_image)
        self.open = opened = OpenCase(context, case, voxels)
        opened.saved.connect(self.changed.emit)
        opened.live.lost.connect(self._lost)
        context.reviewing.pinned = opened.live
        context.settings["case"] = case.name
        context.settings.set_node("case", opened.volume)
        self._predicting.choose(opened.volume)
        views.show_volume(opened.volume)
        self.changed.emit()
        self._predicting.presented.emit()
        keys = list(map(label_key, opened.live.landmarks.labels))
        if label_key(label) in keys:
            context.reviewing.select(keys.index(label_key(label)))
            if at and context.reviewing.point and not context.reviewing.point.position:
                views.centre_on(opened.volume, at)
        else:
            context.reviewing.select_first_pending()
            self.predict_open_case()

    def take_prediction(self, case: StudyCase, prediction: Prediction) -> None:
        """Save a prediction for a case's pending points, through the scene if the case is open."""
        if self.open and self.open.case is case:
            on_volume = self.open.from_file_frame(prediction)
            self.open.live.edit(lambda review: merged(review.landmarks, on_volume))
        else:
            self.required().take_prediction(case, prediction)

    async def fitting_model(self) -> Model:
        """The chosen model, if it is one for this study. It names a new study's landmarks."""
        model, study = await self._context.models.loaded(), self.required()
        if study.template is None:
            self.set_template(model.template)
        if not study.suits(model.labels):
            raise InputError(_("The chosen model is for other landmarks than this study's."))
        return model

    def predict_chosen(self) -> None:
        """Predict the chosen volume. A case's points go only where the study saves them."""

        async def predict(opened: OpenCase) -> None:
            await self.fitting_model()
            if self.open is opened:  # With new landmarks it opens again, and is predicted then.
                self._predicting.predict()

        if self.open and self.open.volume is self._predicting.volume:
            self._context.activities.start("fit", _("Predicting"), predict(self.open))
        else:
            self._predicting.predict()

    def predict_open_case(self) -> None:
        """Predict the open case if it needs work and the model is one for this study."""
        if self.open and self.open.case.needs_work and self._context.models.path:
            # A kind of its own for each case: to cancel could mean to compile all over again.
            kind = f"predict {self.open.case.name}"
            self._context.activities.start(kind, _("Predicting"), self._predict(self.open))

    async def _predict(self, opened: OpenCase) -> None:
        context = self._context
        model = await context.models.loaded()
        waiting = any(map(is_pending, opened.live.landmarks))
        if not (self.open is opened and waiting and self.required().suits(model.labels)):
            return
        await context.setup.ready()
        image = opened.case.calibrated_image
        prediction = await context.engine.computer.submit(
            "methods.locator:predict", model.stored, image
        )
        opened.case.doubt = float(prediction.doubt)
        if self.open is opened:
            self._predicting.show(opened.volume, opened.from_file_frame(prediction))
            opened.live.flush()

    def _lost(self) -> None:
        """The user is deleting one of the case's nodes; the others follow once that is over."""
        if self.open:
            self.open.live.close()
            self._close_soon.request()
