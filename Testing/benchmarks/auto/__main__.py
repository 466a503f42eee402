"""python -m Testing.benchmarks.auto [SECTION...] [--cache DIR]"""

from Testing.benchmarks.page import regenerate
from Testing.shared_data import REPOSITORY

SECTIONS = (
    *("accuracy", "effort", "hard_scans", "training"),
    *("speed", "large", "elastix", "growth", "features"),
)

INTRODUCTION = f"""\
# Benchmarks

The default method, `auto`, with the same settings on every set. The
[published methods](published-results.md) have a page of their own.

    pip install ".[benchmark]"
    python -m Testing.benchmarks.auto             # this whole page
    python -m Testing.benchmarks.auto accuracy    # one section

The sections are {", ".join(f"`{name}`" for name in SECTIONS)}.
One that is missing below has not been measured.
`LANDMARKFERNS_DATA` names the folder of scans. Settings were chosen by cross-validation on the
training folders; `hand` has no other. There is no CBCT or AC-PC benchmark yet.

| Set | Scans | Points | Train / test | Source |
| --- | --- | --- | --- | --- |
| `ceph` | Lateral cephalograms, 0.1 mm | 19, the mean of two clinicians | 150 / 127 | ISBI 2015 challenge (Wang et al. 2016): test1, less 23 repeated images |
| `hand` | Hand radiographs, wrists scaled to 50 mm | 37, placed by people | 9, leave one out | Digital Hand Atlas; points from Payer et al. |
| `brain` | T1 MRI, 2 mm | 16, model-labelled: centroids of an automatic segmentation | 20 / 20 | IXI (CC BY-SA 3.0) |
| `mouse` | Micro-CT, 0.141 mm, in any orientation | 45, placed by people | 21 / 20 | Maga et al. 2017 |
| `photos` | Fly wings, 632 x 480 | 12 | 29 / 29 | David Houle, Morphbank, through ml-morph |
"""

if __name__ == "__main__":
    regenerate(REPOSITORY / "docs" / "benchmarks.md", __package__, INTRODUCTION, SECTIONS)
