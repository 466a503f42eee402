"""The process that computes for 3D Slicer, and the messages that it speaks."""
