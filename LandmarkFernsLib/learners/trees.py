"""A regression tree grower for any features.

A tree grows a level at a time. The grower never sees an image: it asks for the responses of
samples to tests, and a test is a row of numbers that only the features understand.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core.checks import require, require_array
from ..kernels import kernel

Respond = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
"""(tests[nodes, candidates, fields], bounds[nodes + 1], samples) -> float32[candidates, samples].

Node n's tests are asked of `samples[bounds[n]:bounds[n + 1]]`. Samples and bounds are int64.
"""

DrawTests = Callable[[np.random.Generator, int], np.ndarray]
"""(random, count) -> tests[count, fields]."""


@dataclass(frozen=True)
class Growth:
    """How hard to search for each split.

    Attributes:
        candidates: Random tests tried at a node.
        thresholds: Thresholds tried for each test, taken from its responses.
        judged_samples: A split is chosen on at most this many of the node's samples.
        min_leaf: Fewest judged samples on either side of a split.
    """

    candidates: int
    thresholds: int
    judged_samples: int
    min_leaf: int


@dataclass(frozen=True)
class Tree:
    """Nodes in breadth-first order. A response above its threshold goes to the second child.

    Attributes:
        splits: For each node, whether it has children.
        tests: One row for each splitting node.
        thresholds: One for each splitting node.
    """

    splits: np.ndarray
    tests: np.ndarray
    thresholds: np.ndarray

    def __post_init__(self) -> None:
        require_array(self.splits, bool, 2 * len(self.tests) + 1)
        require_array(self.tests, self.tests.dtype, int(self.splits.sum()), None)
        require_array(self.thresholds, self.thresholds.dtype, len(self.tests))
        require((self.first_child > np.flatnonzero(self.splits)).all(), "a tree has a cycle")

    @cached_property
    def first_child(self) -> np.ndarray:
        """For each splitting node, its first child's node number."""
        return np.arange(1, len(self.splits), 2)

    @property
    def leaf_count(self) -> int:
        """Leaves are numbered in node order."""
        return len(self.tests) + 1

    def route(self, respond: Respond, samples: np.ndarray) -> np.ndarray:
        """The leaf that each sample reaches."""
        split_number = np.cumsum(self.splits) - 1
        nodes = np.zeros(len(samples), np.int64)
        moving, bounds = np.arange(len(samples)), np.array([0, len(samples)])
        level = np.zeros(1, np.int64)
        while self.splits[level].any():
            moving, bounds = _keep_nodes(moving, bounds, self.splits[level])
            chosen = split_number[level[self.splits[level]]]
            responses = respond(self.tests[chosen, np.newaxis], bounds, samples[moving])[0]
            thresholds = self.thresholds[chosen].astype(np.float32)
            moving, bounds = _partition(moving, bounds, responses, thresholds)
            level = (self.first_child[chosen, np.newaxis] + (0, 1)).ravel()
            nodes[moving] = np.repeat(level, np.diff(bounds))
        return np.asarray((np.cumsum(~self.splits) - 1)[nodes])


class TreeGrower:
    """Grows one tree that minimises the squared spread of `targets`, indexed by sample.

    `grow` may be called again with other tests, and `add` brings in more samples between calls.
    """

    def __init__(self, respond: Respond, targets: np.ndarray, random: np.random.Generator) -> None:
        self._respond = respond
        self._targets = np.ascontiguousarray(targets, np.float32)
        self._random = random
        self._samples = np.empty(0, np.int64)
        self._nodes = np.empty(0, np.int64)
        self._depths = np.zeros(1, np.int64)
        # Splits in the order made: the children of the n-th are nodes 2n + 1 and 2n + 2.
        self._parents: list[np.ndarray] = []
        self._tests: list[np.ndarray] = []
        self._thresholds: list[np.ndarray] = []

    def add(self, samples: np.ndarray) -> None:
        """Push samples down to the present leaves."""
        nodes = np.zeros(len(samples), np.int64)
        if self._parents:
            tree, order = self._in_breadth_first_order()
            nodes = order[~tree.splits][tree.route(self._respond, samples)]
        self._samples = np.concatenate([self._samples, samples])
        self._nodes = np.concatenate([self._nodes, nodes])

    def grow(self, draw_tests: DrawTests, depth: int, growth: Growth) -> None:
        """Split every leaf that gains by it, down to this depth."""
        shuffled = self._random.permutation(len(self._samples))
        moving = shuffled[np.argsort(self._nodes[shuffled], kind="stable")]
        level, starts = np.unique(self._nodes[moving], return_index=True)
        bounds = np.append(starts, len(moving))
        while True:
            open_ = (np.diff(bounds) >= 2 * growth.min_leaf) & (self._depths[level] < depth)
            level, (moving, bounds) = level[open_], _keep_nodes(moving, bounds, open_)
            tests = draw_tests(self._random, len(level) * growth.candidates)
            tests = tests.reshape(len(level), growth.candidates, tests.shape[1])
            best, thresholds = self._choose(tests, moving, bounds, growth)
            gains = best >= 0
            tests, thresholds = tests[np.flatnonzero(gains), best[gains]], thresholds[gains]
            self._parents.append(level[gains])
            self._tests.append(tests)
            self._thresholds.append(thresholds)
            if not gains.any():
                return
            moving, bounds = _keep_nodes(moving, bounds, gains)
            responses = self._respond(tests[:, np.newaxis], bounds, self._samples[moving])[0]
            moving, bounds = _partition(moving, bounds, responses, thresholds)
            child_depths = np.repeat(self._depths[level[gains]] + 1, 2)
            level = len(self._depths) + np.arange(len(child_depths))
            self._depths = np.concatenate([self._depths, child_depths])
            self._nodes[moving] = np.repeat(level, np.diff(bounds))

    def finish(self) -> tuple[Tree, np.ndarray, np.ndarray]:
        """The tree, the samples that were added, and the leaf of each."""
        tree, order = self._in_breadth_first_order()
        leaf_of_node = np.empty(len(order), np.int64)
        leaf_of_node[order] = np.cumsum(~tree.splits) - 1
        return tree, self._samples, leaf_of_node[self._nodes]

    def _choose(
        self, tests: np.ndarray, moving: np.ndarray, bounds: np.ndarray, growth: Growth
    ) -> tuple[np.ndarray, np.ndarray]:
        # Partitioning keeps the shuffled order, so a node's first samples are a random subset.
        counts = np.minimum(np.diff(bounds), growth.judged_samples)
        judged, judged_bounds = _take_runs(moving, bounds[:-1], counts)
        samples = self._samples[judged]
        responses = self._respond(tests, judged_bounds, samples)
        return _best_splits(
            responses, judged_bounds, samples, self._targets, growth.thresholds, growth.min_leaf
        )

    def _in_breadth_first_order(self) -> tuple[Tree, np.ndarray]:
        parents = np.concatenate(self._parents)
        split_of_node = np.full(len(self._depths), -1)
        split_of_node[parents] = np.arange(len(parents))
        levels = [np.zeros(1, np.int64)]
        while len(levels[-1]):
            splits = split_of_node[levels[-1]]
            levels.append((2 * splits[splits >= 0, np.newaxis] + (1, 2)).ravel())
        order = np.concatenate(levels)
        splits = split_of_node[order]
        made = splits[splits >= 0]
        tests, thresholds = np.concatenate(self._tests), np.concatenate(self._thresholds)
        return Tree(splits >= 0, tests[made], thresholds[made]), order


