import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from LandmarkFernsLib.core.errors import InputError
from LandmarkFernsLib.core.landmarks import Landmarks, Point, State
from LandmarkFernsLib.files.images import ImageFile, ImageOptions
from LandmarkFernsLib.files.point_sets import Frame
from LandmarkFernsLib.files.points import read_point_sets, read_points, write_points
from Testing.files.samples import FORMATS, REVIEWED, picture, predicted, text_file
from Testing.shared_data import DATA, needs_real_data

NAN = [np.nan] * 3
FCSV = "# Markups fiducial file version = 4.11\n"
TAIL = "0,0,0,1,1,1,0"


def markups(points, **markup):
    return json.dumps({"markups": [{"type": "Fiducial", "controlPoints": points, **markup}]})


@pytest.mark.parametrize("suffix", FORMATS)
def test_every_format_keeps_states_radii_guesses_and_calibration(tmp_path, suffix):
    write_points(tmp_path / f"case{suffix}", REVIEWED)
    assert read_points(tmp_path / f"case{suffix}") == REVIEWED


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize(("typed", "state"), [("10.12", "predicted"), ("10.4", "corrected")])
def test_rounding_is_no_correction_but_a_move_is(tmp_path, suffix, typed, state):
    path = tmp_path / f"case{suffix}"
    write_points(path, REVIEWED)
    text = path.read_bytes().decode().replace("=10.123456", "@").replace("10.123456", typed, 1)
    text_file(path, text.replace("@_", "=10.123456_"))
    point = read_points(path).point("nasion")
    assert (point.position[0], point.state) == (float(typed), state)


def test_a_hardened_transform_hides_no_correction_and_makes_none(tmp_path):
    before = np.random.default_rng(0).normal(0, 30, (12, 3))
    after = before @ np.array([[0, -1.1, 0], [1.1, 0, 0], [0, 0, 1.1]]) + 5
    after[3] += 2
    points = (
        replace(predicted(str(n), tuple(old)), position=tuple(new))
        for n, (old, new) in enumerate(zip(before, after, strict=True))
    )
    write_points(path := tmp_path / "case.mrk.json", Landmarks(tuple(points)))
    assert [p.label for p in read_points(path) if p.state is State.CORRECTED] == ["3"]


words = st.text(st.characters(categories=("L", "N", "P", "S"), include_characters=" "), max_size=8)
positions = st.tuples(*[st.integers(-(10**8), 10**8).map(lambda n: n / 1000)] * 3)
points = st.builds(Point, words.map(str.strip), st.none() | positions, words.map(str.strip))


@pytest.mark.parametrize("suffix", FORMATS)
@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(points | st.builds(predicted, words.map("{}x".format), positions), max_size=5))
def test_any_points_come_back_as_they_were_written(tmp_path_factory, suffix, drawn):
    path = tmp_path_factory.getbasetemp() / f"round_trip{suffix}"
    written = Landmarks(tuple(replace(point, label=point.label.strip()) for point in drawn))
    write_points(path, written)
    assert read_points(path) == written


