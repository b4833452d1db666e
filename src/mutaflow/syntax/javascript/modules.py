"""What modules export, through any number of barrels, and what loading one does."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property

from mutaflow.syntax.graph import Graph, closure
from mutaflow.syntax.javascript.facts import WHOLE, Fact
from mutaflow.syntax.javascript.specifiers import Origin, Resolver, is_quiet
from mutaflow.syntax.outline import Declaration


class Modules:
    def __init__(self, graph: Graph, resolver: Resolver) -> None:
        self._graph = graph
        self.resolve = cache(resolver.resolve)
        self.exported = cache(self._exported)
        self._behind = cache(self._find_behind)
        self._exporters: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        self._exports: dict[str, list[int]] = defaultdict(list)
        self.test_files: set[str] = set()
        for each in graph.placed:
            facts = each.declaration.facts
            opaque = graph.outlines[each.file].opaque
            for name in [WHOLE] if opaque else each.declaration.get(Fact.EXPORTS):
                self._exporters[name][each.file].append(each.node)
                self._exports[each.file].append(each.node)
            if Fact.TEST in facts or Fact.SUITE in facts:
                self.test_files.add(each.file)

    def head(self, file: str) -> Declaration:
        return self._graph.outlines[file].declarations[0]

    def taken(self, origin: Origin, name: str) -> list[int]:
        """What an import of this name gets. A default import of CommonJS gets the whole module."""
        if origin == Origin():
            return []
        found = self.exported(origin, name) if name != WHOLE else []
        if not found or (name == "default" and origin.somewhere_in is not None):
            return [self._graph.junction(("whole", origin), "<module>", lambda: self._all_exports(origin))]
        return found if len(found) < 2 else [self._graph.junction(("export", origin, name), name, lambda: found)]

    def _exported(self, origin: Origin, name: str) -> list[int]:
        own = self._among(set(origin.files), name)
        if len(origin.files) == 1 and own and origin.somewhere_in is None:
            return own
        return self._among(self._behind(origin), name)

    def _among(self, files: set[str], name: str) -> list[int]:
        found = []
        for exporters in (self._exporters.get(name, {}), self._exporters.get(WHOLE, {})):
            few, many = (files, exporters) if len(files) < len(exporters) else (exporters, files)
            found += [node for file in few if file in many for node in exporters[file]]
        return found

    def _all_exports(self, origin: Origin) -> Iterator[int]:
        return (node for file in self._behind(origin) for node in self._exports.get(file, ()))

    def _find_behind(self, origin: Origin) -> set[str]:
        """The files whose exports it may pass on."""

        def passed_on(each: Origin) -> Iterator[Origin]:
            for file in self.files_of(each):
                yield from (self.resolve(file, specifier) for specifier in self.head(file).get(Fact.PASSES_ON))

        return {file for each in closure([origin], passed_on) for file in self.files_of(each)}

    def files_of(self, origin: Origin) -> Iterator[str]:
        yield from origin.files
        if origin.somewhere_in is not None:
            inside = (file for file in self._graph.outlines if file.startswith(origin.somewhere_in))
            yield from (file for file in inside if file not in self.test_files)

    def loaded(self, origin: Origin) -> list[int]:
        """What loading it runs. Nothing for modules that only declare, so that importing one more changes nothing."""
        if origin not in self._acting:
            return []
        return [self._graph.junction(("load", origin), "<load>", lambda: self._run_by(self.files_of(origin)))]

    def _run_by(self, files: Iterable[str]) -> Iterator[int]:
        for file in files:
            nodes = self._graph.of_file[file]
            if file in self._acting:
                yield from nodes if file in self.test_files else nodes[:1]

    def effects(self, file: str) -> list[str]:
        """The specifiers of a module's imports that do something, in the order that they do it."""
        specifiers = self.head(file).get(Fact.LOADS)
        return [each for each in specifiers if self.resolve(file, each) in self._acting or self._is_loud(file, each)]

    def _is_loud(self, file: str, specifier: str) -> bool:
        return self.resolve(file, specifier) == Origin() and not is_quiet(specifier)

    @cached_property
    def _acting(self) -> set[str | Origin]:
        """Files and origins whose loading has an effect, of their own or through their imports."""
        importers: dict[str | Origin, list[str | Origin]] = defaultdict(list)
        origins, acting = set(), list[str | Origin](self.test_files)
        for each in self._graph.placed:
            origins.update(self.resolve(each.file, specifier) for specifier in each.declaration.get(Fact.REQUIRES))
        for file, outline in self._graph.outlines.items():
            loads = self.head(file).get(Fact.LOADS)
            if outline.opaque or Fact.ACTS in self.head(file).facts or any(self._is_loud(file, each) for each in loads):
                acting.append(file)
            for origin in (self.resolve(file, specifier) for specifier in loads):
                importers[origin].append(file)
                origins.add(origin)
        for origin in origins:
            for file in self.files_of(origin):
                importers[file].append(origin)
        return closure(acting, lambda each: importers.get(each, ()))
