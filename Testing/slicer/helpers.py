import numpy as np
import slicer
import vtk

from LandmarkFernsLib.files.images import write_image


def load_volume(case, folder):
    """Through Slicer's own reader."""
    write_image(path := folder / f"{case.name}.nrrd", case.image.load())
    return slicer.modules.volumes.logic().AddArchetypeVolume(str(path), case.name, 4)


def add_points(landmarks, name="F"):
    """A list as a person makes it in plain Slicer."""
    node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLMarkupsFiducialNode", name)
    for point in landmarks:
        node.AddControlPoint(*np.multiply(point.position, (-1, -1, 1)), point.label)
    return node


def add_transform(degrees=30, shift=(12, -7, 0)):
    motion = vtk.vtkTransform()
    motion.Translate(shift)
    motion.RotateZ(degrees)
    node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLLinearTransformNode")
    node.SetMatrixTransformToParent(motion.GetMatrix())
    return node


def world_positions(node):
    return slicer.util.arrayFromMarkupsControlPoints(node, world=True)


def mean_error(found, truth):
    return np.linalg.norm(found.positions - truth.positions, axis=1).mean()


def nodes(kind):
    found = slicer.util.getNodesByClass(f"vtkMRML{kind}Node")
    return [node for node in found if not node.GetHideFromEditors() or "Markups" in kind]
