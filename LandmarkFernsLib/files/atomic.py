"""Writes that happen whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ..core.errors import InputError

PathLike = str | os.PathLike[str]


@contextmanager
def atomic_path(path: PathLike, suffix: str = ".part") -> Iterator[Path]:
    """Yield a hidden name to write to. It replaces `path` if the block ends without an error."""
    target = Path(path)
    draft = target.parent / f".{secrets.token_hex(8)}{suffix}"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        with suppress(OSError):  # A new file has no mode to keep, nor has a FAT drive.
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise InputError(f"{target}: cannot be written: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def atomic_write(path: PathLike) -> Iterator[BinaryIO]:
    """Yield a binary file that replaces `path` if the block ends without an error."""
    with atomic_path(path) as draft, draft.open("xb") as file:
        yield file


def write_bytes(path: PathLike, data: bytes) -> None:
    """Replace a file's content in one step."""
    with atomic_write(path) as file:
        file.write(data)
