"""Links JavaScript outlines: each name to the declaration in scope, each import to the export behind it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from mutaflow.syntax.graph import Graph, Placed, Tests, closure
from mutaflow.syntax.javascript import vocabulary
from mutaflow.syntax.javascript.facts import WHOLE, Fact
from mutaflow.syntax.javascript.modules import Modules
from mutaflow.syntax.javascript.roots import Roots
from mutaflow.syntax.javascript.specifiers import Origin, Resolver
from mutaflow.system.files import digest


def link(graph: Graph, resolver: Resolver) -> Tests:
    modules = Modules(graph, resolver)
    _Linker(graph, resolver, modules).link()
    return Roots(graph, modules)


class _Linker:
    def __init__(self, graph: Graph, resolver: Resolver, modules: Modules) -> None:
        self._graph, self._resolver, self._modules = graph, resolver, modules
        self._scopes: dict[tuple[int, str], list[int]] = defaultdict(list)
        self._global_writers: dict[str, list[int]] = defaultdict(list)
        for each in graph.placed:
            for name in each.declaration.get(Fact.BINDS):
                self._scopes[each.parent, name].append(each.node)

    def link(self) -> None:
        for placed in self._graph.placed:
            self._link_writes(placed)
        for placed in self._graph.placed:
            self._link(placed)
        for file, nodes in self._graph.of_file.items():
            self._graph.uses[nodes[0]] += self._loaded_by(file)

    def _link(self, placed: Placed) -> None:
        graph, modules, declaration = self._graph, self._modules, placed.declaration
        uses = graph.uses[placed.node]
        for reference in declaration.get(Fact.MENTIONS):
            uses += self._mentioned(placed, reference)
        if (takes := declaration.get(Fact.TAKES)) and not _is_a_namespace(placed):
            uses += modules.taken(modules.resolve(placed.file, takes[0]), takes[1])
        for specifier in declaration.get(Fact.REQUIRES):
            origin = modules.resolve(placed.file, specifier)
            uses += (*modules.taken(origin, WHOLE), *modules.loaded(origin))
        for string in declaration.get(Fact.NAMES_FILES):
            uses += (graph.whole(file) for file in self._resolver.named(string) if file != placed.file)
        if Fact.REFLECTS_ALL in declaration.facts:
            uses.append(graph.everything)
        if Fact.USED_BY_PARENT in declaration.facts:
            graph.uses[placed.parent].append(placed.node)
        if Fact.HOISTED in declaration.facts:
            graph.uses[graph.of_file[placed.file][0]].append(placed.node)

    def _loaded_by(self, file: str) -> Iterator[int]:
        if self._graph.outlines[file].opaque:
            yield self._graph.everything
        if effects := self._modules.effects(file):
            loaded = [node for each in effects for node in self._modules.loaded(self._modules.resolve(file, each))]
            yield self._graph.junction(("imports", file), "<imports>", lambda: loaded, digest("\0".join(effects)))

    def _mentioned(self, placed: Placed, reference: str) -> Iterator[int]:
        name, _, member = reference.partition(".")
        found = self._in_scope(placed, name)
        for node in found:
            yield node
            if _is_a_namespace(binding := self._graph.placed[node]):
                yield from self._modules.taken(self._origin(binding), member or WHOLE)
        if found:
            return
        if name == "exports" or (name == "this" and placed.declaration.name.startswith("exports.")):
            yield from self._modules.taken(Origin((placed.file,)), member or WHOLE)
        for key in _global_keys(reference):
            if writers := self._global_writers.get(key):
                yield self._graph.junction(("global", key), key, writers.copy)

    def _in_scope(self, placed: Placed, name: str) -> Sequence[int]:
        """In every scope around it, not only the nearest: a block of a loop or branch may end before the mention."""
        found = list(self._scopes.get((placed.node, name), ()))
        while placed.parent != placed.node:
            placed = self._graph.placed[placed.parent]
            found += self._scopes.get((placed.node, name), ())
        return found

    def _origin(self, binding: Placed) -> Origin:
        return self._modules.resolve(binding.file, binding.declaration.get(Fact.TAKES)[0])

    def _link_writes(self, writer: Placed) -> None:
        """Whoever reads a variable depends on all that write to it."""
        for fact in (Fact.ASSIGNS, Fact.CALLS_ON):
            for reference in writer.declaration.get(fact):
                name = reference.partition(".")[0]
                if not self._in_scope(writer, name) and fact is Fact.ASSIGNS and name != "exports":
                    self._global_writers[_global_keys(reference)[0]].append(writer.node)
                if Fact.TEST in writer.declaration.facts and self._is_renewed(writer, name):
                    continue
                for target in self._behind(writer, reference):
                    if fact is Fact.ASSIGNS or Fact.MUTABLE in target.declaration.facts:
                        self._graph.uses[target.node].append(writer.node)

    def _behind(self, placed: Placed, reference: str) -> list[Placed]:
        """The declarations that a reference leads to, through imports and export lists."""
        name, _, member = reference.partition(".")

        def following(node: int) -> Sequence[int]:
            each = self._graph.placed[node]
            if takes := each.declaration.get(Fact.TAKES):
                origin = self._origin(each)
                return self._modules.exported(origin, member if takes[1] == WHOLE else takes[1])
            listed = not each.declaration.extent or Fact.BINDS not in each.declaration.facts
            names = each.declaration.get(Fact.MENTIONS) if listed else ()
            return [node for local in names for node in self._in_scope(each, local)]

        own = self._modules.exported(Origin((placed.file,)), member) if name == "exports" else ()
        return [self._graph.placed[node] for node in closure([*self._in_scope(placed, name), *own], following)]

    def _is_renewed(self, test: Placed, name: str) -> bool:
        """Only if the hook runs for every test that can see the variable."""
        scopes = {self._graph.placed[node].parent for node in self._in_scope(test, name)}
        return any(name in self._graph.placed[scope].declaration.get(Fact.RENEWS) for scope in scopes)


def _is_a_namespace(binding: Placed) -> bool:
    """Then each mention uses only the export that it names."""
    return Fact.BINDS in binding.declaration.facts and WHOLE in binding.declaration.get(Fact.TAKES)[1:]


def _global_keys(reference: str) -> list[str]:
    """First the global that it names; then the global object, which may be written to as a whole."""
    name, _, member = reference.partition(".")
    return [member or "globalThis", "globalThis"] if name in vocabulary.GLOBAL_OBJECTS else [name]
