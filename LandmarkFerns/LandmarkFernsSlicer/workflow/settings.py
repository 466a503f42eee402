"""The panel's choices: in the scene's parameter node, so that they are saved with it."""

import json
from collections.abc import Callable
from typing import Any

from ..scene.nodes import Node

_DEFAULTS: dict[str, Any] = {
    "model": "",
    "study": "",
    "case": "",
    "method": "auto",
    "effort": "normal",
    "seed": 0,
    "parameters": {},
    "format": "mrk.json",
    "ruler": 10.0,
    "zoom": True,
    "always_align": False,
}


class Settings:
    """JSON values by name, and references to nodes."""

    def __init__(self, parameter_node: Callable[[], Node]) -> None:
        self.parameter_node = parameter_node

    def __getitem__(self, name: str) -> Any:
        text = self.parameter_node().GetParameter(name)
        return json.loads(text or json.dumps(_DEFAULTS[name]))

    def __setitem__(self, name: str, value: Any) -> None:
        if value != self[name]:
            self.parameter_node().SetParameter(name, json.dumps(value))

    def node(self, role: str) -> Node:
        """The node chosen for this role, or None."""
        return self.parameter_node().GetNodeReference(role)

    def set_node(self, role: str, node: Node) -> None:
        """Choose a node, or None."""
        self.parameter_node().SetNodeReferenceID(role, node.GetID() if node else None)
