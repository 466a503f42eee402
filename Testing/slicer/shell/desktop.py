"""The panel beside drawn slice views, in one window, for screenshots. It needs OpenGL."""

import tempfile
from pathlib import Path

import numpy as np
import qt
from PIL import Image

from .slice_views import NAMES, SliceView
from .window import Window, run_events

_COLOURS = {"Red": (243, 74, 51), "Green": (110, 176, 75), "Yellow": (237, 213, 76)}


class Desktop(Window):
    """A 2D image gets one view, and a volume three."""

    def __init__(self, module, flat):
        names, size = (["Red"], (760, 780)) if flat else (NAMES, (380, 386))
        super().__init__(module, {name: SliceView(name, size, drawn=True) for name in names})
        self._screen, self._picture = qt.QWidget(), qt.QLabel()
        scroll = qt.QScrollArea()
        scroll.widgetResizable = True
        scroll.setWidget(self.frame)
        scroll.setFixedSize(470, 790)
        layout = qt.QHBoxLayout(self._screen)
        layout.addWidget(scroll)
        layout.addWidget(self._picture)
        self._screen.show()
        self.settle()

    def screenshot(self, path):
        tiles = []
        for name, view in self.views.items():
            picture = view.picture()
            tiles.append(np.vstack([np.full_like(picture[:8], _COLOURS[name]), picture]))
        if len(tiles) > 1:
            tiles = [np.hstack([tiles[0], np.full_like(tiles[0], 40)]), np.hstack(tiles[1:])]
        with tempfile.TemporaryDirectory() as folder:
            Image.fromarray(np.vstack(tiles)).save(Path(folder, "views.png"))
            self._picture.setPixmap(qt.QPixmap(str(Path(folder, "views.png"))))
        run_events(100)
        self._screen.grab().save(str(path))
