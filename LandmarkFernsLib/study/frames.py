"""Rigid transforms from a scan into a standard orientation."""

import numpy as np
from numpy.typing import ArrayLike

from ..core.errors import InputError
from ..core.geometry import make_affine
from ..core.landmarks import Landmarks
from ..core.similarity import nearest_rotation
from ..core.template import DIRECTIONS_LPS, Frame, Template
from .measurements import named_positions

_DEGENERATE = 1e-6


def alignment(
    landmarks: Landmarks, template: Template | None = None, mean_shape_lps: ArrayLike | None = None
) -> np.ndarray:
    """The rigid 4 x 4 transform that takes a scan's LPS positions into the anatomical frame.

    That is the template's frame if it has one, and otherwise the orientation of `mean_shape_lps`,
    which has a row for each of `landmarks`.

    Raises:
        InputError: The placed points do not fix the frame.
    """
    if template is not None and template.frame is not None:
        return _into_frame(template.frame, named_positions(template, landmarks))
    if mean_shape_lps is None:
        raise InputError("aligning needs a template with a frame, or a model")
    placed = np.isfinite(landmarks.positions + mean_shape_lps).all(axis=1)
    points, usual = landmarks.positions[placed], np.asarray(mean_shape_lps)[placed]
    if len(points) < 3 or _is_collinear(points):
        raise InputError("aligning needs three placed points that are not on one line")
    rotation = nearest_rotation(usual.T @ (points - points.mean(axis=0)), 3)
    return make_affine(rotation, usual.mean(axis=0) - rotation @ points.mean(axis=0))


def transform_file_text(scan_to_frame: np.ndarray) -> str:
    """An ITK `.tfm` file that moves the scan into the frame when Slicer or ITK applies it."""
    # ITK stores the resampling direction: from the frame back to the scan.
    inverse = np.linalg.inv(scan_to_frame)
    parameters = " ".join(map(repr, [*inverse[:3, :3].ravel().tolist(), *inverse[:3, 3].tolist()]))
    return (
        "#Insight Transform File V1.0\n#Transform 0\nTransform: AffineTransform_double_3_3\n"
        f"Parameters: {parameters}\nFixedParameters: 0 0 0\n"
    )


def _into_frame(frame: Frame, positions: dict[str, np.ndarray]) -> np.ndarray:
    if unplaced := sorted({name for name in frame.inputs if np.isnan(positions[name]).any()}):
        raise InputError(f"the frame needs points that are not placed: {', '.join(unplaced)}")
    axis = positions[frame.axis.end] - positions[frame.axis.start]
    if not axis.any():
        raise InputError(f"{frame.axis.start} and {frame.axis.end} coincide, so they fix no axis")
    axis /= np.linalg.norm(axis)
    wanted_axis = np.array(DIRECTIONS_LPS[frame.axis.direction], float)
    if frame.plane is None:
        # The smallest turn is the one about the common normal.
        normal = wanted_normal = np.cross(axis, wanted_axis)
        if np.linalg.norm(normal) < _DEGENERATE:
            normal = wanted_normal = np.eye(3)[0 if wanted_axis[2] else 2]
    else:
        in_plane = positions[frame.plane.end] - positions[frame.plane.start]
        normal = np.cross(axis, in_plane)
        wanted_normal = np.cross(wanted_axis, DIRECTIONS_LPS[frame.plane.direction])
        if np.linalg.norm(normal) <= _DEGENERATE * np.linalg.norm(in_plane):
            raise InputError("the frame's plane lies along its axis")
    rotation = _basis(wanted_axis, wanted_normal).T @ _basis(axis, normal)
    return make_affine(rotation, -rotation @ positions[frame.origin])


def _basis(axis: np.ndarray, normal: np.ndarray) -> np.ndarray:
    normal = normal / np.linalg.norm(normal)
    return np.array([axis, normal, np.cross(axis, normal)])


def _is_collinear(points: np.ndarray) -> bool:
    spread = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
    return bool(spread[1] <= 1e-3 * spread[0])
