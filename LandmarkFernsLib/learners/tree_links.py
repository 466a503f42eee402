"""A tree as one array that a kernel can walk."""

import numpy as np

from .trees import Tree


def links_of(tree: Tree, wanted: np.ndarray | None = None) -> np.ndarray:
    """For each node, its number among the splits, or else the complement of its leaf's number.

    A walk starts at node 0, and goes on from split n to node 2n + 1, or to 2n + 2 above the
    threshold.

    Args:
        wanted: Marks the leaves that matter. A walk that can reach none of them any more ends at
            once, in any of the others.
    """
    splits = tree.splits
    links = np.where(splits, np.cumsum(splits) - 1, -np.cumsum(~splits)).astype(np.int32)
    if wanted is not None and not wanted.all():
        hopeful = np.zeros(len(splits), bool)
        hopeful[~splits] = wanted
        while ((parents := hopeful[1::2] | hopeful[2::2]) != hopeful[splits]).any():
            hopeful[splits] = parents
        links[~hopeful] = ~wanted.argmin()
    return links
