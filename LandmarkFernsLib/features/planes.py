"""What learners look at in a patch: byte planes that gain, offset and a slow bias do not change.

Filters run along the flat array, where they vectorise. They wrap from one row into the next, which
spoils the outermost pixels in the same way in training and in prediction.
"""

from functools import cache

import numpy as np

from ..kernels import kernel
from .patches import Grid
from .pyramid import WINDOW_WIDTH

INTENSITY, SMOOTH_INTENSITY, FIRST_GRADIENT = 0, 1, 2
ISOTROPIC_PLANES = 2

# Contrast below this is noise, and is not amplified.
_NOISE = np.float32(0.004 * WINDOW_WIDTH)


@cache
def _directions(dimension: int) -> np.ndarray:
    if dimension == 3:
        return np.concatenate([np.eye(3), -np.eye(3)]).astype(np.float32)
    angles = np.arange(8) * np.pi / 4
    return np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=1).astype(np.float32)


def plane_count(dimension: int) -> int:
    """Two intensities, the gradient's components, then its pooled strength in each direction."""
    return FIRST_GRADIENT + dimension + len(_directions(dimension))


def oriented_planes(patches: np.ndarray, grid: Grid) -> np.ndarray:
    """uint8[patches, planes, pixels] of patches that lie in the anatomy's frame."""
    planes = np.empty((len(patches), plane_count(grid.dimension), grid.count), np.uint8)
    _oriented_planes(patches, grid.strides[: grid.dimension], _directions(grid.dimension), planes)
    return planes


def isotropic_planes(patch: np.ndarray, grid: Grid) -> np.ndarray:
    """uint8[2, pixels] of smoothed intensity and edge strength, which no rotation changes."""
    planes = np.empty((ISOTROPIC_PLANES, grid.count), np.uint8)
    _isotropic_planes(patch, grid.strides[: grid.dimension], planes)
    return planes


@kernel
def _byte(value: np.float32) -> np.uint8:
    value = value if value > 0 else np.float32(0)
    return np.uint8(np.int32(value if value < 255 else np.float32(255)))


@kernel
def _binomial(source: np.ndarray, step: int, target: np.ndarray) -> None:
    count = len(source) - 2 * step
    middle, after, inner = source[step:], source[2 * step :], target[step:]
    for n in range(count):
        inner[n] = (np.uint32(source[n]) + 2 * np.uint32(middle[n]) + np.uint32(after[n]) + 2) >> 2
    source_end, target_end = source[count + step :], target[count + step :]
    for n in range(step):
        target[n] = source[n]
    for n in range(step):
        target_end[n] = source_end[n]


@kernel
def _smooth(values: np.ndarray, strides: np.ndarray, spare: np.ndarray) -> None:
    """Blur in place, with a standard deviation of 1.6 pixels."""
    for stride in strides:
        _binomial(values, stride, spare)
        _binomial(spare, 2 * stride, values)


@kernel
def _gradients(
    patch: np.ndarray, strides: np.ndarray, gradients: np.ndarray, strength: np.ndarray
) -> np.float32:
    """Central differences and their length; returns the mean length."""
    for axis in range(len(strides)):
        after, inner = patch[2 * strides[axis] :], gradients[axis, strides[axis] :]
        for n in range(len(after)):
            inner[n] = np.float32(after[n]) - np.float32(patch[n])
    x, y, z = gradients[0], gradients[1], gradients[2]
    total = np.float32(0)
    for n in range(len(patch)):
        length = np.sqrt(x[n] * x[n] + y[n] * y[n] + z[n] * z[n]) * np.float32(0.5)
        strength[n] = np.uint16(np.int32(length))
        total += length
    return total / np.float32(len(patch))


@kernel
def _standardise(patch: np.ndarray, target: np.ndarray) -> None:
    total, squares = np.float32(0), np.float32(0)
    for n in range(len(patch)):
        total += np.float32(patch[n])
    mean = total / np.float32(len(patch))
    for n in range(len(patch)):
        squares += (np.float32(patch[n]) - mean) * (np.float32(patch[n]) - mean)
    gain = np.float32(36) / (np.sqrt(squares / np.float32(len(patch))) + _NOISE)
    for n in range(len(patch)):
        target[n] = _byte((np.float32(patch[n]) - mean) * gain + np.float32(112))


@kernel
def _oriented_planes(
    patches: np.ndarray, strides: np.ndarray, directions: np.ndarray, out: np.ndarray
) -> None:
    count, dimension = patches.shape[1], len(strides)
    gradients, gain = np.zeros((3, count), np.float32), np.empty(count, np.float32)
    strength, wide_spare = np.empty(count, np.uint16), np.empty(count, np.uint16)
    spare = np.empty(count, np.uint8)
    x, y, z = gradients[0], gradients[1], gradients[2]
    for number in range(len(patches)):
        patch, planes = patches[number], out[number]
        _standardise(patch, planes[INTENSITY])
        sharp, smooth = planes[INTENSITY], planes[SMOOTH_INTENSITY]
        for n in range(count):
            smooth[n] = sharp[n]
        _smooth(smooth, strides, spare)
        floor = np.float32(0.3) * _gradients(patch, strides, gradients, strength)
        floor += np.float32(0.25) * _NOISE
        _smooth(strength, strides, wide_spare)
        for n in range(count):
            gain[n] = np.float32(1) / (np.float32(strength[n]) + floor)
        for axis in range(dimension):
            component, plane = gradients[axis], planes[FIRST_GRADIENT + axis]
            for n in range(count):
                plane[n] = _byte(component[n] * gain[n] * np.float32(32) + np.float32(128))
        for direction in range(len(directions)):
            plane = planes[FIRST_GRADIENT + dimension + direction]
            a, b, c = directions[direction, 0], directions[direction, 1], directions[direction, 2]
            for n in range(count):
                plane[n] = _byte((a * x[n] + b * y[n] + c * z[n]) * gain[n] * np.float32(80))
            _smooth(plane, strides, spare)


@kernel
def _isotropic_planes(patch: np.ndarray, strides: np.ndarray, out: np.ndarray) -> None:
    count = len(patch)
    smooth, spare = np.empty(count, np.uint16), np.empty(count, np.uint16)
    for n in range(count):
        smooth[n] = patch[n]
    for stride in strides:
        _binomial(smooth, stride, spare)
        smooth, spare = spare, smooth
    _gradients(smooth, strides, np.zeros((3, count), np.float32), spare)
    intensity, edges = out[0], out[1]
    for n in range(count):
        intensity[n] = _byte(
            np.float32(smooth[n]) * np.float32(160 / WINDOW_WIDTH) - np.float32(64)
        )
        edges[n] = _byte(
            np.sqrt(np.float32(spare[n]) * np.float32(1 / WINDOW_WIDTH)) * np.float32(400)
        )
