"""The ledger: a target's verdicts on disk, in `.mutaflow/ledger/<target>/`.

It holds one snapshot for each state that the target was seen in, and drops the oldest.
So switching branches needs no history: any snapshot can be compared with the current state.
Beside them lies the journal, which takes each verdict as it arrives.
All of it is a cache. A file that cannot be read is set aside, and its verdicts are tested again.
"""

import json
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from mutaflow.core.snapshot import Anchor, Key, Pace, Record, Snapshot, TargetState
from mutaflow.model.events import Warned
from mutaflow.model.mutants import Coverage, Mutant, Status, Test, Verdict
from mutaflow.model.results import Identity
from mutaflow.model.text import Location, Position
from mutaflow.system import store
from mutaflow.system.files import remove
from mutaflow.system.run import Run

FORMAT = 2
"""Snapshots outlive an upgrade. Their verdicts go then, but `explain` can say why."""
MOST_SNAPSHOTS = 32
MOST_BYTES = 64_000_000


@dataclass(frozen=True)
class _Head:
    """The first line of a snapshot's file, which is read alone to choose among snapshots."""

    saved: float
    context: Mapping[str, str]
    code: Mapping[str, str]
    sources: tuple[str, ...]

    @property
    def state(self) -> TargetState:
        return TargetState(self.context, self.code, self.sources)


class _Stored(NamedTuple):
    """A snapshot on disk, of which only the head has been read."""

    path: Path
    state: TargetState
    saved: float


@dataclass
class Ledger:
    run: Run
    name: str
    """The target's name, followed by `/extras` for the ledger of its extras."""
    _has_warned: bool = False

    @property
    def folder(self) -> Path:
        return self.run.state / "ledger" / self.name

    def knows(self, state: TargetState) -> bool:
        return self._path(state).exists()

    def holds_anything(self) -> bool:
        return bool(self._stored)

    def exact(self, state: TargetState) -> Snapshot | None:
        return self._load(self._path(state))

    def newest(self) -> Snapshot | None:
        return self._load(self._stored[0].path) if self._stored else None

    def closest(self, state: TargetState) -> list[Snapshot]:
        """The other states most likely to hold verdicts for this one: the most alike and the newest."""
        same_context = (stored for stored in self._stored if stored.state.context == state.context)
        usable = [stored for stored in same_context if stored.state != state]
        if not usable:
            return []

        def differing_files(stored: _Stored) -> int:
            return len(stored.state.code.items() ^ state.code.items())

        paths = dict.fromkeys([min(usable, key=differing_files).path, usable[0].path])
        return [snapshot for path in paths if (snapshot := self._load(path))]

    def save(self, snapshot: Snapshot) -> None:
        state = snapshot.state
        path = self._path(state)
        older = [stored.path for stored in self._stored if stored.path != path]
        head = _Head(time.time(), state.context, state.code, state.sources)
        _record_at(path).save(head, encode(snapshot))

        kept = {path, path.with_name(path.name + store.SET_ASIDE)}
        size = path.stat().st_size
        for other in list(filter(Path.exists, older))[: MOST_SNAPSHOTS - 1]:
            size += other.stat().st_size
            if size <= MOST_BYTES:
                kept.add(other)
        for pattern in ("*.json.gz", f"*{store.SET_ASIDE}", ".*.partial"):
            for unwanted in set(self.folder.glob(pattern)) - kept:
                remove(unwanted)
        del self._stored

    def forget(self) -> None:
        remove(self.folder)
        vars(self).pop("_stored", None)

    def _path(self, state: TargetState) -> Path:
        return self.folder / f"{state.key}.json.gz"

    @cached_property
    def _stored(self) -> list[_Stored]:
        """The snapshots, newest first by the time in each. A restored cache has lost its dates."""
        found = []
        for path in list(self.folder.glob("*.json.gz")):
            if head := _record_at(path).load_head(warn=self._warn):
                found.append(_Stored(path, head.state, head.saved))
        return sorted(found, key=lambda stored: -stored.saved)

    def _load(self, path: Path) -> Snapshot | None:
        return _record_at(path).load(lambda head, body: decode(head.state, body), warn=self._warn)

    def _warn(self, why: str) -> None:
        if not self._has_warned:
            what = f'the ledger of "{self.name}" cannot be read ({why})'
            self.run.emit(Warned(f"{what}: it is set aside, and will be rebuilt"))
        self._has_warned = True


