"""Regression trees grown from a table that already holds every sample's answer to every test.

`trees` asks for answers as it needs them, which suits any feature. Answers of one byte are cheap
enough to tabulate, and then a block of tests is judged at once, in the processor's vector lanes.
"""

from typing import NamedTuple

import numpy as np

from ..kernels import kernel
from .trees import Growth

BLOCK = 64
FARTHEST_CHILD = 2**13 - 1
"""A tree stops widening before a first child would lie more nodes than this past its parent."""

_MOST_JUDGED = 256  # So that sums of one-byte targets fit in 16 bits.


class TableTree(NamedTuple):
    """Nodes in breadth-first order. An answer above its threshold goes to the second child.

    Attributes:
        splits: For each node, whether it has children.
        tests: For each splitting node, as its block times `BLOCK` plus its place in that.
        thresholds: For each splitting node.
        moments: For each leaf, its samples' count, mean target and squared distances from that.
    """

    splits: np.ndarray
    tests: np.ndarray
    thresholds: np.ndarray
    moments: np.ndarray


def grow_tree(
    table: np.ndarray,
    targets: np.ndarray,
    samples: np.ndarray,
    depth: int,
    growth: Growth,
    random: np.random.Generator,
) -> TableTree:
    """One tree that minimises the squared spread of its leaves' targets.

    Args:
        table: int8[blocks, rows, BLOCK].
        targets: int8[rows, 3].
        samples: The rows to learn from.
    """
    most_nodes = 2 * (len(samples) // growth.min_leaf) + 1
    shape = most_nodes, -(-growth.candidates // BLOCK), 1 + growth.thresholds
    draws = random.integers(2**16, size=shape, dtype=np.uint16)
    judged = min(growth.judged_samples, _MOST_JUDGED)
    splits, tests, thresholds, moments = _grow(
        table, targets, samples.astype(np.uint32), draws, depth, judged, growth.min_leaf
    )
    return TableTree(splits, tests, thresholds, moments)


@kernel
def _tally(
    answers: np.ndarray, rows: np.ndarray, targets: np.ndarray, level: np.ndarray, sums: np.ndarray
) -> None:
    """For each test of a block, the count and the targets' sums of the rows above its level."""
    for lane in range(4 * BLOCK):
        sums[lane] = 0
    for row in rows:
        x, y, z = np.int16(targets[row, 0]), np.int16(targets[row, 1]), np.int16(targets[row, 2])
        for lane in range(BLOCK):
            above = np.int16(-np.int16(answers[row, lane] > level[lane]))
            sums[lane] -= above
            sums[BLOCK + lane] += x & above
            sums[2 * BLOCK + lane] += y & above
            sums[3 * BLOCK + lane] += z & above


@kernel
def _mean(rows: np.ndarray, targets: np.ndarray) -> tuple[np.float32, np.float32, np.float32]:
    x = y = z = 0
    for row in rows:
        x, y, z = x + targets[row, 0], y + targets[row, 1], z + targets[row, 2]
    count = max(len(rows), 1)
    return np.float32(x / count), np.float32(y / count), np.float32(z / count)


@kernel
def _best_split(
    table: np.ndarray,
    targets: np.ndarray,
    rows: np.ndarray,
    draws: np.ndarray,
    min_leaf: int,
    sums: np.ndarray,
    gains: np.ndarray,
) -> tuple[int, int]:
    """The best test, or -1, and its threshold. Each draw names a block, then rows to cut at."""
    x, y, z = _mean(rows, targets)
    count, fewest = np.float32(len(rows)), np.float32(min_leaf)
    best, best_threshold, best_gain = -1, 0, np.int32(0)
    # Floats that are not negative order as their bits do, and a maximum of integers vectorises.
    ordered_gains = gains.view(np.int32)
    for draw in range(len(draws)):
        block = draws[draw, 0] * len(table) >> 16
        for trial in range(1, draws.shape[1]):
            level = table[block, rows[draws[draw, trial] * len(rows) >> 16]]
            _tally(table[block], rows, targets, level, sums)
            for lane in range(BLOCK):
                above = np.float32(sums[lane])
                dx = np.float32(sums[BLOCK + lane]) - above * x
                dy = np.float32(sums[2 * BLOCK + lane]) - above * y
                dz = np.float32(sums[3 * BLOCK + lane]) - above * z
                gain = (dx * dx + dy * dy + dz * dz) / (above * (count - above))
                allowed = (above >= fewest) & (count - above >= fewest)
                gains[lane] = gain if allowed else np.float32(0)
            most = np.int32(0)
            for lane in range(BLOCK):
                most = max(most, ordered_gains[lane])
            if most > best_gain:
                lane = 0
                while ordered_gains[lane] != most:
                    lane += 1
                best, best_threshold, best_gain = block * BLOCK + lane, level[lane], most
    return best, best_threshold


@kernel
def _partition(
    rows: np.ndarray, answers: np.ndarray, lane: int, threshold: int, spare: np.ndarray
) -> int:
    """Move the rows above the threshold to the end, in order; returns how many stay before."""
    for n in range(len(rows)):
        spare[n] = answers[rows[n], lane] > threshold
    low = high = np.uint64(0)
    for n in range(len(rows)):
        row, above = rows[n], np.uint64(spare[n])
        rows[low] = spare[high] = row
        low, high = low + np.uint64(1) - above, high + above
    for n in range(high):
        rows[low + n] = spare[n]
    return np.int64(low)  # type: ignore[return-value]


@kernel
def _grow(
    table: np.ndarray,
    targets: np.ndarray,
    samples: np.ndarray,
    draws: np.ndarray,
    depth: int,
    judged_count: int,
    min_leaf: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    most = len(draws)
    splits, moments = np.zeros(most, np.bool_), np.empty((most, 5), np.float32)
    tests, thresholds = np.empty(most, np.uint16), np.empty(most, np.int8)
    starts, stops, depths = (
        np.zeros(most, np.int64),
        np.zeros(most, np.int64),
        np.zeros(most, np.int64),
    )
    spare, sums = np.empty(len(samples), np.uint32), np.empty(4 * BLOCK, np.int16)
    gains, stops[0] = np.empty(BLOCK, np.float32), len(samples)
    node, made, leaves = 0, 0, 0
    while node <= 2 * made:
        rows, test, threshold = samples[starts[node] : stops[node]], -1, 0
        if len(rows) >= 2 * min_leaf and depths[node] < depth and 2 * made - node < FARTHEST_CHILD:
            judged = spare[: min(len(rows), judged_count)]
            stride = (len(rows) << 16) // len(judged)
            for n in range(len(judged)):
                judged[n] = rows[n * stride >> 16]
            test, threshold = _best_split(
                table, targets, judged, draws[node], min_leaf, sums, gains
            )
        if test >= 0:
            splits[node], tests[made], thresholds[made] = True, test, threshold
            middle = _partition(rows, table[test // BLOCK], test % BLOCK, threshold, spare)
            first, second, made = 2 * made + 1, 2 * made + 2, made + 1
            starts[first], stops[second] = starts[node], stops[node]
            stops[first] = starts[second] = starts[node] + middle
            depths[first] = depths[second] = depths[node] + 1
        else:
            x, y, z = _mean(rows, targets)
            squares = np.float32(0)
            for row in rows:
                dx, dy, dz = targets[row, 0] - x, targets[row, 1] - y, targets[row, 2] - z
                squares += dx * dx + dy * dy + dz * dz
            moments[leaves, 0], moments[leaves, 4] = len(rows), squares
            moments[leaves, 1], moments[leaves, 2], moments[leaves, 3] = x, y, z
            leaves += 1
        node += 1
    return splits[:node], tests[:made], thresholds[:made], moments[:leaves]