SAME_POINTS = {
    "ras.json": markups(
        [{"label": "a", "position": [-1.5, 2, 3]}, {"label": "é", "position": ""}],
        coordinateSystem="RAS",
    ),
    "um.mrk.json": markups(
        [
            {"label": "a", "position": [1500, -2000, 3000]},
            {"label": "é", "position": [1, 1, 1], "positionStatus": "preview"},
        ],
        coordinateUnits=["um", "UCUM", "micrometer"],
    ),
    "lps_by_default.fcsv": f"{FCSV}1,1.5,-2,3,{TAIL},a,,,2,0\n2,9,9,9,{TAIL},é,,,3,0\n",
    "one.fcsv": f"{FCSV}# CoordinateSystem = 1\n1,1.5,-2,3,{TAIL},a,,\n2,NA,NA,NA,{TAIL},é,,",
    "excel.fcsv": "\ufeff# Markups fiducial file version = 4.6;;\r\n# CoordinateSystem = 0;;\r\n"
    "1;-1,5;2;3;0;0;0;1;1;1;0;a;;;-56\r\n2;;;;0;0;0;1;1;1;0;é;;;7\r\n;;;\r\n",
    "pandas.fcsv": f"sep=,\n{FCSV}1,1.5,-2,3,{TAIL},a,,,2.0,0.0\n2,9,9,9,{TAIL},é,,,0.0,0.0\n",
    "remark.fcsv": f"{FCSV}1,1.5,-2,3,{TAIL},a,,,checked\n2,0,0,0,{TAIL},é,,,0,0\n",
    "merged.csv": "image,label,l,p,s\nskull,a,1.5,-2,3\n,é\n",
    "typed.csv": "image,label,l,p,s\ncrâne,a,1.5,-2,3\nCra\u0302ne,é\n",
    "total.fcsv": f"{FCSV}1,1.5,-2,3,{TAIL},a,,,2\n2,9,9,9,{TAIL},é,,,0\nTotal,10.5,7,12,{TAIL}",
    "slicer3.FCSV": "# name = old\na,-1.5,2,3,1,1\né,NA,NA,NA,1,1\n",
    "ras.csv": "label,r,a,s,defined\n-,-,-,-,-\na,-1.5,2,3,1\né,0,0,0,0\n",
    "german.csv": "\ufeffPunkte;;;\r\n\r\nLabel;L;P;S;\r\na ;1,5;-2;3;\r\né;;;;\r\n;;;;\r\n",
    "summed.csv": "# by Ann\nlabel,l,p,s,defined\na,1.5,-2,3,1.0\né,0,0,0,0.0\nTotal,1.5,-2,3,1\n",
    "grouped.csv": 'label,l_um,p_um,s_um\na,"1,500.0","-2.000,0",3\xa0000\né\n',
    "quoted.csv": 'label,l,p,s\na,"1,5",\N{MINUS SIGN}2,3e0\né,NA,NA,NA\n',
    "units.tsv": "S (µm)\tname\tL (µm)\tP (µm)\n3000\ta\t1500\t-2000\n\té\n",
}


@pytest.mark.parametrize("name", SAME_POINTS)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, name):
    found = read_points(text_file(tmp_path / name, SAME_POINTS[name]))
    assert found.points == (Point("a", (1.5, -2, 3)), Point("é"))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.pts", "point\n1\n1 2\n", r"\.mrk\.json, \.json, \.fcsv, \.tps, \.csv"),
        ("a.csv", "label,x,y,z\na,1,2,3\n", "--frame"),
        ("a.csv", "label,l,p,s\na,1,5,2,3\n", "line 2 has 5 cells"),
        ("a.csv", 'X,Y\n"1,283",970\n', "line 2: in '1,283' .* decimals or thousands"),
        ("a.csv", "l;p;s\n1.283;2,5;3\n", "decimals or thousands"),
        ("a.csv", "id;X1;Y1\na;1.283;970\nb;522;108\n", "'1.283' .* decimals or thousands"),
        ("a.csv", "1,2,3\n#DIV/0!,5,6\n7,8,9\n", "line 2: '#DIV/0!'"),
        ("a.csv", "label,l,p,s\na,1,two,3\n", "line 2: 'two'"),
        ("a.csv", "label,l,p,s,state\na,1,2,3,maybe\n", "'maybe' is no state"),
        ("a.csv", "image,SNA,SNB\na,81,79\n", "no coordinate columns"),
        ("a.fcsv", f"{FCSV}# CoordinateSystem = 2\n", "CoordinateSystem"),
        ("a.fcsv", f"1,1,2,3,{TAIL},a,,\n", "header is lost"),
        ("a.tps", "LM=3\n1 2\n3 4\nIMAGE=a.jpg\n", "promises 3 landmarks but has 2"),
        ("a.tps", "LM=2000000000\n", "limit of 10,000"),
        ("a.tps", "LM=1\n1 2\nLM=1\n3 4\n", "2 specimens"),
        ("a.mrk.json", markups([{"position": [1, 2]}]), "point 1 is not three numbers"),
        ("a.mrk.json", markups([], type="ROI"), "not a point list"),
        ("a.mrk.json", "[" * 100_000, "not valid JSON"),
    ],
    ids=lambda value: value[:20],
)
def test_a_doubtful_file_is_refused_with_its_name_and_the_cause(tmp_path, name, text, message):
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        read_points(text_file(tmp_path / name, text))


