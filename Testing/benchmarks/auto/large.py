"""Very large volumes: time beside reading, and memory. Needs a quiet machine."""

import os
import tempfile
from pathlib import Path

import numpy as np
import SimpleITK

import LandmarkFernsLib as lf
from LandmarkFernsLib.files.images import write_image
from Testing.benchmarks.commands import measure
from Testing.benchmarks.enlarging import enlarged, whole_body
from Testing.benchmarks.page import hardware, seconds, table, verdict
from Testing.interface.helpers import write_cases


def _prediction_row(title, folder, case):
    path, model = folder / "scan.nii.gz", lf.load(folder / "model.lfm")
    write_image(path, case.image)
    error = np.linalg.norm(model.predict(path).best_guess - case.true_positions, axis=1).mean()
    ours, reading = (
        seconds(work, path, repeats=3) for work in (model.predict, SimpleITK.ReadImage)
    )
    peak = measure("predict model.lfm scan.nii.gz -o found", folder)[2]
    allowed = 3 * case.image.voxels.nbytes / 1e6 + 400
    return (
        title,
        f"{error:.2f} mm",
        f"{ours:.2f} s",
        f"{reading:.2f} s",
        f"{ours / reading:.2f} ({verdict(ours <= 1.5 * reading)})",
        f"{peak:.0f} of {allowed:.0f} MB ({verdict(peak <= allowed)})",
    )


def _body(folder):
    cases = map(whole_body, range(5))
    write_cases(folder / "cases", (next(cases) for _ in range(4)))
    lf.train(folder / "cases").save(folder / "model.lfm")
    return _prediction_row("256 x 256 x 950, 57 landmarks", folder, next(cases))


def _head(folder):
    cases = (enlarged(lf.phantoms.head(seed), (512,) * 3) for seed in range(6))
    five = write_cases(folder / "five", (next(cases) for _ in range(5)))
    (folder / "twenty").mkdir()
    for copy in range(4):
        for path in five.iterdir():
            os.link(path, folder / "twenty" / f"{copy}{path.name}")
    trainings = [measure(f"train {name} -o model.lfm", folder) for name in ("five", "twenty")]
    return _prediction_row("512 cubed, 12 landmarks", folder, next(cases)), trainings


def section(lab):
    with tempfile.TemporaryDirectory() as body, tempfile.TemporaryDirectory() as head:
        body_row, (head_row, (five, twenty)) = _body(Path(body)), _head(Path(head))
    header = "Volume", "Mean error", "Predict", "`ReadImage`", "Ratio (target 1.5)", "Peak memory"
    return f"""\
## Large volumes

Enlarged phantoms of 16 bits in the usual pose, as `.nii.gz`, on {hardware()}. Memory is that of a
whole `predict` process, against three times the voxels' bytes plus 400 MB.

{table(header, [body_row, head_row])}

Training on 5 volumes of 512 cubed takes {five[0]:.0f} s and {five[2]:,.0f} MB; on 20 (four copies of each),
{twenty[0]:.0f} s and {twenty[2]:,.0f} MB. Each thread holds one scan at a time.
"""
