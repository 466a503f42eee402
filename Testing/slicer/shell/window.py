"""Loads the module as Slicer does, and works its panel as a person does."""

import importlib.util
import sys
import time

import numpy as np
import qt
import slicer

from .slice_views import NAMES, SliceView

PATIENCE_SECONDS = 300  # The first training compiles.


def load_module(path):
    """As qSlicerScriptedLoadableModule::setPythonSource."""
    if str(path.parent) not in sys.path:
        sys.path.insert(0, str(path.parent))
    specification = importlib.util.spec_from_file_location(path.stem, path)
    sys.modules[path.stem] = module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    return module


def run_events(milliseconds=0):
    loop = qt.QEventLoop()
    qt.QTimer.singleShot(milliseconds, loop.quit)
    loop.exec_()


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        run_events(5)


def make_views(**options):
    return {name: SliceView(name, **options) for name in NAMES}


class Window:
    """The module's panel and three slice views."""

    def __init__(self, module, views):
        self.views = views
        self.frame = qt.QWidget()
        self.frame.setLayout(qt.QVBoxLayout())
        self.widget = module.LandmarkFernsWidget(self.frame)
        self.widget.setup()
        self.session = self.widget.session
        self.frame.resize(470, 860)
        self.frame.show()
        self.frame.activateWindow()
        self.settle()

    @property
    def ui(self):
        return slicer.util.childWidgetVariables(self.frame)

    def close(self):
        self.widget.cleanup()
        self.frame.hide()
        self.frame.deleteLater()
        run_events()

    def settle(self):
        """Wait until the module has nothing left to do, or has a question."""
        session = self.session
        for _ in range(2):
            for _ in range(3):
                run_events()
            wait_until(lambda: not session.activities.running or session.setup.is_asking)
        for _ in range(3):
            run_events()

    def reach(self, name):
        """A widget, with its tab brought to the top. It must then be visible and enabled."""
        ui = self.ui
        widget = getattr(ui, name)
        for tabs in (ui.steps, ui.results):
            for number in range(tabs.count):
                if tabs.widget(number).isAncestorOf(widget):
                    tabs.currentIndex = number
        assert widget.visible, f"{name} is hidden; the panel says: {self.message}"
        assert widget.enabled, f"{name} is disabled; the panel says: {self.message}"
        return widget

    def click(self, name, path=None, wait=True):
        """Click a button, and give `path` to the file dialog that it opens."""
        button = self.reach(name)
        if path is not None:
            qt.QTimer.singleShot(0, lambda: _answer_file_dialog(path))
        button.click()
        self.settle() if wait else run_events()

    def choose(self, name, text):
        """Step through a combo box with the keyboard until it shows this text."""
        box = self.reach(name)
        wanted = box.findText(text)
        assert wanted >= 0, f"{name} does not offer {text}"
        for _ in range(abs(wanted - box.currentIndex)):
            _press(box, qt.Qt.Key_Down if wanted > box.currentIndex else qt.Qt.Key_Up)
        self.settle()

    def press(self, letter):
        self.frame.activateWindow()
        self.reach("pointTable").setFocus()
        run_events()
        _press(self.ui.pointTable, getattr(qt.Qt, f"Key_{letter}"), letter.lower())
        self.settle()

    def rows(self, name):
        table = getattr(self.ui, name)
        columns = range(table.columnCount)
        return [[table.item(r, c).text() for c in columns] for r in range(table.rowCount)]

    def click_row(self, name, first_cell):
        table = self.reach(name)
        item = table.item([row[0] for row in self.rows(name)].index(first_cell), 0)
        self.click_item(table, item)

    def click_item(self, view, item):
        view.scrollToItem(item)
        centre = qt.QPointF(view.visualItemRect(item).center())
        for kind in (qt.QEvent.MouseButtonPress, qt.QEvent.MouseButtonRelease):
            left = qt.Qt.LeftButton
            event = qt.QMouseEvent(kind, centre, centre, left, left, qt.Qt.NoModifier)
            qt.QApplication.sendEvent(view.viewport(), event)
        self.settle()

    def click_in_view(self, position_lps, button="Left"):
        self.views["Red"].click(ras(position_lps), button)
        self.settle()

    def drag_in_view(self, start_lps, end_lps, button="Left"):
        self.views["Red"].drag(ras(start_lps), ras(end_lps), button, lambda: run_events(45))
        self.settle()

    @property
    def message(self):
        return self.ui.messageLabel.text

    @property
    def points(self):
        """The list under review, read from its node."""
        return self.widget.logic.landmarks(self.session.reviewing.live.node)


def ras(position_lps):
    return np.multiply(position_lps, (-1, -1, 1))


def _press(widget, key, text=""):
    for kind in (qt.QEvent.KeyPress, qt.QEvent.KeyRelease):
        qt.QApplication.sendEvent(widget, qt.QKeyEvent(kind, key, qt.Qt.NoModifier, text))


def _answer_file_dialog(path):
    dialog = qt.QApplication.activeModalWidget()
    slicer.util.findChild(dialog, "fileNameEdit").text = str(path)
    dialog.accept()