@pytest.mark.parametrize("suffix", FORMATS)
def test_windows_unicode_text_reads_like_utf_8(tmp_path, suffix):
    write_points(path := tmp_path / f"case{suffix}", REVIEWED)
    path.write_bytes(path.read_bytes().decode().encode("utf-16"))
    assert read_points(path) == REVIEWED


def test_a_code_page_in_a_tps_file_matters_only_in_an_images_name(tmp_path):
    path, text = tmp_path / "a.tps", "LM=1\n1 2\nIMAGE=C:\\Müller\\{}.jpg\nCOMMENT=größer\n"
    path.write_bytes(text.format("wing").encode("cp1252"))
    assert read_points(path).positions.tolist() == [[1, 2, 0]]
    path.write_bytes(text.format("Flügel").encode("cp1252"))
    with pytest.raises(InputError, match="line 3: the image's name is not UTF-8"):
        read_points(path)


def test_three_decimals_beside_specimen_numbers_are_decimals(tmp_path):
    path = text_file(tmp_path / "a.csv", "specimen,l,p,s\n101,1.283,22.500,0\n")
    assert read_points(path).positions.tolist() == [[1.283, 22.5, 0]]


def test_the_frame_option_serves_only_files_that_state_none(tmp_path):
    bare = text_file(tmp_path / "bare.csv", "1;2;3\n")
    stated = text_file(tmp_path / "stated.csv", "l,p,s\n1,2,3\n")
    assert read_points(bare, frame="RAS").positions.tolist() == [[-1, -2, 3]]
    assert read_points(stated, frame="ras").positions.tolist() == [[1, 2, 3]]


def test_tps_keeps_real_negatives_and_passes_over_curves(tmp_path):
    text = "LM=3\n-1 -1\n-1 -2,5\n3. 4.\nCURVES=1\nPOINTS=1\n9 9\nIMAGE=a.jpg\nSCALE=\n"
    text += "lm3=1\n1 2 3\nID=7\nSCALE=0,02\n"
    first, second = read_point_sets(text_file(tmp_path / "a.tps", text))
    np.testing.assert_equal(first.landmarks.positions, [NAN, [-1, -2.5, 0], [3, 4, 0]])
    assert (first.image, first.landmarks.mm_per_unit) == ("a.jpg", None)
    assert "curves" in first.landmarks.notes[0]
    assert (second.name, second.dimension, second.landmarks.mm_per_unit) == ("7", 3, 0.02)


def test_tps_counts_pixels_from_the_bottom_whatever_the_dpi(tmp_path):
    image = ImageFile(picture(tmp_path / "a.jpg", dpi=(254, 254)))
    found = read_points(text_file(tmp_path / "a.tps", "LM=1\n10 5\nSCALE=0.02\n"), image)
    assert found.positions[0] == pytest.approx([1.0, 2.5, 0])
    assert found.mm_per_unit == pytest.approx(0.2)
    write_points(tmp_path / "b.tps", found, image)
    lines = (tmp_path / "b.tps").read_text().splitlines()
    assert lines == ["LM=1", "10 5", "IMAGE=a.jpg", "ID=b", "SCALE=0.02"]


