"""The part of a target that a command wants verdicts for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from mutaflow.core.reuse.snapshot import Key, Record
from mutaflow.model.mutants import Mutant


@dataclass(frozen=True)
class Scope:
    files: frozenset[str]
    lines: Mapping[str, Sequence[range]] | None = None
    """If given, only the mutants that start or end on these lines."""
    keys: frozenset[Key] | None = None
    """If given, only these mutants."""
    choose: Callable[[Sequence[Record]], frozenset[Key]] | None = None
    """Gives `keys`, where they depend on the list of all the target's mutants."""

    def among(self, records: Sequence[Record]) -> "Scope":
        return replace(self, keys=self.choose(records), choose=None) if self.choose else self

    def wants(self, record: Record) -> bool:
        return (self.keys is None or record.key in self.keys) and self.holds(record.mutant)

    def holds(self, mutant: Mutant) -> bool:
        if mutant.file not in self.files:
            return False
        start, end = mutant.location
        return self.lines is None or any(start.line in each or end.line in each for each in self.lines[mutant.file])
