"""Parts of a target: the scope that a caller wants verdicts for, and the slices of pipeline.yaml."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from mutaflow.core.snapshot import Key, Record, Snapshot
from mutaflow.languages import engine_for
from mutaflow.model.config import Slice, Target
from mutaflow.model.mutants import Mutant
from mutaflow.system import globs
from mutaflow.system.tree import Tree

UNCOMMITTED = "the last commit"
"""The ref for the working tree's changes, even before the first commit. No ref of git's has a space."""

_BYTES_A_SLICE = 250_000
"""This much source has some thousands of mutants. A smaller slice is not worth a second start."""
_MOST_AUTOMATIC_SLICES = 16


@dataclass(frozen=True)
class Scope:
    """The mutants of some files."""

    files: frozenset[str]
    lines: Mapping[str, Sequence[range]] | None = None
    """If given, it holds only the mutants that start or end on these lines of each file."""
    keys: frozenset[Key] | None = None
    """If given, it holds only these mutants."""
    choose: Callable[[Snapshot], frozenset[Key]] | None = None
    """A pure function that gives `keys`, where those depend on all the target's mutants and tests."""

    def among(self, snapshot: Snapshot) -> "Scope":
        """The same scope, once the target's mutants are known."""
        return replace(self, keys=self.choose(snapshot), choose=None) if self.choose else self

    def wants(self, record: Record) -> bool:
        return (self.keys is None or record.key in self.keys) and self._holds(record.mutant)

    def _holds(self, mutant: Mutant) -> bool:
        if mutant.file not in self.files:
            return False
        if self.lines is None:
            return True
        start, end = mutant.location
        return any(start.line in lines or end.line in lines for lines in self.lines[mutant.file])


def slices_of(tree: Tree, targets: Sequence[Target]) -> tuple[Slice, ...]:
    """Each target's named slices, and then its automatic ones."""
    slices = [part for target in targets for part in (*_named(target), *_automatic(tree, target))]
    uses_of_name = Counter(part.name for part in slices)

    def told_apart(part: Slice) -> Slice:
        if part.patterns and uses_of_name[part.name] > 1:
            return replace(part, name=f"{part.target.name}-{part.name}")
        return part

    return tuple(map(told_apart, slices))


def assign(slices: Sequence[Slice], files: Iterable[str]) -> dict[str, list[str]]:
    """Shares one target's files out among its slices.

    The first named one that matches has a file.
    """
    left = sorted(files)
    held: dict[str, list[str]] = {part.name: [] for part in slices}
    for part in slices:
        if part.patterns:
            held[part.name] = globs.chosen(left, part.patterns, ())
            left = sorted(set(left).difference(held[part.name]))
    automatic = [part for part in slices if not part.patterns]
    firsts = [part.first for part in automatic]
    for file in left:
        holder = automatic[bisect_right(firsts, file) - 1]
        held[holder.name].append(file)
    return held


def _named(target: Target) -> list[Slice]:
    return [Slice(name, target, patterns) for name, patterns in target.slices.items()]


def _automatic(tree: Tree, target: Target) -> list[Slice]:
    """The slices of the other files. There is always one, as only the engine knows every source."""
    rest = Slice("", target)
    sources = engine_for(target.engine).likely_sources(tree, target)
    files = assign([*_named(target), rest], sources)[rest.name]
    sizes = [tree.size(file) for file in files]
    count = min(_MOST_AUTOMATIC_SLICES, sum(sizes) // _BYTES_A_SLICE)
    if count < 2:
        return [Slice(target.name, target)]

    share = sum(sizes) / count
    firsts, filled = [""], 0
    for file, size in zip(files, sizes, strict=True):
        if filled >= share * len(firsts) and size:
            firsts.append(file)
        filled += size
    numbered = enumerate(firsts, 1)
    return [Slice(f"{target.name}-{number}", target, first=first) for number, first in numbered]
