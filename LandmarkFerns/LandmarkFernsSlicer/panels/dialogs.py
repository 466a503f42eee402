"""Asking for files and folders."""

from pathlib import Path
from typing import Any

import qt

_LAST_FOLDER = "LandmarkFerns/LastFolder"


def ask_for_file(parent: Any, title: str, kinds: str) -> Path | None:
    """An existing file, or None if the user gave up."""
    return _remembered(qt.QFileDialog.getOpenFileName(parent, title, _start(), kinds))


def ask_for_folder(parent: Any, title: str) -> Path | None:
    """A folder, or None if the user gave up."""
    return _remembered(qt.QFileDialog.getExistingDirectory(parent, title, _start()))


def _start() -> str:
    return str(qt.QSettings().value(_LAST_FOLDER, ""))


def _remembered(name: str) -> Path | None:
    if not name:
        return None
    qt.QSettings().setValue(_LAST_FOLDER, str(Path(name).parent))
    return Path(name)
