"""A study's case in the scene, saved at every edit."""

import time
from dataclasses import replace
from typing import TypeVar

import numpy as np
from slicer.i18n import tr as _

from LandmarkFernsLib.core.errors import InputError
from LandmarkFernsLib.core.landmarks import Landmarks
from LandmarkFernsLib.files.point_sets import transformed
from LandmarkFernsLib.files.points import write_points
from LandmarkFernsLib.study.review import is_pending
from LandmarkFernsLib.study.study_case import StudyCase
from LandmarkFernsLib.worker.tasks import Voxels

from ..scene import point_lists, results, volumes
from ..scene.live_list import LiveList
from ..signals import Signal
from .context import Context

L = TypeVar("L", bound=Landmarks)


class OpenCase:
    """The nodes of one case.

    Attributes:
        saved: Emits after each attempt to write.
        is_unsaved: Whether the last attempt failed.
    """

    def __init__(self, context: Context, case: StudyCase, voxels: Voxels) -> None:
        self.case, self.saved, self.is_unsaved = case, Signal(), False
        self._activities = context.activities
        self._rescue_folder = context.engine.home / "unsaved" / time.strftime("%Y-%m-%d-%H%M%S")
        landmarks = case.arranged
        landmarks = replace(landmarks, mm_per_unit=landmarks.mm_per_unit or voxels.mm_per_unit)
        self.volume = volumes.add_volume(case.name, voxels)
        self._file_affine = volumes.index_to_lps(self.volume)
        self.live = LiveList(point_lists.add_list(self.volume, landmarks), self.volume)
        self.live.settled.connect(self._save)

    def from_file_frame(self, landmarks: L) -> L:
        """Points of the image file on the volume, which a hardened transform may have moved."""
        return _moved(landmarks, self._file_affine, self.live.index_to_lps)

    def unload(self) -> None:
        """Save what is left to save, and take the nodes out of the scene."""
        self.live.flush()
        if self.is_unsaved:  # The drive may be back.
            self._save()
        self.live.close()
        results.remove_scan(self.volume, self.live.node)

    def _save(self) -> None:
        self.is_unsaved = True
        with self._activities.explaining():
            self._write()
            self.is_unsaved = False
        self.saved.emit()

    def _write(self) -> None:
        landmarks = _moved(self.live.landmarks, self.live.index_to_lps, self._file_affine)
        try:
            theirs = self.case.save(landmarks)
        except InputError as error:
            if all(map(is_pending, landmarks)):
                raise
            rescue = self._rescue_folder / f"{self.case.name}.mrk.json"
            write_points(rescue, landmarks)
            message = _("Not saved in the study! {error}. Your points are in {rescue}")
            raise InputError(message.format(error=error, rescue=rescue)) from error
        if theirs:
            message = _("{name} was changed elsewhere while it was open. That version is in {path}")
            self._activities.say(message.format(name=self.case.name, path=theirs), True)


def _moved(landmarks: L, source: np.ndarray, target: np.ndarray) -> L:
    if np.array_equal(source, target):
        return landmarks
    return transformed(landmarks, target @ np.linalg.inv(source))
