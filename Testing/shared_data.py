"""Where the real annotated scans are, if this machine has them."""

import os
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("LANDMARKFERNS_DATA", REPOSITORY.parent / "shared" / "data"))

needs_real_data = pytest.mark.skipif(
    not DATA.is_dir(), reason="set LANDMARKFERNS_DATA to the folder of real data sets"
)
