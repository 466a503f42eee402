"""Mean intensities of boxes, in constant time and without rounding (Trapp, section 3.3.1).

A box is six offsets from a voxel, (i0, j0, k0, i1, j1, k1), with the upper three exclusive. It is
cut off at the image's border; one wholly outside falls onto the nearest border voxels.
A pair is two boxes in one row of twelve.
"""

from collections.abc import Sequence

import numpy as np

from ..core.checks import require, require_array
from ..kernels import kernel
from ..learners.trees import Respond

MAX_OFFSET = np.iinfo(np.int16).max
# Integers up to this survive as float64, in which boxes are compared.
_EXACT_SUM = 2**53
# The columns of a described voxel: its place in the table, how far it is from the nearest border,
# its (i, j, k), and its image's size.
_PLACE, _MARGIN, _INDEX, _SIZE = 0, 1, 2, 5
_BLOCK = 64

Strides = tuple[int, int]
Box = tuple[int, int, int, int, int, int]
Steps = tuple[int, int, int, int, int]


class SummedAreaTable:
    """The summed-area table of a 2D or 3D array, indexed [j, i] or [k, j, i].

    Sums are integers, so equal regions give equal means anywhere in the largest scan. Floats are
    first rounded to the finest power of two that keeps that so: 2**-26 of their range on a
    256 x 256 x 950 volume.

    Attributes:
        size: Voxel counts along (i, j, k).
    """

    def __init__(self, voxels: np.ndarray) -> None:
        voxels = np.asarray(voxels)
        require(voxels.ndim in (2, 3) and voxels.size, "the image must be a 2D or 3D array")
        voxels = voxels[np.newaxis] if voxels.ndim == 2 else voxels
        largest = max(abs(float(voxels.min())), abs(float(voxels.max())))
        require(np.isfinite(largest), "the image must be finite")
        self._step = 1.0
        if largest and (voxels.dtype.kind == "f" or largest * voxels.size > _EXACT_SUM):
            self._step = 2.0 ** np.ceil(np.log2(largest * voxels.size / _EXACT_SUM))
        self.size = np.array(voxels.shape[::-1])
        narrow = largest * voxels.size / self._step < 2**31
        # One slice needs no leading plane of zeros.
        padding = int(len(voxels) > 1)
        shape = np.add(voxels.shape, (padding, 1, 1))
        self.sums = np.zeros(shape, np.int32 if narrow else np.int64)
        whole = voxels.dtype.kind != "f" and self._step == 1
        for plane, target in zip(voxels, self.sums[padding:], strict=True):
            target[1:, 1:] = plane if whole else np.rint(plane.astype(float) / self._step)
        _accumulate(self.sums)

    def means(self, boxes: np.ndarray, indices: np.ndarray) -> np.ndarray:
        """The mean of each box around each voxel, as [voxels, boxes]. Indices are (i, j[, k])."""
        boxes = np.ascontiguousarray(boxes, np.int16)
        require_array(boxes, np.int16, None, 6)
        require_boxes(boxes)
        stack = TableStack([self])
        return _means(stack.sums, stack.strides, boxes, stack.describe(indices)) * self._step

    def compare(self, pairs: np.ndarray, indices: np.ndarray) -> np.ndarray:
        """Whether each pair's first box is the darker (Eq 3.2), as uint8 [voxels, pairs]."""
        stack = TableStack([self])
        return _compare(stack.sums, stack.strides, pairs, stack.describe(indices))


