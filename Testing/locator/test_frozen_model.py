"""Stored models must open, whole, in every later release.

`frozen/1` holds models of phantoms, phantoms that they had not seen, and the points found on those.
Never regenerate these files; a new format adds a folder and a migration.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import LandmarkFernsLib as lf

FROZEN = Path(__file__).parent / "frozen" / "1"
EXPECTED = json.loads((FROZEN / "expected.json").read_bytes())


@pytest.mark.parametrize("name", EXPECTED)
def test_a_stored_model_still_finds_the_same_points(name):
    expected, model = EXPECTED[name], lf.load(FROZEN / f"{name}.lfm")
    image = lf.ImageFile(FROZEN / expected["image"]).load()
    found = model.predict(image)
    assert list(found.labels) == expected["labels"]
    assert np.abs(image.to_index(found.best_guess) - expected["voxels"]).max() < 0.01
    assert [point.status for point in found] == expected["status"]
    radii = np.array([[point.radius for point in found], expected["radius"]], float)
    np.testing.assert_allclose(*radii, rtol=0.05)
