"""Annotations that disagree with what the other cases teach."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..core.case import Finding
from ..core.geometry import transform_points
from ..core.landmarks import as_position
from ..stages.confidence import RadiusModel
from ..stages.survey import RAS_FLIP, RAS_MESSAGE
from ..stages.training import TrainingSet
from .calibration import HeldOut

# In radii. Honest errors pass 1 one time in ten, and 4 about one time in a thousand.
_FAR, _SWAPPED, _WHOLE_CASE = 4.0, 1.5, 2.5
_CLEAR_SCAN = 0.6


@dataclass(frozen=True)
class Suspect:
    """A finding, how many radii off it is, and the points that it concerns."""

    severity: float
    case: int
    landmarks: tuple[int, ...]
    finding: Finding


def find_suspects(training: TrainingSet, held_out: HeldOut, radii: RadiusModel) -> list[Suspect]:
    """The worst first. A scan that the held-out learners could not read accuses nobody."""
    tolerances = np.hypot(radii.radius(held_out.cues), radii.usual_radius) / np.sqrt(2)
    tolerances *= held_out.scales[:, np.newaxis]
    suspects = [
        suspect
        for case in np.flatnonzero(held_out.scan_evidence > _CLEAR_SCAN).tolist()
        for suspect in _in_case(training, held_out.points, tolerances, case)
    ]
    return sorted(suspects, key=lambda suspect: -suspect.severity)


def _in_case(
    training: TrainingSet, predicted: np.ndarray, tolerances: np.ndarray, case: int
) -> Iterator[Suspect]:
    name, labels = training.cases[case].name, training.cases[case].landmarks.labels
    marked, to_lps = training.points[case], training.working_to_lps[case]
    distances = np.linalg.norm(marked - predicted[case], axis=1)
    scores = distances / tolerances[case]
    if np.isfinite(scores).sum() > 2 and np.nanmedian(scores) > _WHOLE_CASE:
        message = _whole_case_message(training, predicted, tolerances, case)
        yield Suspect(np.inf, case, tuple(range(len(labels))), Finding(name, (), message))
        return
    remaining = sorted(np.flatnonzero(scores > _SWAPPED).tolist(), key=lambda one: -scores[one])
    while remaining:
        first = remaining.pop(0)
        expected = as_position(transform_points(to_lps, predicted[case, first]))
        crossed = np.linalg.norm(marked[first] - predicted[case, remaining], axis=1)
        crossed += np.linalg.norm(marked[remaining] - predicted[case, first], axis=1)
        gains = crossed / (distances[first] + distances[remaining])
        if remaining and gains.min() < 0.45:
            second = remaining.pop(int(gains.argmin()))
            finding = Finding(name, (labels[first], labels[second]), "look swapped", expected)
            yield Suspect(scores[first] + scores[second], case, (first, second), finding)
        elif scores[first] > _FAR:
            message = (
                f"lies {distances[first]:.3g} from where the other cases put it, "
                f"{scores[first]:.0f} times as far as is usual at most"
            )
            yield Suspect(
                scores[first], case, (first,), Finding(name, (labels[first],), message, expected)
            )


def _whole_case_message(
    training: TrainingSet, predicted: np.ndarray, tolerances: np.ndarray, case: int
) -> str:
    marked_lps = training.cases[case].training_positions
    predicted_lps = np.array(
        [transform_points(*pair) for pair in zip(training.working_to_lps, predicted, strict=True)]
    )

    def misfit(points_lps: np.ndarray) -> np.ndarray:
        return np.asarray(
            np.nanmedian(np.linalg.norm(points_lps - predicted_lps, axis=2) / tolerances, axis=1)
        )

    if misfit(marked_lps * RAS_FLIP)[case] < _WHOLE_CASE:
        return RAS_MESSAGE
    fits = misfit(marked_lps)
    owner = f"; they fit {training.cases[int(fits.argmin())].name}" if fits.min() < 1 else ""
    return f"the points do not fit this image, and may belong to another{owner}"
