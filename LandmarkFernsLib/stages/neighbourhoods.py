"""The training samples of both refinements: voxels around each landmark (Trapp, Eq 5.2)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..features.binary_tests import Descriptor
from .fern_votes import draw_descriptor
from .scan import Scan
from .training import TrainingSet
from .upright import Settings, UprightScan

_MAX_VOXELS = 2**24
# In published millimetres: the window where the global error is unknown, and the least otherwise.
_UNKNOWN_WINDOW, _LEAST_WINDOW = 15, 4
_CLOSE_SHARE = 0.25


@dataclass(frozen=True)
class Neighbourhoods:
    """Descriptors near every landmark, from all cases.

    Attributes:
        windows: For each landmark, how far off the global pass is expected to be.
        samples: For each case and landmark, packed bits and displacements; None if it is unplaced.
    """

    descriptor: Descriptor
    spacing: float
    windows: np.ndarray
    samples: list[list[tuple[np.ndarray, np.ndarray] | None]]

    @staticmethod
    def sample(training: TrainingSet, errors: np.ndarray, close: float = 0) -> Neighbourhoods:
        """Draw Gaussian samples, given the global errors. A share lies within about `close`."""
        settings, dimension = Settings(training), training.dimension
        spacing = settings.spacing("local_spacing", _MAX_VOXELS)
        descriptor = draw_descriptor(settings, spacing, local=True)
        least = max(_LEAST_WINDOW * settings.scale, 2 * spacing)
        windows = np.maximum(np.where(errors > 0, errors, _UNKNOWN_WINDOW * settings.scale), least)
        points = training.points[..., :dimension]
        counts = -(-settings.samples("local_samples") // np.isfinite(points[..., 0]).sum(axis=0))
        spread = float(settings["spread"])

        def sample(number: int, scan: Scan) -> list[tuple[np.ndarray, np.ndarray] | None]:
            upright, random = UprightScan.of(scan, spacing), training.random("local", number)

            def around(
                point: np.ndarray, window: float, count: int
            ) -> tuple[np.ndarray, np.ndarray]:
                sigmas = np.full((count, 1), spread * window)
                sigmas[: int(_CLOSE_SHARE * count) if close else 0] = close / np.sqrt(dimension)
                indices = upright.nearest(random.normal(point, sigmas))
                bits = np.packbits(descriptor.bits(upright.table, indices), axis=1)
                return bits, (point - upright.positions(indices)).astype(np.float32)

            return [
                around(point, window, count) if np.isfinite(point).all() else None
                for point, window, count in zip(points[number], windows, counts, strict=True)
            ]

        samples = list(training.map_scans("Sampling around the landmarks", sample, spacing))
        return Neighbourhoods(descriptor, spacing, windows, samples)

    def of(self, landmark: int) -> tuple[np.ndarray, np.ndarray]:
        """One landmark's descriptor bits, and the displacement to it from each sample."""
        placed = filter(None, (case[landmark] for case in self.samples))
        packed, displacements = map(np.concatenate, zip(*placed, strict=True))
        return np.unpackbits(packed, axis=1, count=len(self.descriptor.pairs)), displacements