def _record_at(path: Path) -> store.LargeRecord[_Head]:
    return store.LargeRecord(path, _Head, FORMAT)


@dataclass(frozen=True)
class Journal:
    """The verdicts of a run that is under way, so that one that is stopped loses only seconds.

    The guards have not seen them yet, and they are good for one state only.
    """

    folder: Path
    state: TargetState

    def read(self) -> dict[Key, Verdict]:
        return dict(self._log.load())

    @contextmanager
    def writing(self) -> Iterator[Callable[[Key, Verdict], None]]:
        with self._log.appending() as add:
            yield lambda key, verdict: add((key, verdict))

    def discard(self) -> None:
        self._log.remove()

    @property
    def _log(self) -> store.RecordLog[tuple[Key, Verdict]]:
        return store.RecordLog(self.folder / "journal", tuple[Key, Verdict], self.state.key)


# The body of a snapshot is one line of JSON, with all but its state.
# Mutants refer by number to coverages and verdicts, which many of them share.


def encode(snapshot: Snapshot) -> bytes:
    coverages: dict[Coverage, int] = {}
    verdicts: dict[Verdict | None, int] = {}
    files: dict[str, list[object]] = {}
    for mutant, identity, coverage, reach, anchor, original, verdict in snapshot.records:
        row = (
            *(*mutant.location.start, *mutant.location.end, mutant.mutator, mutant.replacement),
            *(identity.id, identity.declaration, identity.original, identity.replacement),
            *(*anchor, reach, original),
            coverages.setdefault(coverage, len(coverages)),
            verdicts.setdefault(verdict, len(verdicts)),
        )
        files.setdefault(mutant.file, []).append(row)

    test_numbers = {key: number for number, key in enumerate(snapshot.tests)}

    def encode_coverage(coverage: Coverage) -> Sequence[object]:
        return [test_numbers[key] for key in coverage.tests], coverage.every_test, coverage.static

    tests = snapshot.tests.values()
    body = {
        "tests": [(test.key, test.name, test.file, test.line, test.group) for test in tests],
        "fingerprints": snapshot.fingerprints,
        "test_tokens": snapshot.test_tokens,
        "texts": snapshot.texts,
        "declarations": snapshot.declarations,
        "pace": snapshot.pace,
        "coverages": list(map(encode_coverage, coverages)),
        "verdicts": [verdict and _encode_verdict(verdict) for verdict in verdicts],
        "files": files,
    }
    return json.dumps(body, separators=(",", ":")).encode()


def decode(state: TargetState, data: bytes) -> Snapshot:
    body = json.loads(data)
    tests = [Test(*row) for row in body["tests"]]
    coverages = [
        Coverage(frozenset(tests[number].key for number in numbers), every_test, static)
        for numbers, every_test, static in body["coverages"]
    ]
    verdicts = [row and _decode_verdict(row) for row in body["verdicts"]]

    def decode_record(file: str, row: Sequence[Any]) -> Record:
        location = Location(Position(row[0], row[1]), Position(row[2], row[3]))
        mutant = Mutant("", file, location, row[4], row[5])
        identity, anchor = Identity(*row[6:10]), Anchor(*row[10:14])
        reach, original = row[14], row[15]
        coverage, verdict = coverages[row[16]], verdicts[row[17]]
        return Record(mutant, identity, coverage, reach, anchor, original, verdict)

    return Snapshot(
        state=state,
        records=[decode_record(file, row) for file, rows in body["files"].items() for row in rows],
        tests={test.key: test for test in tests},
        fingerprints=body["fingerprints"],
        test_tokens=body["test_tokens"],
        texts=body["texts"],
        declarations=body["declarations"],
        pace=Pace(*body["pace"]),
    )


def _encode_verdict(verdict: Verdict) -> Sequence[object]:
    seconds = round(verdict.seconds, 3)
    return verdict.status, verdict.killed_by, verdict.reason, seconds, verdict.tests_run


def _decode_verdict(row: Sequence[Any]) -> Verdict:
    return Verdict(Status(row[0]), tuple(row[1]), *row[2:])
