"""Run the demo or the tests with nothing but Python 3.10 to 3.13.

    python run.py demo [OPTIONS OF landmarkferns demo]
    python run.py test [OPTIONS OF pytest]
    python run.py lint

Whatever is needed is installed in .venv beside this file. Nothing else on the machine changes.
"""

import ctypes
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv" / f"python{sys.version_info.major}.{sys.version_info.minor}"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
PYTHON = PROGRAMS / "python"
UNPACKED = ENVIRONMENT / "system"

# What Qt's wheels expect of Linux, and the Debian package of each. Servers often lack them.
QT_LIBRARIES = {
    "libdbus-1.so.3": "libdbus-1-3",
    "libEGL.so.1": "libegl1",
    "libfontconfig.so.1": "libfontconfig1",
    "libGL.so.1": "libgl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libxkbcommon.so.0": "libxkbcommon0",
}


def run(*command: object, folder: object = None) -> None:
    """Run a program, and end with its status if it fails."""
    status = subprocess.call([str(word) for word in command], cwd=folder)
    if status:
        sys.exit(status)


def install(extras: str = "") -> None:
    """Install the project in the virtual environment, unless that is up to date."""
    digest = hashlib.sha256(bytes(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    stamp = ENVIRONMENT / f"installed{extras}-{digest[:12]}"
    if not stamp.exists():
        print(f"Installing into {ENVIRONMENT} (needed once)...", flush=True)
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
        options = ("--quiet", "--disable-pip-version-check", "--prefer-binary", "--no-compile")
        run(PYTHON, "-m", "pip", "install", *options, "--editable", f".{extras}", folder=ROOT)
        stamp.touch()
    os.environ["PATH"] = os.pathsep.join([str(PROGRAMS), os.environ.get("PATH", "")])


def is_loadable(library: str) -> bool:
    """Whether the system has this shared library."""
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def provide_qt_libraries() -> None:
    """Unpack any missing libraries of Qt in the environment, which needs no administrator."""
    missing = [package for library, package in QT_LIBRARIES.items() if not is_loadable(library)]
    if not missing:
        return
    if not UNPACKED.exists():
        if not shutil.which("apt-get"):
            sys.exit(f"The Slicer tests need your system's equivalents of: {' '.join(missing)}")
        print(f"Unpacking {', '.join(missing)} into {UNPACKED}...", flush=True)
        with tempfile.TemporaryDirectory(dir=ENVIRONMENT) as scratch:
            for name in ("lists", "archives"):
                Path(scratch, name, "partial").mkdir(parents=True)
            apt = ("apt-get", "-qq", "-oDebug::NoLocking=1", f"-oDir::Cache={scratch}")
            apt += (f"-oDir::State::Lists={scratch}/lists",)
            run(*apt, "update")
            run(*apt, "install", "--download-only", "--no-install-recommends", *missing)
            for package in Path(scratch, "archives").glob("*.deb"):
                run("dpkg-deb", "--extract", package, Path(scratch, "files"))
            Path(scratch, "files").rename(UNPACKED)
    folders = [*UNPACKED.glob("**/*-linux-gnu"), os.environ.get("LD_LIBRARY_PATH")]
    os.environ["LD_LIBRARY_PATH"] = os.pathsep.join(str(folder) for folder in folders if folder)


def demo(*options: str) -> None:
    """Train on phantoms and predict unseen ones."""
    install()
    run(PROGRAMS / "landmarkferns", "demo", *options)


def test(*options: str) -> None:
    """Run every test, those of the Slicer module included."""
    install("[test]")
    if sys.platform == "linux":
        provide_qt_libraries()
    run(PYTHON, "-m", "pytest", *options, folder=ROOT)


def lint() -> None:
    """Check style, types and the direction of imports."""
    install("[lint]")
    for tool, *options in (
        ("ruff", "check", "."),
        ("ruff", "format", "--check", "."),
        ("mypy",),
        ("lint-imports",),
    ):
        run(PROGRAMS / tool, *options, folder=ROOT)


if __name__ == "__main__":
    commands = {"demo": demo, "test": test, "lint": lint}
    if len(sys.argv) < 2 or sys.argv[1] not in commands:
        sys.exit(__doc__)
    if not (3, 10) <= sys.version_info[:2] <= (3, 13):
        sys.exit(f"LandmarkFerns needs Python 3.10 to 3.13; this is {sys.version.split()[0]}.")
    try:
        commands[sys.argv[1]](*sys.argv[2:])
    except KeyboardInterrupt:
        sys.exit(130)
