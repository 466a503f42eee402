"""The regression forest of Stern et al. (2016), whose tests compare the means of two boxes."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core.checks import require, require_array
from ..features.summed_area import TableStack, boxes_around, require_pairs
from .tree_links import links_of
from .trees import DrawTests, Growth, Respond, Tree, TreeGrower, leaf_moments

_POOL_SIZE = 2**16


@dataclass(frozen=True)
class Phase:
    """A stage of growth (section 2.1): tests of one range, down to a depth."""

    draw_tests: DrawTests
    depth: int
    growth: Growth


@dataclass(frozen=True)
class BoxTree:
    """A tree, and each leaf's mean voting vector in voxels."""

    tree: Tree
    votes: np.ndarray

    def __post_init__(self) -> None:
        require_pairs(self.tree.tests)
        require_array(self.tree.thresholds, np.float32, None)
        require_array(self.votes, np.float32, self.tree.leaf_count, None)
        require(self.votes.shape[1] in (2, 3), "votes are 2D or 3D")

    @staticmethod
    def grow(
        respond: Respond,
        targets: np.ndarray,
        phases: list[tuple[np.ndarray, Phase]],
        random: np.random.Generator,
    ) -> BoxTree:
        """Grow through the phases, each of which first adds its samples."""
        grower = TreeGrower(respond, targets, random)
        for samples, phase in phases:
            grower.add(samples)
            grower.grow(phase.draw_tests, phase.depth, phase.growth)
        tree, samples, leaves = grower.finish()
        _, means, _ = leaf_moments(leaves, targets[samples], tree.leaf_count)
        return BoxTree(tree, means.astype(np.float32))

    @cached_property
    def lengths(self) -> np.ndarray:
        """Those of the leaves' votes."""
        return np.asarray(np.sqrt(np.einsum("nd,nd->n", self.votes, self.votes)))

    def leaves(self, stack: TableStack, voxels: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        """The leaf of each described voxel; in place of one that is not `wanted`, any such."""
        tree = self.tree
        return stack.descend(voxels, tree.tests, tree.thresholds, links_of(tree, wanted))


def box_tests(
    random: np.random.Generator,
    dimension: int,
    largest: tuple[float, float],
    smallest: tuple[float, float] | None = None,
) -> DrawTests:
    """A source of random box pairs with up to the `largest` (size, offset), in voxels.

    Given `smallest`, each pair has limits of its own between the two, even on a log scale, so that
    the search for a node's test is also one for its scale.
    """
    limits = np.broadcast_to(largest, (_POOL_SIZE, 2))
    if smallest is not None:
        limits = np.exp(random.uniform(np.log(smallest), np.log(largest), (_POOL_SIZE, 2)))
    size, offset = limits.T[..., np.newaxis, np.newaxis]
    shape = (_POOL_SIZE, 2, dimension)
    centres, sides = offset * random.uniform(-1, 1, shape), size * random.uniform(0, 1, shape)
    pool = boxes_around(centres, np.ceil(sides)).reshape(-1, 12)
    return lambda generator, count: pool.take(generator.integers(_POOL_SIZE, size=count), axis=0)
