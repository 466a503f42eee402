"""A Slicer of its own: `python -m Testing.slicer.shell MODULE_FILE CODE`."""

import sys
from pathlib import Path

from . import application

application.start()

import qt

from .window import Window, load_module, make_views

module = load_module(Path(sys.argv[1]))
window = Window(module, make_views())
exec(sys.argv[2], {"module": module, "window": window})
window.close()
qt.QTimer.singleShot(0, qt.QCoreApplication.quit)
qt.QApplication.exec_()
