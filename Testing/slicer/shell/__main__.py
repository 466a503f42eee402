"""A Slicer of its own: `python -m Testing.slicer.shell MODULE_FILE CODE`."""

import os
import sys
from pathlib import Path

from . import application

application.start()

from .window import Window, load_module, make_views

module = load_module(Path(sys.argv[1]))
exec(sys.argv[2], {"module": module, "window": Window(module, make_views())})
sys.stdout.flush()
os._exit(0)
