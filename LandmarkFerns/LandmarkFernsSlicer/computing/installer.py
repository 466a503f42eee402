"""Installs numba and its companions in a private folder, leaving Slicer's own packages alone."""

import hashlib
import logging
import shutil
import sys
import sysconfig
import tempfile
from pathlib import Path

from slicer.i18n import tr as _

from LandmarkFernsLib.core.errors import LandmarkFernsError

from ..resources import LIBRARY, RESOURCES
from .job import Job
from .process import PythonProcess

REQUIREMENTS = RESOURCES / "requirements.txt"


def packages_folder(home: Path) -> Path:
    """Where this Python's packages go. The folder appears only when it is complete."""
    needs = f"{sysconfig.get_platform()} {REQUIREMENTS.read_text(encoding='utf-8')}"
    digest = hashlib.sha256(needs.encode()).hexdigest()[:8]
    return home / f"{sys.implementation.cache_tag}-{digest}"


class Installation:
    """One run of pip, from the package index or from a folder of wheels."""

    def __init__(self, packages: Path, wheels: Path | None = None) -> None:
        self.job = Job(lambda _job: self._process.close_input())
        self._packages, self._wheels = packages, wheels
        packages.parent.mkdir(parents=True, exist_ok=True)
        self._unfinished = Path(tempfile.mkdtemp(prefix="unfinished-", dir=packages.parent))
        arguments = [
            *("-u", str(LIBRARY / "worker" / "run_pip.py"), "install"),
            *("--requirement", str(REQUIREMENTS), "--target", str(self._unfinished)),
            # With only wheels allowed, pip picks the last numba that was built for this system.
            *("--only-binary", ":all:", "--no-user", "--no-warn-conflicts", "--no-input"),
            *("--no-compile", "--progress-bar", "off", "--retries", "2"),
            "--disable-pip-version-check",
            *(("--no-index", "--find-links", str(wheels)) if wheels else ()),
        ]
        self._process = PythonProcess(arguments, self._report, self._ended)

    def _report(self, output: bytes) -> None:
        if lines := output.decode(errors="replace").strip().splitlines():
            self.job.progressed.emit(lines[-1].strip().partition(" (from ")[0], 0, 0)

    def _ended(self) -> None:
        error: Exception | None = None
        try:
            if not self._process.succeeded:
                logging.warning("pip failed:\n%s", self._process.log)
                error = LandmarkFernsError(self._explanation())
            elif not self._packages.exists():  # Another Slicer may have been quicker.
                self._unfinished.rename(self._packages)
        except OSError as failure:
            error = failure
        shutil.rmtree(self._unfinished, ignore_errors=True)
        self.job.end(error=error)

    def _explanation(self) -> str:
        log = self._process.log
        if "No matching distribution" not in log and "ResolutionImpossible" not in log:
            advice = _("Check that the disk has 600 MB free and that {folder} can be written.")
        elif self._wheels:
            advice = _("{wheels} lacks a wheel for Python {version} on {system}.")
        else:
            advice = _(
                "The package index could not be reached, or has nothing for this system. "
                "Behind a firewall, install from a folder of wheels."
            )
        advice = advice.format(
            folder=self._packages.parent,
            wheels=self._wheels,
            version=sysconfig.get_python_version(),
            system=sysconfig.get_platform(),
        )
        return _("The installation failed and changed nothing. {advice} pip said: {reason}").format(
            advice=advice, reason=log.rpartition("\n")[2]
        )
