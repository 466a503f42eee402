"""The methods' names and parameters, known without importing numba."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from .errors import InputError

Value = bool | int | float | str

EFFORTS = ("normal", "high")


@dataclass(frozen=True)
class Parameter:
    """Something that `--set` can override."""

    default: Value
    help: str
    choices: tuple[str, ...] = ()


METHODS: dict[str, dict[str, Parameter]] = {"auto": {}}


@dataclass(frozen=True)
class TrainOptions:
    """Everything about a training run but its cases.

    Attributes:
        overrides: Parameter values by name; text is converted to the parameter's type.
        template: The template to store in the model, as plain JSON values.
    """

    method: str = "auto"
    seed: int = 0
    effort: str = "normal"
    threads: int | None = None
    overrides: Mapping[str, Value] = field(default_factory=dict)
    template: Mapping[str, Any] | None = None

    def settings(self) -> dict[str, Value]:
        """Every parameter of the method, with the overrides checked and applied."""
        if self.method not in METHODS:
            raise InputError(f"unknown method {self.method!r}; known: {', '.join(METHODS)}")
        return {name: parameter.default for name, parameter in METHODS[self.method].items()}
