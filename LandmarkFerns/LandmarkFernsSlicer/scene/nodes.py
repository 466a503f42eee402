"""Finding, making and removing nodes."""

from typing import Any

import slicer

Node = Any


def in_scene(node: Node) -> bool:
    """False for None, and for a node that has been deleted."""
    return node is not None and bool(slicer.mrmlScene.IsNodePresent(node))


def add_node(class_name: str, name: str) -> Node:
    """A new node, with a number after its name if that is taken."""
    scene = slicer.mrmlScene
    unique = scene.GenerateUniqueName(name) if scene.GetFirstNodeByName(name) else name
    return scene.AddNewNodeByClass(class_name, unique)


def companion(owner: Node, role: str, class_name: str, name: str) -> Node:
    """The node that `owner` refers to in this role, made if there is none."""
    node = owner.GetNodeReference(role) or add_node(class_name, name)
    owner.SetNodeReferenceID(role, node.GetID())
    return node


def remove_nodes(*nodes: Node) -> None:
    """Remove nodes with their display and storage nodes."""
    for node in filter(in_scene, nodes):
        parts = [node.GetNodeReference(role) for role in ("display", "storage")]
        slicer.mrmlScene.RemoveNode(node)
        remove_nodes(*parts)
