"""The commands and their options."""

import argparse
from typing import Any, NoReturn

from .. import __version__
from ..core.settings import EFFORTS, METHODS
from .terminal import Exit

_DATA_HELP = "folders of images with their point files, case tables, or .tps files"
_STATUSES = "Exit status: 0 done, 1 some inputs failed, 2 nothing could run, 130 interrupted."


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(Exit.NOTHING_RAN, f"{self.prog}: {message}; see {self.prog} --help\n")


def _assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals or not name.strip():
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return name.strip(), value.strip()


def _folds(text: str) -> int | str:
    return int(text) if text.isdecimal() else text.lower()


_OPTIONS: dict[str, dict[str, Any]] = {
    "--method": {"default": "auto", "metavar": "NAME", "help": f"one of {', '.join(METHODS)}"},
    "--set": {
        "action": "append",
        "type": _assignment,
        "default": [],
        "metavar": "NAME=VALUE",
        "help": "override a parameter of the method; an unknown name lists the known ones",
    },
    "--effort": {
        "choices": EFFORTS,
        "default": EFFORTS[0],
        "help": "high is slower, for the best accuracy",
    },
    "--seed": {"type": int, "default": 0, "metavar": "N", "help": "of the random choices"},
    "--template": {
        "metavar": "FILE",
        "help": "names and order of the points, with measurements and a frame",
    },
    "--tolerance": {
        "type": float,
        "metavar": "LENGTH",
        "help": "the largest radius that is still ok, in mm (if uncalibrated, image coordinates)",
    },
    "--format": {
        "choices": ("mrk.json", "fcsv", "tps"),
        "help": "of the point files; tps adds landmarks.tps",
    },
    "--report": {"action": "store_true", "help": "also write report.html"},
    "--overwrite": {
        "action": "store_true",
        "help": "replace even files that a person made or edited",
    },
    "--threads": {"type": int, "metavar": "N", "help": "by default, one for each core"},
    "--scheduler": {"metavar": "ADDRESS", "help": "compute on this Dask cluster"},
    "--frame": {
        "choices": ("lps", "ras", "pixels-down", "pixels-up"),
        "type": str.lower,
        "help": "what coordinates mean in point files that do not say",
    },
}
_IMAGE_OPTIONS: dict[str, dict[str, Any]] = {
    "--pixel-size": {"type": float, "metavar": "MM", "help": "calibrates the images"},
    "--series": {"help": "number, description or UID of the series to take from DICOM folders"},
    "--stack": {
        "choices": ("ascending", "descending"),
        "help": "read folders of numbered slices as volumes; needs --pixel-size",
    },
    "--slice-spacing": {"type": float, "metavar": "MM", "help": "of a stack, if not --pixel-size"},
}


def build_parser() -> argparse.ArgumentParser:
    """The whole command line."""
    parser = _Parser(
        prog="landmarkferns",
        description="Learn anatomical landmarks from a few scans, and place them on the rest.",
        epilog=_STATUSES,
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, options: str, images: bool = True) -> _Parser:
        description = f"{summary[0].upper()}{summary[1:]}."
        own = commands.add_parser(name, help=summary, description=description, epilog=_STATUSES)
        for option in options.split():
            own.add_argument(option, **_OPTIONS[option])
        group = own.add_argument_group("reading images")
        for option, details in _IMAGE_OPTIONS.items() if images else ():
            group.add_argument(option, **details)
        return own

    demo = command("demo", "train and predict on generated phantoms", "--threads", images=False)
    demo.add_argument(
        "-o", "--output", default="landmarkferns-demo", metavar="DIR", help="for its files"
    )

    options = "--method --set --effort --seed --template --frame --threads"
    train = command("train", "learn from annotated scans", options)
    train.add_argument("data", nargs="+", metavar="DATA", help=_DATA_HELP)
    train.add_argument("-o", "--output", required=True, metavar="MODEL", help="such as skull.lfm")

    options = "--format --report --tolerance --template --overwrite --threads --scheduler"
    predict = command("predict", "place the landmarks on new scans", options)
    predict.add_argument("model", metavar="MODEL")
    predict.add_argument("images", nargs="+", metavar="IMAGE_OR_FOLDER")
    predict.add_argument(
        "-o", "--output", required=True, metavar="DIR", help="for points and tables"
    )
    predict.set_defaults(format="mrk.json")

    options = "--format --report --template --overwrite --threads"
    export = command("export", "rebuild a folder's tables from its point files", options)
    export.add_argument("folder", metavar="DIR")
    export.add_argument("--model", help="gives its template and orientation to a study folder")

    options = "--tolerance --template --frame --overwrite --threads"
    evaluate = command("evaluate", "compare predictions with a person's points", options)
    evaluate.add_argument("model", metavar="MODEL")
    evaluate.add_argument("data", nargs="+", metavar="DATA", help=_DATA_HELP)
    evaluate.add_argument("-o", "--output", metavar="DIR", help="for tables and report.html")

    options = f"--set --effort --seed {options} --scheduler"
    crossval = command("crossval", "compare methods and settings on your own data", options)
    crossval.add_argument("data", nargs="+", metavar="DATA", help=_DATA_HELP)
    crossval.add_argument("-o", "--output", metavar="DIR", help="for tables and report.html")
    crossval.add_argument(
        "--folds", type=_folds, default=5, metavar="K", help="5 by default; loo leaves one out"
    )
    crossval.add_argument("--method", default="auto", metavar="A,B", help="methods to compare")
    grid: dict[str, Any] = {"metavar": "NAME=V1,V2", "help": "values of a parameter to compare"}
    crossval.add_argument("--grid", **_OPTIONS["--set"] | grid)

    check = command("check", "find annotation mistakes", "--seed --template --frame --threads")
    check.add_argument("data", nargs="+", metavar="DATA", help=_DATA_HELP)

    info = command("info", "describe a model", "", images=False)
    info.add_argument("model", metavar="MODEL")

    convert = command(
        "convert", "convert a point file by extension", "--template --frame --overwrite"
    )
    convert.add_argument("source", metavar="IN")
    convert.add_argument("target", metavar="OUT")
    convert.add_argument("--image", help="the points' image, if it does not lie beside them")
    return parser
