"""Links C# outlines by name. Where a name could mean several declarations, it uses them all."""

from collections.abc import Iterator, Sequence
from functools import cache

from mutaflow.languages.dotnet.syntax import vocabulary
from mutaflow.languages.dotnet.syntax.facts import Fact
from mutaflow.languages.dotnet.syntax.roots import Roots
from mutaflow.languages.dotnet.syntax.singletons import Singletons
from mutaflow.languages.dotnet.syntax.types import Types
from mutaflow.syntax.graph import Graph, Placed, Tests


def link(graph: Graph) -> Tests:
    types = Types(graph)
    _Linker(graph, types).link()
    return Roots(graph, types)


class _Linker:
    def __init__(self, graph: Graph, types: Types) -> None:
        self._graph, self._types = graph, types
        self._singletons = Singletons(graph, types)
        self._member = cache(types.find)
        self._on_type = cache(self._find_on_type)

    def link(self) -> None:
        graph = self._graph
        everywhere = [entry for entry in graph.placed if Fact.GLOBAL in entry.declaration.facts]
        shared = graph.junction("global", "<global>", lambda: [*graph.opaque, *(entry.node for entry in everywhere)])
        imported = [name for entry in everywhere for name in entry.declaration.get(Fact.STATIC_USINGS)]
        scopes = []
        for nodes in graph.of_file.values():
            graph.uses[nodes[0]].append(shared)
            statics = [*imported, *graph.placed[nodes[0]].declaration.get(Fact.STATIC_USINGS)]
            scopes += [[*self._types.around(graph.placed[node]), *statics] for node in nodes]
        for placed, scope in zip(graph.placed, scopes, strict=True):
            self._note_writes(placed, scope)
        for placed, scope in zip(graph.placed, scopes, strict=True):
            graph.uses[placed.node] += self._used_by(placed, scope)

    def _note_writes(self, writer: Placed, scope: Sequence[str]) -> None:
        for fact in (Fact.ASSIGNS, Fact.CALLS_ON):
            for node in (
                found for reference in writer.declaration.get(fact) for found in self._bound(reference, scope)
            ):
                state = self._graph.placed[node].declaration.facts.get(Fact.STATE)
                if (state is not None and fact is Fact.ASSIGNS) or (state and not self._singletons.is_unchanging(node)):
                    self._graph.writers.setdefault(node, []).append(writer.node)

    def _used_by(self, placed: Placed, scope: Sequence[str]) -> Iterator[int]:
        declaration = placed.declaration
        for reference in declaration.get(Fact.MENTIONS):
            yield from self._mentioned(reference, scope)
        for reference in declaration.get(Fact.MENTIONS_ON):
            yield from self._on_type(reference)
        for holder, static, name in (mention.split(".") for mention in declaration.get(Fact.MENTIONS_THROUGH)):
            if held := self._singletons.type_of(holder, static):
                yield from self._on_type(f"{held}.{name}")
                yield from self._graph.with_writers(self._bound(f"{static}.{name}", scope))  # a type may be so called
            else:
                yield from self._mentioned(f"{static}.{name}", scope)
        yield from self._reflected(placed)
        if Fact.TYPE in declaration.facts:
            yield from self._shell(placed)

    def _mentioned(self, reference: str, scope: Sequence[str]) -> list[int]:
        types, placed = self._types, self._graph.placed
        _, dot, name = reference.rpartition(".")
        members = self._bound(reference, scope)
        found = self._graph.with_writers(members)
        if name in types.named:
            found += self._either("type", name, types.named[name])
        if name in types.on_values and (dot or any(Fact.DISPATCHED in placed[n].declaration.facts for n in members)):
            found += self._either("value", name, types.on_values[name])
        return found

    def _bound(self, reference: str, scope: Sequence[str]) -> list[int]:
        """The members that a reference means if it goes through a type."""
        owner, dot, name = reference.rpartition(".")
        if name not in self._types.declared:
            return []
        if dot and owner != "this":
            return self._member(owner, name) if owner in self._types.named else []
        return [node for holder in scope for node in self._member(holder, name)]

    def _find_on_type(self, reference: str) -> Sequence[int]:
        """A type from outside needs no search for heirs: all that it can call of them is in their shells."""
        types = self._types
        owner, _, name = reference.rpartition(".")
        if owner in types.aliases:
            return self._mentioned(reference, ())
        heirs = types.heirs[owner] if owner in types.named else ()
        members = self._graph.with_writers({node for heir in heirs for node in self._member(heir, name)})
        extensions = self._either("extension", name, types.extensions.get(name, ()))
        nested = self._either("type", name, types.named.get(name, ()))
        return [*self._either("typed", reference, members), *extensions, *nested]

    def _reflected(self, placed: Placed) -> Iterator[int]:
        types, declaration = self._types, placed.declaration
        if Fact.REFLECTS_ALL in declaration.facts:
            yield self._graph.everything
        for name in declaration.get(Fact.REFLECTS_NAMES):
            yield from self._either("anywhere", name, types.anywhere.get(name, ()))
            yield from self._either("type", name, types.named.get(name, ()))
        yield from (self._all_of(name) for name in declaration.get(Fact.REFLECTS_TYPES) if name in types.named)

    def _all_of(self, owner: str) -> int:
        members = (
            member.node for member in self._types.all_members(owner) if Fact.TEST not in member.declaration.facts
        )
        return self._graph.junction(("typeof", owner), f"typeof({owner})", lambda: members)

    def _shell(self, placed: Placed) -> Iterator[int]:
        types = self._types
        simple, qualified, *_ = placed.declaration.get(Fact.TYPE)
        yield from self._either("parts", qualified, types.qualified.get(qualified, ()))
        yield from (
            member.node for member in types.members.get(placed.node, ()) if Fact.SHELL in member.declaration.facts
        )
        for base in types.lineage(simple):
            yield from (node for name in vocabulary.PLAIN_BASES.get(base, ()) for node in self._member(simple, name))
        if types.is_open(simple):
            public = (member.node for member in types.all_members(simple) if Fact.PUBLIC in member.declaration.facts)
            yield self._graph.junction(("public", simple), f"public {simple}", lambda: public)

    def _either(self, kind: str, name: str, nodes: Sequence[int]) -> Sequence[int]:
        return nodes if len(nodes) < 2 else [self._graph.junction((kind, name), f"<{kind} {name}>", lambda: nodes)]
