"""The scale-widening forest of Stern et al. (2016). Its five rivals are other settings of it."""

import numpy as np

from ..stages.box_forests import BoxForests
from ..stages.training import TrainingSet
from .trained import Trained


def train(training: TrainingSet) -> Trained:
    """One forest for each landmark."""
    return Trained([BoxForests.fit(training)], np.nanmean(training.points, axis=0))
