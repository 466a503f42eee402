"""Forests that turn pixels of byte planes into votes for a position.

A test is the difference of two look-ups, and a tree names it by its number in a pool. The pool is
given as flat offsets, so one forest serves any grid, and a rotated pool searches for a pose.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core.checks import require, require_array, require_range
from ..kernels import kernel
from .table_trees import BLOCK, FARTHEST_CHILD, grow_tree
from .trees import Growth

# A node is walked as one word: its test, its threshold plus 128, and the way to its first child.
_TEST_BITS, _THRESHOLD_BITS = 10, 9
_JUMP_SHIFT = _TEST_BITS + _THRESHOLD_BITS
# No difference of two bytes exceeds it, so a leaf keeps its voters.
_NEVER = 2**_THRESHOLD_BITS - 1

POOL_SIZE = 2**_TEST_BITS
MAX_DEPTH = 24


def empty_table(rows: int) -> np.ndarray:
    """Room for the answers of some training pixels to every test of a pool."""
    return np.empty((POOL_SIZE // BLOCK, rows, BLOCK), np.int8)


def some_rows(mask: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """About this many of the rows that a mask allows, in order."""
    rows = np.flatnonzero(mask)
    return rows[random.random(len(rows), np.float32) < count / len(rows)]


@kernel
def tabulate(
    planes: np.ndarray, offsets: np.ndarray, places: np.ndarray, table: np.ndarray, first_row: int
) -> None:
    """Fill in the answers of the pixels at `places[views, pixels]`, from this row on.

    `planes` and `offsets` are given for each view or once for all, as in `VotingForest.vote`.
    """
    differences = np.empty(POOL_SIZE, np.int16)
    for view in range(len(places)):
        plane, pool = planes[view % len(planes)], offsets[view % len(offsets)]
        for pixel in range(places.shape[1]):
            place, row = places[view, pixel], first_row + view * places.shape[1] + pixel
            _ask(plane, pool.reshape(-1), place, differences)
            for block in range(len(table)):
                answers, source = table[block, row], differences[block * BLOCK :]
                for lane in range(len(answers)):
                    answers[lane] = min(max(source[lane], np.int16(-128)), np.int16(127))


@kernel
def _difference(plane: np.ndarray, pool: np.ndarray, place: int, test: np.uint64) -> int:
    first, second = pool[test + test], pool[test + test + np.uint64(1)]
    return np.int64(plane[np.uint64(place + first)]) - np.int64(plane[np.uint64(place + second)])  # type: ignore[return-value]


@kernel
def _ask(plane: np.ndarray, pool: np.ndarray, place: int, differences: np.ndarray) -> None:
    for test in range(len(differences)):
        differences[test] = _difference(plane, pool, place, np.uint64(test))


@dataclass(frozen=True)
class VotingForest:
    """Trees laid end to end, each in breadth-first order.

    Attributes:
        sizes: Nodes in each tree.
        splits: For each node, whether it has children.
        tests: For each splitting node, its test's number in the pool.
        thresholds: For each splitting node.
        leaves: For each leaf, its vote's x, y and z in steps of `unit`, and its weight.
    """

    sizes: np.ndarray
    splits: np.ndarray
    tests: np.ndarray
    thresholds: np.ndarray
    leaves: np.ndarray
    unit: float

    def __post_init__(self) -> None:
        require_array(self.sizes, np.int32, None)
        require_range(self.sizes, 1, len(self.splits))
        require_array(self.splits, bool, int(self.sizes.sum(dtype=np.int64)))
        split_count = int(np.count_nonzero(self.splits))
        require_array(self.tests, np.uint16, split_count)
        require_range(self.tests, 0, POOL_SIZE - 1)
        require_array(self.thresholds, np.int8, split_count)
        require_array(self.leaves, np.int8, 4, len(self.splits) - split_count)
        require(0 < self.unit < 1e3 and len(self.splits) < 2**31, "a forest is out of range")

    @staticmethod
    def grow(
        table: np.ndarray,
        targets: np.ndarray,
        samples: Iterable[np.ndarray],
        depth: int,
        growth: Growth,
        reach: float,
        blur: float,
        random: np.random.Generator,
    ) -> VotingForest:
        """A tree from each set of a table's rows, voting for `targets[rows, 3]`.

        Votes are at most `reach` long, and count half if they scatter by `blur`.
        """
        unit = reach / 127
        steps = np.clip(np.rint(targets / unit), -127, 127).astype(np.int8)
        trees = [grow_tree(table, steps, rows, depth, growth, random) for rows in samples]
        splits, tests, thresholds, moments = map(np.concatenate, zip(*trees, strict=True))
        counts, means, squares = moments[:, 0], moments[:, 1:4], moments[:, 4]
        usual = (blur / unit) ** 2
        # A few samples can agree by chance.
        variances = (squares + 4 * usual) / np.maximum(counts - 1, 1)
        leaves = np.rint([*means.T, 127 * usual / (usual + variances)]).astype(np.int8)
        sizes = np.array([len(tree.splits) for tree in trees], np.int32)
        return VotingForest(sizes, splits, tests, thresholds, leaves, unit)

    @staticmethod
    def join(forests: Sequence[VotingForest]) -> VotingForest:
        """All trees, in order."""
        names = ("sizes", "splits", "tests", "thresholds", "leaves")
        arrays = (np.concatenate([getattr(f, name) for f in forests], axis=-1) for name in names)
        return VotingForest(*arrays, forests[0].unit)  # type: ignore[call-arg, arg-type]

    @cached_property
    def _linked(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return _link(self.sizes, self.splits, self.tests, self.thresholds, self.leaves)

    def vote(
        self,
        planes: np.ndarray,
        offsets: np.ndarray,
        places: np.ndarray,
        pixels: np.ndarray,
        trees: np.ndarray,
        turns: np.ndarray,
    ) -> np.ndarray:
        """One cloud of votes, as `find_modes` takes them, for each row of `trees`.

        Args:
            planes: uint8[clouds or 1, bytes].
            offsets: int32[clouds or 1, pool, 2]; with `places` they must stay inside the planes.
            places: The voters' indices in the planes.
            pixels: float32[3, voters], the voters' positions.
            trees: [clouds, trees], the numbers of the trees that vote.
            turns: float32[clouds or 1, 3, 3], applied to each vote's step.
        """
        votes = np.empty((len(trees), 4, trees.shape[1] * len(places)), np.float32)
        turns = np.ascontiguousarray(turns * self.unit, np.float32)
        _vote(*self._linked, planes, offsets, places, pixels, trees, turns, votes)
        return votes


@kernel
def _link(
    sizes: np.ndarray,
    splits: np.ndarray,
    tests: np.ndarray,
    thresholds: np.ndarray,
    leaves: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each node as a word, each node's vote, and each tree's root and depth.

    A leaf leads to itself. So does a node whose children would lie outside its tree, which makes
    any stored forest safe to walk.
    """
    nodes, node_votes = np.empty(len(splits), np.uint32), np.zeros((len(splits), 4), np.int8)
    roots = np.empty((len(sizes), 2), np.int64)
    root = split = leaf = 0
    for tree in range(len(sizes)):
        child, end, level_end, depth = root + 1, root + sizes[tree], root + 1, 0
        for node in range(root, end):
            if node == level_end:
                level_end, depth = child, depth + 1
            nodes[node] = _NEVER << _TEST_BITS
            if splits[node]:
                if child + 1 < end and 0 < child - node <= FARTHEST_CHILD:
                    threshold = np.int64(thresholds[split]) + 128
                    nodes[node] = (
                        (child - node) << _JUMP_SHIFT | threshold << _TEST_BITS | tests[split]
                    )
                child, split = child + 2, split + 1
            else:
                for field in range(4):
                    node_votes[node, field] = leaves[field, leaf]
                leaf += 1
        roots[tree, 0], roots[tree, 1] = root, min(depth, MAX_DEPTH)
        root = end
    return nodes, node_votes.reshape(-1).view(np.int32), roots


