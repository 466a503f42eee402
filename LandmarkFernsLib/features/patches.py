"""Small grids resampled from an image in any frame, so that learners never see its geometry."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core.image import Image
from ..kernels import kernel
from .pyramid import WINDOW_LOW, WINDOW_WIDTH


@dataclass(frozen=True)
class Grid:
    """Pixels centred on the origin, `half` to each side along (x, y, z), stored flat."""

    half: tuple[int, int, int]

    @staticmethod
    def cube(half: int, dimension: int) -> "Grid":
        """The same size along each of the image's axes."""
        return Grid((half, half, half if dimension == 3 else 0))

    @cached_property
    def size(self) -> np.ndarray:
        """Pixel counts along (x, y, z)."""
        return 2 * np.array(self.half) + 1

    @cached_property
    def count(self) -> int:
        """The number of pixels."""
        return int(self.size.prod())

    @cached_property
    def strides(self) -> np.ndarray:
        """Steps in the flat array along (x, y, z)."""
        return np.array([1, self.size[0], self.size[0] * self.size[1]])

    @cached_property
    def coordinates(self) -> np.ndarray:
        """float32[3, pixels]."""
        return np.ascontiguousarray(self.lattice().T, np.float32)

    @property
    def dimension(self) -> int:
        """2 or 3."""
        return 3 if self.half[2] else 2

    def flat(self, pixels: np.ndarray) -> np.ndarray:
        """Places in the flat array of whole-numbered (x, y, z)."""
        return np.asarray(pixels @ self.strides + self.count // 2)

    def pixels(self, flat: np.ndarray) -> np.ndarray:
        """The inverse of `flat`."""
        return np.asarray(flat[:, np.newaxis] // self.strides % self.size - self.half)

    def lattice(self, step: int = 1) -> np.ndarray:
        """Every `step`-th pixel, symmetric about the centre."""
        axes = [np.arange(-half, half + 1, step) for half in self.half[::-1]]
        return np.stack(np.meshgrid(*axes, indexing="ij")[::-1], axis=-1).reshape(-1, 3)

    def ball(self) -> np.ndarray:
        """The pixels of the inscribed disc or ball."""
        pixels = self.lattice()
        return pixels[(pixels**2).sum(axis=1) <= self.half[0] * (self.half[0] + 1)]


def resample(level: Image, grid: Grid, axes: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Patches of a pyramid level as uint16[patches, pixels], continuing the image's border.

    Pixel p of patch n lies at `centres[n] + axes[n] @ p`.
    """
    patches = np.empty((len(centres), grid.count), np.uint16)
    voxels = level.voxels.reshape(-1)
    _resample(voxels, level.size, level.lps_to_index, axes, centres, grid.size, patches)
    return patches


@kernel
def _place(
    to_index: np.ndarray, axes: np.ndarray, centre: np.ndarray, grid: np.ndarray, lines: np.ndarray
) -> None:
    """For each image axis, the index's step along the patch's x, y and z, and its first value."""
    for axis in range(3):
        a, b, c = to_index[axis, 0], to_index[axis, 1], to_index[axis, 2]
        first = a * centre[0] + b * centre[1] + c * centre[2] + to_index[axis, 3]
        for along in range(3):
            step = a * axes[0, along] + b * axes[1, along] + c * axes[2, along]
            lines[axis, along] = step
            first -= step * (grid[along] // 2)
        lines[axis, 3] = first


@kernel
def _locate(
    line: np.ndarray,
    depth: int,
    xs: np.ndarray,
    ys: np.ndarray,
    length: int,
    stride: int,
    places: np.ndarray,
    fractions: np.ndarray,
) -> None:
    """Along one image axis, the voxel before each pixel of a slice and the 256ths past it."""
    along_x, along_y, start = line[0], line[1], line[3] + line[2] * np.float32(depth)
    last, last_whole = np.float32(length - 1), np.int32(max(length - 2, 0))
    for n in range(len(xs)):
        position = start + along_x * xs[n] + along_y * ys[n]
        position = position if position > 0 else np.float32(0)  # NaN too.
        position = min(last, position)
        whole = min(last_whole, np.int32(position))
        places[n] += np.uint32(whole) * np.uint32(stride)
        fractions[n] = np.int32((position - np.float32(whole)) * np.float32(256) + np.float32(0.5))


@kernel
def _fetch(
    voxels: np.ndarray, places: np.ndarray, row: int, near: np.ndarray, far: np.ndarray
) -> None:
    """Each voxel with its neighbour along the row, which is one load, and the same a row on."""
    one = np.uint64(1)
    for n in range(len(places)):
        at = np.uint64(places[n])
        below = at + np.uint64(row)
        near[n] = np.uint32(voxels[at]) | np.uint32(voxels[at + one]) << 16
        far[n] = np.uint32(voxels[below]) | np.uint32(voxels[below + one]) << 16


@kernel
def _along_row(pair: int, u: int) -> np.int32:
    first, second = pair & 0xFFFF, pair >> 16 & 0xFFFF
    return np.int32((first << 8) + (second - first) * u)


@kernel
def _bilinear(near: int, far: int, u: int, v: int) -> np.uint32:
    """In 65,536ths. Rounding on the way would make the result depend on the order of the axes."""
    first, second = _along_row(near, u), _along_row(far, u)
    return np.uint32((first << 8) + (second - first) * v)


@kernel
def _resample(
    voxels: np.ndarray,
    size: np.ndarray,
    to_index: np.ndarray,
    axes: np.ndarray,
    centres: np.ndarray,
    grid: np.ndarray,
    out: np.ndarray,
) -> None:
    """Only the loads cannot be vectorised, so they have a loop to themselves."""
    area, strides = grid[0] * grid[1], (1, size[0], size[0] * size[1])
    xs, ys = np.empty(area, np.float32), np.empty(area, np.float32)
    for y in range(grid[1]):
        for x in range(grid[0]):
            xs[y * grid[0] + x], ys[y * grid[0] + x] = x, y
    places, lines = np.empty(area, np.uint32), np.empty((3, 4), np.float32)
    fractions, pairs = np.empty((3, area), np.int32), np.empty((4, area), np.int32)
    u, v, w = fractions[0], fractions[1], fractions[2]
    near, far, next_near, next_far = pairs[0], pairs[1], pairs[2], pairs[3]
    for patch in range(len(out)):
        _place(to_index, axes[patch], centres[patch], grid, lines)
        for z in range(grid[2]):
            for n in range(area):
                places[n] = 0
            for axis in range(3 if size[2] > 1 else 2):
                _locate(
                    lines[axis],
                    z,
                    xs,
                    ys,
                    size[axis],
                    strides[axis],
                    places,
                    fractions[axis],
                )
            _fetch(voxels, places, size[0], near, far)
            target = out[patch, z * area :]
            if size[2] == 1:
                for n in range(area):
                    target[n] = _bilinear(near[n], far[n], u[n], v[n]) >> 16
                continue
            _fetch(voxels[strides[2] :], places, size[0], next_near, next_far)
            for n in range(area):
                this = _bilinear(near[n], far[n], u[n], v[n])
                beyond = _bilinear(next_near[n], next_far[n], u[n], v[n])
                target[n] = (this * np.uint32(256 - w[n]) + beyond * np.uint32(w[n])) >> 24


def shade(patches: np.ndarray, grid: Grid, ramps: np.ndarray, curves: np.ndarray) -> None:
    """Imitate, in place, a bias field (relative change a pixel along x, y, z) and a gamma curve."""
    _shade(patches, grid.coordinates, ramps.astype(np.float32), curves.astype(np.float32))


@kernel
def _shade(patches: np.ndarray, pixels: np.ndarray, ramps: np.ndarray, curves: np.ndarray) -> None:
    xs, ys, zs = pixels[0], pixels[1], pixels[2]
    low, one = np.float32(WINDOW_LOW), np.float32(1)
    for number in range(len(patches)):
        patch, curve = patches[number], curves[number]
        a, b, c = ramps[number, 0], ramps[number, 1], ramps[number, 2]
        for n in range(len(patch)):
            value = np.float32(patch[n]) - low
            # A rational curve through black and white, which rises for any positive `curve`.
            value /= curve + (one - curve) * min(abs(value) * np.float32(1 / WINDOW_WIDTH), one)
            value = value * (one + a * xs[n] + b * ys[n] + c * zs[n]) + low
            value = value if value > 0 else np.float32(0)
            patch[n] = np.uint16(np.int32(value if value < 65535 else np.float32(65535)))
