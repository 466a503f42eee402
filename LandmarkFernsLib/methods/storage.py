"""Stages to and from the plain values and arrays of a model file."""

import hashlib
import json
import pkgutil
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import msgspec
import numpy as np

from ..core.checks import require
from ..core.errors import InputError
from ..core.stored import ModelInfo, StoredModel
from ..stages.base import Stage
from .registry import STAGES


def pack(info: ModelInfo, stages: Sequence[Stage]) -> StoredModel:
    """The storable form of trained stages."""
    # Stages share parts, such as the shape model; each array is stored once.
    arrays: list[np.ndarray] = []
    numbers: dict[int, int] = {}

    def set_aside(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if numbers.setdefault(id(value), len(arrays)) == len(arrays):
            arrays.append(np.ascontiguousarray(value))
        return {"array": numbers[id(value)]}

    values = [
        {"kind": type(stage).__name__, "state": msgspec.to_builtins(stage, enc_hook=set_aside)}
        for stage in stages
    ]
    digest = hashlib.sha256(json.dumps([asdict(info), values]).encode())
    for array in arrays:
        digest.update(array.data)
    return StoredModel(info, values, arrays, digest.hexdigest())


def unpack(model: StoredModel) -> list[Stage]:
    """Rebuild the stages, each of which checks its own values."""

    def look_up(_type: type, reference: Any) -> np.ndarray:
        return np.ascontiguousarray(model.arrays[reference["array"]])

    try:
        stages: list[Stage] = []
        for stored in model.stages:
            kind = stored["kind"]
            stage_class = pkgutil.resolve_name(f"LandmarkFernsLib.stages.{STAGES[kind]}:{kind}")
            stages.append(msgspec.convert(stored["state"], stage_class, dec_hook=look_up))
        expected = (len(model.info.labels), model.info.dimension)
        require({(s.landmark_count, s.dimension) for s in stages} == {expected}, "stages differ")
    except (msgspec.ValidationError, ValueError, LookupError, TypeError, ArithmeticError) as error:
        raise InputError(f"the model is damaged: {error}") from error
    return stages