def test_a_prediction_in_tps_pixels_stays_a_prediction(tmp_path):
    image = ImageFile(picture(tmp_path / "a.jpg", dpi=(300, 300)), ImageOptions(pixel_size=0.01))
    write_points(tmp_path / "a.tps", Landmarks((predicted("tip", (1.234567, 2.1, 0.0)),)), image)
    (point,) = read_points(tmp_path / "a.tps", image)
    assert (point.label, point.state) == ("tip", State.PREDICTED)
    assert (*point.position, point.radius) == pytest.approx((1.234567, 2.1, 0, 1.25))


def test_a_tps_comment_that_was_cut_short_leaves_no_point_an_annotation(tmp_path):
    write_points(path := tmp_path / "a.tps", REVIEWED)
    path.write_bytes(path.read_bytes()[:-200])
    assert {p.state for p in read_point_sets(path)[0].landmarks} == {State.PREDICTED}


def test_a_persons_points_outlast_a_tps_comment_that_was_cut_short(tmp_path):
    write_points(path := tmp_path / "a.tps", Landmarks((Point("tip", (1, 2, 3)),)))
    path.write_bytes(path.read_bytes()[:-9])
    assert read_points(path, frame="lps").points == (Point("", (1, 2, 3)),)


def test_imagej_counts_pixels_from_the_top(tmp_path):
    image = ImageFile(picture(tmp_path / "a.jpg", dpi=(254, 254)))
    summary = "".join(f"{word},0,99,10,5\n" for word in ("Mean", "SD", "Min", "Max"))
    table = text_file(tmp_path / "a.csv", " ,Area,Mean,X,Y\n1,0,99,10,5\n" + summary)
    (point,) = read_points(table, image)
    assert point.position == pytest.approx([1.0, 0.5, 0])


@pytest.mark.parametrize("header", ["id,X1,Y1,X2,Y2", "file,1_x,1_y,2_x,2_y", "id,x.1,y.1,x.2,y.2"])
def test_a_table_may_have_one_row_an_image(tmp_path, header):
    path = text_file(tmp_path / "a.csv", f"{header}\na.jpg,1,2,3,4\nb.jpg,5,6,NA,NA\n")
    _, second = read_point_sets(path)
    assert (second.image, second.frame) == ("b.jpg", Frame.UNKNOWN)
    assert second.landmarks.points == (Point("1", (5, 6, 0)), Point("2"))


def test_formulas_stay_text_in_a_spreadsheet_and_numbers_stay_numbers(tmp_path):
    found = Landmarks((Point("=1+1", (-1.0, 2.0, 3.0), "@SUM(A1)"), Point("'-x")))
    write_points(path := tmp_path / "+cmd.csv", found)
    header, first, _ = path.read_text().splitlines()
    assert header.startswith("image,label,l,p,s,")
    assert first.startswith("'+cmd,'=1+1,-1.0,2.0,3.0,")
    assert ",'@SUM(A1)," in first
    assert [(s.image, s.landmarks) for s in read_point_sets(path)] == [("+cmd", found)]


@needs_real_data
def test_every_real_sample_gives_its_expected_values_or_names_the_formats_that_work():
    for name, expected in json.loads((DATA / "markups/expected.json").read_bytes()).items():
        if not name.startswith(("fcsv", "json", "csv", "tps")):
            with pytest.raises(InputError, match=r"\.mrk\.json.*\.fcsv.*\.tps.*\.csv"):
                read_point_sets(DATA / "markups" / name)
            continue
        sets = read_point_sets(DATA / "markups" / name)
        found = [point for specimen in sets for point in specimen.landmarks]
        counts = len(sets), len(found), sum(point.position is None for point in found)
        assert counts == (expected["point_sets"], expected["points"], expected["unplaced"]), name
        if first := expected["first_placed"]:
            point = found[first["index"]]
            assert point.position == pytest.approx([*first["position"], 0][:3]), name
            assert first["label"] in (None, point.label), name
        record = expected.get("first_set", {})
        assert sets[0].image == record.get("image", ""), name
        assert sets[0].name == record.get("id", record.get("name", "")), name
        assert sets[0].landmarks.mm_per_unit == record.get("scale"), name
