"""The binary descriptors of Trapp's chapter 3, with the settings of section 6.3.1.

Each is a random list of box pairs. The functions that draw one take `spacing`, the voxel's two or
three sides along (i, j, k) in the unit of the lengths, and `seed`, a number or a numpy generator.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..core.checks import require
from .summed_area import SummedAreaTable, boxes_around, require_pairs

Seed = int | np.random.Generator | None
Lengths = Sequence[float]

_BRIEF_CODES = (8,) * 10 + (16,) * 10 + (32,) * 10
_ISOTROPIC = (1.0, 1.0, 1.0)


@dataclass(frozen=True)
class Descriptor:
    """Binary tests around a voxel.

    Attributes:
        pairs: int16 [tests, 12]; a test is 1 where the first box is darker than the second.
        code_lengths: How many successive tests make up each decimal code.
    """

    pairs: np.ndarray
    code_lengths: tuple[int, ...]

    def __post_init__(self) -> None:
        require_pairs(self.pairs)
        require(all(0 < length <= 32 for length in self.code_lengths), "a code has 1 to 32 bits")
        require(sum(self.code_lengths) == len(self.pairs) > 0, "the codes must use every test")

    def bits(self, image: np.ndarray | SummedAreaTable, indices: np.ndarray) -> np.ndarray:
        """The tests at rows of (i, j[, k]), as uint8 [voxels, tests]. A table can be reused."""
        table = image if isinstance(image, SummedAreaTable) else SummedAreaTable(image)
        return table.compare(self.pairs, indices)

    def codes(self, image: np.ndarray | SummedAreaTable, indices: np.ndarray) -> np.ndarray:
        """The published feature vector, int64 [voxels, codes], lowest bit first (Eq 3.4 to 3.7)."""
        powers = np.concatenate([1 << np.arange(n, dtype=np.int64) for n in self.code_lengths])
        starts = np.cumsum([0, *self.code_lengths[:-1]])
        return np.add.reduceat(self.bits(image, indices) * powers, starts, axis=1)


def LBP(  # noqa: N802
    spacing: Lengths = _ISOTROPIC, seed: Seed = 0, scales: Lengths = (5, 10, 20), tests: int = 26
) -> Descriptor:
    """Pauly et al.: at each scale, one code of asymmetric cuboids against a central one."""
    random, shape = np.random.default_rng(seed), (len(scales) * tests, 2, len(spacing))
    scale = np.repeat(scales, tests)[:, np.newaxis, np.newaxis]
    centres, sides = random.uniform(-2, 2, shape), random.uniform(0, 2, shape)
    centres[:, 1], sides[:, 1] = 0, 1
    return _descriptor(centres * scale, sides * scale, spacing, (tests,) * len(scales))


def GaussLBP(  # noqa: N802
    spacing: Lengths = _ISOTROPIC,
    seed: Seed = 0,
    sigma: float = 10,
    half_side: float = 3,
    tests: int = 100,
) -> Descriptor:
    """Cuboids at Gaussian offsets against the voxel itself (Eq 3.5)."""
    random, shape = np.random.default_rng(seed), (tests, 2, len(spacing))
    centres, sides = random.normal(0, sigma, shape), random.uniform(0, 2 * half_side, shape)
    centres[:, 1] = sides[:, 1] = 0
    return _descriptor(centres, sides, spacing, (1,) * tests)


def GaussianBinaryTests(  # noqa: N802
    spacing: Lengths = _ISOTROPIC, seed: Seed = 0, sigma: float = 10, tests: int = 100
) -> Descriptor:
    """Donner et al.: single voxels at Gaussian offsets against the voxel itself."""
    return GaussLBP(spacing, seed, sigma, 0, tests)


def cuboidalBRIEF(  # noqa: N802
    spacing: Lengths = _ISOTROPIC,
    seed: Seed = 0,
    sigmas: Lengths = (5,),
    half_side: float = 3,
    code_lengths: Sequence[int] = _BRIEF_CODES,
) -> Descriptor:
    """Pairs of cuboids at Gaussian offsets (Eq 3.7). The codes take turns among the `sigmas`."""
    random, shape = np.random.default_rng(seed), (sum(code_lengths), 2, len(spacing))
    sigma = np.repeat(np.resize(sigmas, len(code_lengths)), code_lengths)
    centres = random.normal(0, sigma[:, np.newaxis, np.newaxis], shape)
    return _descriptor(centres, random.uniform(0, 2 * half_side, shape), spacing, code_lengths)


def BRIEF(  # noqa: N802
    spacing: Lengths = _ISOTROPIC,
    seed: Seed = 0,
    sigmas: Lengths = (5,),
    code_lengths: Sequence[int] = _BRIEF_CODES,
) -> Descriptor:
    """Calonder et al.: pairs of single voxels at Gaussian offsets (Eq 3.6)."""
    return cuboidalBRIEF(spacing, seed, sigmas, 0, code_lengths)


def _descriptor(
    centres: np.ndarray, sides: np.ndarray, spacing: Lengths, code_lengths: Sequence[int]
) -> Descriptor:
    require(len(spacing) in (2, 3) and min(spacing) > 0, "spacing must be 2 or 3 positive lengths")
    voxel = np.asarray(spacing, float)
    # A box reaches from the centre of its first voxel to that of its last.
    boxes = boxes_around(centres / voxel, sides / voxel + 1)
    return Descriptor(boxes.reshape(-1, 12), tuple(map(int, code_lengths)))


DESCRIPTORS: dict[str, Callable[..., Descriptor]] = {
    "GaussianTests": GaussianBinaryTests,
    "GaussLBP": GaussLBP,
    "BRIEF": BRIEF,
    "cuboidalBRIEF": cuboidalBRIEF,
    "LBP": LBP,
}
"""By the names that the `feature` parameter takes."""
