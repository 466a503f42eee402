"""An image at several resolutions, on a common intensity scale."""

import math
import threading
from dataclasses import dataclass

import numpy as np

from ..core.geometry import make_affine
from ..core.image import Image
from ..kernels import kernel

WINDOW_LOW, WINDOW_WIDTH = 8192.0, 16384.0
"""Where an image's ordinary intensities land among the levels' 16 bits; the rest is headroom."""

# Steps of the golden ratio fall in step with no row or slice length.
_WINDOW_SAMPLES = np.arange(16_384) * 0.6180339887498949 % 1
_MOST_VOXELS = 2**32  # `resample` counts a level's voxels in 32 bits.
_NATIVE_TYPES = (np.uint8, np.int16, np.uint16, np.float32)
_SLAB_VOXELS = 2**22
# A level may be slightly coarser than asked: a little blur costs less than aliasing.
_SLACK = 1.2


@dataclass(frozen=True)
class Window:
    """An image's ordinary intensities. Anything at or below `padding`, or NaN, counts as `low`."""

    padding: float
    low: float
    high: float

    @staticmethod
    def of(voxels: np.ndarray) -> "Window":
        """Percentiles that ignore padding, NaN and a few metal-bright voxels."""
        places = (_WINDOW_SAMPLES[: voxels.size] * voxels.size).astype(np.int64)
        values = voxels[np.unravel_index(places, voxels.shape)].astype(np.float32)
        values = np.sort(values[np.isfinite(values)])
        if not len(values):
            return Window(0.0, 0.0, 1.0)
        padding = float(values[0])
        rest = values[np.searchsorted(values, values[0], "right") :]
        if not len(rest):
            return Window(padding, padding, padding + max(abs(padding), 1.0))
        low, high = (float(rest[int(share * (len(rest) - 1))]) for share in (0.01, 0.995))
        return Window(padding, low, high) if high > low else Window(padding, padding, high)


class Pyramid:
    """Box-filtered uint16 levels of an image, each built when it is first needed."""

    def __init__(self, image: Image, base_spacing: float = np.inf) -> None:
        """Levels coarser than `base_spacing` are made from the one below, not from the image."""
        self.image = image
        self.window = Window.of(image.voxels)
        self._base = self._factors(base_spacing)
        self._levels: dict[tuple[int, ...], Image] = {}
        self._building = threading.RLock()

    def level(self, spacing: float) -> Image:
        """The coarsest level with voxels of about this size or less; only finer axes are halved."""
        return self._level(self._factors(spacing))

    def _factors(self, spacing: float) -> tuple[int, ...]:
        axes = list(zip(self.image.voxels.shape[::-1], self.image.spacing.tolist(), strict=True))
        factors = [
            2 ** int(math.log2(max(1, min(_SLACK * spacing / voxel, size // 2))))
            for size, voxel in axes
        ]
        if self.image.voxels.size > _MOST_VOXELS * math.prod(factors):
            return self._factors(2 * spacing)
        return tuple(factors)

    def _level(self, factors: tuple[int, ...]) -> Image:
        with self._building:
            if factors not in self._levels:
                self._levels[factors] = self._build(np.array(factors))
            return self._levels[factors]

    def _build(self, factors: np.ndarray) -> Image:
        if (factors > self._base).any():
            finer = np.maximum(factors // 2, self._base)
            return _reduce(
                self._level(tuple(finer.tolist())), factors // finer, (-1.0, 0.0, 1.0, 0.0)
            )
        gain = WINDOW_WIDTH / (self.window.high - self.window.low)
        return _reduce(
            self.image, factors, (self.window.padding, self.window.low, gain, WINDOW_LOW)
        )


def _reduce(image: Image, factors: np.ndarray, mapping: tuple[float, ...]) -> Image:
    size = image.size // factors
    # Leftover voxels are dropped at the same end in LPS, however the axes are stored.
    linear = image.index_to_lps[:3, :3]
    reversed_ = linear[np.abs(linear).argmax(axis=0), range(3)] < 0
    first = image.size % factors * reversed_
    reduced = np.empty(size[::-1], np.uint16)
    step = max(1, _SLAB_VOXELS // (image.voxels[0].size * factors[2]))
    dtype = image.voxels.dtype if image.voxels.dtype in _NATIVE_TYPES else np.float32
    for k in range(0, size[2], step):
        start = first[2] + k * factors[2]
        with np.errstate(over="ignore"):
            slab = np.ascontiguousarray(image.voxels[start : start + step * factors[2]], dtype)[:]
        slab.flags.writeable = False  # One compiled version then serves both kinds of array.
        _box_filter(slab, first, factors, np.array(mapping, np.float32), reduced[k : k + step])
    to_finer = make_affine(np.diag(factors), first + (factors - 1) / 2)
    return Image(reduced, image.index_to_lps @ to_finer, image.mm_per_unit)


@kernel
def _box_filter(
    voxels: np.ndarray, first: np.ndarray, factors: np.ndarray, mapping: np.ndarray, out: np.ndarray
) -> None:
    padding, low, gain, base = mapping[0], mapping[1], mapping[2], mapping[3]
    width = out.shape[2] * factors[0]
    weight = np.float32(1 / (factors[0] * factors[1] * factors[2]))
    sums = np.empty(width, np.float32)
    for k in range(out.shape[0]):
        for j in range(out.shape[1]):
            for i in range(width):
                sums[i] = 0
            for dk in range(factors[2]):
                for dj in range(factors[1]):
                    row = voxels[k * factors[2] + dk, first[1] + j * factors[1] + dj, first[0] :]
                    for i in range(width):
                        value = np.float32(row[i])
                        value = (value - low) * gain + base if value > padding else base
                        value = value if value > 0 else np.float32(0)
                        sums[i] += value if value < 65535 else np.float32(65535)
            remaining = width
            while remaining > out.shape[2]:
                remaining //= 2
                for i in range(remaining):
                    sums[i] = sums[2 * i] + sums[2 * i + 1]
            target = out[k, j]
            for i in range(len(target)):
                target[i] = np.uint16(np.int32(sums[i] * weight + np.float32(0.5)))
