"""Accuracy on the real sets, where this machine has them."""

import numpy as np
import pytest

import LandmarkFernsLib as lf
from Testing.shared_data import DATA, needs_real_data

pytestmark = needs_real_data


@pytest.mark.parametrize(("name", "limit"), [("ceph", 1.35), ("brain", 0.85), ("mouse", 0.16)])
def test_error_and_radii_on_the_test_folder(name, limit):
    evaluation = lf.evaluate(lf.train(DATA / name / "train"), DATA / name / "test")
    assert evaluation.mean <= limit
    assert (evaluation.found_errors <= 2).mean() >= 0.82
    assert 0.85 <= evaluation.doubt.covered <= 0.95
    assert evaluation.doubt.review <= 0.22
    assert evaluation.doubt.not_found < 0.005


def test_a_hand_that_was_left_out():
    cases = lf.load_cases([DATA / "hand"]).cases
    assert np.median(lf.evaluate(lf.train(cases[1:]), cases[:1]).errors) <= 0.8
