"""Small pictures of a scan, on which its points can be drawn."""

from dataclasses import dataclass

import numpy as np
import PIL.Image

from ..core.geometry import make_affine, transform_points
from ..core.image import Image

# The LPS directions to the right, down and into each picture, as radiologists hang them.
_ORIENTATIONS = {
    "axial": ((1, 0, 0), (0, 1, 0), (0, 0, 1)),
    "coronal": ((1, 0, 0), (0, 0, -1), (0, 1, 0)),
    "sagittal": ((0, 1, 0), (0, 0, -1), (1, 0, 0)),
}
_SLAB_SAMPLES = 24
_NEGLIGIBLE_STEP = 1e-6


@dataclass(frozen=True)
class View:
    """A grey picture, and where LPS positions fall on it."""

    title: str
    picture: PIL.Image.Image
    lps_to_pixels: np.ndarray

    def locate(self, points_lps: np.ndarray) -> np.ndarray:
        """(x, y) in pixels from the picture's top left corner."""
        return transform_points(self.lps_to_pixels, points_lps)[..., :2]


def flat_view(image: Image, size: int) -> View:
    """The whole of a 2D image, with its longer side `size` pixels."""
    extent = image.size[:2] * image.spacing[:2]
    width, height = (extent * size / extent.max()).round().clip(1).astype(int).tolist()
    values = np.nan_to_num(image.voxels[0].astype(np.float32), posinf=0, neginf=0)
    resized = PIL.Image.fromarray(values).resize((width, height), PIL.Image.Resampling.BILINEAR)
    zoom = np.array([width, height, 1]) / image.size
    to_pixels = make_affine(np.diag(zoom), zoom / 2) @ image.lps_to_index
    return View("", _windowed(np.asarray(resized)), to_pixels)


def projections(image: Image, points_lps: np.ndarray, size: int) -> list[View]:
    """Three views of a volume, each the mean of the slab that holds the points."""
    centre, reach, width = _region(image, points_lps)
    views = []
    for title, axes in _ORIENTATIONS.items():
        depths = np.linspace(-1, 1, _SLAB_SAMPLES) * (reach @ np.abs(axes[2]))
        views.append(
            _sample(title, image, make_affine(np.array(axes).T, centre), width, depths, size)
        )
    return views


def slices(image: Image, points_lps: np.ndarray, through: np.ndarray, size: int) -> list[View]:
    """Three slices of a volume through one position, framed as its `projections` are."""
    centre, _, width = _region(image, points_lps)
    views = []
    for title, axes in _ORIENTATIONS.items():
        depths = np.array([(through - centre) @ axes[2]])
        views.append(
            _sample(title, image, make_affine(np.array(axes).T, centre), width, depths, size)
        )
    return views


def _region(image: Image, points_lps: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """The centre and half-sides of the points' box, and a width that shows their surroundings."""
    points = points_lps[np.isfinite(points_lps[:, 0])]
    if not len(points):
        points = image.to_lps(np.array([np.zeros(3), image.size - 1]))
    low, high = points.min(axis=0), points.max(axis=0)
    extent = float((image.size * image.spacing).max())
    span = float((high - low).max())
    return (low + high) / 2, (high - low) / 2, max(min(1.7 * span, extent), 1.1 * span, extent / 3)


def _sample(
    title: str, image: Image, view_to_lps: np.ndarray, width: float, depths: np.ndarray, size: int
) -> View:
    # Sampling finer than the voxels would cost time and show nothing more.
    samples = int(np.clip(1.5 * width / image.spacing.min(), 8, size))
    pixel = width / samples
    step = depths[1] - depths[0] if len(depths) > 1 else 1
    first = (pixel - width) / 2
    grid_to_view = make_affine(np.diag([pixel, pixel, step]), np.array([first, first, depths[0]]))
    grid_to_index = image.lps_to_index @ view_to_lps @ grid_to_view
    slab = _interpolated(image.voxels.T, grid_to_index, (samples, samples, len(depths)))
    inside = np.isfinite(slab)
    background = np.percentile(slab[inside][::7], 5) if inside.any() else 0
    to_pixels = make_affine(np.eye(3) * size / width, np.full(3, size / 2)) @ np.linalg.inv(
        view_to_lps
    )
    picture = _windowed(np.where(inside, slab, background).mean(axis=2).T)
    return View(title, picture.resize((size, size), PIL.Image.Resampling.BICUBIC), to_pixels)


@np.errstate(invalid="ignore")
def _interpolated(voxels: np.ndarray, to_index: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Voxels [i, j, k] on another grid, with NaN outside them."""
    along = np.abs(to_index[:3, :3]) > _NEGLIGIBLE_STEP
    if (along.sum(axis=0) != 1).any() or (along.sum(axis=1) != 1).any():
        from scipy.ndimage import affine_transform

        return affine_transform(voxels, to_index, 0, shape, np.float32, order=1, cval=np.nan)
    # Where the grids are parallel, one axis at a time is several times quicker.
    sources = along.argmax(axis=0)
    slab = voxels.transpose(sources)
    for axis in (2, 1, 0):
        at = to_index[sources[axis], 3] + to_index[sources[axis], axis] * np.arange(shape[axis])
        last = slab.shape[-1] - 1
        below = at.clip(0, last).astype(int)
        share = np.where((at >= 0) & (at <= last), at - below, np.nan).astype(np.float32)
        lower, upper = (slab[..., n].astype(np.float32) for n in (below, (below + 1).clip(0, last)))
        slab = np.moveaxis(lower + share * (upper - lower), 2, 0)
    return slab


def _windowed(values: np.ndarray) -> PIL.Image.Image:
    low, high = np.percentile(values, (0.5, 99.8))
    grey = (values - low) * (255 / ((high - low) or 1))
    return PIL.Image.fromarray(grey.clip(0, 255).astype(np.uint8))
