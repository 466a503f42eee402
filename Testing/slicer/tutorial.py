"""Makes the tutorial's pictures: `xvfb-run -a python -m Testing.slicer.tutorial`."""

import os
import tempfile
from pathlib import Path

from PIL import Image

from LandmarkFernsLib import phantoms
from Testing.shared_data import REPOSITORY
from Testing.slicer.shell import application

os.environ.setdefault("QT_QPA_PLATFORM", "xcb")
application.start()

from Testing.slicer.shell.desktop import Desktop
from Testing.slicer.shell.window import load_module, ras, run_events

LANDMARKS = {
    "nose_tip": "most anterior point of the nose",
    "chin": "front of the lower jaw",
    "sella": "centre of the hollow in the skull base",
    "incisor": "tip of the middle tooth",
}


def follow_the_tutorial(desktop, home):
    def picture(name):
        path = REPOSITORY / "docs" / "images" / f"slicer-{name}.png"
        path.parent.mkdir(exist_ok=True)
        desktop.screenshot(path)
        Image.open(path).convert("RGB").save(path, optimize=True)

    desktop.click("demoButton")
    desktop.click("predictButton")
    desktop.press("A")
    desktop.press("A")
    desktop.reach("predictButton")
    picture("predict")

    desktop.click("openStudyButton", home / "demo" / "practice")
    desktop.reach("templateEdit").plainText = "\n".join(map(": ".join, LANDMARKS.items()))
    desktop.click("applyTemplateButton")
    for number in range(1, 6):
        desktop.click_row("caseTable", f"head{number}")
        truth = phantoms.head(200 + number).landmarks
        desktop.click("placeButton")
        for label in LANDMARKS:
            if (number, label) == (2, "incisor"):
                desktop.views["Yellow"].send("MouseMove", ras(truth[label]))
                picture("place")
            desktop.click_in_view(truth[label])
    desktop.click("trainButton")
    desktop.click("onwardButton")
    picture("train")


def main():
    with tempfile.TemporaryDirectory() as home:
        os.environ["LANDMARKFERNS_HOME"] = home
        os.environ.setdefault("NUMBA_CACHE_DIR", "")
        module = load_module(REPOSITORY / "LandmarkFerns" / "LandmarkFerns.py")
        module.shared_engine().packages.mkdir()
        desktop = Desktop(module, flat=False)
        follow_the_tutorial(desktop, Path(home))
        desktop.close()
        run_events(500)


if __name__ == "__main__":
    main()
