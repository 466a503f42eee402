"""The kernels that walk trees at prediction, against the grower's own routing."""

import numpy as np
import pytest

from LandmarkFernsLib.features.summed_area import SummedAreaTable, TableStack
from LandmarkFernsLib.learners.bit_forest import BitForest
from LandmarkFernsLib.learners.box_forest import BoxTree, Phase, box_tests
from LandmarkFernsLib.learners.trees import Growth


@pytest.mark.parametrize("shape", [(90, 101), (9, 12, 14)])
@pytest.mark.parametrize("depth", [0, 7])
@pytest.mark.parametrize("share_wanted", [0, 0.1, 1])
def test_a_box_tree_finds_every_wanted_leaf_and_no_other(shape, depth, share_wanted):
    random = np.random.default_rng(0)
    stack = TableStack([SummedAreaTable(random.integers(999, size=shape))])
    indices = np.argwhere(np.ones(shape[::-1]))
    voxels, samples = stack.describe(indices), np.arange(len(indices))
    respond = stack.differences(voxels)
    phase = Phase(box_tests(random, len(shape), (4, 6)), depth, Growth(5, 5, 100, 3))
    grown = BoxTree.grow(respond, indices * 1.0, [(samples, phase)], random)
    wanted = random.random(grown.tree.leaf_count) < share_wanted
    routed, found = grown.tree.route(respond, samples), grown.leaves(stack, voxels, wanted)
    assert np.array_equal(wanted[found], wanted[routed])
    assert np.array_equal(found[wanted[found]], routed[wanted[routed]])


def test_a_bit_forest_answers_with_the_mean_of_its_leaves():
    random = np.random.default_rng(0)
    bits = random.integers(2, size=(300, 12), dtype=np.uint8)
    forest = BitForest.grow(bits, random.random(300) < 0.3, 4, random)

    def respond(tests, bounds, samples):
        return bits[samples, tests.ravel().repeat(np.diff(bounds))][np.newaxis].astype(np.float32)

    leaves = [tree.route(respond, np.arange(300)) for tree in forest.trees]
    expected = np.mean(list(map(np.take, forest.shares, leaves)), axis=0)
    assert np.array_equal(forest.probability(bits), expected)
