"""What modules declare and export, through any number of barrels."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from mutaflow.languages.js.syntax.facts import WHOLE, Fact
from mutaflow.languages.js.syntax.specifiers import Origin, Resolver
from mutaflow.model.program import closure
from mutaflow.syntax.graph import Graph, Placed
from mutaflow.syntax.outline import Declaration


class Modules:
    def __init__(self, graph: Graph, resolver: Resolver) -> None:
        self._graph = graph
        self.resolve = cache(resolver.resolve)
        self.exported = cache(self._exported)
        self._behind = cache(self._find_behind)
        self._scopes: dict[tuple[int, str], list[int]] = defaultdict(list)
        self._exporters: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        self._exports: dict[str, list[int]] = defaultdict(list)
        self.test_files: set[str] = set()
        self.common_js: set[str] = set()
        for placed in graph.placed:
            self._add(placed)

    def _add(self, placed: Placed) -> None:
        node, parent, file, declaration = placed
        for name in declaration.get(Fact.BINDS):
            self._scopes[parent, name].append(node)
        for name in [WHOLE] if self._graph.outlines[file].opaque else declaration.get(Fact.EXPORTS):
            self._exporters[name][file].append(node)
            self._exports[file].append(node)
        if declares_tests(placed):
            self.test_files.add(file)
        if declaration.name.startswith("exports."):
            self.common_js.add(file)

    def head(self, file: str) -> Declaration:
        return self._graph.outlines[file].declarations[0]

    def is_a_script(self, file: str) -> bool:
        return file not in self._exports and file not in self.test_files and Fact.LOADS not in self.head(file).facts

    def in_scope(self, placed: Placed, name: str) -> list[int]:
        """In every scope around it, not only the nearest: a branch's block may end before the mention."""
        found = list(self._scopes.get((placed.node, name), ()))
        while placed.parent != placed.node:
            placed = self._graph.placed[placed.parent]
            found += self._scopes.get((placed.node, name), ())
        return found

    def taken(self, origin: Origin, name: str) -> list[int]:
        """What an import of this name gets: the whole module if there is no such export, or it may be CommonJS."""
        if origin.outside and not origin.files:
            return []
        graph, found = self._graph, self.exported(origin, name) if name != WHOLE else []
        unsure = name == "default" and (origin.somewhere_in is not None or not self.common_js.isdisjoint(origin.files))
        if unsure or not found:
            return [graph.junction(("whole", origin), f"<exports of {origin.label}>", lambda: self._all_of(origin))]
        if len(found) == 1:
            return graph.with_writers(found)
        return [graph.junction(("export", origin, name), f"<export {name}>", lambda: graph.with_writers(found))]

    def _exported(self, origin: Origin, name: str) -> list[int]:
        own = self._among(set(origin.files), name)
        if own and len(origin.files) == 1 and origin.somewhere_in is None:
            return own
        return self._among(self._behind(origin), name)

    def _among(self, files: set[str], name: str) -> list[int]:
        found = []
        for exporters in (self._exporters.get(name, {}), self._exporters.get(WHOLE, {})):
            few, many = (files, exporters) if len(files) < len(exporters) else (exporters, files)
            found += [node for file in few if file in many for node in exporters[file]]
        return found

    def _all_of(self, origin: Origin) -> list[int]:
        return self._graph.with_writers(node for file in self._behind(origin) for node in self._exports.get(file, ()))

    def _find_behind(self, origin: Origin) -> set[str]:
        """The files whose exports it may pass on."""

        def passed_on(source: Origin) -> Iterator[Origin]:
            for file in self.files_of(source):
                yield from (self.resolve(file, specifier) for specifier in self.head(file).get(Fact.PASSES_ON))

        return {file for source in closure([origin], passed_on) for file in self.files_of(source)}

    def files_of(self, origin: Origin) -> Iterator[str]:
        yield from origin.files
        if origin.somewhere_in is not None:
            inside = (file for file in self._graph.outlines if file.startswith(origin.somewhere_in))
            yield from (file for file in inside if file in self._exports or file not in self.test_files)


def declares_tests(placed: Placed) -> bool:
    return Fact.TEST in placed.declaration.facts or Fact.SUITE in placed.declaration.facts
