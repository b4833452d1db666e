"""What a part hands to the merge, and the file that holds it."""

import gzip
import json
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from mutaflow.ci.parts.flags import PartNumber
from mutaflow.core import ledger
from mutaflow.core.snapshot import Key, Snapshot
from mutaflow.core.target_model import model_of
from mutaflow.model.config import Target
from mutaflow.reports import outputs
from mutaflow.system.files import digest_of, write_atomically
from mutaflow.system.run import Run

# The versioned JSON in which a plan and a part travel between machines.


VERSION = 1

T = TypeVar("T")


def encode(value: Any) -> bytes:
    """`value` is a dataclass."""
    return json.dumps({"version": VERSION, **asdict(value)}, separators=(",", ":")).encode()


def decode(data: bytes, kind: type[T]) -> T:
    """Raises ValueError."""
    found = json.loads(data)
    if (version := found.get("version") if isinstance(found, dict) else None) != VERSION:
        raise ValueError(f"it has format version {version}, and this mutaflow reads version {VERSION}")
    try:
        return msgspec.convert(found, kind)
    except msgspec.ValidationError as error:  # a ValueError only in newer releases of msgspec
        raise ValueError(error) from None


FOLDER = outputs.PARTS
PATTERN = "part-*-of-*.json.gz"

Inputs = dict[str, dict[str, str]]
"""For each target, the hash of each file, option and tool that its verdicts rest on."""


@dataclass(frozen=True)
class PartLabel:
    """What tells a part from every other."""

    number: PartNumber
    split: str
    """Equal for parts that shared the same work out in the same way."""
    attempt: str
    """New each time that a part is run."""
    inputs: Inputs
    due: tuple[str, ...]
    """The targets that it has a share of."""
    needed: tuple[str, ...] = ()
    """The ignored files that its tests turned out to need. The merge runs no test, so it learns of them here."""


@dataclass(frozen=True)
class Share:
    """One target in one part."""

    snapshot: Snapshot
    """Lists all of the target's mutants."""
    own: frozenset[Key]
    tested: frozenset[Key]
    smoke_passed: bool

    @property
    def lacking(self) -> int:
        return sum(each.key in self.own and not each.verdict for each in self.snapshot.records)


@dataclass(frozen=True)
class Part:
    label: PartLabel
    shares: Mapping[str, Share]

    @property
    def is_finished(self) -> bool:
        return all(name in self.shares and not self.shares[name].lacking for name in self.label.due)


@dataclass(frozen=True)
class _StoredShare:
    snapshot: str
    own: list[Key]
    tested: list[Key]
    smoke_passed: bool


@dataclass(frozen=True)
class _StoredPart:
    label: PartLabel
    shares: dict[str, _StoredShare]


def inputs_of(run: Run, targets: Sequence[Target]) -> Inputs:
    found = {}
    for target in targets:
        state = model_of(run, target).state
        code = {file: run.tree.hash(file) for file in state.code}
        found[target.name] = {**state.context, **code, "the choice of files to mutate": digest_of(state.sources)}
    return found


def path_of(root: Path, number: PartNumber) -> Path:
    return root / FOLDER / f"part-{number.own}-of-{number.of}.json.gz"


def write(root: Path, part: Part) -> None:
    shares = {
        name: _StoredShare(
            ledger.encode(each.snapshot, 0).decode(), sorted(each.own), sorted(each.tested), each.smoke_passed
        )
        for name, each in part.shares.items()
    }
    data = gzip.compress(encode(_StoredPart(part.label, shares)), compresslevel=1)
    write_atomically(path_of(root, part.label.number), data)


def read(path: Path) -> Part:
    """Raises ValueError if the file is damaged, or of another version."""
    try:
        found = decode(gzip.decompress(path.read_bytes()), _StoredPart)
        return Part(found.label, {name: _share(each) for name, each in found.shares.items()})
    except (gzip.BadGzipFile, EOFError, zlib.error, LookupError, TypeError) as error:
        raise ValueError(error) from None


def _share(found: _StoredShare) -> Share:
    snapshot = ledger.decode(found.snapshot.encode())
    return Share(snapshot, frozenset(found.own), frozenset(found.tested), found.smoke_passed)
