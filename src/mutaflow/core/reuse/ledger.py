"""A target's snapshots on disk: one file for each state that it was seen in, the oldest dropped."""

import gzip
import time
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypeVar

from mutaflow.core.reuse import snapshot_format
from mutaflow.core.reuse.snapshot import Snapshot, State
from mutaflow.system.console import warn
from mutaflow.system.files import remove, write_atomically

MOST_SNAPSHOTS = 32
MOST_BYTES = 64_000_000
_DAMAGE = (gzip.BadGzipFile, EOFError, zlib.error, ValueError, LookupError, TypeError)

T = TypeVar("T")


class _Head(NamedTuple):
    path: Path
    state: State
    saved: float


@dataclass
class Ledger:
    state_folder: Path
    target: str
    _warned: bool = False

    @property
    def folder(self) -> Path:
        return self.state_folder / "ledger" / self.target

    def knows(self, state: State) -> bool:
        return self._path(state).exists()

    def exact(self, state: State) -> Snapshot | None:
        return self._load(self._path(state))

    def closest(self, state: State) -> list[Snapshot]:
        """The snapshots of other states most likely to hold verdicts for this one: the most alike, and the newest."""
        usable = [head for head in self._heads if head.state.context == state.context and head.state != state]
        if not usable:
            return []
        most_alike = min(usable, key=lambda head: len(head.state.code.items() ^ state.code.items()))
        return [found for path in dict.fromkeys([most_alike.path, usable[0].path]) if (found := self._load(path))]

    def holds_anything(self) -> bool:
        return bool(self._heads)

    def newest(self) -> Snapshot | None:
        return self._load(self._heads[0].path) if self._heads else None

    def save(self, snapshot: Snapshot) -> None:
        path = self._path(snapshot.state)
        older = [head for head in self._heads if head.path != path and head.path.exists()]
        data = gzip.compress(snapshot_format.encode(snapshot, time.time()), compresslevel=1)
        write_atomically(path, data)
        kept, size = {path}, len(data)
        for head in older[: MOST_SNAPSHOTS - 1]:
            size += head.path.stat().st_size
            if size <= MOST_BYTES:
                kept.add(head.path)
        for pattern in ("*.json.gz", ".*.partial"):
            for unwanted in set(self.folder.glob(pattern)) - kept:
                remove(unwanted)
        del self._heads

    def forget(self) -> None:
        remove(self.folder)

    def _path(self, state: State) -> Path:
        return self.folder / f"{state.key}.json.gz"

    @cached_property
    def _heads(self) -> list[_Head]:
        """Newest first, by the time written in each: a restored cache has lost its files' dates."""

        def head(path: Path) -> _Head:
            with gzip.open(path) as file:
                return _Head(path, *snapshot_format.decode_head(file.readline()))

        heads = [found for path in self.folder.glob("*.json.gz") if (found := self._read(path, head))]
        return sorted(heads, key=lambda each: -each.saved)

    def _load(self, path: Path) -> Snapshot | None:
        return self._read(path, lambda file: snapshot_format.decode(gzip.decompress(file.read_bytes())))

    def _read(self, path: Path, parse: Callable[[Path], T]) -> T | None:
        try:
            return parse(path)
        except FileNotFoundError:
            return None
        except _DAMAGE as error:
            path.replace(self.folder / "set-aside")
            if not self._warned:
                warn(f'the ledger of "{self.target}" cannot be read ({error}): it is set aside, and will be rebuilt')
            self._warned = True
            return None
