"""Trapp's multi-pass locator (2013): a global pass, alone or with one of two refinements."""

import numpy as np

from ..stages.global_ferns import GlobalFerns
from ..stages.local_classifier import LocalClassifier
from ..stages.local_ferns import LocalFerns
from ..stages.training import TrainingSet
from .trained import Trained


def train_global(training: TrainingSet) -> Trained:
    """The global pass alone."""
    coarse = GlobalFerns.fit(training)
    error = np.where(coarse.held_out_error > 0, coarse.held_out_error, np.nan)
    return Trained([coarse], np.nanmean(training.points, axis=0), error)


def train_regression(training: TrainingSet) -> Trained:
    """The global pass, then ferns for each landmark."""
    coarse = GlobalFerns.fit(training)
    fine = LocalFerns.fit(training, coarse.held_out_error)
    return Trained([coarse, fine], np.nanmean(training.points, axis=0))


def train_classification(training: TrainingSet) -> Trained:
    """The global pass, then a classifier for each landmark."""
    coarse = GlobalFerns.fit(training)
    fine = LocalClassifier.fit(training, coarse.held_out_error)
    return Trained([coarse, fine], np.nanmean(training.points, axis=0))
