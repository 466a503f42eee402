"""Slice views with Slicer's own logic, markups widgets and mouse handling."""

import numpy as np
import slicer
import vtk
from vtk.util.numpy_support import vtk_to_numpy

NAMES = ("Red", "Green", "Yellow")


class SliceView:
    """As qMRMLSliceView. Unless it is `drawn`, it needs no OpenGL."""

    def __init__(self, name, size=(400, 400), drawn=False):
        application_logic = slicer.app.applicationLogic()
        self.logic = slicer.vtkMRMLSliceLogic()
        self.logic.SetMRMLApplicationLogic(application_logic)
        self.logic.SetMRMLScene(slicer.mrmlScene)
        self.node = slicer.mrmlScene.GetSingletonNode(name, "vtkMRMLSliceNode")
        self.logic.SetSliceNode(self.node)
        application_logic.GetSliceLogics().AddItem(self.logic)

        self._window = vtk.vtkRenderWindow() if drawn else vtk.vtkGenericOpenGLRenderWindow()
        if not drawn:
            self._window.SetReadyForRendering(False)
        self._window.SetOffScreenRendering(True)
        self._window.SetSize(*size)
        self._renderer = vtk.vtkRenderer()
        self._renderer.GetActiveCamera().ParallelProjectionOn()
        self._window.AddRenderer(self._renderer)
        self._interactor = vtk.vtkGenericRenderWindowInteractor()
        self._interactor.SetRenderWindow(self._window)
        self._interactor.SetInteractorStyle(vtk.vtkInteractorStyleUser())
        self._interactor.EnableRenderOff()
        self._interactor.Enable()
        self._image = vtk.vtkActor2D()
        self._image.SetMapper(vtk.vtkImageMapper())
        self._image.GetMapper().SetColorWindow(255)
        self._image.GetMapper().SetColorLevel(127.5)
        self._image.GetProperty().SetDisplayLocationToBackground()
        self._renderer.AddViewProp(self._image)

        factory = slicer.vtkMRMLSliceViewDisplayableManagerFactory.GetInstance()
        factory.SetMRMLApplicationLogic(application_logic)
        if not factory.IsDisplayableManagerRegistered("vtkMRMLMarkupsDisplayableManager"):
            factory.RegisterDisplayableManager("vtkMRMLMarkupsDisplayableManager")
        self._managers = slicer.vtkMRMLDisplayableManagerGroup()
        self._managers.Initialize(factory, self._renderer)
        self._managers.SetMRMLDisplayableNode(self.node)
        self._mouse = slicer.vtkMRMLSliceViewInteractorStyle()
        self._mouse.SetSliceLogic(self.logic)
        self._mouse.SetDisplayableManagers(self._managers)
        self._mouse.SetInteractor(self._interactor)
        self._size = size
        self.resize()

    def resize(self):
        """Closing a scene resets the node; Slicer's view then gives it its size again."""
        self.logic.ResizeSliceNode(*self._size)

    def pixel_of(self, world_ras):
        """Where a position is drawn, and how far it is from the slice."""
        to_pixels = np.linalg.inv(slicer.util.arrayFromVTKMatrix(self.node.GetXYToRAS()))
        return (to_pixels @ [*world_ras, 1])[:3]

    def send(self, event, world_ras):
        x, y, _ = np.rint(self.pixel_of(world_ras)).astype(int)
        self._interactor.SetEventPosition(x, y)
        self._interactor.InvokeEvent(f"{event}Event")

    def click(self, world_ras, button="Left"):
        """Scroll to the position's slice, and click there."""
        self.node.JumpSliceByOffsetting(*world_ras)
        for event in ("MouseMove", f"{button}ButtonPress", f"{button}ButtonRelease"):
            self.send(event, world_ras)

    def drag(self, start, end, button="Left", between_steps=lambda: None):
        self.node.JumpSliceByOffsetting(*start)
        self.send("MouseMove", start)
        self.send(f"{button}ButtonPress", start)
        for position in np.linspace(start, end, 4)[1:]:
            self.send("MouseMove", position)
            between_steps()
        self.send(f"{button}ButtonRelease", end)

    def picture(self):
        """The view as RGB rows, from the top."""
        connection = self.logic.GetImageDataConnection()
        self._image.GetMapper().SetInputConnection(connection)
        self._image.SetVisibility(bool(connection))
        self._window.Render()
        grabber = vtk.vtkWindowToImageFilter()
        grabber.SetInput(self._window)
        grabber.ReadFrontBufferOff()
        grabber.Update()
        pixels = vtk_to_numpy(grabber.GetOutput().GetPointData().GetScalars())
        return pixels.reshape(self._size[1], self._size[0], 3)[::-1].copy()
