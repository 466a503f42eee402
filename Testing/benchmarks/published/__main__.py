"""python -m Testing.benchmarks.published [SECTION...] [--cache DIR]"""

import argparse
import importlib
import re
import sys
import time
from pathlib import Path

from .experiments import Lab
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


def main():
    parser = argparse.ArgumentParser(description="Regenerate docs/published-results.md.")
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument("--cache", type=Path, help="keep finished experiments in this folder")
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"no section {', '.join(unknown)}")
    lab = Lab(arguments.cache, arguments.threads)
    for name in arguments.sections or SECTIONS:
        start = time.process_time()
        _replace_section(name, importlib.import_module(f"{__package__}.{name}").section(lab))
        print(f"{name}: {time.process_time() - start:.0f} s of CPU", file=sys.stderr)


def _replace_section(name, text):
    page = PAGE.read_text(encoding="utf-8") if PAGE.exists() else ""
    _, *parts = re.split(r"\n<!-- (\w+) -->\n", page)
    texts = dict(zip(parts[::2], parts[1::2], strict=True)) | {name: text}
    body = "".join(f"\n<!-- {key} -->\n{texts[key]}" for key in SECTIONS if key in texts)
    PAGE.write_text(INTRODUCTION + body, encoding="utf-8")


if __name__ == "__main__":
    main()
