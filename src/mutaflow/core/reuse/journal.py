"""Verdicts as they arrive, before the guards have seen them, so that a killed run loses only seconds."""

import json
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from mutaflow.core.reuse.snapshot import Key, State
from mutaflow.core.reuse.snapshot_format import VERSION, decode_verdict, encode_verdict
from mutaflow.model.mutants import Verdict


@dataclass(frozen=True)
class Journal:
    """Good for one state only. Each line's checksum covers that state, so other lines count as torn ones do."""

    folder: Path
    state: State

    def read(self) -> dict[Key, Verdict]:
        rows = map(json.loads, self._rows())
        return {(file, identity): decode_verdict(verdict) for file, identity, verdict in rows}

    @contextmanager
    def writing(self) -> Iterator[Callable[[Key, Verdict], None]]:
        self.folder.mkdir(parents=True, exist_ok=True)
        with self._path.open("ab" if any(self._rows()) else "wb", buffering=0) as file:

            def add(key: Key, verdict: Verdict) -> None:
                file.write(b"\n" + self._checked(json.dumps([*key, encode_verdict(verdict)]).encode()))

            yield add

    def discard(self) -> None:
        self._path.unlink(missing_ok=True)

    @property
    def _path(self) -> Path:
        return self.folder / "journal"

    def _rows(self) -> Iterator[bytes]:
        if self._path.exists():
            with self._path.open("rb") as file:
                lines = (line.removesuffix(b"\n") for line in file)
                yield from (line[9:] for line in lines if line == self._checked(line[9:]))

    def _checked(self, row: bytes) -> bytes:
        return b"%08x %s" % (zlib.crc32(f"{VERSION} {self.state.key}".encode() + row), row)
