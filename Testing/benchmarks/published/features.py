"""The feature comparison of the thesis's section 6.3."""

import numpy as np

from LandmarkFernsLib.evaluation.feature_quality import maximum_density, mdvv
from LandmarkFernsLib.evaluation.noise import noise_sensitivity, poisson_noise, rice_noise
from LandmarkFernsLib.features.binary_tests import DESCRIPTORS
from Testing.benchmarks.page import table

from .experiments import brain
from .page import BRAIN_CREDIT, panels, picture

# Tables 6.1 and 6.2 (head MRI, by axis), and the means of Tables 6.3 and 6.4 (Poisson, Rice).
PUBLISHED = {
    "GaussianTests": ((2091, 1699, 39), (20, 119, 30), (0.15, 0.20)),
    "GaussLBP": ((1884, 1550, 43), (48, 64, 45), (0.10, 0.07)),
    "BRIEF": ((2101, 1699, 43), (6, 329, 20), (16.04, 30.57)),
    "cuboidalBRIEF": ((2044, 1661, 31), (15, 77, 48), (0.24, 15.72)),
    "LBP": ((), (), ()),
}


def _quality(name):
    """The median MDVV and density along each axis, and the share of samples that repeat."""
    random, features, displacements = np.random.default_rng(0), [], []
    for case in brain()[0]:
        image = case.image
        # A tenth of the global pass's voters, which are every 64th voxel.
        indices = random.integers(image.size, size=(image.voxels.size // 640, 3))
        features.append(DESCRIPTORS[name](image.spacing).codes(image.voxels, indices))
        displacements.append(case.true_positions - image.to_lps(indices)[:, np.newaxis])
    features, displacements = np.concatenate(features), np.concatenate(displacements)
    _, sizes = np.unique(features, axis=0, return_counts=True)
    medians = [
        np.median(measure(features, displacements[..., axis]))
        for measure in (mdvv, maximum_density)
        for axis in range(3)
    ]
    return [*medians, sizes[sizes > 1].sum() / len(features), (sizes > 1).sum()]


def _noise(name):
    """The mean L1 distance and share of flipped tests, under Poisson and under Rice noise."""
    image = brain()[0][0].image
    clean = image.voxels * (100 / np.percentile(image.voxels, 99))
    indices = np.random.default_rng(0).integers(image.size, size=(20_000, 3))
    descriptor = DESCRIPTORS[name](image.spacing)
    noisy = poisson_noise(clean), rice_noise(clean, 0.1 * clean)
    changes = [noise_sensitivity(descriptor, clean, version, indices) for version in noisy]
    return [[c.distance.mean() for c in changes], [c.flipped.mean() for c in changes]]


def _cells(values, form=".0f"):
    return " / ".join(format(value, form) for value in values)


def section(lab):
    quality = {name: lab.result(f"quality {name}", _quality, name) for name in PUBLISHED}
    noise = {name: lab.result(f"noise {name}", _noise, name) for name in PUBLISHED}
    quality_rows = [
        (name, _cells(PUBLISHED[name][0]), _cells(q[:3]), _cells(PUBLISHED[name][1]),
         _cells(1000 * q[3:6]), f"{q[6]:.1%} in {q[7]:.0f}")
        for name, q in quality.items()
    ]  # fmt: skip
    noise_rows = [
        (name, _cells(PUBLISHED[name][2], ".2f"), _cells(distance, ".2g"), _cells(flipped, ".1%"))
        for name, (distance, flipped) in noise.items()
    ]
    figure, (axes,) = panels(1)
    for shift, kind in enumerate(("Poisson", "Rice")):
        flipped = [100 * values[1, shift] for values in noise.values()]
        axes.barh(np.arange(len(noise)) + 0.4 * shift - 0.2, flipped, 0.4, label=kind)
    axes.set_yticks(range(len(noise)), noise)
    axes.set(xlabel="tests flipped by noise (%)")
    axes.legend()
    quality_header = (
        "Feature",
        "MDVV, thesis",
        "Ours (mm²)",
        "Density x 1000, thesis",
        "Ours",
        "Samples in groups",
    )
    return f"""\
## Features (section 6.3)

{BRAIN_CREDIT} We take a tenth of the global pass's voters from the 20 training scans, and the
descriptors of section 6.3.1. The thesis's figures are for its head MRI, along X / Y / Z in units
that it does not state; ours are along L / P / S. `GaussianTests` is Donner's feature.

{table(quality_header, quality_rows)}

As in the thesis, GaussLBP has the best MDVV and density of its four features along most axes, and
cuboids beat single voxels. Pauly's LBP, which the thesis leaves out, is better still. Neither
measure says much about landmarks, though. Both see only feature vectors that occur twice or more
(the last column: their share of the samples, and the number of groups), so they ignore every voxel
that a descriptor tells apart from all others. That may be why GaussLBP won them in the thesis and
then located landmarks badly.

For noise we take one `brain` scan, scaled to 100 at its 99th percentile, where the thesis has a
synthetic volume that it does not describe. Poisson noise treats the intensities as counts; Rice
noise has a deviation of a tenth of the intensity. Each cell is Poisson / Rice.

{table(("Feature", "Mean L1 change, thesis", "Ours", "Tests flipped"), noise_rows)}

{picture(figure, "noise", "The share of each descriptor's tests that noise flips")}

Cuboids are steadier than single voxels under both kinds of noise, as published. The size of the
thesis's L1 changes does not reproduce: one flipped top bit of a 32-bit code is a change of 2 x 10⁹,
so a mean of 16 is possible only if next to no test flips. The share of flipped tests is the measure
that compares across descriptors.
"""
