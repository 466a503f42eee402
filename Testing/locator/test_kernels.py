"""Each kernel against a plain numpy or scipy version."""

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.transform import Rotation

from LandmarkFernsLib import Image
from LandmarkFernsLib.core import similarity
from LandmarkFernsLib.features import planes
from LandmarkFernsLib.features.overview import Overview
from LandmarkFernsLib.features.patches import Grid, resample, shade
from LandmarkFernsLib.features.pyramid import WINDOW_LOW, WINDOW_WIDTH, Pyramid
from LandmarkFernsLib.learners.low_rank import left_out_residuals
from LandmarkFernsLib.learners.ridge import cross_fitted_ridge
from LandmarkFernsLib.learners.table_trees import BLOCK, grow_tree
from LandmarkFernsLib.learners.trees import Growth, TreeGrower
from LandmarkFernsLib.learners.voting_forest import POOL_SIZE, VotingForest, empty_table, tabulate
from LandmarkFernsLib.methods.blending import fitted_shares
from LandmarkFernsLib.votes.modes import find_modes

seeds = pytest.mark.parametrize("seed", range(4))


@seeds
@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.int32, np.float64])
def test_a_level_is_the_block_mean_of_the_finer_axes(seed, dtype):
    voxels = np.random.default_rng(seed).integers(1, 200, (6, 17, 19)).astype(dtype)
    voxels[0, 0, 0] = 0
    pyramid = Pyramid(Image(voxels, np.diag([1, 1, 4, 1.0])), base_spacing=2 * (seed % 2) or np.inf)
    level, window = pyramid.level(4), pyramid.window
    values = np.where(voxels > window.padding, voxels, window.low)[:, :16, :16]
    means = values.reshape(6, 4, 4, 4, 4).mean(axis=(2, 4))
    expected = (means - window.low) / (window.high - window.low) * WINDOW_WIDTH + WINDOW_LOW
    np.testing.assert_allclose(level.voxels, expected, atol=1.5)
    np.testing.assert_allclose(level.to_lps(np.zeros(3)), (1.5, 1.5, 0))


def test_padding_nan_and_metal_do_not_move_the_window():
    voxels = np.random.default_rng(0).uniform(-1000, 1000, (40, 40, 40)).astype(np.float32)
    voxels[:15], voxels[20, 0], voxels[21, 0, :9] = -3024, np.nan, 30_000
    window = Pyramid(Image(voxels, np.eye(4))).window
    assert (window.low, window.high) == pytest.approx((-980, 990), abs=15)


@seeds
@pytest.mark.parametrize("shape", [(1, 20, 23), (17, 20, 23)])
def test_patches_are_linear_interpolations_that_continue_the_border(seed, shape):
    random = np.random.default_rng(seed)
    level = Image(random.integers(60_000, size=shape, dtype=np.uint16), np.diag([2, 1, 3, 1.0]))
    grid = Grid.cube(4, level.dimension)
    axes = 3 * similarity.random_distortions(random, 1, level.dimension, 2, 0.2, 0.1)
    centre = level.to_lps(random.uniform(0, 1, (1, 3)) * (level.size - 1))
    indices = level.to_index(centre + grid.lattice() @ axes[0].T)
    expected = ndimage.map_coordinates(level.voxels / 1, indices.T[::-1], order=1, mode="nearest")
    np.testing.assert_allclose(resample(level, grid, axes, centre)[0], expected, atol=300)


@pytest.mark.parametrize("dimension", [2, 3])
def test_planes_are_the_smoothed_normalised_gradients(dimension):
    grid, shape = Grid.cube(10, dimension), (21,) * dimension
    smooth = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=shape), 1.5)
    patch = (20_000 + 4000 * smooth / smooth.std()).astype(np.uint16)
    found = planes.oriented_planes(patch.reshape(1, -1), grid)[0].reshape(-1, *shape)

    def blur(values):
        for axis in range(dimension):
            values = ndimage.convolve1d(values, np.convolve([1, 2, 1], [1, 0, 2, 0, 1]) / 16, axis)
        return values

    gradients = 2 * np.array(np.gradient(patch.astype(float)))
    strength = np.linalg.norm(gradients, axis=0)
    along_x = gradients[-1] / (blur(strength / 2) + 0.15 * strength.mean())
    inner = (slice(7, -7),) * dimension
    np.testing.assert_allclose(
        found[planes.FIRST_GRADIENT][inner], np.clip(128 + 32 * along_x, 0, 255)[inner], atol=9
    )
    pooled = found[planes.FIRST_GRADIENT + dimension]
    np.testing.assert_allclose(pooled[inner], blur(np.clip(80 * along_x, 0, 255))[inner], atol=12)


