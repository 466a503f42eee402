"""Small files for the readers' tests."""

import numpy as np
import PIL.Image
import pydicom
import SimpleITK

from LandmarkFernsLib.core.landmarks import Landmarks, Point, State, Status
from LandmarkFernsLib.core.stored import ModelInfo, StoredModel
from LandmarkFernsLib.files.points import write_points

FORMATS = (".mrk.json", ".fcsv", ".csv", ".tps")
POSITIONS = np.array([[3.5, 4.25, 0], [20, 6, 0], [11, 17.5, 0]])
LABELS = ("nasion", "sella", "menton")


def predicted(label, position, status=Status.OK, state=State.PREDICTED):
    placed = None if status is Status.NOT_FOUND else position
    return Point(label, placed, f"the {label}", state, status, 1.25, position)


REVIEWED = Landmarks(
    (
        predicted("nasion", (10.123456, -20.5, 3.25)),
        predicted("sella", (1.7, 2.25, -3.125), Status.REVIEW),
        predicted("porion", (5.5, 6.5, 7.5), Status.NOT_FOUND),
        predicted("menton", (-8.25, 9.5, 1.75), state=State.CONFIRMED),
        Point("gonion", (4.0, 4.0, 4.0), "", State.CORRECTED, Status.OK, 0.5, (3.0, 4.0, 4.0)),
        Point("basion", None, "", State.CORRECTED, Status.REVIEW, 0.5, (3.0, 9.0, 4.0)),
        Point('下顎, "left"', (7.0, -8.0, 9.0), "Fixed"),
    ),
    mm_per_unit=0.25,
)


def text_file(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def picture(path, size=(40, 30), **saving):
    path.parent.mkdir(parents=True, exist_ok=True)
    pixels = np.random.default_rng(0).integers(0, 255, size[::-1], np.uint8)
    PIL.Image.fromarray(pixels).save(path, **saving)
    return path


def volume(path, spacing=(1.5, 2.0, 2.5), compress=False):
    path.parent.mkdir(parents=True, exist_ok=True)
    image = SimpleITK.GetImageFromArray(
        np.random.default_rng(0).integers(0, 999, (8, 12, 16), "i2")
    )
    image.SetSpacing(spacing)
    SimpleITK.WriteImage(image, str(path), compress)
    return path


def annotation(path, labels=LABELS, shift=0.0):
    positions = np.resize(POSITIONS, (len(labels), 3)) + np.array([shift, 0, 0])
    write_points(path, Landmarks.from_positions(labels, positions))
    return path


def dicom(path, pixels, **tags):
    path.parent.mkdir(parents=True, exist_ok=True)
    file = pydicom.Dataset()
    file.set_pixel_data(pixels, tags.pop("PhotometricInterpretation", "MONOCHROME2"), 16)
    defaults = {"SOPClassUID": pydicom.uid.CTImageStorage, "Modality": "CT"}
    for name, value in (defaults | tags).items():
        setattr(file, name, value)
    file.save_as(path, enforce_file_format=True)
    return path


def series(folder, positions, axes=(1, 0, 0, 0, 1, 0), number=1, pixels=None, **tags):
    """Slices in shuffled files without extensions. Each holds 10 times its z, unless given."""
    for name, k in enumerate(np.random.default_rng(0).permutation(len(positions))):
        plane = np.full((10, 12), round(10 * positions[k][2]), np.int16)
        dicom(
            folder / f"S{number}I{name}",
            plane if pixels is None else pixels[k],
            ImagePositionPatient=list(positions[k]),
            ImageOrientationPatient=list(axes),
            PixelSpacing=[0.5, 0.25],
            SeriesInstanceUID=f"1.2.{number}",
            SeriesNumber=number,
            **tags,
        )
    return folder


def model():
    info = ModelInfo(
        method="auto",
        settings={"trees": 8, "rate": 1.0, "robust": True, "kind": "patch"},
        seed=0,
        effort="normal",
        dimension=3,
        labels=("nasion", "下顎"),
        descriptions=("", "chin"),
        cases=3,
        placed=(3, 2),
        mm_per_unit=1.0,
        mean_shape_lps=((0.0, 1.0, 2.0), (3.0, 4.0, 5.0)),
        expected_error=(0.5, None),
    )
    random = np.random.default_rng(0)
    arrays = [
        random.integers(-99, 99, (7, 3), np.int8),
        random.integers(0, 999, (2, 3, 4), np.int16).T,
        random.random(5, np.float32),
        np.zeros((0, 3)),
        np.array(True),
    ]
    return StoredModel(info, [{"kind": "Vote", "state": {"leaves": {"array": 0}}}], arrays, "abc")
