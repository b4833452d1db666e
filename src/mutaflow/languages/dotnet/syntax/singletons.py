"""Shared instances such as `Base58.Bitcoin`: which type each has, and whether a call on it can change it."""

from collections.abc import Iterable, Iterator
from functools import cache

from mutaflow.languages.dotnet.syntax import vocabulary
from mutaflow.languages.dotnet.syntax.facts import Fact
from mutaflow.languages.dotnet.syntax.types import Types
from mutaflow.syntax.graph import Graph, Placed

_BACKING_FIELD = "field"


class Singletons:
    def __init__(self, graph: Graph, types: Types) -> None:
        self._placed, self._types = graph.placed, types
        self._is_stateless = cache(self._find_stateless)
        fields = set(_values_of(graph.placed, Fact.FIELDS))
        self._values = types.declared.union(fields)
        self._harmless = (fields | vocabulary.MEASURING).difference(_values_of(graph.placed, Fact.MUTABLE_FIELDS))
        self._through_a_dot = {
            fact: {name for placed in graph.placed for owner, name in _changes(placed, fact) if owner}
            for fact in (Fact.ASSIGNS, Fact.CALLS_ON)
        }

    def type_of(self, owner: str, name: str) -> str:
        """The type of `owner.name`, if that can only mean a singleton."""
        types = self._types
        if owner not in types.named or owner in types.aliases or owner in self._values:
            return ""
        held = {self._held(node) for node in types.find(owner, name)}
        return held.pop() if len(held) == 1 else ""

    def is_unchanging(self, node: int) -> bool:
        return bool(held := self._held(node)) and self._is_stateless(held)

    def _held(self, node: int) -> str:
        placed = self._placed[node]
        return self._types.name_of(placed.parent) if Fact.SINGLETON in placed.declaration.facts else ""

    def _find_stateless(self, name: str) -> bool:
        """Whether only constructors change the instances of a type and of its heirs."""
        types = self._types
        family = {base for heir in types.heirs[name] for base in types.lineage(heir)}
        if any(types.is_outside(relative) and relative not in vocabulary.PLAIN_BASES for relative in family):
            return False
        parts = [self._placed[part] for relative in family for part in types.named.get(relative, ())]
        members = [member for part in parts for member in types.members.get(part.node, ())]
        methods = [member for member in members if Fact.CONSTRUCTS not in member.declaration.facts]
        fields, mutable = (
            {_BACKING_FIELD, *_values_of([*parts, *members], fact)} for fact in (Fact.FIELDS, Fact.MUTABLE_FIELDS)
        )
        for change, state in ((Fact.ASSIGNS, fields), (Fact.CALLS_ON, mutable)):
            changed = {field for method in methods for _, field in _changes(method, change)}
            if not (state.isdisjoint(changed) and state.isdisjoint(self._through_a_dot[change])):
                return False
        # A property that hands a field on is a field itself, and what is done to it shows.
        no_fields = (method for method in methods if Fact.FIELDS not in method.declaration.facts)
        handed = (value.partition(".") for value in _values_of(no_fields, Fact.HANDS_ON))
        return mutable.isdisjoint(field for field, _, taken in handed if taken not in self._harmless)


def _values_of(declarations: Iterable[Placed], fact: Fact) -> Iterator[str]:
    return (value for placed in declarations for value in placed.declaration.get(fact))


def _changes(placed: Placed, fact: Fact) -> Iterator[tuple[str, str]]:
    """What it changes: the name before the dot, unless that is `this`, and the name after it."""
    for reference in placed.declaration.get(fact):
        owner, dot, name = reference.rpartition(".")
        yield "" if owner == "this" else owner + dot, name