def test_shading_keeps_black_and_white_and_tilts_the_rest():
    grid = Grid.cube(1, 2)
    patches = np.array([[0, 1, 0.5] * 3, [1] * 9]) * WINDOW_WIDTH + WINDOW_LOW
    patches = patches.astype(np.uint16)
    shade(patches, grid, np.array([[0, 0, 0], [0.1, 0, 0]]), np.array([3.0, 1.0]))
    expected = [[0, 1, 0.25], [0.9, 1, 1.1]]
    np.testing.assert_allclose((patches[:, :3] - WINDOW_LOW) / WINDOW_WIDTH, expected, atol=1e-3)


def test_a_tree_finds_the_one_split_that_explains_its_targets():
    table = np.array([[0, 1, 0, 1, 0, 1], [5, 5, 5, 9, 9, 9]], np.float32)

    def respond(tests, bounds, samples):
        return table[np.repeat(tests[..., 0], np.diff(bounds), axis=0).T, samples]

    grower = TreeGrower(respond, table[1:].T, np.random.default_rng(0))
    grower.add(np.arange(6))
    grower.grow(lambda _, count: np.arange(count)[:, None] % 2, 5, Growth(2, 6, 100, 1))
    tree, samples, leaves = grower.finish()
    assert (tree.tests.tolist(), tree.thresholds.tolist()) == ([[1]], [5])
    assert leaves.tolist() == (samples // 3).tolist() == tree.route(respond, samples).tolist()


@seeds
def test_a_table_tree_takes_the_best_split_and_sums_up_its_leaves(seed):
    random = np.random.default_rng(seed)
    table = random.integers(2, size=(1, 200, BLOCK), dtype=np.int8)
    targets = random.integers(-127, 128, (200, 3), dtype=np.int8)
    rows = np.arange(0, 200, 2)
    tree = grow_tree(table, targets, rows, 1, Growth(BLOCK, 30, 100, 5), random)

    def leaves(test):
        sides = (targets[rows][table[0, rows, test] == side] for side in (0, 1))
        return np.array([(len(t), *t.mean(axis=0), len(t) * t.var(axis=0).sum()) for t in sides])

    best = min(range(BLOCK), key=lambda test: leaves(test)[:, 4].sum())
    assert (tree.tests.tolist(), tree.thresholds.tolist()) == ([best], [0])
    np.testing.assert_allclose(tree.moments, leaves(best), rtol=1e-4)


@seeds
def test_an_overviews_voters_are_drawn_by_the_cube_of_edge_strength(seed):
    random = np.random.default_rng(seed)
    image = Image(random.integers(99, size=(9, 12, 15), dtype=np.uint8), np.eye(4))
    overview, shares = Overview.of(Pyramid(image), 1.0, 3), random.random(500)
    sums = np.cumsum(overview.edges.astype(int) ** 3)
    expected = np.searchsorted(sums, shares * sums[-1], "right")
    assert overview.inner.flat(overview.voters(shares)).tolist() == expected.tolist()


def test_each_landmark_follows_the_expert_that_is_right_in_each_direction():
    random = np.random.default_rng(0)
    steps = random.normal(size=(3000, 2, 2, 2))
    truth = np.array([[[1, 0], [0, 1]], [[0, 0], [0.5, 0.5]]])  # [landmark, expert, axis]
    misses = (steps * truth).sum(axis=2) + random.normal(size=(3000, 2, 2)) * (0.1, 1)
    misses[::3, 0] = np.nan
    expected = truth[..., np.newaxis] * np.eye(2)
    np.testing.assert_allclose(fitted_shares(steps, misses), expected, atol=0.15)


@seeds
def test_votes_are_those_of_walking_each_tree_by_hand(seed):
    random = np.random.default_rng(seed)
    plane = random.integers(256, size=900, dtype=np.uint8)
    offsets = random.integers(-50, 50, (1, POOL_SIZE, 2), dtype=np.int32)
    places, targets = np.arange(50, 850), random.normal(size=(800, 3)).astype(np.float32)
    table = empty_table(800)
    tabulate(plane[None], offsets, places[None], table, 0)
    trees = [
        VotingForest.grow(
            table, targets, [np.arange(800)], 6, Growth(64, 2, 50, 5), 4.0, 1.0, random
        )
        for _ in range(2)
    ]
    pixels, turn = random.normal(size=(3, 800)).astype(np.float32), random.normal(size=(1, 3, 3))
    votes = VotingForest.join(trees).vote(
        plane[None], offsets, places, pixels, np.array([[1]]), turn
    )
    tree = trees[1]
    first, second = plane[places + offsets[0, BLOCK + 7, :, np.newaxis]].astype(int)
    assert table[1, :, 7].tolist() == np.clip(first - second, -128, 127).tolist()
    for voter in range(0, 800, 37):
        node = 0
        while tree.splits[node]:
            split = tree.splits[:node].sum()
            first, second = plane[places[voter] + offsets[0, tree.tests[split]]].astype(int)
            node = 2 * split + 1 + (np.clip(first - second, -128, 127) > tree.thresholds[split])
        leaf = tree.leaves[:, (~tree.splits[:node]).sum()]
        expected = (*pixels[:, voter] + turn[0] @ leaf[:3] * tree.unit, leaf[3] / 127 / 800)
        np.testing.assert_allclose(votes[0, :, voter], expected, atol=1e-4)


@seeds
def test_modes_come_in_order_of_weight_and_ignore_clutter(seed):
    random = np.random.default_rng(seed)
    centres = np.array([[5.3, -4.1, 2.2], [-6.0, 3.0, -1.0]])
    clouds = [random.normal(centre, 0.3, (200, 3)) for centre in centres]
    points = np.concatenate([*clouds, random.uniform(-12, 12, (600, 3))])
    votes = np.column_stack([points, np.repeat([2, 1, 1, 1, 1], 200)]).T[None]
    modes, support = find_modes(np.ascontiguousarray(votes, np.float32), np.full(3, 10), 2.0, 2)
    np.testing.assert_allclose(modes[0], centres, atol=0.1)
    assert support[0, 0] / support[0, 1] == pytest.approx(2, abs=0.15)


@seeds
def test_a_left_out_point_follows_the_gaussian_given_the_others(seed):
    random = np.random.default_rng(seed)
    modes, departures = random.normal(size=(6, 3, 4)).astype(np.float32), random.normal(size=(6, 3))
    trust, flat = random.uniform(0.1, 1, 6), modes.reshape(18, 4).astype(float)
    residuals, precisions = left_out_residuals(modes, 0.5, departures, trust)
    joint = flat @ flat.T + np.diag(0.25 / np.repeat([1, *trust[1:]], 3))
    gain = joint[:3, 3:] @ np.linalg.inv(joint[3:, 3:])
    np.testing.assert_allclose(residuals[0], departures[0] - gain @ departures[1:].ravel())
    np.testing.assert_allclose(precisions[0], np.linalg.inv(joint[:3, :3] - gain @ joint[3:, :3]))


def test_ridge_solves_the_normal_equations_of_each_fold():
    random = np.random.default_rng(0)
    features, targets = random.normal(size=(30, 50)).astype(np.float32), random.normal(size=(30, 3))
    folds = np.arange(30) % 3
    x, y = features[folds != 1], targets[folds != 1]
    expected = np.linalg.solve(x.T @ x + 0.01 * (x**2).sum() * np.eye(50), x.T @ y)
    found = cross_fitted_ridge(features, targets, folds, 3, 0.01)[1]
    np.testing.assert_allclose(found, expected.T, atol=1e-4)


@seeds
def test_a_similarity_is_recovered_whatever_the_weightless_points_do(seed):
    random = np.random.default_rng(seed)
    source, vector = random.normal(size=(9, 3)), random.normal(size=3)
    linear = 2.5 * Rotation.from_rotvec(vector).as_matrix()
    targets = source @ linear.T + (1, 2, 3)
    targets[0] += 50
    pose = similarity.fit_similarity(source, targets, np.arange(9.0), np.eye(3), 0, 3)
    np.testing.assert_allclose(pose[:3], np.column_stack([linear, (1, 2, 3)]), atol=1e-9)
    np.testing.assert_allclose(2.5 * similarity.rotations_about(vector), linear, atol=1e-9)


def test_no_orientation_is_far_from_the_searched_ones():
    anywhere = Rotation.from_quat(np.random.default_rng(0).normal(size=(2000, 4))).as_matrix()
    gaps = similarity.angles_between(anywhere, similarity.even_rotations(3, 600)).min(axis=1)
    assert np.degrees(gaps.max()) < 30
