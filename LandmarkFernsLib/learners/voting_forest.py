"""Forests that turn pixels of byte planes into votes for a position.

A test is the difference of two look-ups, and a tree names it by its number in a pool. The pool is
given as flat offsets, so one forest serves any grid, and a rotated pool searches for a pose.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core.checks import require, require_array, require_range
from ..kernels import kernel
from .trees import Growth, TreeGrower, leaf_moments

POOL_SIZE = 4096
MAX_DEPTH = 24
_NEVER = 255  # No difference of two bytes exceeds it, so a leaf keeps its voters.


@dataclass(frozen=True)
class Voters:
    """Training pixels.

    Attributes:
        planes: The bytes of all patches, flat.
        offsets: int32[views, pool, 2]; each view is one way of laying the tests on the planes.
        places: Each pixel's index in `planes`.
        views: Each pixel's view.
        targets: [pixels, dimension] from each pixel to the landmark.
    """

    planes: np.ndarray
    offsets: np.ndarray
    places: np.ndarray
    views: np.ndarray
    targets: np.ndarray

    def respond(self, tests: np.ndarray, bounds: np.ndarray, samples: np.ndarray) -> np.ndarray:
        """Answer the tree grower."""
        tests = np.ascontiguousarray(tests[..., 0])
        return _respond(self.planes, self.offsets, self.places, self.views, tests, bounds, samples)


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
        voters: Voters,
        samples: np.ndarray,
        depth: int,
        growth: Growth,
        reach: float,
        blur: float,
        random: np.random.Generator,
    ) -> VotingForest:
        """One tree. Votes are at most `reach` long, and count half if they scatter by `blur`."""
        grower = TreeGrower(voters.respond, voters.targets, random)
        grower.add(samples)
        grower.grow(lambda r, n: r.integers(POOL_SIZE, size=(n, 1), dtype=np.uint16), depth, growth)
        tree, samples, leaf_numbers = grower.finish()
        counts, means, variances = leaf_moments(
            leaf_numbers, voters.targets[samples], tree.leaf_count
        )
        # A few samples can agree by chance.
        variances = (variances * counts + 4 * blur**2) / np.maximum(counts - 1, 1)
        leaves = np.zeros((4, tree.leaf_count), np.int8)
        leaves[: means.shape[1]] = np.clip(np.rint(means.T * 127 / reach), -127, 127)
        leaves[3] = np.rint(127 * blur**2 / (blur**2 + variances))
        sizes = np.array([len(tree.splits)], np.int32)
        thresholds = tree.thresholds.astype(np.int8)
        return VotingForest(sizes, tree.splits, tree.tests[:, 0], thresholds, leaves, reach / 127)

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
def _respond(
    planes: np.ndarray,
    offsets: np.ndarray,
    places: np.ndarray,
    views: np.ndarray,
    tests: np.ndarray,
    bounds: np.ndarray,
    samples: np.ndarray,
) -> np.ndarray:
    responses = np.empty((tests.shape[1], len(samples)), np.float32)
    for node in range(len(tests)):
        asked = tests[node]
        for n in range(np.uint64(bounds[node]), np.uint64(bounds[node + 1])):
            sample = np.uint64(samples[n])
            place, view = places[sample], np.uint64(views[sample])
            for candidate in range(len(asked)):
                first = np.uint64(place + offsets[view, asked[candidate], 0])
                second = np.uint64(place + offsets[view, asked[candidate], 1])
                difference = np.float32(planes[first]) - np.float32(planes[second])
                responses[candidate, n] = min(max(difference, np.float32(-128)), np.float32(127))
    return responses


@kernel
def _link(
    sizes: np.ndarray,
    splits: np.ndarray,
    tests: np.ndarray,
    thresholds: np.ndarray,
    leaves: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each node as (next node, test and threshold), each node's vote, and each (root, depth).

    A leaf leads to itself. So does a node whose children would lie outside its tree, which makes
    any stored forest safe to walk.
    """
    nodes, node_votes = np.empty((len(splits), 2), np.uint32), np.zeros((len(splits), 4), np.int8)
    roots = np.empty((len(sizes), 2), np.int64)
    root = split = leaf = 0
    for tree in range(len(sizes)):
        child, end, level_end, depth = root + 1, root + sizes[tree], root + 1, 0
        for node in range(root, end):
            if node == level_end:
                level_end, depth = child, depth + 1
            nodes[node, 0], nodes[node, 1] = node, (_NEVER + 128) << 16
            if splits[node]:
                if child + 1 < end:
                    nodes[node, 0] = child
                    nodes[node, 1] = (np.int64(thresholds[split]) + 128) << 16 | tests[split]
                child, split = child + 2, split + 1
            else:
                for field in range(4):
                    node_votes[node, field] = leaves[field, leaf]
                leaf += 1
        roots[tree, 0], roots[tree, 1] = root, min(depth, MAX_DEPTH)
        root = end
    return nodes, node_votes, roots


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
    at = np.empty(count, np.uint32)
    steps = np.empty((4, count), np.float32)
    dx, dy, dz, weights = steps[0], steps[1], steps[2], steps[3]
    for cloud in range(len(trees)):
        plane, pool = planes[cloud % len(planes)], offsets[cloud % len(offsets)]
        turn = turns[cloud % len(turns)]
        for number in range(trees.shape[1]):
            for n in range(count):
                at[n] = roots[trees[cloud, number], 0]
            # All voters take one step together: no branch, and their loads overlap.
            for _ in range(roots[trees[cloud, number], 1]):
                for n in range(count):
                    node = at[n]
                    test = np.uint16(nodes[node, 1])
                    first = np.int64(plane[np.uint64(places[n] + pool[test, 0])])
                    second = np.int64(plane[np.uint64(places[n] + pool[test, 1])])
                    at[n] = nodes[node, 0] + (first - second + 128 > nodes[node, 1] >> 16)
            for n in range(count):
                for field in range(4):
                    steps[field, n] = node_votes[at[n], field]
            for axis in range(3):
                target, start = out[cloud, axis, number * count :], pixels[axis]
                a, b, c = turn[axis, 0], turn[axis, 1], turn[axis, 2]
                for n in range(count):
                    target[n] = start[n] + a * dx[n] + b * dy[n] + c * dz[n]
            target, share = out[cloud, 3, number * count :], np.float32(1 / (127 * out.shape[2]))
            for n in range(count):
                target[n] = weights[n] * share
