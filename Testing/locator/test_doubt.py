import LandmarkFernsLib as lf
from LandmarkFernsLib.stages import confidence


def test_no_point_is_ok_on_a_scan_that_looks_unfamiliar(profile_model, profiles, monkeypatch):
    image = profiles[-1].image
    assert lf.Status.OK in profile_model.predict(image).status.values()
    monkeypatch.setattr(confidence, "_UNFAMILIAR", 10.0)
    result = profile_model.predict(image)
    assert set(result.status.values()) == {lf.Status.REVIEW}
    assert any("looks unlike" in note for note in result.notes)
