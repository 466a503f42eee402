"""Which DICOM files belong together, from their headers."""

import struct
import warnings
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..core.errors import InputError
from .reading import MOST_VOXELS_PER_BYTE, naming

_TAGS = [
    *("SeriesInstanceUID", "SeriesNumber", "SeriesDescription", "ImageType", "Modality"),
    *("Rows", "Columns", "NumberOfFrames", "PixelSpacing", "ImagerPixelSpacing"),
    *("ImagePositionPatient", "ImageOrientationPatient", "AcquisitionNumber", "EchoNumbers"),
    *("TemporalPositionIdentifier", "SOPInstanceUID"),
    *("SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence"),
]
_RADIOGRAPHS = {"CR", "DX", "MG", "PX", "IO", "RG", "XA", "RF"}
_MALFORMED = (
    *(ValueError, TypeError, LookupError, AttributeError, EOFError),
    *(RuntimeError, struct.error, OverflowError),
)


@dataclass(frozen=True, eq=False)
class DicomFile:
    """What one file's header says.

    Attributes:
        size: Columns, rows and frames.
        pixel: Millimetres from column to column and from row to row, if stated.
        axes: The LPS directions along a row and down a column, if stated.
        positions: The LPS position of each frame's first pixel, if stated.
        repeat: Tells apart the acquisitions of one series that cover the same place.
    """

    path: Path
    uid: str
    series_uid: str
    number: str
    description: str
    size: tuple[int, int, int]
    pixel: np.ndarray | None
    axes: np.ndarray | None
    positions: np.ndarray | None
    repeat: tuple[str, ...]
    radiograph: bool
    scout: bool

    @property
    def is_slice(self) -> bool:
        """Whether the file can be one slice of a series."""
        return self.size[2] == 1 and self.positions is not None and not self.radiograph


def is_dicom(path: Path) -> bool:
    """Whether a file starts as DICOM does, with or without the preamble."""
    with path.open("rb") as file:
        start = file.read(132)
    return start[128:] == b"DICM" or (start[:2] in (b"\x08\0", b"\x02\0") and start[3:4] == b"\0")


def read_header(path: Path) -> DicomFile | None:
    """A file's header, or None if it holds no image, as a report or a DICOMDIR does."""
    import pydicom
    from pydicom.errors import BytesLengthException, InvalidDicomError

    warnings.filterwarnings("ignore", module="pydicom")  # Remarks on tags that we do not use.
    with naming(path, InvalidDicomError, BytesLengthException, *_MALFORMED):
        tags = pydicom.dcmread(path, stop_before_pixels=True, force=True, specific_tags=_TAGS)
        if not tags.get("Rows") or not tags.get("Columns"):
            return None
        frames = int(tags.get("NumberOfFrames") or 1)
        if not 0 < frames * tags.Rows * tags.Columns <= MOST_VOXELS_PER_BYTE * path.stat().st_size:
            raise InputError("it is too short for the pixels that its header claims")
        pixel = _per_frame(tags, "PixelMeasuresSequence", "PixelSpacing", 2)
        if pixel is None or not pixel.all():
            pixel = _per_frame(tags, "FramePixelDataPropertiesSequence", "ImagerPixelSpacing", 2)
        axes = _per_frame(tags, "PlaneOrientationSequence", "ImageOrientationPatient", 6)
        positions = _per_frame(tags, "PlanePositionSequence", "ImagePositionPatient", 3)
        if axes is not None and np.ptp(axes, axis=0).max() > 1e-3:
            raise InputError("its frames are not parallel")
        if axes is None or positions is None or len(positions) != frames:
            positions = None
        repeat = ("AcquisitionNumber", "EchoNumbers", "TemporalPositionIdentifier")
        return DicomFile(
            path=path,
            uid=str(tags.get("SOPInstanceUID") or ""),
            series_uid=str(tags.get("SeriesInstanceUID") or ""),
            number=str(tags.get("SeriesNumber") or ""),
            description=str(tags.get("SeriesDescription") or ""),
            size=(int(tags.Columns), int(tags.Rows), frames),
            pixel=None if pixel is None or pixel.min() <= 0 else pixel[0, ::-1],
            axes=None if axes is None else axes[0].reshape(2, 3),
            positions=positions,
            repeat=tuple(str(tags.get(name) or "") for name in repeat),
            radiograph=str(tags.get("Modality")) in _RADIOGRAPHS,
            scout="LOCALIZER" in (tags.get("ImageType") or ()),
        )


def _per_frame(tags: Any, sequence: str, name: str, length: int) -> np.ndarray | None:
    """A value from each frame's group, else from the shared group, else from the top level."""
    for groups in ("PerFrameFunctionalGroupsSequence", "SharedFunctionalGroupsSequence"):
        items = [group[sequence][0] for group in tags.get(groups) or () if group.get(sequence)]
        if items and all(item.get(name) for item in items):
            break
    else:
        items = [tags] if tags.get(name) else []
    values = np.array([item.get(name) for item in items], float).reshape(len(items), length)
    return values if items and np.isfinite(values).all() else None


def group_series(files: Iterable[DicomFile]) -> list[list[DicomFile]]:
    """The volumes that slices make up. Scouts, lone slices and second copies are left out."""
    alike: dict[tuple[Any, ...], list[list[DicomFile]]] = defaultdict(list)
    for file in files:
        if file.is_slice and not file.scout:
            groups = alike[file.series_uid, file.number, file.size]
            group = next((group for group in groups if _same_grid(group[0], file)), None)
            if group is None:
                groups.append([file])
            else:
                group.append(file)
    series = [part for groups in alike.values() for group in groups for part in _repeats(group)]
    return [group for group in series if len(group) > 1]


def _same_grid(first: DicomFile, second: DicomFile) -> bool:
    return all(
        a is b or (a is not None and b is not None and np.abs(a - b).max() < 1e-3)
        for a, b in ((first.axes, second.axes), (first.pixel, second.pixel))
    )


def _repeats(group: list[DicomFile]) -> list[list[DicomFile]]:
    places = [np.asarray(file.positions).round(3).tobytes() for file in group]
    distinct = {(f.uid or f.path, place): f for f, place in zip(group, places, strict=True)}
    if len(distinct) == len(set(places)):
        return [list(distinct.values())]
    parts = defaultdict(list)
    for file in distinct.values():
        parts[file.repeat].append(file)
    return list(parts.values())


def choose_series(series: list[list[DicomFile]], wanted: str | None) -> list[DicomFile]:
    """The only series, or the one with the wanted number, description or UID."""
    numbers = [group[0].number for group in series]
    keys = [
        number if number and numbers.count(number) == 1 else f"{number or 0}.{place}"
        for place, number in enumerate(numbers, start=1)
    ]
    matches = [
        group
        for key, group in zip(keys, series, strict=True)
        if wanted is None
        or wanted.casefold() in (key, group[0].description.casefold(), group[0].series_uid)
    ]
    if len(matches) == 1:
        return matches[0]
    listed = "; ".join(
        f"{key}: {group[0].description or 'no description'!r}, "
        f"{sum(file.size[2] for file in group)} slices"
        for key, group in zip(keys, series, strict=True)
    )
    problem = f"{len(matches)} DICOM series" if matches else f"no DICOM series {wanted!r}"
    raise InputError(f"it holds {problem}; choose one with --series NUMBER ({listed})")