class TableStack:
    """The tables of several scans with common strides, so that a tree can ask about all at once.

    Attributes:
        strides: The steps in `sums` to the next row and slice; 0 for the slice of 2D scans.
    """

    def __init__(self, tables: Sequence[SummedAreaTable]) -> None:
        self.sizes = np.array([table.size for table in tables])
        shape = np.max([table.sums.shape for table in tables], axis=0)
        sums = tables[0].sums[np.newaxis]
        if len(tables) > 1:
            sums = np.zeros((len(tables), *shape), np.result_type(*{t.sums.dtype for t in tables}))
            for table, target in zip(tables, sums, strict=True):
                target[tuple(map(slice, table.sums.shape))] = table.sums
        self.sums, self._length = sums.ravel(), sums[0].size
        self.strides = int(shape[2]), int(shape[1] * shape[2] * (shape[0] > 1))

    def describe(self, indices: np.ndarray, scans: np.ndarray | int = 0) -> np.ndarray:
        """Rows that tell the kernels about the voxels (i, j[, k]) of these scans."""
        indices = np.asarray(indices)
        require(indices.ndim == 2 and indices.shape[1] in (2, 3), "indices are rows of (i, j[, k])")
        require(indices.dtype.kind in "iu", "indices must be whole numbers")
        rows = np.zeros((len(indices), 8), np.int64)
        rows[:, _INDEX : _INDEX + indices.shape[1]] = indices
        rows[:, _SIZE:], rows[:, _PLACE] = self.sizes[scans], scans * self._length
        _place(rows, self.strides)
        return rows

    def differences(self, voxels: np.ndarray) -> Respond:
        """Answers pairs with the difference of their means; samples number the described voxels."""
        return lambda pairs, bounds, samples: _differences(
            self.sums, self.strides, voxels, np.ascontiguousarray(pairs), bounds, samples
        )


