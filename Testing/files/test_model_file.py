import errno
import json
import pickle
import zipfile

import numpy as np
import pytest

from LandmarkFernsLib.core.errors import InputError
from LandmarkFernsLib.files import model_file
from LandmarkFernsLib.files.atomic import atomic_write
from LandmarkFernsLib.files.model_file import read_model, write_model
from Testing.files.samples import model


@pytest.fixture
def path(tmp_path):
    write_model(tmp_path / "skull.lfm", model())
    return tmp_path / "skull.lfm"


def test_a_model_comes_back_as_it_was_and_saves_to_the_same_bytes(path):
    written, read = model(), read_model(path)
    assert (repr(read), read.stages) == (repr(written), written.stages)
    for found, expected in zip(read.arrays, written.arrays, strict=True):
        np.testing.assert_array_equal(found, expected, strict=True)
    write_model(path.with_name("again.lfm"), read)
    assert path.with_name("again.lfm").read_bytes() == path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        assert {entry.date_time[0] for entry in archive.infolist()} == {1980}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 99}, "newer.*update"),
        ({"format": "other"}, "not a LandmarkFerns model"),
        ({"arrays": [["int8", [10**6, 10**6]]]}, "wrong size"),
        ({"arrays": [["object", [1]]]}, "damaged"),
        ({"stages": [7]}, "damaged"),
        ({"labels": ["a", 2]}, "expected str"),
        ({"labels": ["a"] * 10_001}, "limit"),
        ({"placed": [3]}, "damaged"),
        ({"seed": True}, "expected int"),
        ({"dimension": 4}, "neither 2D nor 3D"),
        ({"mm_per_unit": float("nan")}, "damaged"),
        ({"mean_shape_lps": [[1, 2], [3, 4]]}, "damaged"),
    ],
)
def test_a_wrong_header_is_refused(path, change, message):
    with zipfile.ZipFile(path) as archive:
        header, arrays = json.loads(archive.read("model.json")), archive.read("arrays.bin")
    (header if change.keys() <= header.keys() else header["info"]).update(change)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("model.json", json.dumps(header))
        archive.writestr("arrays.bin", arrays)
    with pytest.raises(InputError, match=f"skull.lfm: .*{message}"):
        read_model(path)


def test_foreign_cut_and_missing_files_are_told_apart(path):
    cut = path.read_bytes()[:-30]
    for content, message in [(pickle.dumps({}), "not a Landmark"), (cut, "damaged or incomplete")]:
        path.write_bytes(content)
        with pytest.raises(InputError, match=message):
            read_model(path)
    with pytest.raises(InputError, match="No such file"):
        read_model(path.with_name("absent.lfm"))


def test_a_model_past_the_limit_is_refused(path, monkeypatch):
    monkeypatch.setattr(model_file, "MAX_MODEL_BYTES", 10)
    with pytest.raises(InputError, match="limit"):
        read_model(path)


@pytest.mark.parametrize(
    ("failure", "seen"),
    [
        (OSError(errno.ENOSPC, "No space left"), InputError),
        (KeyboardInterrupt(), KeyboardInterrupt),
    ],
)
def test_a_failed_write_keeps_the_old_file_and_leaves_nothing_behind(path, failure, seen):
    before = path.read_bytes()

    def write():
        with atomic_write(path) as file:
            file.write(b"half")
            raise failure

    with pytest.raises(seen):
        write()
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])
