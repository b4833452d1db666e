"""How much of a result was tested for it, and how much reused."""

from dataclasses import dataclass
from pathlib import Path

from mutaflow.reports.outputs import RECEIPT
from mutaflow.system import services
from mutaflow.system.files import read_record


@dataclass(frozen=True)
class Effort:
    tested: int
    reused: int
    parts: int = 0


@dataclass(frozen=True)
class Receipt:
    """What `merge` took from the parts."""

    build: str
    files: str
    """The hash of the tree that they tested."""
    parts: int
    tested: int
    version: int = 1


def effort(root: Path, tested: int, reused: int) -> Effort:
    """After `merge`, a run takes from the ledger what the parts have only just tested."""
    merged = read_record(root / RECEIPT, Receipt)
    if not merged or merged.build != services.build():
        return Effort(tested, reused)
    by_parts = min(merged.tested, reused)
    return Effort(tested + by_parts, reused - by_parts, merged.parts)
