"""python -m Testing.benchmarks.published [SECTION...] [--cache DIR]"""

from Testing.benchmarks.page import regenerate

from .page import PAGE

SECTIONS = ("synthetic", "features", "ferns", "forests", "timing")

INTRODUCTION = """\
# Published results, and ours

The [published methods](methods.md) beside the figures of M. Trapp's thesis (2013) and of Štern,
Ebner and Urschler (2016). Neither paper's data is available to us in full, so compare the order of
the methods first and the figures second. Errors are Euclidean distances unless called LAD.

    python -m Testing.benchmarks.published            # this whole page
    python -m Testing.benchmarks.published timing     # one section

The sections are `synthetic`, `features`, `ferns`, `forests` and `timing`. `LANDMARKFERNS_DATA`
names the folder of real scans. With `--cache DIR`, finished experiments are kept there and not run
again. Our defaults were chosen on the training folders, on other phantoms than these and, for the
forests, on the nine hands, which have no separate test set.
"""


if __name__ == "__main__":
    regenerate(PAGE, __package__, INTRODUCTION, SECTIONS)
