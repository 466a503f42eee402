"""Measuring models and annotations against each other."""
