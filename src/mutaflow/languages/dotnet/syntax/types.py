"""The program's types and members by simple name. Types of one name count as one: that only adds edges."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from mutaflow.languages.dotnet.syntax import vocabulary
from mutaflow.languages.dotnet.syntax.facts import Fact
from mutaflow.model.program import closure
from mutaflow.syntax.graph import Graph, Placed


class Types:
    def __init__(self, graph: Graph) -> None:
        self._placed = graph.placed
        self.named: dict[str, list[int]] = defaultdict(list)
        self.qualified: dict[str, list[int]] = defaultdict(list)
        """The parts of a type, by its name in a test's."""
        self.members: dict[int, list[Placed]] = defaultdict(list)
        self.anywhere: dict[str, list[int]] = defaultdict(list)
        """Members of a name in any type, but for tests."""
        self.on_values: dict[str, list[int]] = defaultdict(list)
        self.declared: set[str] = set()
        self.extensions: dict[str, list[int]] = defaultdict(list)
        self.aliases: set[str] = set()
        self._within: dict[tuple[str, str], list[int]] = defaultdict(list)
        self._bases: dict[str, set[str]] = defaultdict(set)
        self.lineage = cache(self._lineage)
        for placed in graph.placed:
            if Fact.TYPE in placed.declaration.facts:
                self._add_type(placed)
            elif self.name_of(placed.parent):
                self._add_member(placed)
        self.heirs: dict[str, list[str]] = defaultdict(list)
        """A type, and all that derive from it."""
        for name in self.named:
            for base in self.lineage(name):
                self.heirs[base].append(name)

    def _add_type(self, placed: Placed) -> None:
        simple, qualified, *others = placed.declaration.get(Fact.TYPE)
        for name in (simple, *others):
            self.named[name].append(placed.node)
        if qualified:
            self.qualified[qualified].append(placed.node)
        else:
            self.aliases.add(simple)
        self._bases[simple].update(placed.declaration.get(Fact.BASES))

    def _add_member(self, placed: Placed) -> None:
        owner, facts = self.name_of(placed.parent), placed.declaration.facts
        self.members[placed.parent].append(placed)
        for name in placed.declaration.get(Fact.MEMBER):
            self.declared.add(name)
            self._within[owner, name].append(placed.node)
            if Fact.EXTENSION in facts:
                self.extensions[name].append(placed.node)
            if Fact.TEST not in facts:
                self.anywhere[name].append(placed.node)
            if Fact.ON_VALUES in facts:
                self.on_values[name].append(placed.node)

    def name_of(self, node: int) -> str:
        """Empty for what is not a type."""
        return next(iter(self._placed[node].declaration.get(Fact.TYPE)), "")

    def around(self, placed: Placed) -> list[str]:
        """The types whose members a declaration can name without a dot."""
        names = []
        while placed.parent != placed.node:
            names.append(self.name_of(placed.node))
            placed = self._placed[placed.parent]
        return [name for name in names if name]

    def _lineage(self, name: str) -> list[str]:
        """A type and all its bases, ours or not."""
        return sorted(closure([name], lambda derived: self._bases.get(derived, ())))

    def find(self, owner: str, name: str) -> list[int]:
        """A type's members of one name, with those that it inherits."""
        return [node for ancestor in self.lineage(owner) for node in self._within.get((ancestor, name), ())]

    def all_members(self, owner: str) -> Iterator[Placed]:
        for name in self.lineage(owner):
            for part in self.named.get(name, ()):
                yield from self.members.get(part, ())

    def parts_of_heirs(self, owner: str) -> list[int]:
        return [part for heir in self.heirs[owner] for part in self.named[heir]]

    def is_outside(self, name: str) -> bool:
        return name not in self.named or name in self._bases.get(name, ())

    def is_open(self, name: str) -> bool:
        """Whether code from outside may call its public methods, through a base that we cannot read."""
        unknown = filter(self.is_outside, self.lineage(name))
        return name.endswith(vocabulary.BY_CONVENTION) or any(base not in vocabulary.PLAIN_BASES for base in unknown)
