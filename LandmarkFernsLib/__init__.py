"""Anatomical landmarks from a few annotated scans."""

__version__ = "0.1.0"