@kernel
def _walk(
    nodes: np.ndarray,
    plane: np.ndarray,
    pool: np.ndarray,
    places: np.ndarray,
    at: np.ndarray,
    depth: int,
) -> None:
    """All voters take one step together: there is no branch, and their loads overlap."""
    for _ in range(depth):
        for n in range(len(at)):
            node = np.int64(nodes[at[n]])
            answer = _difference(plane, pool, places[n], np.uint64(node & POOL_SIZE - 1))
            at[n] += (node >> _JUMP_SHIFT) + (answer + 128 > node >> _TEST_BITS & _NEVER)


@kernel
def _vote(
    nodes: np.ndarray,
    node_votes: np.ndarray,
    roots: np.ndarray,
    planes: np.ndarray,
    offsets: np.ndarray,
    places: np.ndarray,
    pixels: np.ndarray,
    trees: np.ndarray,
    turns: np.ndarray,
    out: np.ndarray,
) -> None:
    count = len(places)
    at, cast = np.empty(count, np.uint32), np.empty(count, np.int32)
    for cloud in range(len(trees)):
        plane, pool = planes[cloud % len(planes)], offsets[cloud % len(offsets)].reshape(-1)
        turn = turns[cloud % len(turns)]
        for number in range(trees.shape[1]):
            root, depth = roots[trees[cloud, number], 0], roots[trees[cloud, number], 1]
            for n in range(count):
                at[n] = root
            _walk(nodes, plane, pool, places, at, depth)
            for n in range(count):
                cast[n] = node_votes[at[n]]
            for axis in range(3):
                target, start = out[cloud, axis, number * count :], pixels[axis]
                a, b, c = turn[axis, 0], turn[axis, 1], turn[axis, 2]
                for n in range(count):
                    dx, dy, dz = np.int8(cast[n]), np.int8(cast[n] >> 8), np.int8(cast[n] >> 16)
                    target[n] = (
                        start[n] + a * np.float32(dx) + b * np.float32(dy) + c * np.float32(dz)
                    )
            target, share = out[cloud, 3, number * count :], np.float32(1 / (127 * out.shape[2]))
            for n in range(count):
                target[n] = np.float32(np.int8(cast[n] >> 24)) * share
