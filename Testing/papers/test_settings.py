import pytest

from LandmarkFernsLib.core.errors import InputError
from LandmarkFernsLib.core.settings import METHODS, TrainOptions
from LandmarkFernsLib.features.binary_tests import DESCRIPTORS
from LandmarkFernsLib.methods.registry import RECIPES


def test_every_method_has_a_recipe_and_every_feature_a_descriptor():
    assert set(METHODS) == set(RECIPES)
    assert set(METHODS["ferns"]["feature"].choices) == set(DESCRIPTORS)


@pytest.mark.parametrize("method", METHODS)
def test_defaults_survive_being_typed(method):
    defaults = TrainOptions(method).settings()
    typed = TrainOptions(method, overrides={k: str(v) for k, v in defaults.items()}).settings()
    assert repr(typed) == repr(defaults)


def test_text_becomes_the_type_of_the_parameter_in_any_capitals():
    overrides = {"feature": "gausslbp", "samples": "1e4", "kappa": " 7 "}
    settings = TrainOptions("Ferns", overrides=overrides).settings()
    assert repr([settings[name] for name in overrides]) == "['GaussLBP', 10000, 7.0]"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "fern"}, "known: auto, ferns, "),
        ({"overrides": {"tree": 3}}, "no parameter 'tree'; known: scale, feature, learner"),
        ({"overrides": {"learner": "best"}}, "one of robust, boosted, plain"),
        *(
            ({"overrides": {"depth": bad}}, "whole number from 1 to 12")
            for bad in (0, 2.5, "x", True)
        ),
        *(({"overrides": {"kappa": bad}}, "kappa must be a number") for bad in ("nan", "inf", -1)),
        ({"seed": -1}, "seed must be"),
        ({"effort": "most"}, "known: normal, high"),
        ({"threads": 0}, "threads must be"),
    ],
)
def test_a_bad_option_says_what_is_allowed(options, message):
    with pytest.raises(InputError, match=message):
        TrainOptions(**{"method": "ferns", **options})
