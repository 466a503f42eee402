import numpy as np
import pytest

from LandmarkFernsLib.features.binary_tests import (
    BRIEF,
    DESCRIPTORS,
    LBP,
    Descriptor,
    GaussianBinaryTests,
    GaussLBP,
    cuboidalBRIEF,
)
from LandmarkFernsLib.features.summed_area import SummedAreaTable, TableStack, boxes_around


def naive_mean(voxels, box, index):
    voxels = voxels.reshape(-1, *voxels.shape[-2:])
    index, size = np.pad(index, (0, 3 - len(index))), np.array(voxels.shape[::-1])
    low, high = np.clip(index + box[:3], 0, size - 1), np.clip(index + box[3:], 1, size)
    return voxels[low[2] : high[2], low[1] : high[1], low[0] : high[0]].mean(dtype=float)


def random_boxes(random, count, dimension):
    shape = count, dimension
    return boxes_around(random.normal(0, 3, shape), random.uniform(0, 5, shape))


def random_image(random, dimension):
    voxels = random.integers(-1000, 3000, random.integers(12, 24, dimension), np.int16)
    return voxels, random.integers(-2, np.add(voxels.shape[::-1], 2), (40, dimension))


def test_a_box_mean_worked_out_on_paper():
    table = SummedAreaTable(np.array([[1, 2, 3], [4, 5, 6], [7, 8, 9]]))
    three_by_three, far_right = [-1, -1, 0, 2, 2, 1], [5, 0, 0, 7, 1, 1]
    means = table.means([three_by_three, far_right], [[1, 1], [0, 0]])
    assert means.tolist() == [[5, 6], [(1 + 2 + 4 + 5) / 4, 3]]


@pytest.mark.parametrize("dimension", [2, 3])
def test_means_and_comparisons_equal_numpy_inside_and_at_the_borders(dimension):
    random = np.random.default_rng(dimension)
    (voxels, indices), boxes = random_image(random, dimension), random_boxes(random, 30, dimension)
    expected = np.array([[naive_mean(voxels, box, index) for box in boxes] for index in indices])
    table = SummedAreaTable(voxels)
    np.testing.assert_allclose(table.means(boxes, indices), expected, rtol=1e-14)
    bits = table.compare(boxes.reshape(-1, 12), indices)
    np.testing.assert_array_equal(bits, expected[:, ::2] < expected[:, 1::2])


@pytest.mark.parametrize("dimension", [2, 3])
def test_a_stack_answers_for_scans_of_different_sizes(dimension):
    random = np.random.default_rng(dimension)
    images, indices = zip(*(random_image(random, dimension) for _ in range(2)), strict=True)
    indices, scans = np.concatenate(indices), np.repeat([0, 1], 40)
    stack = TableStack([SummedAreaTable(image) for image in images])
    pairs, samples = random_boxes(random, 12, dimension).reshape(2, 3, 12), random.permutation(80)
    responses = stack.differences(stack.describe(indices, scans))(
        pairs, np.array([0, 30, 80]), samples
    )
    for place, sample in enumerate(samples):
        for candidate, pair in enumerate(pairs[int(place >= 30)]):
            a, b = (
                naive_mean(images[scans[sample]], x, indices[sample]) for x in pair.reshape(2, 6)
            )
            assert responses[candidate, place] == pytest.approx(a - b, rel=1e-6)


def test_single_voxels_stay_exact_at_the_far_end_of_a_whole_body_ct():
    voxels = np.full((950, 256, 256), 3071, np.int16)
    voxels[-1, -1, -1] = 3070
    table = SummedAreaTable(voxels)
    means = table.means([[0, 0, 0, 1, 1, 1]], [[255, 255, 949], [254, 255, 949]])
    assert means.ravel().tolist() == [3070, 3071]


def test_no_test_fires_in_an_even_region_of_floats():
    voxels = np.random.default_rng(0).random((90, 90, 90), np.float32) * 1000
    voxels[30:, 30:, 30:] = 0.1
    assert not cuboidalBRIEF().bits(voxels, [[70, 70, 70], [89, 89, 89]]).any()


def test_a_code_worked_out_on_paper():
    # Left < centre, right < centre, above < centre: 1, 0, 1, which lowest bit first is 5.
    places = np.array([[[-1, 0], [0, 0]], [[1, 0], [0, 0]], [[0, -1], [0, 0]]])
    descriptor = Descriptor(boxes_around(places, np.ones(2)).reshape(3, 12), (3,))
    assert descriptor.codes(np.arange(9).reshape(3, 3), [[1, 1]]).tolist() == [[5]]


def test_descriptors_have_the_published_structure():
    def sides(descriptor):
        return np.diff(descriptor.pairs.reshape(-1, 2, 2, 3), axis=2)[:, :, 0]

    assert (
        cuboidalBRIEF().code_lengths == BRIEF().code_lengths == (8,) * 10 + (16,) * 10 + (32,) * 10
    )
    assert (sides(BRIEF()) == 1).all()
    assert (sides(GaussianBinaryTests()) == 1).all()
    assert sides(cuboidalBRIEF()).max() == sides(GaussLBP()).max() == 7
    assert GaussLBP().pairs[:, 6:].tolist() == [[0, 0, 0, 1, 1, 1]] * 100
    assert GaussianBinaryTests().pairs[:, :3].std() == pytest.approx(10, rel=0.15)
    assert LBP().code_lengths == (26, 26, 26)
    assert len(np.unique(LBP().pairs[:, 6:], axis=0)) == 3


@pytest.mark.parametrize("name", DESCRIPTORS)
def test_descriptors_ignore_brightness_and_contrast(name):
    voxels, indices = random_image(np.random.default_rng(0), 2)
    descriptor = DESCRIPTORS[name]((2, 2))
    codes = descriptor.codes(voxels, indices)
    assert codes.any()
    np.testing.assert_array_equal(codes, descriptor.codes(3 * voxels + 7, indices))


def test_lengths_follow_the_spacing_of_each_axis():
    offsets = BRIEF((0.5, 1, 2)).pairs[:, :3]
    np.testing.assert_allclose(offsets.std(axis=0), (10, 5, 2.5), rtol=0.1)


@pytest.mark.parametrize("voxels", [np.zeros(5), np.zeros((0, 4)), np.full((3, 3), np.nan)])
def test_an_array_that_is_no_image_is_refused(voxels):
    with pytest.raises(ValueError, match="the image must be"):
        SummedAreaTable(voxels)
