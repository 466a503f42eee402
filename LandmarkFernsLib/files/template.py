"""Template files."""

import json
from os import PathLike
from pathlib import Path

from ..core.errors import InputError
from ..core.template import Template
from .atomic import write_bytes


def read_template(path: str | PathLike[str]) -> Template:
    """Read a template, or take the labels and descriptions of a point file as one."""
    path = Path(path)
    try:
        values = json.loads(path.read_bytes()) if path.suffix.lower() == ".json" else None
        if values is not None and not (isinstance(values, dict) and "markups" in values):
            return Template.from_json(values)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from error

    from .points import read_points

    points = read_points(path)
    try:
        return Template(points.labels, tuple(point.description for point in points))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def write_template(path: str | PathLike[str], template: Template) -> None:
    """Write a template file."""
    text = json.dumps(template.to_json(), indent=2, ensure_ascii=False)
    write_bytes(Path(path), f"{text}\n".encode())
