"""What a part hands to the merge, and the file that holds it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from mutaflow.ci.parts.flags import PartNumber
from mutaflow.core import encoding
from mutaflow.core.snapshot import Key, Record, Snapshot, TargetState
from mutaflow.core.target_model import model_of
from mutaflow.model.config import Target
from mutaflow.reports import outputs
from mutaflow.system import store
from mutaflow.system.files import digest_of
from mutaflow.system.run import Run

_FORMAT = 5
"""The file's version. If another release wrote it, the label says what differs."""
FOLDER = outputs.PARTS
PATTERN = "part-*-of-*.json.gz"

Inputs = dict[str, dict[str, str]]
"""The hash of each file, option and tool that a target's verdicts rest on, by target."""


@dataclass(frozen=True)
class PartLabel:
    """What tells a part from every other."""

    number: PartNumber
    split: str
    """A hash that is equal for parts that shared the same work out in the same way."""
    attempt: str
    """An id that is new each time that a part is run."""
    inputs: Inputs
    due: tuple[str, ...]
    """The targets that it has a share of."""
    needed: tuple[str, ...] = ()
    """The ignored files that its tests needed. The merge runs none, so it learns of them here."""


@dataclass(frozen=True)
class Share:
    """One target in one part."""

    snapshot: Snapshot
    """The part's snapshot. It lists all of the target's mutants, and not only the part's own."""
    own: frozenset[Key]
    """The mutants that this part must give a verdict."""
    tested: frozenset[Key]
    """The mutants that this part ran tests for. It took its other verdicts from the ledger."""
    smoke_passed: bool

    @property
    def own_records(self) -> list[Record]:
        return [record for record in self.snapshot.records if record.key in self.own]

    @property
    def is_finished(self) -> bool:
        return all(record.verdict for record in self.own_records)


@dataclass(frozen=True)
class Part:
    label: PartLabel
    shares: Mapping[str, Share]
    """The shares that it has come to so far, by target."""

    @property
    def tested(self) -> int:
        return sum(len(share.tested) for share in self.shares.values())

    @property
    def is_finished(self) -> bool:
        return all(name in self.shares and self.shares[name].is_finished for name in self.label.due)


@dataclass(frozen=True)
class _StoredShare:
    state: TargetState
    reads: Mapping[str, str]
    own: list[Key]
    tested: list[Key]
    smoke_passed: bool


@dataclass(frozen=True)
class _StoredPart:
    """The head of a part's file. The body has one line for each share, with its snapshot."""

    label: PartLabel
    shares: dict[str, _StoredShare]


def inputs_of(run: Run, targets: Sequence[Target]) -> Inputs:
    inputs = {}
    for target in targets:
        model = model_of(run, target)
        files = {file: run.tree.hash(file) for file in model.inputs}
        choice = {"the choice of files to mutate": digest_of(model.state.sources)}
        inputs[target.name] = {**model.state.context, **model.state.build_inputs, **files, **choice}
    return inputs


def path_of(root: Path, number: PartNumber) -> Path:
    return root / FOLDER / f"part-{number.own}-of-{number.of}.json.gz"


def write(root: Path, part: Part) -> None:
    shares, lines = {}, []
    for name, share in part.shares.items():
        snapshot, own, tested = share.snapshot, sorted(share.own), sorted(share.tested)
        shares[name] = _StoredShare(snapshot.state, snapshot.reads, own, tested, share.smoke_passed)
        lines.append(encoding.encode(snapshot))
    record = _record_at(path_of(root, part.label.number))
    record.save(_StoredPart(part.label, shares), b"\n".join(lines))


def read(path: Path) -> Part | None:
    """The part in a file, or None if there is no such file. It may raise `store.Unreadable`."""
    return _record_at(path).read(_part_of)


def _record_at(path: Path) -> store.LargeRecord[_StoredPart]:
    return store.LargeRecord(path, _StoredPart, _FORMAT, is_private=False)


def _part_of(head: _StoredPart, body: bytes) -> Part:
    shares = {}
    for (name, share), line in zip(head.shares.items(), body.splitlines(), strict=True):
        snapshot = encoding.decode(share.state, share.reads, line)
        own, tested = frozenset(share.own), frozenset(share.tested)
        shares[name] = Share(snapshot, own, tested, share.smoke_passed)
    return Part(head.label, shares)
