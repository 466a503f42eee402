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
    steps = level.lps_to_index[:3, :3] @ axes
    corners = level.to_index(centres) - steps @ grid.half
    patches = np.empty((len(centres), grid.count), np.uint16)
    placement = np.concatenate([steps, corners[..., np.newaxis]], axis=2, dtype=np.float32)
    _resample(level.voxels.reshape(-1), level.size, np.nan_to_num(placement), grid.size, patches)
    return patches


@kernel
def _locate(
    placement: np.ndarray,
    depth: int,
    xs: np.ndarray,
    ys: np.ndarray,
    length: int,
    wholes: np.ndarray,
    fractions: np.ndarray,
) -> None:
    """Along one image axis, the voxel before each pixel of a slice and the 256ths past it."""
    start = placement[3] + placement[2] * np.float32(depth)
    along_x, along_y = placement[0], placement[1]
    last, last_whole = np.float32(length - 1), np.int32(max(length - 2, 0))
    for n in range(len(xs)):
        position = start + along_x * xs[n] + along_y * ys[n]
        position = position if position > 0 else np.float32(0)
        position = min(last, position)
        whole = np.int32(position)
        whole = min(last_whole, whole)
        wholes[n] = whole
        fractions[n] = np.int32((position - np.float32(whole)) * np.float32(256) + np.float32(0.5))


@kernel
def _bilinear(voxels: np.ndarray, at: np.uint64, row: np.uint64, u: int, v: int) -> int:
    one = np.uint64(1)
    near = np.int64(voxels[at]) * (256 - u) + np.int64(voxels[at + one]) * u
    far = np.int64(voxels[at + row]) * (256 - u) + np.int64(voxels[at + row + one]) * u
    return int((near << 8) + (far - near) * v)


@kernel
def _resample(
    voxels: np.ndarray, size: np.ndarray, placements: np.ndarray, grid: np.ndarray, out: np.ndarray
) -> None:
    area = grid[0] * grid[1]
    xs, ys = np.empty(area, np.float32), np.empty(area, np.float32)
    for n in range(area):
        xs[n], ys[n] = n % grid[0], n // grid[0]
    wholes, fractions = np.empty((3, area), np.int32), np.empty((3, area), np.int32)
    i, j, k = wholes[0], wholes[1], wholes[2]
    u, v, w = fractions[0], fractions[1], fractions[2]
    row, plane = np.uint64(size[0]), np.uint64(size[0] * size[1])
    for patch in range(len(out)):
        for z in range(grid[2]):
            for axis in range(3):
                _locate(
                    placements[patch, axis], z, xs, ys, size[axis], wholes[axis], fractions[axis]
                )
            target = out[patch, z * area :]
            for n in range(area):
                at = np.uint64(i[n]) + np.uint64(j[n]) * row + np.uint64(k[n]) * plane
                value = _bilinear(voxels, at, row, u[n], v[n])
                if size[2] > 1:
                    value += (_bilinear(voxels, at + plane, row, u[n], v[n]) - value) * w[n] >> 8
                target[n] = value >> 16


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
