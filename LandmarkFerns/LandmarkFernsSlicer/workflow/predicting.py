"""Predicting on a volume in the scene."""

from collections import Counter

from slicer.i18n import tr as _

from LandmarkFernsLib.core.landmarks import Prediction, State, Status

from ..computing.job import Job
from ..scene import point_lists, views, volumes
from ..scene.nodes import Node, in_scene
from ..signals import Signal
from .context import Context


def describe(prediction: Prediction, shown: Node) -> tuple[str, bool]:
    """What to tell the user about a prediction that is now in a list, and if it is a warning."""
    if not prediction.recognised:
        warning = _("This image does not look like the training images. Trust none of its points.")
        return warning, True
    points = point_lists.read_list(shown)
    counts = Counter(point.status for point in points if point.state is State.PREDICTED)
    lines = [
        _("Predicted: {ok} ok, {review} to review, {missing} not found.").format(
            ok=counts[Status.OK], review=counts[Status.REVIEW], missing=counts[Status.NOT_FOUND]
        )
    ]
    if kept := len(points) - counts.total():
        lines.append(_("Your own {count} were kept.").format(count=kept))
    notes = (f"{note[:1].upper()}{note[1:].rstrip('.')}." for note in prediction.notes)
    return " ".join([*lines, *notes]), False


class Predicting:
    """The chosen volume, whose list is the one under review.

    Attributes:
        presented: Emits when a prediction, or a study's case, has come up for review.
    """

    def __init__(self, context: Context) -> None:
        self._context = context
        self.changed, self.presented = Signal(), Signal()

    @property
    def volume(self) -> Node:
        """The chosen volume, or None."""
        return self._context.settings.node("volume")

    def choose(self, volume: Node) -> None:
        """Choose a volume, and review its points if it has any."""
        self._context.settings.set_node("volume", volume)
        if lists := point_lists.lists_of(volume) if volume else []:
            self._context.reviewing.attach(lists[0], volume)
        else:
            self._context.reviewing.detach()
        self.changed.emit()

    def predict(self) -> None:
        """Predict the chosen volume with the chosen model."""
        self._context.activities.start("predict", _("Predicting"), self._predict(self.volume))

    def demonstrate(self) -> None:
        """Load a phantom, and a model that is trained on others like it."""
        self._context.activities.start("demo", _("Preparing the demo"), self._demonstrate())

    async def _predict(self, volume: Node) -> None:
        context = self._context
        model = await context.models.loaded()
        await context.setup.ready()
        if not in_scene(volume):
            return
        geometry = volumes.index_to_lps(volume)
        voxels = point_lists.calibrated_voxels(volume)
        job: Job = context.engine.computer.submit("methods.locator:predict", model.stored, voxels)
        prediction = await job
        if in_scene(volume) and (volumes.index_to_lps(volume) == geometry).all():
            self.show(volume, prediction)

    def show(self, volume: Node, prediction: Prediction) -> None:
        """Put a prediction on a volume, and start its review if that is still the chosen one."""
        reviewing = self._context.reviewing
        if reviewing.live:
            reviewing.live.flush()
        node = point_lists.put_prediction(volume, prediction)
        self._context.activities.say(*describe(prediction, node))
        if volume is self.volume:
            point_lists.show_only_lists_of(volume)
            if not views.is_shown(volume):
                views.show_volume(volume)
            reviewing.stop_clicking()
            reviewing.attach(node, volume)
            reviewing.select_first_pending()
            self.presented.emit()

    async def _demonstrate(self) -> None:
        context = self._context
        await context.setup.ready()
        folder = context.engine.home / "demo"
        path, voxels = await context.engine.computer.submit("worker.demonstration:prepare", folder)
        context.models.choose(path)
        self.choose(volume := volumes.add_volume(_("Phantom head"), voxels))
        views.show_volume(volume)
        context.activities.say(
            _(
                "The phantom and its model are loaded: click Predict. To practise annotating, "
                "open this folder as a study: {folder}"
            ).format(folder=folder / "practice")
        )
