"""Links C# outlines by name. Where a name could mean several declarations, it uses them all."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from mutaflow.syntax.csharp.facts import Fact
from mutaflow.syntax.csharp.roots import Roots
from mutaflow.syntax.csharp.types import Types
from mutaflow.syntax.graph import Graph, Placed, Tests


def link(graph: Graph) -> Tests:
    types = Types(graph)
    _Linker(graph, types).link()
    return Roots(graph, types)


class _Linker:
    def __init__(self, graph: Graph, types: Types) -> None:
        self._graph, self._types = graph, types
        self._writers: dict[int, list[int]] = defaultdict(list)
        self._members: dict[tuple[str, str], list[int]] = {}

    def link(self) -> None:
        graph = self._graph
        opaque = [graph.of_file[file][0] for file, outline in graph.outlines.items() if outline.opaque]
        everywhere = [each for each in graph.placed if Fact.GLOBAL in each.declaration.facts]
        common = graph.junction("global", "<global>", lambda: [*opaque, *(each.node for each in everywhere)])
        imported = [name for each in everywhere for name in each.declaration.get(Fact.STATIC_USINGS)]
        for node in opaque:
            graph.uses[node].append(graph.everything)
        for nodes in graph.of_file.values():
            graph.uses[nodes[0]].append(common)
            statics = [*imported, *graph.placed[nodes[0]].declaration.get(Fact.STATIC_USINGS)]
            for node in nodes:
                self._link(graph.placed[node], statics)

    def _link(self, placed: Placed, statics: Sequence[str]) -> None:
        declaration, uses = placed.declaration, self._graph.uses[placed.node]
        scope = [*self._types.around(placed), *statics]
        for reference in declaration.get(Fact.MENTIONS):
            uses += self._mentioned(reference, scope)
        uses += self._tests_called(declaration.get(Fact.MENTIONS), scope)
        uses += self._reflected(placed)
        if Fact.TYPE in declaration.facts:
            uses += self._shell(placed)
        for fact in (Fact.ASSIGNS, Fact.CALLS_ON):
            for node in (each for reference in declaration.get(fact) for each in self._bound(reference, scope)):
                if node < len(self._graph.placed) and (fact is Fact.ASSIGNS or self._get(node, Fact.STATE)):
                    self._writers[node].append(placed.node)

    def _mentioned(self, reference: str, scope: Sequence[str]) -> list[int]:
        _, dot, name = reference.rpartition(".")
        found = self._bound(reference, scope)
        if name in self._types.named:
            found += self._either("type", name, self._types.named[name])
        if name in self._types.on_values and (dot or self._is_dispatched(found)):
            found += self._either("value", name, self._types.on_values[name])
        return found

    def _is_dispatched(self, members: Iterable[int]) -> bool:
        """A call with no dot, in an interface, goes to whoever implements it."""
        placed = self._graph.placed
        return any(node < len(placed) and Fact.DISPATCHED in placed[node].declaration.facts for node in members)

    def _bound(self, reference: str, scope: Sequence[str]) -> list[int]:
        """The members that a reference means if it goes through a type, each static with its writers."""
        owner, dot, name = reference.rpartition(".")
        if dot and owner != "this":
            return list(self._member(owner, name)) if owner in self._types.named else []
        return [node for each in scope for node in self._member(each, name)] if name in self._types.declared else []

    def _member(self, owner: str, name: str) -> list[int]:
        if (owner, name) not in self._members:
            found = self._types.find(owner, name)
            states = [node for node in found if Fact.STATE in self._graph.placed[node].declaration.facts]
            self._members[owner, name] = [*found, *map(self._written_by, states)]
        return self._members[owner, name]

    def _written_by(self, state: int) -> int:
        return self._graph.junction(("writers", state), "<writers>", lambda: self._writers[state])

    def _tests_called(self, references: Sequence[str], scope: Sequence[str]) -> Iterator[int]:
        """A test is not reached by `.name`, or one called `Add` would be used by all its siblings."""
        for owner in self._types.with_tests.intersection(references).difference(scope):
            for _, dot, name in (reference.rpartition(".") for reference in references):
                yield from self._types.find(owner, name) if dot else ()

    def _reflected(self, placed: Placed) -> Iterator[int]:
        types, declaration = self._types, placed.declaration
        if Fact.REFLECTS_ALL in declaration.facts:
            yield self._graph.everything
        for name in declaration.get(Fact.REFLECTS_NAMES):
            yield from self._either("anywhere", name, types.anywhere.get(name, ()))
            yield from self._either("type", name, types.named.get(name, ()))
        yield from (self._all_of(name) for name in declaration.get(Fact.REFLECTS_TYPES) if name in types.named)

    def _all_of(self, owner: str) -> int:
        members = self._types.all_members(owner)
        found = (each.node for each in members if Fact.TEST not in each.declaration.facts)
        return self._graph.junction(("typeof", owner), f"typeof({owner})", lambda: found)

    def _shell(self, placed: Placed) -> Iterator[int]:
        simple, qualified, *_ = placed.declaration.get(Fact.TYPE)
        yield from self._either("parts", qualified, self._types.qualified.get(qualified, ()))
        members = self._types.members.get(placed.node, ())
        yield from (each.node for each in members if Fact.SHELL in each.declaration.facts)
        if self._types.is_open(simple):
            public = (each.node for each in self._types.all_members(simple) if Fact.PUBLIC in each.declaration.facts)
            yield self._graph.junction(("public", simple), f"public {simple}", lambda: public)

    def _either(self, kind: str, name: str, nodes: Sequence[int]) -> Sequence[int]:
        return nodes if len(nodes) < 2 else [self._graph.junction((kind, name), name, lambda: nodes)]

    def _get(self, node: int, fact: Fact) -> Sequence[str]:
        return self._graph.placed[node].declaration.get(fact)
