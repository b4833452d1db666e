"""A target's snapshots on disk: one file for each state that it was seen in, the oldest dropped."""

import gzip
import json
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from mutaflow.core.snapshot import Anchor, Key, Pace, Record, Snapshot, TargetState
from mutaflow.model.mutants import Coverage, Mutant, Status, Test, Verdict
from mutaflow.model.results import Identity
from mutaflow.model.text import Location, Position
from mutaflow.system.console import warn
from mutaflow.system.files import remove, write_atomically

MOST_SNAPSHOTS = 32
MOST_BYTES = 64_000_000
_DAMAGE = (gzip.BadGzipFile, EOFError, zlib.error, ValueError, LookupError, TypeError)

T = TypeVar("T")


class _Head(NamedTuple):
    path: Path
    state: TargetState
    saved: float


@dataclass
class Ledger:
    state_folder: Path
    target: str
    _warned: bool = False

    @property
    def folder(self) -> Path:
        return self.state_folder / "ledger" / self.target

    def knows(self, state: TargetState) -> bool:
        return self._path(state).exists()

    def exact(self, state: TargetState) -> Snapshot | None:
        return self._load(self._path(state))

    def closest(self, state: TargetState) -> list[Snapshot]:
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
        data = gzip.compress(encode(snapshot, time.time()), compresslevel=1)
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

    def _path(self, state: TargetState) -> Path:
        return self.folder / f"{state.key}.json.gz"

    @cached_property
    def _heads(self) -> list[_Head]:
        """Newest first, by the time written in each: a restored cache has lost its files' dates."""

        def head(path: Path) -> _Head:
            with gzip.open(path) as file:
                return _Head(path, *decode_head(file.readline()))

        heads = [found for path in self.folder.glob("*.json.gz") if (found := self._read(path, head))]
        return sorted(heads, key=lambda each: -each.saved)

    def _load(self, path: Path) -> Snapshot | None:
        return self._read(path, lambda file: decode(gzip.decompress(file.read_bytes())))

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


# Verdicts as they arrive, before the guards have seen them, so that a killed run loses only seconds.


@dataclass(frozen=True)
class Journal:
    """Good for one state only. Each line's checksum covers that state, so other lines count as torn ones do."""

    folder: Path
    state: TargetState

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
        return b"%08x %s" % (zlib.crc32(f"{FORMAT_VERSION} {self.state.key}".encode() + row), row)


# A snapshot as two lines of JSON: its state, which is read alone to choose among snapshots, and the rest.


FORMAT_VERSION = 2


def encode(snapshot: Snapshot, saved: float) -> bytes:
    state = snapshot.state
    head = {
        "version": FORMAT_VERSION,
        "saved": saved,
        "context": state.context,
        "code": state.code,
        "sources": state.sources,
    }
    numbers = {key: number for number, key in enumerate(snapshot.tests)}
    coverages: dict[Coverage, int] = {}
    verdicts: dict[Verdict | None, int] = {}
    files: dict[str, list[object]] = {}
    for mutant, identity, coverage, reach, anchor, original, verdict in snapshot.records:
        files.setdefault(mutant.file, []).append(
            (
                *(*mutant.location.start, *mutant.location.end, mutant.mutator, mutant.replacement),
                *(identity.id, identity.declaration, identity.original, identity.replacement),
                *(*anchor, reach, original),
                *(coverages.setdefault(coverage, len(coverages)), verdicts.setdefault(verdict, len(verdicts))),
            )
        )
    body = {
        "tests": [(test.key, test.name, test.file, test.line, test.group) for test in snapshot.tests.values()],
        "fingerprints": snapshot.fingerprints,
        "test_tokens": snapshot.test_tokens,
        "texts": snapshot.texts,
        "declarations": snapshot.declarations,
        "pace": snapshot.pace,
        "coverages": [([numbers[key] for key in each.tests], each.every_test, each.static) for each in coverages],
        "verdicts": [verdict and encode_verdict(verdict) for verdict in verdicts],
        "files": files,
    }
    return "\n".join(json.dumps(part, separators=(",", ":")) for part in (head, body)).encode()


def decode_head(line: bytes) -> tuple[TargetState, float]:
    head = json.loads(line)
    if head["version"] != FORMAT_VERSION:
        raise ValueError(f"it has format version {head['version']}, and this release reads {FORMAT_VERSION}")
    return TargetState(dict(head["context"]), dict(head["code"]), tuple(head["sources"])), float(head["saved"])


def decode(data: bytes) -> Snapshot:
    head, _, rest = data.partition(b"\n")
    state, _ = decode_head(head)
    body = json.loads(rest)
    tests = [Test(*row) for row in body["tests"]]
    coverages = [Coverage(frozenset(tests[n].key for n in row[0]), row[1], row[2]) for row in body["coverages"]]
    verdicts = [row and decode_verdict(row) for row in body["verdicts"]]
    records = [
        Record(
            Mutant("", file, Location(Position(row[0], row[1]), Position(row[2], row[3])), row[4], row[5]),
            Identity(*row[6:10]),
            coverages[row[16]],
            row[14],
            Anchor(*row[10:14]),
            row[15],
            verdicts[row[17]],
        )
        for file, rows in body["files"].items()
        for row in rows
    ]
    return Snapshot(
        state=state,
        records=records,
        tests={test.key: test for test in tests},
        fingerprints=body["fingerprints"],
        test_tokens=body["test_tokens"],
        texts=body["texts"],
        declarations=body["declarations"],
        pace=Pace(*body["pace"]),
    )


def encode_verdict(verdict: Verdict) -> Sequence[object]:
    seconds = round(verdict.seconds, 3)
    return verdict.status, verdict.killed_by, verdict.reason, seconds, verdict.tests_run


def decode_verdict(row: Sequence[Any]) -> Verdict:
    return Verdict(Status(row[0]), tuple(row[1]), *row[2:])
