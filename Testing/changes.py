"""Scans as they come, made from clean ones. Each change takes and returns (image, points)."""

from dataclasses import replace

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from LandmarkFernsLib import Image


def radius_of(points):
    return np.sqrt(points.var(axis=0).sum())


def _with_voxels(image, voxels, index_change=None):
    affine = image.index_to_lps if index_change is None else image.index_to_lps @ index_change
    return Image(voxels, affine, image.mm_per_unit)


def _shift(indices):
    change = np.eye(4)
    change[:3, 3] = indices
    return change


def _unit(image):
    low, high = np.percentile(image.voxels[:, ::3, ::3], (0, 99.9))
    return np.maximum((image.voxels - low) / (high - low), 0).astype(np.float32)


def untouched(image, points, random):
    return image, points


def rotated(image, points, random):
    """Resampled about the landmarks, on a grid wide enough to keep them and their surroundings."""
    flat = image.dimension == 2
    turn = Rotation.from_rotvec([0, 0, random.uniform(0, 2 * np.pi)]) if flat else None
    turn = (turn or Rotation.from_quat(random.normal(size=4))).as_matrix()
    step = image.spacing[: image.dimension].min()
    side = int((image.size * image.spacing)[: image.dimension].max() / step * (1.3 if flat else 1))
    size = np.array([side, side, 1 if flat else side])
    grid = np.diag([step, step, step, 1.0]) @ _shift(-(size - 1) / 2)
    back = _shift(points.mean(axis=0))
    back[:3, :3] = turn.T
    to_old = image.lps_to_index @ back @ grid
    axes = [1, 0] if flat else [2, 1, 0]
    voxels = ndimage.affine_transform(
        image.voxels.squeeze(),
        to_old[np.ix_(axes, axes)],
        to_old[axes, 3],
        size[axes],
        order=1,
        cval=image.voxels.min(),
    )
    return Image(voxels, grid, image.mm_per_unit), (points - points.mean(axis=0)) @ turn.T


def scaled(factor):
    def change(image, points, random):
        stretch = np.diag([factor, factor, factor, 1.0])
        return replace(image, index_to_lps=stretch @ image.index_to_lps), points * factor

    return change


def with_spacing(spacing):
    return lambda image, points, random: scaled(spacing / image.spacing[0])(image, points, random)


def off_centre(image, points, random):
    """In a field three times as wide, of dark noise."""
    size = np.array(image.voxels.shape)
    growth = np.array([1, 3, 3])
    low, high = np.percentile(image.voxels[:, ::3, ::3], (0, 99))
    noise = random.random((1, *size[1:] * 3), np.float32) * 0.03 * (high - low) + low
    voxels = np.broadcast_to(noise, size * growth).astype(image.voxels.dtype)
    start = random.integers(size * (growth - 1) + 1)
    voxels[tuple(map(slice, start, start + size))] = image.voxels
    return _with_voxels(image, voxels, _shift(-start[::-1])), points


def mirrored(image, points, random):
    indices = image.to_index(points)
    indices[:, 0] = image.size[0] - 1 - indices[:, 0]
    return _with_voxels(image, image.voxels[..., ::-1]), image.to_lps(indices)


def gain_and_offset(image, points, random):
    return _with_voxels(image, _unit(image) * 37.5 - 1000), points


def gamma(image, points, random):
    return _with_voxels(image, _unit(image) ** random.choice([0.6, 1.6])), points


def bias_field(image, points, random):
    ramps = np.ix_(*(np.linspace(-1, 1, n, dtype=np.float32) for n in image.voxels.shape))
    field = sum(np.float32(random.choice([-0.3, 0.3])) * ramp for ramp in ramps)
    return _with_voxels(image, _unit(image) * np.exp(field)), points


def ct_padding(image, points, random):
    """Hounsfield-like values inside a circle that holds the whole image, and -3024 around it."""
    rim = np.array([0, *image.voxels.shape[1:]]) // 4
    voxels = np.pad(
        (_unit(image) * 2500 - 1000).astype(np.int16), rim[:, None], constant_values=-1000
    )
    rows, columns = np.ix_(*(np.linspace(-1, 1, n) for n in voxels.shape[1:]))
    voxels[:, rows**2 + columns**2 > 0.9] = -3024
    return _with_voxels(image, voxels, _shift(-rim[::-1])), points


def metal_and_nan(image, points, random):
    voxels = _unit(image)
    for value in (30, np.nan):
        voxels.flat[random.integers(voxels.size, size=voxels.size // 10_000)] = value
    return _with_voxels(image, voxels), points


def noisy(image, points, random):
    """Gaussian, with a standard deviation of 5% of the intensity range."""
    noise = random.standard_normal(image.voxels.shape, np.float32)
    return _with_voxels(image, _unit(image) + 0.05 * noise), points


def thick_slices(image, points, random):
    """Pairs of slices averaged; in 2D, pairs of rows."""
    axis = 3 - image.dimension
    voxels = np.moveaxis(image.voxels, axis, 0).astype(np.float32)
    pairs = np.moveaxis(voxels[:-1:2] + voxels[1::2], 0, axis) / 2
    change = _shift(np.eye(3)[2 - axis] / 2)
    change[2 - axis, 2 - axis] = 2
    return _with_voxels(image, pairs, change), points


def cropped(image, points, random):
    """Cut across a random axis so that a third of the landmarks are outside."""
    axis, from_start = random.integers(image.dimension), random.random() < 0.5
    cut = int(np.quantile(image.to_index(points)[:, axis], 1 / 3 if from_start else 2 / 3))
    kept = [slice(None)] * 3
    kept[2 - axis] = slice(cut + 1, None) if from_start else slice(cut + 1)
    change = _shift(np.eye(3)[axis] * (cut + 1) * from_start)
    return _with_voxels(image, image.voxels[tuple(kept)], change), points


def with_hole(image, centre, radius):
    """A black ball."""
    indices = np.ix_(*map(np.arange, image.voxels.shape))[::-1]
    parts = zip(indices, image.to_index(centre), image.spacing, strict=True)
    inside = sum(((index - middle) * step) ** 2 for index, middle, step in parts) < radius**2
    return _with_voxels(image, np.where(inside, image.voxels.min(), image.voxels))
