"""Phantoms and the models of them that all tests share."""

import pytest

import LandmarkFernsLib as lf


@pytest.fixture(scope="session")
def profiles():
    return [lf.phantoms.head(seed, dimension=2, size=192) for seed in range(24)]


@pytest.fixture(scope="session")
def profile_model(profiles):
    return lf.train(profiles[:12])


@pytest.fixture(scope="session")
def heads():
    return [lf.phantoms.head(seed, size=64) for seed in range(8)]


@pytest.fixture(scope="session")
def head_model(heads):
    return lf.train(heads[:6])


@pytest.fixture(params=["2D", "3D"])
def trial(request):
    """A model, and a case that it has not seen."""
    cases, model = (
        ("profiles", "profile_model") if request.param == "2D" else ("heads", "head_model")
    )
    return request.getfixturevalue(model), request.getfixturevalue(cases)[-1]
