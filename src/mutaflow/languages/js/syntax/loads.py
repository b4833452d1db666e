"""What loading a module runs. One that only declares runs nothing, so importing one more changes no other test."""

from collections import defaultdict
from collections.abc import Iterator

from mutaflow.languages.js.syntax.facts import Fact
from mutaflow.languages.js.syntax.modules import Modules, declares_tests
from mutaflow.languages.js.syntax.specifiers import Origin, is_quiet
from mutaflow.model.program import closure
from mutaflow.syntax.graph import Graph
from mutaflow.system.files import digest


class Loads:
    def __init__(self, graph: Graph, modules: Modules) -> None:
        self._graph, self._modules = graph, modules
        self._acting = self._find_acting()

    def of(self, origin: Origin) -> list[int]:
        if origin not in self._acting:
            return []
        return [self._graph.junction(("load", origin), f"<loading {origin.label}>", lambda: self._run_by(origin))]

    def of_imports(self, file: str) -> list[int]:
        """The imports that have an effect. Their order counts."""
        origins = {
            loaded_name: self._modules.resolve(file, loaded_name)
            for loaded_name in self._modules.head(file).get(Fact.LOADS)
        }
        acting = [
            loaded_name
            for loaded_name, origin in origins.items()
            if origin in self._acting or self._is_loud(file, loaded_name)
        ]
        if not acting:
            return []
        loaded = [node for loaded_name in acting for node in self.of(origins[loaded_name])]
        return [self._graph.junction(("imports", file), "<imports>", lambda: loaded, digest("\0".join(acting)))]

    def _run_by(self, origin: Origin) -> Iterator[int]:
        for file in filter(self._acting.__contains__, self._modules.files_of(origin)):
            module, *nodes = self._graph.of_file[file]
            yield module
            yield from (node for node in nodes if declares_tests(self._graph.placed[node]))

    def _is_loud(self, file: str, specifier: str) -> bool:
        return self._modules.resolve(file, specifier).outside and not is_quiet(specifier)

    def _find_acting(self) -> set[str | Origin]:
        """Files and origins whose loading has an effect, of their own or through their imports."""
        modules = self._modules
        importers: dict[str | Origin, list[str | Origin]] = defaultdict(list)
        origins, acting = set[Origin](), list[str | Origin](modules.test_files)
        for placed in self._graph.placed:
            origins.update(
                modules.resolve(placed.file, specifier) for specifier in placed.declaration.get(Fact.REQUIRES)
            )
        for file, outline in self._graph.outlines.items():
            head = modules.head(file)
            loads = head.get(Fact.LOADS)
            if (
                outline.opaque
                or Fact.ACTS in head.facts
                or any(self._is_loud(file, loaded_name) for loaded_name in loads)
            ):
                acting.append(file)
            for origin in (modules.resolve(file, specifier) for specifier in loads):
                importers[origin].append(file)
                origins.add(origin)
        for origin in origins:
            for file in modules.files_of(origin):
                importers[file].append(origin)
        return closure(acting, lambda imported: importers.get(imported, ()))
