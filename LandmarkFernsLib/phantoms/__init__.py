"""Synthetic annotated scans, for the demonstration and for tests.

Each is an atlas of simple solids, warped, posed, shaded and made noisy by its seed. Landmarks are
tips, poles and joints of the anatomy; nothing is drawn to mark them.
"""

from .body_atlas import body
from .head_atlas import HEAD_TEMPLATE, head

__all__ = ["HEAD_TEMPLATE", "body", "head"]
