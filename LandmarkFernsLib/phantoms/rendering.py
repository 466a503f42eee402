"""From solids to an atlas image, and from the atlas to one subject's scan."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..core.case import Case
from ..core.geometry import make_affine
from ..core.image import Image
from ..core.landmarks import Landmarks

Vector = Sequence[float]

_SLAB_VOXELS = 2**16
_NOISE = 25.0
_WAVES = 6


@dataclass(frozen=True)
class Solid:
    """An ellipsoid in LPS millimetres, swept from `centre` to `end` if that is given."""

    intensity: float
    centre: Vector
    radii: Vector | float
    end: Vector | None = None


def paint(solids: Iterable[Solid], size: Sequence[int], extent: Vector) -> Image:
    """Draw each solid over the earlier ones, on a grid of `size` (i, j, k) about the origin."""
    spacing = np.divide(extent, size)
    origin = -spacing * (np.array(size) - 1) / 2
    voxels = np.zeros(size[::-1], np.float32)
    for solid in solids:
        start, radii = np.array(solid.centre), np.broadcast_to(solid.radii, 3)
        end = start if solid.end is None else np.array(solid.end)
        low = (np.minimum(start, end) - radii - origin) // spacing
        high = (np.maximum(start, end) + radii - origin) // spacing + 2
        box = tuple(map(slice, *np.clip([low, high], 0, size).astype(int)))
        offsets = [(origin[a] + spacing[a] * index - start[a]) / radii[a]
                   for a, index in enumerate(np.ogrid[box])]  # fmt: skip
        sweep = (end - start) / radii
        along = sum(o * s for o, s in zip(offsets, sweep, strict=True)) / (sweep @ sweep or 1)
        along = np.clip(along, 0, 1)
        distance = np.sqrt(sum((o - along * s) ** 2 for o, s in zip(offsets, sweep, strict=True)))
        cover = np.clip((1 - distance) * radii.mean() / spacing.mean() + 0.5, 0, 1)
        voxels.T[box] += cover * (solid.intensity - voxels.T[box])
    return Image(voxels, make_affine(np.diag(spacing), origin))


class _Warp:
    """Maps a subject's positions to the atlas's: a similarity plus smooth waves."""

    def __init__(
        self, random: np.random.Generator, dimension: int, degrees: float, width: float
    ) -> None:
        from scipy.spatial.transform import Rotation

        in_plane = np.arange(3) < dimension
        turn = random.uniform(-degrees, degrees, 3) * (1 if dimension == 3 else ~in_plane)
        self.linear = Rotation.from_rotvec(turn, degrees=True).as_matrix()
        self.linear *= random.uniform(0.94, 1.08)
        self.shift = random.uniform(-0.035, 0.035, 3) * width * in_plane
        wavelengths = width * np.geomspace(1.2, 0.3, _WAVES)[:, np.newaxis]
        directions, swings = random.normal(size=(2, _WAVES, 3)) * in_plane
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        swings /= np.linalg.norm(swings, axis=1, keepdims=True)
        self.frequencies = 2 * np.pi * directions / wavelengths
        # The slopes of the waves sum to less than one, so the warp never folds.
        self.amplitudes = 0.017 * wavelengths * swings
        self.phases = random.uniform(0, 2 * np.pi, _WAVES)

    def to_atlas(self, *coordinates: np.ndarray) -> np.ndarray:
        """Takes x, y and z as arrays that broadcast together, and stacks the result alike."""

        def dot(weights: np.ndarray, offset: float) -> np.ndarray:
            terms = [np.float32(w * c) for w, c in zip(weights, coordinates, strict=True)]
            return np.asarray(terms[0] + np.float32(offset) + terms[1] + terms[2])

        mapped = np.stack(list(map(dot, self.linear, self.shift)))
        for frequency, phase, amplitude in zip(
            self.frequencies, self.phases, self.amplitudes, strict=True
        ):
            mapped += np.multiply.outer(amplitude.astype(np.float32), np.sin(dot(frequency, phase)))
        return mapped

    def from_atlas(self, points: np.ndarray) -> np.ndarray:
        found = points
        for _ in range(30):
            found = found + np.linalg.solve(self.linear, points.T - self.to_atlas(*found.T)).T
        return found


def scan_subject(
    name: str, seed: int, atlas: Image, landmarks: Mapping[str, Vector], degrees: float
) -> Case:
    """One subject's int16 scan on the atlas's grid, turned by up to `degrees` about each axis."""
    from scipy.ndimage import map_coordinates

    random = np.random.default_rng(seed)
    width = float(atlas.size[0] * atlas.spacing[0])
    warp = _Warp(random, atlas.dimension, degrees, width)
    gain = random.uniform(0.85, 1.15)
    shading = random.uniform(-0.15, 0.15, 3) / (atlas.size * atlas.spacing)
    voxels = np.empty(atlas.voxels.shape, np.int16)
    step = max(1, _SLAB_VOXELS // voxels[0].size)
    origin = atlas.index_to_lps[:3, 3]
    for first in range(0, len(voxels), step):
        slab = voxels[first : first + step]
        k, j, i = np.ogrid[first : first + len(slab), : slab.shape[1], : slab.shape[2]]
        x, y, z = (origin[a] + atlas.spacing[a] * index for a, index in enumerate((i, j, k)))
        index = ((warp.to_atlas(x, y, z).T - origin) / atlas.spacing).T
        values = map_coordinates(atlas.voxels, index[::-1], order=1, mode="nearest")
        values *= gain * (1 + shading[0] * x + shading[1] * y + shading[2] * z)
        slab[...] = values + _NOISE * random.standard_normal(slab.shape, np.float32)
    positions = warp.from_atlas(np.array(list(landmarks.values()), float))
    annotation = Landmarks(Landmarks.from_positions(landmarks, positions).points, mm_per_unit=1.0)
    return Case(f"{name}{seed:03}", Image(voxels, atlas.index_to_lps, 1.0), annotation)
