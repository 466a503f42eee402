"""The kernels of `summed_area`, which says what a box and a pair are."""

from typing import cast

import numba
import numpy as np

from ..kernels import F, kernel

MAX_OFFSET = np.iinfo(np.int16).max
# The columns of a described voxel: its place in the table, how far it is from the nearest border,
# its (i, j, k), and its image's size.
PLACE, _MARGIN, INDEX, SIZE = 0, 1, 2, 5
_BLOCK, _DESCENDING = 64, 8192

Strides = tuple[int, int]
Box = tuple[int, int, int, int, int, int]
Steps = tuple[int, int, int, int, int]
Pair = tuple[Box, Box, int, Steps, Steps]


def _inlined(function: F) -> F:
    """For a part of hot loops that LLVM finds too long to inline; a call doubles their time."""
    return cast("F", numba.njit(forceinline=True)(function))  # type: ignore[call-overload]


@kernel
def accumulate(sums: np.ndarray) -> None:
    """Turn voxels into their summed-area table, in place."""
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
def place(voxels: np.ndarray, strides: Strides) -> None:
    """Complete described voxels from their index and size."""
    for voxel in voxels:
        voxel[PLACE] += voxel[INDEX] + voxel[INDEX + 1] * strides[0]
        voxel[PLACE] += voxel[INDEX + 2] * strides[1]
        voxel[_MARGIN] = MAX_OFFSET
        for axis in range(3 if strides[1] else 2):
            index = voxel[INDEX + axis]
            voxel[_MARGIN] = min(voxel[_MARGIN], index, voxel[SIZE + axis] - index)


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
def _sum(sums: np.ndarray, at: int, steps: Steps) -> int:
    """Eq 3.11."""
    near = _rectangle(sums, at + steps[0], steps)
    return _rectangle(sums, at + steps[0] + steps[3], steps) - near if steps[3] else near


@_inlined
def _pair(pairs: np.ndarray, n: int | np.uint64, strides: Strides) -> Pair:
    """A pair's boxes, how far they reach, and their steps where no border is within that."""
    first, second = _unpack(pairs, n, 0), _unpack(pairs, n, 6)
    reach = max(_reach(first), _reach(second))
    return first, second, reach, _steps(first, strides), _steps(second, strides)


@_inlined
def _pair_sums(
    sums: np.ndarray, strides: Strides, pair: Pair, voxels: np.ndarray, n: int | np.uint64
) -> tuple[int, int, int, int]:
    """The sums of a pair's two boxes around a voxel, and their voxel counts."""
    first, second, reach, a, b = pair
    at, voxel = voxels[n, PLACE], _unpack(voxels, n, INDEX)
    if voxels[n, _MARGIN] < reach:
        a, b = _steps(_clip(first, voxel), strides), _steps(_clip(second, voxel), strides)
    return _sum(sums, at, a), _sum(sums, at, b), a[4], b[4]


@kernel
def _difference(sum_a: int, sum_b: int, count_a: int, count_b: int) -> np.float32:
    return np.float32((sum_a * count_b - sum_b * count_a) / (count_a * count_b))


@kernel
def means(sums: np.ndarray, strides: Strides, boxes: np.ndarray, voxels: np.ndarray) -> np.ndarray:
    """Each box's mean around each voxel."""
    found = np.empty((len(voxels), len(boxes)))
    for n in range(len(voxels)):
        for number in range(len(boxes)):
            steps = _steps(_clip(_unpack(boxes, number, 0), _unpack(voxels, n, INDEX)), strides)
            found[n, number] = _sum(sums, voxels[n, PLACE], steps) / steps[4]
    return found


@kernel
def compare(
    sums: np.ndarray, strides: Strides, pairs: np.ndarray, voxels: np.ndarray
) -> np.ndarray:
    """For each voxel and pair, whether the first box is the darker."""
    bits = np.empty((len(voxels), len(pairs)), np.uint8)
    for start in range(0, len(voxels), _BLOCK):
        for number in range(len(pairs)):
            pair = _pair(pairs, number, strides)
            for n in range(np.uint64(start), np.uint64(min(start + _BLOCK, len(voxels)))):
                sum_a, sum_b, count_a, count_b = _pair_sums(sums, strides, pair, voxels, n)
                bits[n, number] = float(sum_a) * count_b < float(sum_b) * count_a
    return bits


@kernel
def differences(
    sums: np.ndarray,
    strides: Strides,
    voxels: np.ndarray,
    pairs: np.ndarray,
    bounds: np.ndarray,
    samples: np.ndarray,
) -> np.ndarray:
    """A `Respond` function: the first box's mean less the second's."""
    responses = np.empty((pairs.shape[1], len(samples)), np.float32)
    for node in range(len(pairs)):
        tests = pairs[node]
        for candidate in range(len(tests)):
            pair = _pair(tests, candidate, strides)
            for number in range(np.uint64(bounds[node]), np.uint64(bounds[node + 1])):
                found = _pair_sums(sums, strides, pair, voxels, np.uint64(samples[number]))
                responses[candidate, number] = _difference(*found)
    return responses


@kernel
def descend(
    sums: np.ndarray,
    strides: Strides,
    voxels: np.ndarray,
    pairs: np.ndarray,
    thresholds: np.ndarray,
    links: np.ndarray,
) -> np.ndarray:
    """Each voxel's leaf in a tree of `differences`. Neighbours go together, to share the cache."""
    leaves, order = np.empty(len(voxels), np.int32), np.arange(len(voxels), dtype=np.uint32)
    aside = np.empty(_DESCENDING, np.uint32)
    # Each task is a node, and the run of `order` that has reached it.
    firsts = range(0, len(voxels), _DESCENDING)
    tasks = [(0, first, min(first + _DESCENDING, len(voxels))) for first in firsts]
    while tasks:
        node, start, stop = tasks.pop()
        link = links[node]
        if link < 0:
            for slot in range(start, stop):
                leaves[order[slot]] = ~link
        elif start < stop:
            pair, threshold = _pair(pairs, link, strides), thresholds[link]
            kept, moved = np.uint64(start), np.uint64(0)
            for slot in range(np.uint64(start), np.uint64(stop)):
                n = np.uint64(order[slot])
                above = _difference(*_pair_sums(sums, strides, pair, voxels, n)) > threshold
                order[kept] = aside[moved] = n
                kept, moved = kept + np.uint64(not above), moved + np.uint64(above)
            middle = int(np.int64(kept))
            for slot in range(middle, stop):
                order[slot] = aside[slot - middle]
            tasks.append((2 * link + 1, start, middle))
            tasks.append((2 * link + 2, middle, stop))
    return leaves
