"""What the Slicer module's demo button needs."""

from pathlib import Path

from .. import __version__, api, phantoms
from ..core.progress import Progress, silent, tracked
from ..files.images import write_image
from .tasks import Voxels

_DEMO_CASES = 8
_PRACTICE_CASES = 8


def prepare(folder: Path, progress: Progress = silent) -> tuple[Path, Voxels]:
    """A model of the phantom head, a head that it has not seen, and a study for practice."""
    model = folder / __version__ / "phantom-head.lfm"
    if not model.exists():
        seeds = tracked(range(_DEMO_CASES), "Making phantoms", _DEMO_CASES, progress)
        cases = [phantoms.head(seed) for seed in seeds]
        api.train(cases, template=phantoms.HEAD_TEMPLATE, progress=progress).save(model)
    for n in tracked(range(1, _PRACTICE_CASES + 1), "Saving", _PRACTICE_CASES, progress):
        if not (path := folder / "practice" / f"head{n}.nrrd").exists():
            write_image(path, phantoms.head(200 + n).image.load())
    image = phantoms.head(100).image.load()
    return model, Voxels(image.voxels, image.index_to_lps, image.mm_per_unit)
