"""The CPU tools that the benchmarks run beside ours."""

import os

import numpy as np
import PIL.Image

DLIB_ROWS = 800


class Dlib:
    """dlib's shape predictor on the whole picture, reading it as quickly as Pillow can."""

    def __init__(self, cases):
        import dlib

        self._dlib = dlib
        options = dlib.shape_predictor_training_options()
        options.cascade_depth, options.tree_depth, options.nu = 15, 4, 0.1
        options.oversampling_amount, options.oversampling_translation_jitter = 20, 0.05
        options.feature_pool_size, options.num_test_splits = 500, 20
        options.num_threads = os.cpu_count()
        pictures, shapes = [], []
        for case in cases:
            picture, box, zoom = self._read(case.image.path)
            pixels = (case.image.header().to_index(case.true_positions)[:, :2] + 0.5) * zoom - 0.5
            points = [dlib.point(*pixel) for pixel in np.rint(pixels).astype(int).tolist()]
            pictures.append(picture)
            shapes.append([dlib.full_object_detection(box, points)])
        self._predictor = dlib.train_shape_predictor(pictures, shapes, options)

    def _read(self, path):
        with PIL.Image.open(path) as file:
            zoom = DLIB_ROWS / file.height
            size = round(file.width * zoom), DLIB_ROWS
            file.draft("L", size)
            picture = np.asarray(file.convert("L").resize(size, PIL.Image.Resampling.BILINEAR))
        return picture, self._dlib.rectangle(0, 0, size[0] - 1, size[1] - 1), zoom

    def predict(self, path):
        """Continuous (i, j, k) indices in the file."""
        picture, box, zoom = self._read(path)
        pixels = np.array([(part.x, part.y) for part in self._predictor(picture, box).parts()])
        return np.pad((pixels + 0.5) / zoom - 0.5, ((0, 0), (0, 1)))


class Elastix:
    """Registers each atlas to a scan by rigid, affine and B-spline maps."""

    def __init__(self, atlases):
        import itk

        # ITK loads its modules on first use, which is no part of a scan's time.
        self._itk, self._method = itk, itk.ElastixRegistrationMethod
        self._maps = itk.ParameterObject.New()
        for kind in ("rigid", "affine", "bspline"):
            self._maps.AddParameterMap(self._maps.GetDefaultParameterMap(kind))
        self._atlases = [(self._read(case.image.path), case.true_positions) for case in atlases]

    def _read(self, path):
        return self._itk.imread(str(path), self._itk.F)

    def predict(self, path):
        """The median of the atlases' points, in LPS."""
        scan, carried = self._read(path), []
        for atlas, points in self._atlases:
            # A transform leads from the fixed image to the moving one, so the atlas is fixed.
            method = self._method.New(atlas, scan, parameter_object=self._maps)
            method.Update()
            transform = method.GetCombinationTransform()
            carried.append([list(transform.TransformPoint(point)) for point in points.tolist()])
        return np.median(carried, axis=0)
