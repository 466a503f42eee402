"""A random forest that classifies binary features. On 0 and 1, squared spread is Gini impurity."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core.checks import require, require_array, require_range
from ..kernels import kernel
from .tree_links import links_of
from .trees import Growth, Respond, Tree, TreeGrower, leaf_moments

_DEPTH = 24


@dataclass(frozen=True)
class BitForest:
    """Bagged trees whose test is the number of a bit.

    Attributes:
        shares: For each tree, the share of positive samples in each leaf.
    """

    trees: list[Tree]
    shares: list[np.ndarray]
    bit_count: int

    def __post_init__(self) -> None:
        require(self.trees, "a forest has no trees")
        for tree, shares in zip(self.trees, self.shares, strict=True):
            require_array(tree.tests, np.int16, None, 1)
            require_range(tree.tests, 0, self.bit_count - 1)
            require_array(tree.thresholds, np.float32, None)
            require_array(shares, np.float32, tree.leaf_count)

    @staticmethod
    def grow(
        bits: np.ndarray, positive: np.ndarray, count: int, random: np.random.Generator
    ) -> BitForest:
        """Grow `count` trees on uint8 [samples, bits], trying the root of the bits at each node."""
        respond, targets, bit_count = _reader(bits), positive[:, np.newaxis] * 1.0, bits.shape[1]
        growth = Growth(round(bit_count**0.5), thresholds=3, judged_samples=200, min_leaf=1)
        trees, shares = [], []
        for _ in range(count):
            grower = TreeGrower(respond, targets, random)
            grower.add(random.integers(len(bits), size=len(bits)))
            grower.grow(
                lambda r, n: r.integers(bit_count, size=(n, 1), dtype=np.int16), _DEPTH, growth
            )
            tree, samples, leaves = grower.finish()
            _, means, _ = leaf_moments(leaves, targets[samples], tree.leaf_count)
            trees.append(tree)
            shares.append(means[:, 0].astype(np.float32))
        return BitForest(trees, shares, bit_count)

    @cached_property
    def _links(self) -> list[np.ndarray]:
        return [links_of(tree) for tree in self.trees]

    def probability(self, bits: np.ndarray) -> np.ndarray:
        """For each sample, the trees' mean share of positives."""
        answers = [
            shares[_descend(bits, tree.tests, tree.thresholds, links)]
            for tree, shares, links in zip(self.trees, self.shares, self._links, strict=True)
        ]
        return np.asarray(np.mean(answers, axis=0))


def _reader(bits: np.ndarray) -> Respond:
    return lambda tests, bounds, samples: _read(bits, np.ascontiguousarray(tests), bounds, samples)


@kernel
def _descend(
    bits: np.ndarray, tests: np.ndarray, thresholds: np.ndarray, links: np.ndarray
) -> np.ndarray:
    leaves = np.empty(len(bits), np.int64)
    for n in range(len(bits)):
        link = links[0]
        while link >= 0:
            link = links[2 * link + 1 + (bits[n, tests[link, 0]] > thresholds[link])]
        leaves[n] = ~link
    return leaves


@kernel
def _read(
    bits: np.ndarray, tests: np.ndarray, bounds: np.ndarray, samples: np.ndarray
) -> np.ndarray:
    responses = np.empty((tests.shape[1], len(samples)), np.float32)
    for node in range(len(tests)):
        for n in range(bounds[node], bounds[node + 1]):
            for candidate in range(tests.shape[1]):
                responses[candidate, n] = bits[samples[n], np.uint64(tests[node, candidate, 0])]
    return responses