def boxes_around(centres: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """Boxes from their centres and sides in voxels, 2D or 3D; each holds at least one voxel."""
    limit, dimension = MAX_OFFSET // 2, centres.shape[-1]
    sides = np.clip(np.rint(sides), 1, limit)
    low = np.clip(np.rint(centres - (sides - 1) / 2), -limit, limit)
    boxes = np.empty((*low.shape[:-1], 6), np.int16)
    boxes[..., 2], boxes[..., 5] = 0, 1
    boxes[..., :dimension], boxes[..., 3 : 3 + dimension] = low, low + sides
    return boxes


def require_boxes(boxes: np.ndarray) -> None:
    """Refuse boxes, or pairs of them, that hold no voxel."""
    corners = boxes.reshape(-1, 2, 3)
    require((corners[:, 1] > corners[:, 0]).all(), "a box is empty")


def require_pairs(pairs: np.ndarray) -> None:
    """Refuse pairs that the kernels could not read."""
    require_array(pairs, np.int16, None, 12)
    require_boxes(pairs)


@kernel
def _accumulate(sums: np.ndarray) -> None:
    for k in range(len(sums)):
        for j in range(1, sums.shape[1]):
            row, above, running = sums[k, j], sums[k, j - 1], 0
            for i in range(len(row)):
                running += row[i]
                row[i] = running + above[i]
        if k:
            plane, below = sums[k].ravel(), sums[k - 1].ravel()
            for n in range(len(plane)):
                plane[n] += below[n]


@kernel
def _place(voxels: np.ndarray, strides: Strides) -> None:
    for voxel in voxels:
        voxel[_PLACE] += voxel[_INDEX] + voxel[_INDEX + 1] * strides[0]
        voxel[_PLACE] += voxel[_INDEX + 2] * strides[1]
        voxel[_MARGIN] = MAX_OFFSET
        for axis in range(3 if strides[1] else 2):
            index = voxel[_INDEX + axis]
            voxel[_MARGIN] = min(voxel[_MARGIN], index, voxel[_SIZE + axis] - index)


@kernel
def _unpack(rows: np.ndarray, n: int | np.uint64, at: int) -> Box:
    i0, j0, k0 = np.int64(rows[n, at]), np.int64(rows[n, at + 1]), np.int64(rows[n, at + 2])
    i1, j1, k1 = rows[n, at + 3], rows[n, at + 4], rows[n, at + 5]
    return int(i0), int(j0), int(k0), int(np.int64(i1)), int(np.int64(j1)), int(np.int64(k1))


@kernel
def _reach(box: Box) -> int:
    return max(-box[0], -box[1], -box[2], box[3], box[4], box[5], 0)


@kernel
def _clip(box: Box, voxel: Box) -> Box:
    """The part of a box that is in the image, given the voxel's index and the image's size."""
    i, j, k, columns, rows, slices = voxel
    return (
        min(max(box[0], -i), columns - 1 - i),
        min(max(box[1], -j), rows - 1 - j),
        min(max(box[2], -k), slices - 1 - k),
        min(max(box[3], 1 - i), columns - i),
        min(max(box[4], 1 - j), rows - j),
        min(max(box[5], 1 - k), slices - k),
    )


@kernel
def _steps(box: Box, strides: Strides) -> Steps:
    """From the voxel to the box's first corner, along its three sides, and its voxel count."""
    width, height, depth = box[3] - box[0], box[4] - box[1], box[5] - box[2] if strides[1] else 1
    first = box[0] + box[1] * strides[0] + box[2] * strides[1]
    return first, width, height * strides[0], depth * strides[1], width * height * depth


@kernel
def _rectangle(sums: np.ndarray, first: int, steps: Steps) -> int:
    # Unsigned indices spare numba's check for negative ones.
    top = np.int64(sums[np.uint64(first + steps[1])]) - sums[np.uint64(first)]
    first += steps[2]
    return int(np.int64(sums[np.uint64(first + steps[1])]) - sums[np.uint64(first)] - top)


@kernel
def _sum(sums: np.ndarray, place: int, steps: Steps) -> int:
    """Eq 3.11."""
    near = _rectangle(sums, place + steps[0], steps)
    return _rectangle(sums, place + steps[0] + steps[3], steps) - near if steps[3] else near


@kernel
def _means(sums: np.ndarray, strides: Strides, boxes: np.ndarray, voxels: np.ndarray) -> np.ndarray:
    means = np.empty((len(voxels), len(boxes)))
    for n in range(len(voxels)):
        for number in range(len(boxes)):
            steps = _steps(_clip(_unpack(boxes, number, 0), _unpack(voxels, n, _INDEX)), strides)
            means[n, number] = _sum(sums, voxels[n, _PLACE], steps) / steps[4]
    return means


@kernel
def _compare(
    sums: np.ndarray, strides: Strides, pairs: np.ndarray, voxels: np.ndarray
) -> np.ndarray:
    bits = np.empty((len(voxels), len(pairs)), np.uint8)
    for start in range(0, len(voxels), _BLOCK):
        for pair in range(len(pairs)):
            first, second = _unpack(pairs, pair, 0), _unpack(pairs, pair, 6)
            reach = max(_reach(first), _reach(second))
            whole = _steps(first, strides), _steps(second, strides)
            for n in range(np.uint64(start), np.uint64(min(start + _BLOCK, len(voxels)))):
                a, b = whole
                if voxels[n, _MARGIN] < reach:
                    voxel = _unpack(voxels, n, _INDEX)
                    a, b = (
                        _steps(_clip(first, voxel), strides),
                        _steps(_clip(second, voxel), strides),
                    )
                sum_a, sum_b = _sum(sums, voxels[n, _PLACE], a), _sum(sums, voxels[n, _PLACE], b)
                bits[n, pair] = float(sum_a) * b[4] < float(sum_b) * a[4]
    return bits


@kernel
def _differences(
    sums: np.ndarray,
    strides: Strides,
    voxels: np.ndarray,
    pairs: np.ndarray,
    bounds: np.ndarray,
    samples: np.ndarray,
) -> np.ndarray:
    responses = np.empty((pairs.shape[1], len(samples)), np.float32)
    for node in range(len(pairs)):
        tests = pairs[node]
        for candidate in range(len(tests)):
            first, second = _unpack(tests, candidate, 0), _unpack(tests, candidate, 6)
            reach = max(_reach(first), _reach(second))
            whole = _steps(first, strides), _steps(second, strides)
            for number in range(np.uint64(bounds[node]), np.uint64(bounds[node + 1])):
                n, (a, b) = np.uint64(samples[number]), whole
                if voxels[n, _MARGIN] < reach:
                    voxel = _unpack(voxels, n, _INDEX)
                    a, b = (
                        _steps(_clip(first, voxel), strides),
                        _steps(_clip(second, voxel), strides),
                    )
                sum_a, sum_b = _sum(sums, voxels[n, _PLACE], a), _sum(sums, voxels[n, _PLACE], b)
                responses[candidate, number] = (sum_a * b[4] - sum_b * a[4]) / (a[4] * b[4])
    return responses
