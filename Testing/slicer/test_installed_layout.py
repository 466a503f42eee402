import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from LandmarkFernsLib.files.images import write_image
from Testing.shared_data import REPOSITORY


def files(folder):
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {
        path
        for path in paths
        if not any(part.startswith(("__pycache__", ".")) for part in path.parts)
    }


def test_cmake_installs_every_file_and_the_module_runs_from_there(
    module, model_path, profiles, tmp_path
):
    cmake = shutil.which("cmake", path=sysconfig.get_path("scripts")) or shutil.which("cmake")
    cmake = Path(cmake).as_posix()
    build, slicer_dir = tmp_path / "build", Path(__file__).parent / "shell" / "cmake"
    # Nothing is compiled, so any program can stand for the tools that a machine may lack.
    options = [f"-DSlicer_DIR={slicer_dir}", "-GUnix Makefiles", f"-DCMAKE_MAKE_PROGRAM={cmake}"]
    for tool in ("-DCMAKE_C_COMPILER", "-DCMAKE_CXX_COMPILER"):
        options += [f"{tool}={cmake}", f"{tool}_ID_RUN=1", f"{tool}_FORCED=1"]
    subprocess.run([cmake, "-S", REPOSITORY, "-B", build, *options], check=True)
    subprocess.run([cmake, "--install", build, "--prefix", tmp_path], check=True)
    installed = tmp_path / "qt-scripted-modules"
    for folder in ("LandmarkFernsLib", "Resources", "LandmarkFerns/LandmarkFernsSlicer"):
        assert files(installed / Path(folder).name) == files(REPOSITORY / folder)
    assert [path.name for path in installed.glob("*.py")] == ["LandmarkFerns.py"]

    write_image(tmp_path / "study" / "scan.nrrd", profiles[0].image.load())
    code = f"""
import sys, LandmarkFernsLib
window.click("openStudyButton", {str(tmp_path / "study")!r})
window.click("openModelButton", {str(model_path)!r})
print(LandmarkFernsLib.__file__, window.ui.modelSummary.text[:11], window.rows("caseTable")[0][0])
print(module.shared_engine().run("worker.tasks:warm_up") and "numba" in sys.modules)
"""
    command = [sys.executable, "-m", "Testing.slicer.shell", installed / "LandmarkFerns.py", code]
    output = subprocess.run(command, cwd=REPOSITORY, stdout=subprocess.PIPE, text=True, check=True)
    library = installed / "LandmarkFernsLib" / "__init__.py"
    assert output.stdout.splitlines() == [f"{library} 8 landmarks scan", "False"]
