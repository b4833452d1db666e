"""The ledger: a target's verdicts on disk, in `.mutaflow/ledger/<target>/`.

It holds one snapshot for each state that the target was seen in, and drops the oldest.
So switching branches needs no history: any snapshot can be compared with the current state.
Two snapshots of one state differ in something that their runs read, such as a data file.
All of it is a cache. A file that cannot be read is set aside, and its verdicts are tested again.
"""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from mutaflow.core.encoding import decode, encode
from mutaflow.core.snapshot import Snapshot, TargetState
from mutaflow.core.target_model import TargetModel
from mutaflow.model.events import Warned
from mutaflow.system import store
from mutaflow.system.files import digest_of, remove
from mutaflow.system.run import Run

FORMAT = 6
"""Snapshots outlive an upgrade. Their verdicts go then, but `explain` can say why."""
MOST_SNAPSHOTS = 32
MOST_BYTES = 64_000_000


@dataclass(frozen=True)
class _Head:
    """The first line of a snapshot's file, which is read alone to choose among snapshots."""

    saved: float
    state: TargetState
    reads: Mapping[str, str]


class _Stored(NamedTuple):
    """A snapshot on disk, of which only the head has been read."""

    path: Path
    head: _Head


@dataclass
class Ledger:
    run: Run
    name: str
    """The target's name, followed by `/extras` for the ledger of its extras."""
    _has_warned: bool = False

    @property
    def folder(self) -> Path:
        return self.run.ledger_folder(self.name)

    def knows(self, state: TargetState) -> bool:
        return any(self.folder.glob(f"{state.key}-*.json.gz"))

    def holds_anything(self) -> bool:
        return bool(self._stored)

    def exact(self, model: TargetModel) -> Snapshot | None:
        """The snapshot of the current state, in which all that was read is still the same."""
        paths = self._current(model)
        return self._load(paths[0]) if paths else None

    def newest(self) -> Snapshot | None:
        return self._load(self._stored[0].path) if self._stored else None

    def closest(self, model: TargetModel) -> list[Snapshot]:
        """The snapshots most likely to hold verdicts for this state: the most alike and the newest."""
        state = model.state
        usable = [stored for stored in self._stored if stored.head.state.context == state.context]
        if not usable:
            return []

        def differences(stored: _Stored) -> int:
            other, reads = stored.head.state, stored.head.reads
            code = other.code.items() ^ state.code.items()
            inputs = other.build_inputs.items() ^ state.build_inputs.items()
            return len(code) + len(inputs) + len(model.reads.stale(reads))

        paths = dict.fromkeys([min(usable, key=differences).path, usable[0].path])
        return [snapshot for path in paths if (snapshot := self._load(path))]

    def save(self, snapshot: Snapshot, model: TargetModel) -> None:
        """Stores a snapshot of the current state, in place of any earlier one."""
        path = self.folder / f"{snapshot.state.key}-{digest_of(snapshot.reads)[:8]}.json.gz"
        replaced = {path, *self._current(model)}
        older = [stored.path for stored in self._stored if stored.path not in replaced]
        _record_at(path).save(_Head(time.time(), snapshot.state, snapshot.reads), encode(snapshot))

        kept = {path, *self.folder.glob(f"{snapshot.state.key}-*{store.SET_ASIDE}")}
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

    def _current(self, model: TargetModel) -> list[Path]:
        of_the_state = self._heads(f"{model.state.key}-*.json.gz")
        return [stored.path for stored in of_the_state if not model.reads.stale(stored.head.reads)]

    @cached_property
    def _stored(self) -> list[_Stored]:
        return self._heads("*.json.gz")

    def _heads(self, pattern: str) -> list[_Stored]:
        """The snapshots, newest first by the time in each. A restored cache has lost its dates."""
        found = []
        for path in list(self.folder.glob(pattern)):
            if head := _record_at(path).load_head(warn=self._warn):
                found.append(_Stored(path, head))
        return sorted(found, key=lambda stored: -stored.head.saved)

    def _load(self, path: Path) -> Snapshot | None:
        def parse(head: _Head, body: bytes) -> Snapshot:
            return decode(head.state, head.reads, body)

        return _record_at(path).load(parse, warn=self._warn)

    def _warn(self, why: str) -> None:
        if not self._has_warned:
            what = f'the ledger of "{self.name}" cannot be read ({why})'
            self.run.emit(Warned(f"{what}: it is set aside, and will be rebuilt"))
        self._has_warned = True


def _record_at(path: Path) -> store.LargeRecord[_Head]:
    return store.LargeRecord(path, _Head, FORMAT)
