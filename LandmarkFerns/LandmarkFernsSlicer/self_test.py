"""The check behind Reload and Test. It leaves the user's scene as it was."""

import numpy as np

from LandmarkFernsLib import phantoms
from LandmarkFernsLib.worker.tasks import Voxels

from .logic import LandmarkFernsLogic
from .scene.nodes import Node, remove_nodes
from .scene.point_lists import add_list
from .scene.volumes import add_volume


def predict_a_phantom(logic: LandmarkFernsLogic) -> float:
    """Train on nodes, predict on another, and return the mean error in millimetres."""
    pairs: list[tuple[Node, Node]] = []
    try:
        for case in (phantoms.head(seed, dimension=2) for seed in range(5)):
            image = case.image.load()
            volume = add_volume(case.name, Voxels(image.voxels, image.index_to_lps, 1.0))
            pairs.append((volume, add_list(volume, case.landmarks)))
        unseen, answer = pairs[-1]
        truth = logic.landmarks(answer).positions
        remove_nodes(answer)
        pairs[-1] = (unseen, logic.predict(unseen, logic.train(pairs[:-1])))
        errors = np.linalg.norm(logic.landmarks(pairs[-1][1]).positions - truth, axis=1)
        return float(errors.mean())
    finally:
        remove_nodes(*(node for pair in pairs for node in pair))
