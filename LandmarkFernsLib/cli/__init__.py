"""The `landmarkferns` command. Nothing heavy is imported until the arguments are understood."""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from io import TextIOWrapper

from ..core.errors import LandmarkFernsError
from .parser import build_parser
from .terminal import Exit, Terminal


def run(arguments: Sequence[str] | None = None, terminal: Terminal | None = None) -> int:
    """Carry out a command line, and return its exit status."""
    options = build_parser().parse_args(arguments)
    terminal = terminal or Terminal()
    try:
        from . import commands

        return int(getattr(commands, options.command)(options, terminal))
    except BaseException as error:
        # Compiled code may turn a KeyboardInterrupt into some other error on its way out.
        if terminal.interrupted or isinstance(error, KeyboardInterrupt):
            terminal.warn("Interrupted.")
            return Exit.INTERRUPTED
        if not isinstance(error, LandmarkFernsError | OSError | MemoryError):
            raise
        terminal.warn(f"landmarkferns: {str(error) or 'there is not enough memory'}")
        return Exit.NOTHING_RAN


def main() -> int:
    """Run as a program of its own."""
    # Our own threads fill the cores, and `--threads` should mean what it says.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    terminal = Terminal()
    signal.signal(signal.SIGINT, terminal.interrupt)
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    status = run(terminal=terminal)
    if status == Exit.INTERRUPTED:
        # Files are written on this thread, which has cleaned up. Others may compile for long.
        with suppress(OSError):
            sys.stdout.flush()
        os._exit(status)
    gc.freeze()  # Collecting numba's objects at exit would take a tenth of a short run.
    return status
