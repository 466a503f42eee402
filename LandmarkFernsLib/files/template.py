"""Template files."""

import json
from pathlib import Path

from ..core.template import Template
from .atomic import PathLike, write_bytes
from .points import read_points
from .reading import naming, read_json


def read_template(path: PathLike) -> Template:
    """Read a template, or take the labels and descriptions of a point file as one."""
    path = Path(path)
    with naming(path):
        values = read_json(path) if path.suffix.lower() == ".json" else None
        if values is not None and not (isinstance(values, dict) and "markups" in values):
            return Template.from_json(values)
        points = read_points(path)
        return Template(points.labels, tuple(point.description for point in points))


def write_template(path: PathLike, template: Template) -> None:
    """Write a template file."""
    text = json.dumps(template.to_json(), indent=2, ensure_ascii=False)
    write_bytes(path, f"{text}\n".encode())
