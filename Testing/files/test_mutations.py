"""Damaged bytes give a one-line error or a usable result, never a crash."""

import os
import random

import numpy as np
import pytest

from LandmarkFernsLib.core.errors import InputError
from LandmarkFernsLib.files.images import ImageFile, ImageOptions
from LandmarkFernsLib.files.model_file import read_model, write_model
from LandmarkFernsLib.files.points import format_point_sets, read_point_sets, write_points
from LandmarkFernsLib.study.case_table import read_case_table
from Testing.files.samples import FORMATS, REVIEWED, model, picture, series, text_file, volume

ROUNDS = int(os.environ.get("LANDMARKFERNS_MUTATIONS", "300"))
TOKENS = b'" , ; \t \r \n \0 = | _ - [ ] {} null true 1e999 NaN \\ud800 LM= \xff'.split(b" ")
TEXTS = {
    "wide.csv": "id;X1;Y1;X2;Y2\na.jpg;1,5;2;3;4\nb.jpg;5;6;7;8\n",
    "imagej.csv": " ,Label,X,Y\n1,a.jpg,1,2\n2,a.jpg,3,4\n",
    "bare.csv": "a,1,2,3\nb,4,5,6\n",
    "curves.tps": "LM=2\n1 2\n3 4\nCURVES=1\nPOINTS=1\n5 6\nIMAGE=a.jpg\nSCALE=0.1\n",
}


def survivors(path, read, rounds=ROUNDS):
    """What `read` makes of the mutants that it accepts. It must refuse some."""
    original, dice, refused = path.read_bytes(), random.Random(0), 0
    for _ in range(rounds):
        data = bytearray(original)
        for _ in range(dice.randint(1, 3)):
            start = dice.randrange(len(data) + 1)
            new = dice.choice([dice.randbytes(1), dice.choice(TOKENS), b"", b"9" * 5000, data[:30]])
            data[start : start + dice.choice([0, 1, len(new), len(new), 9, len(data)])] = new
        path.write_bytes(data)
        message = None
        try:
            yield read(path)
        except InputError as error:
            message = str(error)
        if message is not None:
            assert "\n" not in message
            refused += 1
    assert refused


@pytest.mark.parametrize("name", [*(f"case{suffix}" for suffix in FORMATS), *TEXTS])
def test_mutated_point_files(tmp_path, name):
    if name in TEXTS:
        text_file(tmp_path / name, TEXTS[name])
    else:
        write_points(tmp_path / name, REVIEWED)
    for sets in survivors(tmp_path / name, read_point_sets):
        assert not any(np.isinf(found.landmarks.positions).any() for found in sets)
        assert format_point_sets("out.csv", sets)


def test_mutated_case_tables(tmp_path):
    text = "image,landmarks,pixel_size,side\na.jpg,a.fcsv,0.1,left\n"
    table = text_file(tmp_path / "cases.csv", text)
    for rows in survivors(table, lambda path: read_case_table(path, ImageOptions())):
        assert all((row.image.options.pixel_size or 1) > 0 for row in rows or ())


def test_a_mutated_model_is_refused_or_unharmed(tmp_path):
    write_model(path := tmp_path / "skull.lfm", written := model())
    for read in survivors(path, read_model, 3 * ROUNDS):
        assert (read.info, read.stages) == (written.info, written.stages)
        assert all(map(np.array_equal, read.arrays, written.arrays))


def test_mutated_jpegs(tmp_path):
    path = picture(tmp_path / "a.jpg", (16, 16), dpi=(72, 72))
    assert {image.dimension for image in survivors(path, lambda p: ImageFile(p).load())} == {2}


def test_mutated_dicom_headers(tmp_path):
    series(tmp_path, [(0, 0, z) for z in range(3)])
    for image in survivors(tmp_path / "S1I1", lambda _: ImageFile(tmp_path).header()):
        assert image.size[:2].tolist() == [12, 10]


def test_mutated_compressed_nifti(tmp_path):
    whole = ImageFile(path := volume(tmp_path / "a.nii.gz")).load()
    for image in survivors(path, lambda p: ImageFile(p).load()):
        assert np.array_equal(image.voxels, whole.voxels)
