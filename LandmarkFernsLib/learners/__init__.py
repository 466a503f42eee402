"""Regressors and classifiers on plain arrays."""
