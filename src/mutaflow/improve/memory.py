"""What one run of `improve` leaves for the next: tests that were paid for, and how far each file has come."""

from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from mutaflow.improve.candidates import Proposal
from mutaflow.improve.progress import Progress
from mutaflow.model.errors import UsageError
from mutaflow.model.events import Warned
from mutaflow.system.files import write_atomically
from mutaflow.system.run import STATE, Run

FILE = f"{STATE}/improve.json"
VERSION = 1


@dataclass(frozen=True)
class Saved:
    proposal: Proposal
    name: str
    steady_in: str = ""
    """The state of the user's tree in which it passed its clean runs."""


@dataclass
class Memory:
    version: int = VERSION
    tests: dict[str, list[Saved]] = field(default_factory=dict)
    """By tier. They are not in the user's tree yet."""
    progress: dict[str, dict[str, Progress]] = field(default_factory=dict)
    """By tier and file."""
    patched: dict[str, tuple[str, str]] = field(default_factory=dict)
    """The hashes of each file of the patch, before and after."""
    flooded: set[str] = field(default_factory=set)
    """Files that stay at Basic for good."""
    declined: set[str] = field(default_factory=set)
    """Exclusions that the user said no to."""
    offered: bool = False
    """Whether the last run ended by showing these very tests to the user."""

    def save(self, root: Path) -> None:
        write_atomically(root / FILE, msgspec.json.encode(self, order="deterministic"))


class _Head(msgspec.Struct):
    version: int


def load(run: Run) -> Memory:
    root = run.root
    try:
        data = (root / FILE).read_bytes()
        if (version := msgspec.json.decode(data, type=_Head).version) > VERSION:
            what = f"{FILE} has version {version}, and this mutaflow reads version {VERSION}"
            raise UsageError(what, "Upgrade mutaflow, or delete the file and the tests that wait in it.")
        return msgspec.json.decode(data, type=Memory)
    except FileNotFoundError:
        return Memory()
    except (ValueError, msgspec.DecodeError) as error:
        (root / FILE).replace(root / f"{FILE}.set-aside")
        run.emit(Warned(f"{FILE} cannot be read ({error}): it is set aside, and `improve` starts afresh"))
        return Memory()
