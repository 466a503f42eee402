"""A `PythonSlicer` with the two traps of the real one.

It puts its own packages before an inherited PYTHONPATH, and it only launches the interpreter, which
lives on if the launcher is killed. It also prints something first.
"""

import os
import subprocess
import sys
import sysconfig


def put_on_path(folder, monkeypatch):
    folder.mkdir()
    if os.name == "nt":
        (folder / "PythonSlicer.bat").write_text(f'@"{sys.executable}" "{__file__}" %*\n')
    else:
        (folder / "PythonSlicer").write_text(
            f'#!/bin/sh\nexec "{sys.executable}" "{__file__}" "$@"\n'
        )
        (folder / "PythonSlicer").chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)


if __name__ == "__main__":
    print("Launching", flush=True)
    path = os.pathsep.join(filter(None, [sysconfig.get_path("purelib"), os.getenv("PYTHONPATH")]))
    sys.exit(
        subprocess.call([sys.executable, *sys.argv[1:]], env=os.environ | {"PYTHONPATH": path})
    )
