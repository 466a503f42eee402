"""Our files through Slicer's own readers and writers."""

import json
from dataclasses import replace

import numpy as np
import pytest
import SimpleITK

from LandmarkFernsLib.core.landmarks import Point, State
from LandmarkFernsLib.files.images import ImageFile
from LandmarkFernsLib.files.points import read_points, write_points
from Testing.files.samples import REVIEWED, volume
from Testing.slicer.availability import require_slicer_core

require_slicer_core()
slicer = pytest.importorskip("slicer")
vtk = pytest.importorskip("vtk")

FLIP = np.array([-1, -1, 1])
STORAGE = {".json": "vtkMRMLMarkupsJsonStorageNode", ".fcsv": "vtkMRMLMarkupsFiducialStorageNode"}


class PointList:
    def __init__(self, path):
        self.path, self.scene = path, slicer.vtkMRMLScene()
        self.node = self.scene.AddNode(slicer.vtkMRMLMarkupsFiducialNode())
        assert self.storage(path).ReadData(self.node)

    def storage(self, path):
        storage = self.scene.AddNode(getattr(slicer, STORAGE[path.suffix])())
        storage.SetFileName(str(path))
        return storage

    def saved(self, path=None):
        assert self.storage(path or self.path).WriteData(self.node)
        return read_points(path or self.path)


@pytest.fixture(params=[".mrk.json", ".fcsv"])
def opened(request, tmp_path):
    write_points(tmp_path / f"case{request.param}", REVIEWED)
    return PointList(tmp_path / f"case{request.param}")


def assert_shows(node, landmarks):
    assert node.GetNumberOfControlPoints() == len(landmarks)
    for n, point in enumerate(landmarks):
        assert node.GetNthControlPointLabel(n) == point.label
        assert node.GetNthControlPointDescription(n) == point.description
        placed = node.GetNthControlPointPositionStatus(n) == node.PositionDefined
        assert placed == (point.position is not None)
        if placed:
            assert tuple(FLIP * tuple(node.GetNthControlPointPosition(n))) == point.position


def test_slicer_loads_our_files_to_the_same_positions(opened):
    assert_shows(opened.node, REVIEWED)


def test_slicer_imports_our_table_to_the_same_positions(tmp_path):
    plain = replace(REVIEWED, points=(*REVIEWED.points[:-1], Point("下顎 left", (7, -8, 9))))
    write_points(tmp_path / "case.csv", plain)
    scene = slicer.vtkMRMLScene()
    node = scene.AddNode(slicer.vtkMRMLMarkupsFiducialNode())
    assert slicer.vtkSlicerMarkupsLogic.ImportControlPointsFromCSV(node, str(tmp_path / "case.csv"))
    assert_shows(node, plain)


@pytest.mark.parametrize("name", ["again.mrk.json", "again.fcsv"])
def test_saving_in_either_format_changes_nothing(opened, tmp_path, name):
    assert opened.saved(tmp_path / name) == REVIEWED


def test_a_moved_prediction_is_corrected_and_the_others_are_not(opened):
    opened.node.SetNthControlPointPosition(0, -10.2, 20.5, 3.25)
    first, *others = opened.saved()
    assert first == replace(REVIEWED.points[0], position=(10.2, -20.5, 3.25), state=State.CORRECTED)
    assert tuple(others) == REVIEWED.points[1:]


def test_placing_a_point_that_was_not_found_or_unplacing_one_corrects_it(opened):
    opened.node.SetNthControlPointPosition(2, 1, 1, 1)
    opened.node.UnsetNthControlPointPosition(1)
    saved = opened.saved()
    assert [saved.points[n].state for n in (1, 2)] == [State.CORRECTED] * 2
    assert [saved.points[n].position for n in (1, 2)] == [None, (-1, -1, 1)]


def test_adding_deleting_and_reordering_leave_each_point_its_own_state(opened):
    opened.node.RemoveNthControlPoint(0)
    opened.node.SwapControlPoints(0, 2)
    opened.node.InsertControlPoint(1, vtk.vtkVector3d(1, 2, 3), "new")
    saved = opened.saved()
    assert saved.point("new").state is State.MANUAL
    assert {point for point in saved if point.label != "new"} == set(REVIEWED.points[1:])


def test_dragging_the_whole_list_corrects_nothing(opened):
    shift = vtk.vtkTransform()
    shift.Translate(3, 4, 5)
    opened.node.ApplyTransform(shift)
    saved = opened.saved()
    assert saved["nasion"] == pytest.approx(REVIEWED["nasion"] + [-3, -4, 5])
    assert [point.state for point in saved] == [point.state for point in REVIEWED]


def test_an_unplaced_point_has_no_position_as_the_schema_demands(tmp_path):
    write_points(tmp_path / "case.mrk.json", REVIEWED)
    (markup,) = json.loads((tmp_path / "case.mrk.json").read_bytes())["markups"]
    assert "position" not in markup["controlPoints"][2]


def slicer_affine(path):
    scene = slicer.vtkMRMLScene()
    node = scene.AddNode(slicer.vtkMRMLScalarVolumeNode())
    storage = scene.AddNode(slicer.vtkMRMLVolumeArchetypeStorageNode())
    storage.SetFileName(str(path))
    storage.SetSingleFile(True)
    assert storage.ReadData(node)
    matrix = vtk.vtkMatrix4x4()
    node.GetIJKToRASMatrix(matrix)
    ras = np.array([[matrix.GetElement(row, column) for column in range(4)] for row in range(4)])
    return np.diag([-1, -1, 1, 1]) @ ras


@pytest.mark.parametrize(("qform", "sform"), [(1, 1), (1, 2), (2, 1), (1, 4), (0, 2), (1, 0)])
def test_a_nifti_whose_qform_and_sform_differ_lies_where_slicer_puts_it(tmp_path, qform, sform):
    path = volume(tmp_path / "head.nii")
    data = bytearray(path.read_bytes())
    data[252:256] = np.array([qform, sform], "<i2").tobytes()
    rows = [[0, -2, 0, 30], [1.5, 0, 0, -40], [0, 0, 2.5, 50]]
    data[280:328] = np.array(rows, "<f4").tobytes()
    path.write_bytes(data)
    assert ImageFile(path).load().index_to_lps == pytest.approx(slicer_affine(path), abs=1e-5)


def test_a_2d_nrrd_lies_where_slicer_puts_it(tmp_path):
    image = SimpleITK.Image([20, 10], SimpleITK.sitkUInt8)
    image.SetSpacing([0.2, 0.3])
    image.SetOrigin([5, -7])
    image.SetDirection([0, -1, 1, 0])
    SimpleITK.WriteImage(image, str(path := tmp_path / "hand.nrrd"))
    assert ImageFile(path).load().index_to_lps == pytest.approx(slicer_affine(path))
