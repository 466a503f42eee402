"""Whole studies: pairing files into cases, batches, review state and measurements."""
