"""What a folder remembers of its model and template, so that exporting needs neither."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..core.errors import InputError
from ..core.landmarks import Landmarks
from ..core.stored import ModelInfo
from ..core.template import Template
from ..files.atomic import write_bytes
from ..files.reading import naming
from .labels import arrange
from .output_folder import PRIVATE_FOLDER, OutputFolder


@dataclass(frozen=True)
class Protocol:
    """A folder's template, and the model's mean shape in that template's order."""

    template: Template | None
    mean_shape: Landmarks | None


def template_of(info: ModelInfo) -> Template:
    """The template that a model was trained with, or else its labels as one."""
    if info.template is None:
        return Template(info.labels, info.descriptions)
    return Template.from_json(info.template)


def mean_shape_in(template: Template, labels: Sequence[str], positions_lps: ArrayLike) -> Landmarks:
    """A model's mean shape under a template's labels. A template that does not fit is refused."""
    with naming("the template does not fit the model"):
        arranged = arrange(Landmarks.from_positions(labels, np.array(positions_lps)), template)
        if arranged.problems:
            raise InputError(f"the model {arranged.problems[0]}")
    return arranged.landmarks


def remember_protocol(
    folder: OutputFolder, template: Template | None, info: ModelInfo | None
) -> Protocol:
    """Update the folder's record with whichever is given, and return the whole."""
    path = folder.path / PRIVATE_FOLDER / "protocol.json"
    with naming(path, ValueError, LookupError, TypeError, RecursionError):
        before: dict[str, Any] = dict(json.loads(path.read_bytes())) if path.exists() else {}
        values = dict(before)
        if info is not None:
            own = template_of(info).to_json()
            # A template that the user gave gives way only to a model that brings a new one.
            changed = own != values.get("model_template", own)
            if changed and (info.template or list(info.labels) != values["labels"]):
                values.pop("template", None)
            values |= {"model_template": own, "labels": list(info.labels)}
            values["mean_shape_lps"] = [list(position) for position in info.mean_shape_lps]
        if template is not None:
            values["template"] = template.to_json()
        chosen = values.get("template", values.get("model_template"))
        template = Template.from_json(chosen) if chosen else None
        labels, positions = values.get("labels"), np.array(values.get("mean_shape_lps"), float)
    shape = mean_shape_in(template, labels, positions) if template and labels else None
    if values != before:
        write_bytes(path, json.dumps(values).encode())
    return Protocol(template, shape)
