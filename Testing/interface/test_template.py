import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import LandmarkFernsLib as lf
from LandmarkFernsLib.phantoms import HEAD_TEMPLATE

AXIS = {"from": "a", "to": "b", "direction": "left"}


def test_a_template_survives_its_file(tmp_path):
    lf.write_template(tmp_path / "head.json", HEAD_TEMPLATE)
    assert lf.read_template(tmp_path / "head.json") == HEAD_TEMPLATE


def test_a_template_from_notepad_may_start_with_a_byte_order_mark(tmp_path):
    (tmp_path / "t.json").write_text('{"landmarks": ["鼻根", " sella "]}', encoding="utf-8-sig")
    assert lf.read_template(tmp_path / "t.json").labels == ("鼻根", "sella")


@pytest.mark.parametrize("name", ["case.mrk.json", "case.fcsv"])
def test_any_point_file_serves_as_a_template(tmp_path, name):
    points = (lf.Point("b", (1, 2, 3), "second"), lf.Point("a", (4, 5, 6)))
    lf.write_points(tmp_path / name, lf.Landmarks(points))
    assert lf.read_template(tmp_path / name) == lf.Template(("b", "a"), ("second", ""))


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ({"landmarks": ["a", "A"]}, "used twice"),
        ({"measurement": []}, "unknown key 'measurement'"),
        ({"measurements": [{"name": "m", "distance": ["a", "z"]}]}, "uses 'z'"),
        ({"measurements": [{"name": "m", "distance": ["a"]}]}, "list of 2"),
        ({"measurements": [{"name": "m", "angle": ["a", "b", "c"]}]}, "positive_towards"),
        (
            {"measurements": [{"name": "m", "angle": ["a", "b", "c"], "positive_towards": "c"}]},
            "its own points",
        ),
        (
            {
                "measurements": [
                    {"name": "m", "angle": ["a", "b", "c"], "signed": False},
                    {"name": "n", "distance": ["a", "b"]},
                    {"name": "o", "difference": ["m", "n"]},
                ]
            },
            "mixes an angle and a length",
        ),
        ({"frame": {"origin": "a", "axis": AXIS, "plane": AXIS}}, "perpendicular"),
        ({"frame": {"origin": "a", "axis": AXIS | {"direction": "up"}}}, "one of left, right"),
    ],
)
def test_a_mistake_in_a_template_is_named_with_its_file(tmp_path, mistake, cause):
    (tmp_path / "t.json").write_text(json.dumps({"landmarks": ["a", "b", "c"]} | mistake))
    with pytest.raises(lf.InputError, match=rf"t\.json: .*{cause}"):
        lf.read_template(tmp_path / "t.json")


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["", "chin", "left"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("label"), inner),
    max_leaves=4,
)


def _places(value):
    keys = value if isinstance(value, dict) else range(len(value))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from _places(value[key])


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.integers(0, 10**6), JSON)
def test_any_value_in_any_place_gives_a_template_or_a_clear_error(place, value):
    values = HEAD_TEMPLATE.to_json()
    places = list(_places(values))
    parent, key = places[place % len(places)]
    parent[key] = value
    try:
        template = lf.Template.from_json(values)
    except lf.InputError:
        return
    assert lf.Template.from_json(template.to_json()) == template


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.integers(0, 10**6), st.binary(max_size=4))
def test_mutated_bytes_give_a_template_or_a_clear_error(tmp_path_factory, place, junk):
    data = json.dumps(HEAD_TEMPLATE.to_json()).encode()
    at = place % len(data)
    path = tmp_path_factory.getbasetemp() / "mutated.json"
    path.write_bytes(data[:at] + junk + data[at + 1 :])
    try:
        template = lf.read_template(path)
    except lf.InputError as error:
        message = str(error)
    else:
        assert len(template.labels) == len(HEAD_TEMPLATE.labels)
        return
    assert message.startswith(str(path))
