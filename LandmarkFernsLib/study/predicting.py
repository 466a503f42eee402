"""Predicting many scans at once, where one bad scan must not stop the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import PurePath

from ..core.engine import current_engine
from ..core.errors import InputError
from ..core.image import ImageSource
from ..core.landmarks import Prediction
from ..core.parallel import ordered_map, thread_count
from ..core.progress import Progress, tracked
from ..core.stored import StoredModel
from .scheduling import cluster_map


@dataclass(frozen=True)
class Failure:
    """An input that could not be dealt with."""

    name: str
    cause: str

    def __str__(self) -> str:
        subject, colon, _ = self.cause.partition(": ")
        named = not self.name or (colon and self.name in PurePath(subject).name)
        return self.cause if named else f"{self.name}: {self.cause}"


@dataclass(frozen=True)
class PredictOptions:
    """How to predict.

    Attributes:
        tolerance: The largest radius that is still `ok`, in mm (in LPS units if uncalibrated).
        scheduler: The address of a Dask scheduler to use instead of this machine's threads.
    """

    tolerance: float | None = None
    threads: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        thread_count(self.threads)
        if self.tolerance is not None and not self.tolerance > 0:
            raise InputError(f"the tolerance must be a positive length, not {self.tolerance}")


def predict_each(
    model: StoredModel,
    scans: Sequence[tuple[str, ImageSource]],
    options: PredictOptions,
    progress: Progress,
) -> Iterator[Prediction | Failure]:
    """One answer for each (name, image), in order. Each thread reads and predicts whole scans."""
    alone = len(scans) == 1 and not options.scheduler
    work = partial(_predict_one, model, options.tolerance, options.threads if alone else 1)
    if options.scheduler:
        answers = cluster_map(work, scans, options.scheduler, _lost)
    else:
        answers = ordered_map(work, scans, options.threads)
    return tracked(answers, "Predicting", len(scans), progress)


def _lost(scan: tuple[str, ImageSource]) -> Prediction | Failure:
    return Failure(scan[0], "every worker that tried it died, perhaps for lack of memory")


def _predict_one(
    model: StoredModel, tolerance: float | None, threads: int | None, scan: tuple[str, ImageSource]
) -> Prediction | Failure:
    name, image = scan
    try:
        prediction: Prediction = current_engine().run(
            "methods.locator:predict", model, image, tolerance, threads
        )
    except (InputError, OSError) as error:
        return Failure(name, str(error))
    except MemoryError:
        return Failure(name, "there is not enough memory for this scan")
    except Exception as error:  # noqa: BLE001 - Whatever one scan does, the night's work goes on.
        return Failure(name, f"unexpected {error!r}")
    return prediction
