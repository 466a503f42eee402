"""Table 1 and Figure 2 of Stern et al."""

from dataclasses import replace
from functools import cache

import numpy as np
import PIL.Image

from LandmarkFernsLib.core.geometry import make_affine
from LandmarkFernsLib.core.image import Image
from LandmarkFernsLib.methods.storage import pack, unpack
from Testing.benchmarks.page import table, verdict

from .experiments import distances, real_cases
from .page import cumulative, panels, picture

ROWS = 625
# The median and 90th percentile in mm, and the errors above 10 and 20 mm among 44,400.
PUBLISHED = {
    "gRRF": (4.42, 11.04, 5569, 971),
    "wgRRF": (3.67, 8.51, 2709, 261),
    "saRRF": (1.24, 3.46, 1016, 881),
    "plRRF": (0.87, 25.98, 5163, 4903),
    "lgRRF": (0.82, 3.05, 2155, 2024),
    "swRRF": (0.81, 2.64, 883, 702),
}


@cache
def hands():
    return [replace(case, image=_with_rows(case.image.load())) for case in real_cases("hand")]


def _with_rows(image):
    size = np.array([round(image.size[0] * ROWS / image.size[1]), ROWS, 1])
    picture = PIL.Image.fromarray(image.voxels[0].astype(np.float32))
    pixels = np.asarray(picture.resize(size[:2].tolist(), PIL.Image.Resampling.BILINEAR))
    factors = image.size / size
    to_original = make_affine(np.diag(factors), (factors - 1) / 2)
    return Image(pixels, image.index_to_lps @ to_original, image.mm_per_unit)


def _left_out(lab, method, number):
    """The errors on one hand. gRRF and wgRRF differ only in voting, so they share a forest."""
    cases = list(hands())
    tested = cases.pop(number)
    models = [lab.train(cases, method)]
    if method == "gRRF":
        (stage,) = unpack(models[0])
        models.append(pack(models[0].info, [replace(stage, votes="weighted")]))
    return [distances(lab.misses(model, [tested]))[0] for model in models]


def _leave_one_out(lab, method):
    folds = range(len(hands()))
    return np.stack([lab.result(f"hand {method} {n}", _left_out, lab, method, n) for n in folds], 1)


def _ceph(lab):
    model = lab.train(real_cases("ceph/train"), "swrrf")
    return distances(lab.misses(model, real_cases("ceph/test")))


def _row(name, errors):
    median, ninetieth, *outliers = PUBLISHED[name]
    return (
        name,
        f"{median:.2f} / {ninetieth:.2f}",
        " / ".join(f"{value:.2f}" for value in np.percentile(errors, (50, 90))),
        " / ".join(f"{count / 44_400:.1%}" for count in outliers),
        " / ".join(f"{(errors > limit).mean():.1%}" for limit in (10, 20)),
    )


def _ranking(counts):
    return ", ".join(sorted(counts, key=counts.get))


def section(lab):
    errors = {}
    errors["gRRF"], errors["wgRRF"] = _leave_one_out(lab, "gRRF")
    for method in ("lgRRF", "plRRF", "swRRF", "saRRF"):
        (errors[method],) = _leave_one_out(lab, method)
    errors = {name: errors[name] for name in PUBLISHED}
    ceph = lab.result("ceph swRRF", _ceph, lab)
    figure, (near, far) = panels(2)
    cumulative(near, "Accuracy", errors, 5)
    cumulative(far, "Reliability", errors, 30)
    far.set_ylim(0.7, 1.005)
    median, count = np.median(errors["swRRF"]), errors["swRRF"].size
    ours, local = ((errors[name] > 10).sum() for name in ("swRRF", "plRRF"))
    header = "", "Median / 90%, paper", "Ours (mm)", "Above 10 / 20 mm, paper", "Ours"
    targets = [
        ("A median of at most 1.2 mm on `hand`", f"{median:.2f} mm", median <= 1.2),
        ("At most half of plRRF's errors above 10 mm", f"{ours} to {local}", 2 * ours <= local),
        ("A mean of at most 2.0 mm on `ceph`", f"{ceph.mean():.2f} mm", ceph.mean() <= 2),
    ]
    return f"""\
## The six forests (Štern et al., Table 1)

`hand`: nine radiographs of the Digital Hand Atlas with the 37 points of Payer et al., at {ROWS}
rows and with the wrist taken as 50 mm. We leave one out, so each forest learns from 8 images where
the paper's learn from 200, and one error is {1 / count:.1%} of our {count}. wgRRF and saRRF are
reconstructions.

{table(header, [_row(*item) for item in errors.items()])}

{picture(figure, "forests", "Cumulative errors of the six forests on the hands")}

From the fewest errors above 10 mm to the most, the paper has
{_ranking({n: PUBLISHED[n][2] for n in errors})}, and we have
{_ranking({n: (e > 10).sum() for n, e in errors.items()})}. Eight images show the wide features few
of the ways in which a hand can lie, so expect more outliers here than in the paper.

{table(("Our target for swRRF", "Result", ""), [(a, b, verdict(met)) for a, b, met in targets])}

`ceph` is the ISBI 2015 challenge (Wang et al., 2016): 150 training and 127 test images. swRRF's
median there is {np.median(ceph):.2f} mm, and {(ceph > 10).mean():.1%} of its errors are above 10
mm.
"""
