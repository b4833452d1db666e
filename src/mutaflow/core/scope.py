"""The part of a target that a command wants verdicts for."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from mutaflow.core.snapshot import Key, Record
from mutaflow.languages import engine_for
from mutaflow.model.config import Slice, Target
from mutaflow.model.mutants import Mutant
from mutaflow.system import globs
from mutaflow.system.tree import Tree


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


# Which slices a target has, and which file belongs to which.


_BYTES_A_SLICE = 250_000
"""Some thousands of mutants. Below that, a second start of the engine costs more than a smaller unit is worth."""
_MOST_AUTOMATIC_SLICES = 16


def slices_of(tree: Tree, targets: Sequence[Target]) -> tuple[Slice, ...]:
    """Each target's named slices, then its automatic ones. A name that is taken twice gets its target's in front."""
    slices = [each for target in targets for each in (*_named(target), *_automatic(tree, target))]
    taken = Counter(each.name for each in slices)
    return tuple(
        Slice(f"{each.target.name}-{each.name}", each.target, each.patterns)
        if each.patterns and taken[each.name] > 1
        else each
        for each in slices
    )


def assign(slices: Sequence[Slice], files: Iterable[str]) -> dict[str, list[str]]:
    """Shares one target's files out among its slices. The first named slice that matches a file has it."""
    left = sorted(files)
    held: dict[str, list[str]] = {each.name: [] for each in slices}
    for each in slices:
        if each.patterns:
            held[each.name] = globs.chosen(left, each.patterns, ())
            left = sorted(set(left).difference(held[each.name]))
    automatic = [each for each in slices if not each.patterns]
    firsts = [each.first for each in automatic]
    for file in left:
        held[automatic[bisect_right(firsts, file) - 1].name].append(file)
    return held


def _named(target: Target) -> list[Slice]:
    return [Slice(name, target, patterns) for name, patterns in target.slices.items()]


def _automatic(tree: Tree, target: Target) -> list[Slice]:
    """At least one, even if it looks empty: only the engine knows every source."""
    whole = Slice("", target)
    files = assign([*_named(target), whole], engine_for(target.engine).likely_sources(tree, target))[whole.name]
    sizes = [tree.size(file) for file in files]
    count = min(_MOST_AUTOMATIC_SLICES, sum(sizes) // _BYTES_A_SLICE)
    if count < 2:
        return [Slice(target.name, target)]
    firsts, share, filled = [""], sum(sizes) / count, 0
    for file, size in zip(files, sizes, strict=True):
        if filled >= share * len(firsts) and size:
            firsts.append(file)
        filled += size
    return [Slice(f"{target.name}-{number}", target, first=first) for number, first in enumerate(firsts, 1)]
