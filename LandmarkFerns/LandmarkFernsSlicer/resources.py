"""Where the module's files are, in a checkout and once installed."""

from pathlib import Path

import LandmarkFernsLib

# In both layouts these two are side by side.
LIBRARY = Path(LandmarkFernsLib.__file__).resolve().parent
RESOURCES = LIBRARY.parent / "Resources"
