"""What a baseline holds."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from mutaflow.model.results import Result

FIELDS = ("file", "declaration", "mutator", "original", "replacement", "id")
"""The keys of an entry that we write, in the order that they are written and sorted by."""
REASON = "reason"
EXTRA = "extra"
"""The note by which `accept` marks an extra."""


@dataclass(frozen=True, slots=True, order=True)
class Entry:
    """An accepted survivor. `id` and `file` are matched; the rest is for whoever reviews the file."""

    file: str
    declaration: str
    mutator: str
    original: str
    replacement: str
    id: str
    notes: Mapping[str, object] = field(default_factory=dict, compare=False)
    """The keys that a person added, `reason` among them."""

    @classmethod
    def of(cls, result: Result, notes: Mapping[str, object]) -> "Entry":
        mutant, identity = result.mutant, result.identity
        return cls(
            mutant.file,
            identity.declaration,
            mutant.mutator,
            identity.original,
            identity.replacement,
            identity.id,
            notes,
        )

    @property
    def reason(self) -> str:
        return str(self.notes.get(REASON) or "").strip()

    @property
    def is_extra(self) -> bool:
        return self.notes.get(EXTRA) is True


@dataclass(frozen=True)
class Baseline:
    entries: tuple[Entry, ...] = ()
    notes: Mapping[str, object] = field(default_factory=dict)
    """The top-level keys that a person added."""
    existing: frozenset[str] = frozenset()
    """The entries' files that were still there when it was loaded."""
    standing: frozenset[tuple[str, str]] = frozenset()
    """The file and id of each entry with a reason whose code was still in that file."""

    def without(self, files: Collection[str]) -> "Baseline":
        """For results that leave these files out: their entries must not be taken for those of twins elsewhere."""
        return replace(self, entries=tuple(entry for entry in self.entries if entry.file not in files))
