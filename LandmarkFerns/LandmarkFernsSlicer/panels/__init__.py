"""Widgets. Each panel shows one part of the workflow and holds no state of its own."""
