"""Entry script that runs pip, and ends it when standard input closes: on Cancel, or with Slicer."""

import os
import runpy
import sys
import threading


def _exit_when_closed(descriptor: int) -> None:
    os.read(descriptor, 1)
    os._exit(1)


if __name__ == "__main__":
    del sys.path[0]  # This folder's modules must not hide pip's.
    threading.Thread(target=_exit_when_closed, args=(os.dup(0),), daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    runpy.run_module("pip", run_name="__main__", alter_sys=True)
