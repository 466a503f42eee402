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


def elastix(atlases, case):
    """The median of the atlases' points, each carried over by rigid, affine and B-spline maps."""
    import itk

    maps = itk.ParameterObject.New()
    for kind in ("rigid", "affine", "bspline"):
        maps.AddParameterMap(maps.GetDefaultParameterMap(kind))
    moving, carried = itk.imread(str(case.image.path), itk.F), []
    for atlas in atlases:
        fixed = itk.imread(str(atlas.image.path), itk.F)
        method = itk.ElastixRegistrationMethod.New(fixed, moving, parameter_object=maps)
        method.Update()
        transform = method.GetCombinationTransform()
        carried.append([list(transform.TransformPoint(p)) for p in atlas.true_positions.tolist()])
    return np.median(carried, axis=0)
