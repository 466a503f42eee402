"""Entry script of the worker: `python start.py KERNEL_CACHE [PRIVATE_PACKAGES]`.

It is run by its path, because the search path must be right before anything is imported.
"""

import os
import sys
from pathlib import Path

if __name__ == "__main__":
    kernel_cache, *packages = sys.argv[1:]
    # PythonSlicer puts its own numpy before PYTHONPATH, and numba may not accept that one.
    sys.path[:1] = [*packages, str(Path(__file__).resolve().parents[2])]
    os.environ.setdefault("NUMBA_CACHE_DIR", kernel_cache)

    from LandmarkFernsLib.worker.server import serve

    serve()
