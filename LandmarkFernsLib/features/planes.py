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
_DIRECTION_LENGTH = 20


@cache
def _directions(dimension: int) -> np.ndarray:
    """Unit vectors in whole numbers, times `_DIRECTION_LENGTH`."""
    angles = np.arange(8) * np.pi / 4
    around = np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=1)
    units = np.concatenate([np.eye(3), -np.eye(3)]) if dimension == 3 else around
    return np.asarray(np.rint(_DIRECTION_LENGTH * units), np.int16)


def plane_count(dimension: int) -> int:
    """Two intensities, the gradient's components, then its pooled strength in each direction."""
    return FIRST_GRADIENT + dimension + len(_directions(dimension))


def oriented_planes(patches: np.ndarray, grid: Grid) -> np.ndarray:
    """uint8[patches, planes, pixels] of patches that lie in the anatomy's frame."""
    planes = np.empty((len(patches), plane_count(grid.dimension), grid.count), np.uint8)
    _oriented_planes(patches, grid.strides[: grid.dimension], _directions(grid.dimension), planes)
    return planes


def isotropic_planes(patch: np.ndarray, grid: Grid) -> np.ndarray:
    """uint8[2, pixels] of smoothed intensity and edge strength, which no rotation changes.

    The patch is used up.
    """
    planes = np.empty((ISOTROPIC_PLANES, grid.count), np.uint8)
    _isotropic_planes(patch, grid.strides[: grid.dimension], planes)
    return planes


@kernel
def _clamp(value: np.float32, low: int, high: int) -> np.int32:
    return min(max(np.int32(value), np.int32(low)), np.int32(high))


@kernel
def _byte(value: int | np.int16) -> np.int16:
    return min(max(np.int16(value), np.int16(0)), np.int16(255))


@kernel
def _binomial(source: np.ndarray, step: int, target: np.ndarray) -> None:
    count = len(source) - 2 * step
    middle, after, inner = source[step:], source[2 * step :], target[step:]
    for n in range(count):
        # Two rounded means are two instructions, with no widening.
        outer = np.uint16((np.int32(source[n]) + np.int32(after[n]) + 1) >> 1)
        inner[n] = (np.int32(outer) + np.int32(middle[n]) + 1) >> 1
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
    """Central differences, halved, and their length; returns the mean length."""
    for axis in range(len(strides)):
        after, inner = patch[2 * strides[axis] :], gradients[axis, strides[axis] :]
        for n in range(len(after)):
            inner[n] = (after[n] >> 1) - np.int64(patch[n] >> 1)
    x, y, z = gradients[0], gradients[1], gradients[2]
    total = np.float32(0)
    for n in range(len(patch)):
        a, b, c = np.float32(x[n]), np.float32(y[n]), np.float32(z[n])
        length = np.sqrt(a * a + b * b + c * c)
        strength[n] = _clamp(length, 0, 65535)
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
        target[n] = _clamp((np.float32(patch[n]) - mean) * gain + np.float32(112), 0, 255)


@kernel
def _oriented_planes(
    patches: np.ndarray, strides: np.ndarray, directions: np.ndarray, out: np.ndarray
) -> None:
    count, dimension = patches.shape[1], len(strides)
    gradients, gain = np.zeros((3, count), np.int16), np.empty(count, np.float32)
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
            gain[n] = np.float32(128) / (np.float32(strength[n]) + floor)
        for axis in range(dimension):
            component, plane = gradients[axis], planes[FIRST_GRADIENT + axis]
            for n in range(count):
                component[n] = _clamp(np.float32(component[n]) * gain[n], -1000, 1000)
            for n in range(count):
                plane[n] = _byte((component[n] >> 1) + 128)
        for direction in range(len(directions)):
            plane = planes[FIRST_GRADIENT + dimension + direction]
            a, b, c = directions[direction, 0], directions[direction, 1], directions[direction, 2]
            for n in range(count):
                plane[n] = _byte(np.int16(a * x[n] + b * y[n] + c * z[n]) >> 4)
            _smooth(plane, strides, spare)


@kernel
def _isotropic_planes(patch: np.ndarray, strides: np.ndarray, out: np.ndarray) -> None:
    smooth, spare = patch, np.empty(len(patch), np.uint16)
    for stride in strides:
        _binomial(smooth, stride, spare)
        smooth, spare = spare, smooth
    _gradients(smooth, strides, np.zeros((3, len(patch)), np.int16), spare)
    intensity, edges = out[0], out[1]
    for n in range(len(patch)):
        value = np.float32(smooth[n]) * np.float32(160 / WINDOW_WIDTH) - np.float32(64)
        intensity[n] = _clamp(value, 0, 255)
    for n in range(len(patch)):
        edges[n] = _clamp(np.sqrt(np.float32(spare[n]) * np.float32(400**2 / WINDOW_WIDTH)), 0, 255)
