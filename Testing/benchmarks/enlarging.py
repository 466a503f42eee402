"""Large volumes, quickly."""

from dataclasses import replace

import numpy as np
import SimpleITK

import LandmarkFernsLib as lf
from LandmarkFernsLib.core.geometry import make_affine


def enlarged(case, size):
    """On a finer grid of int16, with fresh noise so that it compresses no better than a scan."""
    image, size = case.image.load(), np.array(size)
    steps = image.size / size
    source = SimpleITK.GetImageFromArray(image.voxels.astype(np.float32))
    grid = {"outputOrigin": ((steps - 1) / 2).tolist(), "outputSpacing": steps.tolist()}
    finer = SimpleITK.Resample(source, size.tolist(), **grid, useNearestNeighborExtrapolator=True)
    voxels = SimpleITK.GetArrayViewFromImage(finer).astype(np.int16)
    voxels += np.random.default_rng(0).integers(16, size=voxels.shape, dtype=np.int16)
    affine = image.index_to_lps @ make_affine(np.diag(steps), (steps - 1) / 2)
    return replace(case, image=lf.Image(voxels, affine, image.mm_per_unit))


def whole_body(seed):
    """256 x 256 x 950, with 57 landmarks."""
    return enlarged(lf.phantoms.body(seed, (96, 96, 356)), (256, 256, 950))
