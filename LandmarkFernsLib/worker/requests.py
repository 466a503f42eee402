"""Calls for the worker, which keeps the last few models and volumes so that they are sent once."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..core.stored import StoredModel
from .messages import Parts, encode

_KEPT_OBJECTS = 4


@dataclass(frozen=True)
class Call:
    """The arguments of `Engine.run`."""

    task: str
    args: tuple[Any, ...] = ()
    kwargs: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Kept:
    """An argument that arrives as `value`, and is not sent again while its key stays the same."""

    key: Hashable
    value: Any


class Requests:
    """Encodes the calls to one worker process, and knows what that process holds."""

    def __init__(self) -> None:
        self._held: list[Hashable] = []

    def encode(self, call: Call) -> tuple[Parts, Parts]:
        """Two messages: what the worker is to hold from now on, and the call."""
        used: dict[Hashable, Any] = {}

        def key_of(value: Any) -> Hashable:
            if isinstance(value, StoredModel):
                value = Kept(value.identity, value)
            if not isinstance(value, Kept):
                return None
            used[value.key] = value.value
            return value.key

        request = encode(call, key_of)
        new = {key: value for key, value in used.items() if key not in self._held}
        held = [*(key for key in self._held if key not in used), *used][-_KEPT_OBJECTS:]
        stock = encode((new, held))
        self._held = held
        return stock, request
