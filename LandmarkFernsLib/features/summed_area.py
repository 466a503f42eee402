"""Mean intensities of boxes, in constant time and without rounding (Trapp, section 3.3.1).

A box is six offsets from a voxel, (i0, j0, k0, i1, j1, k1), with the upper three exclusive. It is
cut off at the image's border; one wholly outside falls onto the nearest border voxels.
A pair is two boxes in one row of twelve.
"""

from collections.abc import Sequence

import numpy as np

from ..core.checks import require, require_array
from ..learners.trees import Respond
from . import box_sums
from .box_sums import INDEX, MAX_OFFSET, PLACE, SIZE

# Integers up to this survive as float64, in which boxes are compared.
_EXACT_SUM = 2**53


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
        box_sums.accumulate(self.sums)

    def means(self, boxes: np.ndarray, indices: np.ndarray) -> np.ndarray:
        """The mean of each box around each voxel, as [voxels, boxes]. Indices are (i, j[, k])."""
        boxes = np.ascontiguousarray(boxes, np.int16)
        require_array(boxes, np.int16, None, 6)
        require_boxes(boxes)
        stack = TableStack([self])
        voxels = stack.describe(indices)
        return box_sums.means(stack.sums, stack.strides, boxes, voxels) * self._step

    def compare(self, pairs: np.ndarray, indices: np.ndarray) -> np.ndarray:
        """Whether each pair's first box is the darker (Eq 3.2), as uint8 [voxels, pairs]."""
        stack = TableStack([self])
        return box_sums.compare(stack.sums, stack.strides, pairs, stack.describe(indices))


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
        rows[:, INDEX : INDEX + indices.shape[1]] = indices
        rows[:, SIZE:], rows[:, PLACE] = self.sizes[scans], scans * self._length
        box_sums.place(rows, self.strides)
        return rows

    def differences(self, voxels: np.ndarray) -> Respond:
        """Answers pairs with the difference of their means; samples number the described voxels."""
        return lambda pairs, bounds, samples: box_sums.differences(
            self.sums, self.strides, voxels, np.ascontiguousarray(pairs), bounds, samples
        )

    def descend(
        self, voxels: np.ndarray, pairs: np.ndarray, thresholds: np.ndarray, links: np.ndarray
    ) -> np.ndarray:
        """The leaf that each described voxel reaches in a tree of `differences`."""
        return box_sums.descend(self.sums, self.strides, voxels, pairs, thresholds, links)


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
