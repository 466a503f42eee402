"""Pages of figures that regenerate themselves, a section at a time."""

import argparse
import importlib
import os
import platform
import re
import sys
import time
import timeit
from pathlib import Path

import numpy as np

from Testing.benchmarks.lab import Lab


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def verdict(met):
    return "met" if met else "**not met**"


def seconds(work, *arguments, repeats=5):
    """The median time of a call, once kernels are compiled."""
    work(*arguments)
    return np.median(timeit.repeat(lambda: work(*arguments), number=1, repeat=repeats))


def hardware():
    import cpuinfo

    return f"{os.cpu_count()} cores ({cpuinfo.get_cpu_info()['brand_raw']}, {platform.system()})"


def regenerate(page, package, introduction, sections):
    """Run the sections named on the command line; each is a module of the package."""
    parser = argparse.ArgumentParser(description=f"Regenerate {page.name}.")
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(sections))
    parser.add_argument("--cache", type=Path, help="keep finished experiments in this folder")
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(sections):
        parser.error(f"no section {', '.join(unknown)}")
    lab = Lab(arguments.cache, arguments.threads)
    for name in arguments.sections or sections:
        start = time.perf_counter()
        text = importlib.import_module(f"{package}.{name}").section(lab)
        old = page.read_text(encoding="utf-8") if page.exists() else ""
        _, *parts = re.split(r"\n<!-- (\w+) -->\n", old)
        texts = dict(zip(parts[::2], parts[1::2], strict=True)) | {name: text}
        body = "".join(f"\n<!-- {key} -->\n{texts[key]}" for key in sections if key in texts)
        page.write_text(introduction + body, encoding="utf-8")
        print(f"{text}\n{name}: {time.perf_counter() - start:.0f} s", file=sys.stderr)
