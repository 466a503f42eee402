"""Points as a file gives them, and how they come to lie on an image."""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import Enum
from typing import TypeVar

import numpy as np

from ..core.errors import InputError
from ..core.geometry import transform_points
from ..core.image import Image
from ..core.landmarks import Landmarks, Position, as_position

L = TypeVar("L", bound=Landmarks)

RAS_TO_LPS = np.diag([-1.0, -1.0, 1.0, 1.0])


class Frame(str, Enum):
    """What a file's coordinates mean."""

    LPS = "lps"
    RAS = "ras"
    PIXELS_DOWN = "pixels-down"
    PIXELS_UP = "pixels-up"
    UNKNOWN = "unknown"

    @property
    def in_pixels(self) -> bool:
        """Whether the coordinates count pixels, with y down from the top or up from the bottom."""
        return self in (Frame.PIXELS_DOWN, Frame.PIXELS_UP)


FRAMES = tuple(frame.value for frame in Frame if frame is not Frame.UNKNOWN)


def parse_frame(name: str) -> Frame:
    """The frame with this name."""
    try:
        return Frame(name.strip().lower())
    except ValueError:
        raise InputError(f"the frame must be one of {', '.join(FRAMES)}, not {name!r}") from None


def transformed(landmarks: L, affine: np.ndarray, scale: float = 1.0) -> L:
    """Points and their predictions under an affine that multiplies lengths by `scale`."""

    def move(position: Position | None) -> Position | None:
        return position and as_position(transform_points(affine, np.array(position)))

    points = tuple(
        replace(
            point,
            position=move(point.position),
            predicted=move(point.predicted),
            radius=point.radius and point.radius * scale,
        )
        for point in landmarks
    )
    mm_per_unit = landmarks.mm_per_unit and float(f"{landmarks.mm_per_unit / scale:.12g}")
    return replace(landmarks, points=points, mm_per_unit=mm_per_unit)


@dataclass(frozen=True)
class PointSet:
    """The points of one specimen, in the frame of their file.

    Attributes:
        landmarks: Positions in `frame`; their `mm_per_unit` is per unit of that frame.
        image: The image that the file names for them, if any.
        name: The specimen's name or ID in the file, if any.
        micrometres: The file was in micrometres, and has been converted to millimetres.
    """

    landmarks: Landmarks
    frame: Frame = Frame.LPS
    image: str = ""
    name: str = ""
    dimension: int = 3
    micrometres: bool = False

    def assuming(self, frame: str | None) -> PointSet:
        """Fill in a frame that the file does not state, and turn RAS into LPS."""
        known = parse_frame(frame) if frame and self.frame is Frame.UNKNOWN else self.frame
        if known is Frame.RAS:
            return replace(self, landmarks=transformed(self.landmarks, RAS_TO_LPS), frame=Frame.LPS)
        return replace(self, frame=known)

    @property
    def needs_image(self) -> bool:
        """Whether `to_lps` looks at the image."""
        return self.frame.in_pixels or self.micrometres

    def to_lps(self, image: Image | None) -> Landmarks:
        """The points in the image's LPS frame. Without an image, pixels stay pixels."""
        if self.frame is Frame.UNKNOWN:
            raise InputError(
                f"it does not say what its coordinates mean; give --frame {'|'.join(FRAMES)}"
            )
        if image is None or not self.needs_image:
            return self.landmarks
        if self.micrometres:
            return self._in_units_of(image)
        if self.dimension < image.dimension:
            raise InputError("its points are 2D, but the image is a volume")
        return transformed(self.landmarks, _pixels_to_lps(self.frame, image), image.spacing[0])

    def _in_units_of(self, image: Image) -> Landmarks:
        """Slicer scales neither points nor image, so the image may be in micrometres too."""
        unscaled = transformed(self.landmarks, np.diag([1e3, 1e3, 1e3, 1]), 1e3)
        outside = image.distance_outside(unscaled.positions)
        if (outside < 0).sum() > (outside >= 0).sum():
            return replace(unscaled, mm_per_unit=1e-3)
        return self.landmarks


def in_tps_frame(landmarks: Landmarks, image: Image | None, file_name: str, name: str) -> PointSet:
    """Points as TPS holds them: tpsDig's pixels on a 2D image, and otherwise LPS."""
    if image is None or image.dimension == 3:
        return PointSet(landmarks, Frame.LPS, file_name, name)
    landmarks = replace(landmarks, mm_per_unit=landmarks.mm_per_unit or image.mm_per_unit)
    to_pixels = np.linalg.inv(_pixels_to_lps(Frame.PIXELS_UP, image))
    to_pixels[2] = 0
    pixels = transformed(landmarks, to_pixels, 1 / image.spacing[0])
    return PointSet(pixels, Frame.PIXELS_UP, file_name, name, dimension=2)


def _pixels_to_lps(frame: Frame, image: Image) -> np.ndarray:
    to_index = np.eye(4)
    if frame is Frame.PIXELS_UP:
        to_index[1] = 0, -1, 0, image.size[1]
    return image.index_to_lps @ to_index
