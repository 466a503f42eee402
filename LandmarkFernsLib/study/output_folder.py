"""A folder in which only our own, untouched files are ever replaced."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..files.atomic import PathLike, write_bytes
from ..files.reading import naming

PRIVATE_FOLDER = ".landmarkferns"
IN_THE_WAY = "not written, since a person made or edited this file; move it or give --overwrite"

Facts = dict[str, Any]


def back_up(path: Path) -> Path:
    """Copy a file into the backups beside it. Each distinct content is kept once."""
    with naming(path):
        data = path.read_bytes()
    backup = path.parent / PRIVATE_FOLDER / "backups" / _digest(data)[:12] / path.name
    write_bytes(backup, data)
    return backup


class OutputFolder:
    """Writes files, and knows them again by a journal of their digests.

    A file is entered in the journal before it is written, and earlier entries stay. So after a kill
    both its old and its new content are known; and with the journal lost, every file is a person's.

    Attributes:
        resolved: Its path without links.
        kept: Files left as they were, because a person made or edited them.
        backups: Copies of such files that `overwrite` replaced.
    """

    def __init__(self, path: PathLike, overwrite: bool = False) -> None:
        self.path = Path(path)
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path}: it is a file, where a folder is needed")
        self.resolved = Path(os.path.realpath(path))
        self.overwrite = overwrite
        self.written: list[Path] = []
        self.kept: list[Path] = []
        self.backups: list[Path] = []
        self._journal = self.path / PRIVATE_FOLDER / "journal.jsonl"
        self._entries: dict[tuple[str, str], Facts] = {}
        self._latest: dict[str, Facts] = {}
        with naming(self._journal):
            lines = self._journal.read_bytes().splitlines() if self._journal.exists() else []
        for line in lines:
            with suppress(ValueError, TypeError, RecursionError):  # A kill tears the last line.
                name, digest, facts = json.loads(line)
                self._entries[name, digest] = self._latest[name] = dict(facts)

    def facts(self, name: str) -> Facts | None:
        """What was recorded with this file, if it is still exactly as it was written."""
        try:
            return self._entries.get((name, _digest((self.path / name).read_bytes())))
        except OSError:
            return None

    def is_as_last_written(self, name: str) -> bool:
        """Whether nobody has changed a file, or put an earlier version back."""
        return self.facts(name) == self.latest_facts(name)

    def latest_facts(self, name: str) -> Facts:
        """What was last recorded with this file, edited since or not."""
        return self._latest.get(name, {})

    def amend(self, name: str, facts: Facts) -> None:
        """Add to a file's latest facts, without claiming the file."""
        if (amended := self.latest_facts(name) | facts) != self.latest_facts(name):
            self._record(name, "", amended)

    def is_protected(self, name: str) -> bool:
        """Whether a person made or edited this file."""
        return (self.path / name).exists() and self.facts(name) is None

    def write(self, name: str, data: bytes, facts: Facts | None = None) -> bool:
        """Write a file, unless that would lose a person's work. Says whether it did."""
        path = self._inside(name)
        self._record(name, _digest(data), facts)
        exists = path.exists()
        if not (exists and path.is_file() and path.read_bytes() == data):
            if exists and not self._make_way(name):
                return False
            write_bytes(path, data)
        self.written.append(path)
        return True

    def remove(self, name: str) -> None:
        """Delete a file that is out of date, unless that would lose a person's work."""
        if (self.path / name).exists() and self._make_way(name):
            with naming(self.path / name):
                self._inside(name).unlink()

    def _make_way(self, name: str) -> bool:
        if not self.is_protected(name):
            return True
        if self.overwrite:
            self.backups.append(back_up(self.path / name))
        else:
            self.kept.append(self.path / name)
        return self.overwrite

    def _inside(self, name: str) -> Path:
        relative = Path(name)
        if relative.anchor or ".." in relative.parts:
            raise InputError(f"{name!r} is not a name inside {self.path}")
        return self.path / name

    def _record(self, name: str, digest: str, facts: Facts | None) -> None:
        facts = facts or {}
        if self._entries.get((name, digest)) == facts == self._latest.get(name):
            return
        try:
            if not self._journal.exists():
                self._journal.parent.mkdir(parents=True, exist_ok=True)
            with self._journal.open("ab") as journal:
                journal.write(f"\n{json.dumps([name, digest, facts])}".encode())
        except OSError as error:
            raise InputError(f"{self.path}: cannot be written: {error.strerror}") from error
        self._entries[name, digest] = self._latest[name] = facts


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
