"""Files that go through training and prediction."""

import json
import os
import random
import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

import LandmarkFernsLib as lf
from LandmarkFernsLib import phantoms
from LandmarkFernsLib.core.errors import InputError
from LandmarkFernsLib.files.points import read_point_sets
from Testing.files.samples import text_file
from Testing.shared_data import DATA, needs_real_data

ROUNDS = int(os.environ.get("LANDMARKFERNS_MUTATIONS", "100"))


def numbers_in(values):
    for key, value in values.items() if isinstance(values, dict) else enumerate(values):
        if isinstance(value, dict | list):
            yield from numbers_in(value)
        elif isinstance(value, int | float):
            yield values, key


def tampered(model, dice):
    """A model with one wrong number or shape, as a file with a valid checksum could hold."""
    arrays, stages = list(model.arrays), json.loads(json.dumps(model.stages))
    number = dice.choice([n for n, array in enumerate(arrays) if array.size and array.ndim])
    array = arrays[number] = arrays[number].copy()
    change = dice.randrange(4)
    if change == 0:
        holder, key = dice.choice(list(numbers_in(stages)))
        holder[key] = dice.choice([0, -1, 1, 7, 10**6, 1e-9, 1e30])
    elif change == 1:
        arrays[number] = np.delete(array, 0, dice.randrange(array.ndim))
    else:
        extremes = np.array([dice.choice([-1, 0, 127, -128, 2**15 - 1, 2**31 - 1])])
        where = dice.randrange(array.size) if change == 2 else slice(None)
        array.flat[where] = extremes.astype(array.dtype)[0]
    return replace(model, arrays=arrays, stages=stages, identity=str(dice.random()))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_tampered_model_is_refused_or_predicts_without_a_crash():
    cases = [phantoms.head(seed, dimension=2, size=96) for seed in range(3)]
    model, dice, accepted = lf.train(cases).stored, random.Random(0), 0
    for _ in range(ROUNDS):
        with suppress(InputError):
            result = lf.Model(tampered(model, dice)).predict(cases[0].image)
            assert result.labels == model.info.labels
            accepted += 1
    assert 0 < accepted < ROUNDS


@needs_real_data
def test_wings_trained_from_tps_come_back_as_tps_within_two_pixels(tmp_path):
    text = (DATA / "photos/tps-example.tps").read_text()
    records = re.split(r"(?=LM=)", text.replace("IMAGE=", f"IMAGE={DATA / 'photos'}/"))[1:]
    first = text_file(tmp_path / "first.tps", "".join(records[:29]))
    last = text_file(tmp_path / "last.tps", "".join(records[29:]))
    lf.predict(lf.train(first), last, tmp_path / "out", format="tps")
    found = {s.name: s.landmarks.positions for s in read_point_sets(tmp_path / "out/landmarks.tps")}
    errors = [found[s.image[-9:-4]] - s.landmarks.positions for s in read_point_sets(last)]
    assert np.linalg.norm(errors, axis=2).mean() <= 2.0