def leaf_moments(
    leaves: np.ndarray, targets: np.ndarray, leaf_count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each leaf's sample count, mean target, and mean squared distance from that mean."""
    counts = np.bincount(leaves, minlength=leaf_count)
    divisor = np.maximum(counts, 1)
    means = np.stack([np.bincount(leaves, t, leaf_count) / divisor for t in targets.T], axis=1)
    squares = np.bincount(leaves, np.einsum("nd,nd->n", targets, targets), leaf_count) / divisor
    return counts, means, np.maximum(squares - np.einsum("nd,nd->n", means, means), 0)


def _keep_nodes(
    items: np.ndarray, bounds: np.ndarray, keep: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    if keep.all():
        return items, bounds
    return _take_runs(items, bounds[:-1][keep], np.diff(bounds)[keep])


@kernel
def _take_runs(
    items: np.ndarray, starts: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    bounds = np.empty(len(starts) + 1, np.int64)
    bounds[0] = 0
    for run in range(len(starts)):
        bounds[run + 1] = bounds[run] + counts[run]
    taken = np.empty(bounds[-1], np.int64)
    for run in range(len(starts)):
        source, target = items[starts[run] :], taken[bounds[run] :]
        for n in range(counts[run]):
            target[n] = source[n]
    return taken, bounds


@kernel
def _partition(
    items: np.ndarray, bounds: np.ndarray, responses: np.ndarray, thresholds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Split each node's items in two, keeping their order."""
    parted = np.empty(len(items), np.int64)
    child_bounds = np.empty(2 * len(thresholds) + 1, np.int64)
    child_bounds[0] = 0
    for node in range(len(thresholds)):
        start, stop = bounds[node], bounds[node + 1]
        low, high = start, stop
        for n in range(start, stop):
            high -= responses[n] > thresholds[node]
        child_bounds[2 * node + 1], child_bounds[2 * node + 2] = high, stop
        for n in range(start, stop):
            above = np.int64(responses[n] > thresholds[node])
            parted[low + above * (high - low)] = items[n]
            high += above
            low += 1 - above
    return parted, child_bounds


@kernel
def _best_splits(
    responses: np.ndarray,
    bounds: np.ndarray,
    samples: np.ndarray,
    targets: np.ndarray,
    threshold_count: int,
    min_leaf: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Each node's best candidate (-1 if none gains) and threshold, by Eq 1 of Stern et al."""
    nodes, width = len(bounds) - 1, targets.shape[1]
    best = np.empty(nodes, np.int64)
    best_thresholds = np.empty(nodes, np.float32)
    centred = np.empty((width, len(samples)), np.float32)
    for node in range(nodes):
        start, count = bounds[node], bounds[node + 1] - bounds[node]
        for axis in range(width):
            values, total = centred[axis], 0.0
            for n in range(count):
                values[n] = targets[samples[start + n], axis]
                total += values[n]
            for n in range(count):
                values[n] -= np.float32(total / count)
        best[node], best_thresholds[node], best_gain = -1, 0, 0.0
        for candidate in range(len(responses)):
            answers = responses[candidate, start : start + count]
            for trial in range(min(threshold_count, count)):
                threshold = answers[(candidate * threshold_count + trial) % count]
                above = np.int32(0)
                for n in range(count):
                    above = np.int32(above + (answers[n] > threshold))
                if above < min_leaf or count - above < min_leaf:
                    continue
                gain = 0.0
                for axis in range(width):
                    values, moment = centred[axis], np.float32(0)
                    for n in range(count):
                        moment += values[n] * np.float32(answers[n] > threshold)
                    gain += float(moment * moment)
                gain *= count / (above * (count - above))
                if gain > best_gain:
                    best[node], best_thresholds[node], best_gain = candidate, threshold, gain
    return best, best_thresholds
