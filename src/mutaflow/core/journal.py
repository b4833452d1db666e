"""The journal: the verdicts of a run that is under way, so that one that is stopped loses only seconds.

It is a snapshot of the mutants that the run set out to test, and a log that takes each verdict as it
arrives. Together they make a previous snapshot like any other. So the next run keeps the verdicts
that an edit in between does not reach. The guards have not seen them yet.
"""

import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mutaflow.core import encoding, packing
from mutaflow.core.reads import Reads
from mutaflow.core.snapshot import Key, Snapshot, TargetState
from mutaflow.languages.protocol import Recorder
from mutaflow.model.footprints import Footprint
from mutaflow.model.mutants import Verdict
from mutaflow.system import store


@dataclass(frozen=True)
class _Head:
    log: str
    """The key of the log's lines, which ties them to this snapshot."""
    state: TargetState
    reads: Mapping[str, str]


@dataclass(frozen=True)
class _Entry:
    """A verdict. With no key, its footprint is what all the runs turned out to share."""

    key: Key | None
    verdict: list[Any]
    footprint: tuple[str, list[str]] | None
    hashes: dict[str, str]
    """The hashes of those of its reads that no earlier line has."""


@dataclass(frozen=True)
class Journal:
    folder: Path

    def read(self) -> Snapshot | None:
        """What a stopped run had reached."""
        return self._base.load(self._with_its_log)

    @contextmanager
    def writing(
        self,
        base: Snapshot,
        reads: Reads,
        recorder: Recorder | None,
    ) -> Iterator[Callable[[Key, Verdict], None]]:
        """Begins a journal for the mutants of `base`, and gives a function that adds a verdict."""
        head, hashed = _Head(uuid.uuid4().hex, base.state, base.reads), set(base.reads)
        self._base.save(head, encoding.encode(base))
        with self._log(head.log).appending() as append:

            def add(key: Key | None, verdict: Verdict | None, footprint: Footprint | None) -> None:
                hashes = reads.hashes(footprint.reads - hashed, recorder) if footprint else {}
                hashed.update(hashes)
                row = list(encoding.encode_verdict(verdict)) if verdict else []
                packed = footprint and (packing.packed(footprint.code), sorted(footprint.reads))
                append(_Entry(key, row, packed or None, hashes))

            try:
                yield lambda key, verdict: add(key, verdict, verdict.footprint)
            except BaseException:
                with suppress(OSError):
                    add(None, None, recorder.shared() if recorder else None)
                raise

    def discard(self) -> None:
        self._base.path.unlink(missing_ok=True)
        self._log("").remove()

    def _with_its_log(self, head: _Head, body: bytes) -> Snapshot:
        reads, verdicts, shared = dict(head.reads), {}, Footprint()
        for entry in self._log(head.log).load():
            reads |= entry.hashes
            footprint = None
            if entry.footprint:
                code, names = entry.footprint
                footprint = Footprint(packing.unpacked(code), frozenset(names))
            if entry.key:
                verdicts[entry.key] = encoding.decode_verdict(entry.verdict, footprint)
            elif footprint:
                shared |= footprint

        base = encoding.decode(head.state, reads, body)
        records = [each.with_verdict(verdicts.get(each.key, each.verdict)) for each in base.records]
        recording = base.recording and replace(base.recording, shared=base.recording.shared | shared)
        return replace(base, records=records, recording=recording)

    @property
    def _base(self) -> store.LargeRecord[_Head]:
        return store.LargeRecord(self.folder / "journal.gz", _Head)

    def _log(self, key: str) -> store.RecordLog[_Entry]:
        return store.RecordLog(self.folder / "journal", _Entry, key)
