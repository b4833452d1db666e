"""Links JavaScript outlines: each name to the declaration in scope, each import to the export behind it."""

import posixpath
from collections.abc import Iterator

from mutaflow.languages.js.syntax.facts import WHOLE, Fact
from mutaflow.languages.js.syntax.loads import Loads
from mutaflow.languages.js.syntax.modules import Modules
from mutaflow.languages.js.syntax.roots import Roots
from mutaflow.languages.js.syntax.specifiers import Origin, Resolver
from mutaflow.languages.js.syntax.writes import Writes
from mutaflow.syntax.graph import Graph, Placed, Tests


def link(graph: Graph, resolver: Resolver, isolated: bool) -> Tests:
    modules = Modules(graph, resolver)
    _Linker(graph, resolver, modules).link()
    return Roots(graph, modules, isolated)


class _Linker:
    def __init__(self, graph: Graph, resolver: Resolver, modules: Modules) -> None:
        self._graph, self._resolver, self._modules = graph, resolver, modules
        self._loads, self._writes = Loads(graph, modules), Writes(graph, modules)

    def link(self) -> None:
        graph = self._graph
        for placed in graph.placed:
            graph.uses[placed.node] += self._used_by(placed)
            if Fact.USED_BY_PARENT in placed.declaration.facts:
                graph.uses[placed.parent].append(placed.node)
            if Fact.HOISTED in placed.declaration.facts:
                graph.uses[graph.of_file[placed.file][0]].append(placed.node)
        for file, nodes in graph.of_file.items():
            graph.uses[nodes[0]] += self._loads.of_imports(file)

    def _used_by(self, placed: Placed) -> Iterator[int]:
        modules, declaration = self._modules, placed.declaration
        for reference in declaration.get(Fact.MENTIONS):
            yield from self._mentioned(placed, reference)
        if (takes := declaration.get(Fact.TAKES)) and not _is_a_namespace(placed):
            yield from modules.taken(modules.resolve(placed.file, takes[0]), takes[1])
        for specifier in declaration.get(Fact.REQUIRES):
            origin = modules.resolve(placed.file, specifier)
            yield from (*modules.taken(origin, WHOLE), *self._loads.of(origin))
        for string in declaration.get(Fact.NAMES_FILES):
            yield from (self._named(file, placed.file) for file in self._resolver.named(string) if file != placed.file)
        if Fact.REFLECTS_ALL in declaration.facts:
            yield self._graph.everything

    def _named(self, file: str, by: str) -> int:
        """Code may run a file that it names in any way. A tool's config at most loads it, and often only builds it."""
        nodes = self._graph.of_file[file]
        if {"config", "conf"}.intersection(posixpath.basename(by).split(".")):
            return nodes[0]
        behind = self._modules.taken(Origin((file,)), WHOLE)
        return self._graph.junction(("file", file), f"<all of {posixpath.basename(file)}>", lambda: [*nodes, *behind])

    def _mentioned(self, placed: Placed, reference: str) -> list[int]:
        modules = self._modules
        name, _, member = reference.partition(".")
        if name == "this":  # outside a class, it may be `module.exports`
            return modules.taken(Origin((placed.file,)), WHOLE) if placed.file in modules.common_js else []
        bindings = modules.in_scope(placed, name)
        if not bindings:
            own = modules.taken(Origin((placed.file,)), member or WHOLE) if name == "exports" else []
            return own or self._writes.of_global(reference)
        found = self._graph.with_writers(bindings)
        for binding in filter(_is_a_namespace, (self._graph.placed[node] for node in bindings)):
            origin = modules.resolve(binding.file, binding.declaration.get(Fact.TAKES)[0])
            found += modules.taken(origin, member or WHOLE)
        return found


def _is_a_namespace(binding: Placed) -> bool:
    """Then each mention uses only the export that it names."""
    return Fact.BINDS in binding.declaration.facts and WHOLE in binding.declaration.get(Fact.TAKES)[1:]
