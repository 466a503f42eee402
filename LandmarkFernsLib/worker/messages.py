"""Messages between Slicer and its worker: pickles, with arrays as separate uncopied parts.

Both ends are this library on one machine, joined by a private pipe. A message is a count of
parts, their lengths, and the parts.
"""

import io
import pickle
import struct
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

Parts = list[Any]
"""Byte buffers: a pickle and then its arrays. A message with no parts means "cancel"."""

# The worker's first output. A launcher may have printed anything before it.
GREETING = b"\0LandmarkFerns worker\0"


def _array(buffer: Any, dtype: str, shape: tuple[int, ...]) -> np.ndarray:
    return np.frombuffer(buffer, dtype).reshape(shape)


def encode(value: Any, key_of: Callable[[Any], Any] = lambda _: None) -> Parts:
    """Pickle a value, replacing each object for which `key_of` has a key by that key."""

    class Pickler(pickle.Pickler):
        def persistent_id(self, value: Any) -> Any:
            return key_of(value)

        def reducer_override(self, value: Any) -> Any:
            # The two ends run different versions of numpy, whose own pickles of arrays differ.
            if type(value) is not np.ndarray or value.dtype.kind not in "biuf":
                return NotImplemented
            data = np.require(value, requirements="C").reshape(-1).view(np.uint8)
            return _array, (pickle.PickleBuffer(data.data), value.dtype.str, value.shape)

    file, arrays = io.BytesIO(), list[pickle.PickleBuffer]()
    Pickler(file, protocol=5, buffer_callback=arrays.append).dump(value)
    return [file.getbuffer(), *(array.raw() for array in arrays)]


def decode(parts: Parts, kept: Mapping[Any, Any]) -> Any:
    """The inverse of `encode`; `kept` has the objects that were replaced by keys."""

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, key: Any) -> Any:
            return kept[key]

    return Unpickler(io.BytesIO(parts[0]), buffers=parts[1:]).load()


def framed(parts: Parts) -> Parts:
    """The buffers to write for one message."""
    return [struct.pack(f"<{len(parts) + 1}Q", len(parts), *map(len, parts)), *parts]


class Inbox:
    """Puts messages together from bytes that arrive in pieces of any size."""

    def __init__(self) -> None:
        self._complete: list[Parts] = []
        self._buffers = self._wanted_buffers()
        self._space = memoryview(next(self._buffers))

    def feed(self, data: bytes) -> list[Parts]:
        """Take more bytes, and return the messages that they complete."""
        rest = memoryview(data)
        while rest:
            size = min(len(rest), len(self._space))
            self._space[:size] = rest[:size]
            rest, self._space = rest[size:], self._space[size:]
            while not self._space:
                self._space = memoryview(next(self._buffers))
        complete, self._complete = self._complete, []
        return complete

    def _wanted_buffers(self) -> Iterator[Any]:
        while True:
            yield (count := np.empty(1, "<u8")).view(np.uint8)
            yield (lengths := np.empty(count[0], "<u8")).view(np.uint8)
            parts = [np.empty(length, np.uint8) for length in lengths]
            yield from parts
            self._complete.append(parts)
