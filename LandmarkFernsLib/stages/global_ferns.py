"""Trapp's global pass (section 5.1): sparse voxels of a reduced scan vote for all landmarks."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..core.checks import require, require_array, require_range
from ..core.parallel import ordered_map
from ..features.binary_tests import Descriptor
from ..learners.ferns import Ferns, grow_ferns
from .base import Estimate
from .fern_votes import agreed_points, draw_descriptor, fern_recipe
from .scan import Scan
from .training import TrainingSet
from .upright import Settings, UprightScan, as_points, require_geometry

_MAX_VOXELS = 2**23
_FEWEST_VOTERS = 8000
_FOLDS = 3
_BATCH = 2048


@dataclass(frozen=True)
class GlobalFerns:
    """One ensemble that predicts the displacements to all landmarks.

    Attributes:
        held_out_error: Each landmark's mean error on cases that were left out; 0 if unknown.
    """

    descriptor: Descriptor
    ferns: Ferns
    dimension: int
    finest_spacing: float
    stride: int
    confidence: float
    held_out_error: np.ndarray

    def __post_init__(self) -> None:
        require_geometry(self.dimension, self.finest_spacing)
        require_array(self.held_out_error, float, None)
        require_range(self.held_out_error, 0, np.inf)
        expected = len(self.descriptor.pairs), self.landmark_count * self.dimension
        require(self.ferns.shape == expected and self.ferns.slopes is None, "ferns do not fit")
        require(1 <= self.stride <= 64 and 0 <= self.confidence <= 1, "a setting is out of range")

    @property
    def landmark_count(self) -> int:
        """The number of points that it returns."""
        return len(self.held_out_error)

    @staticmethod
    def fit(training: TrainingSet) -> GlobalFerns:
        """Learn from voxels all over the scans, and cross-validate to size the refinement."""
        settings, dimension = Settings(training), training.dimension
        spacing = settings.spacing("spacing", _MAX_VOXELS)
        descriptor = draw_descriptor(settings, spacing, local=False)
        recipe, confidence = fern_recipe(settings), float(settings["confidence"])
        points = training.points[..., :dimension]
        per_case = -(-settings.samples("samples") // len(points))

        def sample(number: int, scan: Scan) -> tuple[np.ndarray, np.ndarray]:
            upright = UprightScan.of(scan, spacing)
            indices = upright.anywhere(training.random("global samples", number), per_case)
            return descriptor.bits(upright.table, indices), upright.positions(indices)

        sampled = training.map_scans("Sampling for the global pass", sample, spacing)
        bits, voters = map(np.array, zip(*sampled, strict=True))
        folds = _folds(training)
        errors = np.full(points.shape[:2], np.nan)

        def learn(fold: int) -> Ferns:
            used = folds != fold
            known = np.isfinite(points[used, :, 0]).any(axis=0)
            targets = points[used][:, np.newaxis, known] - voters[used][:, :, np.newaxis]
            features = bits[used].reshape(-1, bits.shape[2])
            random = training.random("global ferns", fold)
            ferns = grow_ferns(features, targets.reshape(len(features), -1), recipe, random)
            for case in np.flatnonzero(~used):
                found = agreed_points(ferns, ferns.locate(bits[case]), voters[case], confidence)
                errors[case, known] = np.linalg.norm(found - points[case, known], axis=1)
            return ferns

        # No case is in the last fold, so its ferns learn from all.
        held_out = range(folds.max() + 1) if folds.any() else ()
        *_, ferns = training.map("Learning the global pass", learn, [*held_out, _FOLDS])
        measured = np.maximum(np.isfinite(errors).sum(axis=0), 1)
        side = np.median(training.extent) / spacing
        stride = np.clip(side // _FEWEST_VOTERS ** (1 / dimension), 1, settings.count("stride"))
        error = np.nansum(errors, axis=0) / measured
        return GlobalFerns(descriptor, ferns, dimension, spacing, int(stride), confidence, error)

    def apply(self, scan: Scan, estimate: Estimate) -> Estimate:
        """Place every landmark, whatever the estimate was."""
        upright = UprightScan.of(scan, self.finest_spacing)
        indices = upright.lattice(self.stride)

        def locate(start: int) -> np.ndarray:
            batch = indices[start : start + _BATCH]
            return self.ferns.locate(self.descriptor.bits(upright.table, batch))

        rows = np.hstack(list(ordered_map(locate, range(0, len(indices), _BATCH), scan.threads)))
        points = agreed_points(self.ferns, rows, upright.positions(indices), self.confidence)
        return replace(estimate, points=as_points(points))


def _folds(training: TrainingSet) -> np.ndarray:
    """Each case's fold; a subject's cases share one."""
    subjects = [case.subject or number for number, case in enumerate(training.cases)]
    numbers = {subject: number for number, subject in enumerate(dict.fromkeys(subjects))}
    return np.array([numbers[subject] % _FOLDS for subject in subjects])
