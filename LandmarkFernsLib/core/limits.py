"""Sizes past which an input is refused before anything is allocated for it."""

MAX_LANDMARKS = 10_000
MAX_VOXELS = 2 * 2048**3
MAX_MODEL_BYTES = 8 * 1024**3
