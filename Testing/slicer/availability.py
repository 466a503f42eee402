"""Slicer's core is required wherever it exists, so that its tests are never skipped by accident."""

import platform
import sys

import pytest

HAS_WHEEL = (sys.platform, platform.machine()) not in {("darwin", "x86_64"), ("linux", "aarch64")}


def require_slicer_core():
    if not HAS_WHEEL:
        pytest.skip("slicer-core is not built for this system", allow_module_level=True)
