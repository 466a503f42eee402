"""A stand-in for Slicer's application shell. MRML, its logics and its views are Slicer's own."""
