"""Who changes each variable and global. Whoever reads one depends on them all."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from mutaflow.languages.js.syntax import vocabulary
from mutaflow.languages.js.syntax.facts import WHOLE, Fact
from mutaflow.languages.js.syntax.modules import Modules
from mutaflow.languages.js.syntax.specifiers import Origin
from mutaflow.model.program import closure
from mutaflow.syntax.graph import Graph, Placed


class Writes:
    def __init__(self, graph: Graph, modules: Modules) -> None:
        self._graph, self._modules = graph, modules
        self._globals: dict[str, list[int]] = defaultdict(list)
        self._is_renewed = cache(self._is_renewed_for_every_test)
        for placed in graph.placed:
            self._note_globals(placed)
            for fact in (Fact.ASSIGNS, Fact.CALLS_ON):
                for reference in placed.declaration.get(fact):
                    self._note(placed, fact, reference)

    def of_global(self, reference: str) -> list[int]:
        """What may give a name that is in no scope its value."""
        keys = [key for key in _global_keys(reference) if key in self._globals]
        return [self._graph.junction(("global", key), f"<global {key}>", self._globals[key].copy) for key in keys]

    def _note_globals(self, placed: Placed) -> None:
        """A plain script's declarations are global, and a bundler may import an export by itself."""
        declaration = placed.declaration
        in_a_script = placed.parent == self._graph.of_file[placed.file][0] and self._modules.is_a_script(placed.file)
        for name in declaration.get(Fact.BINDS if in_a_script else Fact.EXPORTS):
            self._globals[name].append(placed.node)

    def _note(self, writer: Placed, fact: Fact, reference: str) -> None:
        name = reference.partition(".")[0]
        if fact is Fact.ASSIGNS and name != "exports" and not self._modules.in_scope(writer, name):
            self._globals[_global_keys(reference)[0]].append(writer.node)
        elif Fact.TEST not in writer.declaration.facts or not self._is_renewed(writer.file, name):
            for node in self._behind(writer, reference):
                if fact is Fact.ASSIGNS or Fact.MUTABLE in self._graph.placed[node].declaration.facts:
                    self._graph.writers.setdefault(node, []).append(writer.node)

    def _behind(self, placed: Placed, reference: str) -> set[int]:
        """The declarations that a reference leads to, through imports and export lists."""
        modules = self._modules
        name, _, member = reference.partition(".")

        def following(node: int) -> Sequence[int]:
            reached = self._graph.placed[node]
            if takes := reached.declaration.get(Fact.TAKES):
                origin = modules.resolve(reached.file, takes[0])
                return modules.exported(origin, member if takes[1] == WHOLE else takes[1])
            passed_on = () if Fact.BINDS in reached.declaration.facts else reached.declaration.get(Fact.MENTIONS)
            return [node for local in passed_on for node in modules.in_scope(reached, local)]

        own = modules.exported(Origin((placed.file,)), member) if name == "exports" else ()
        return closure([*modules.in_scope(placed, name), *own], following)

    def _is_renewed_for_every_test(self, file: str, name: str) -> bool:
        """Then no test sees what another did to it."""
        renewed: set[int] = set()
        for node, parent, _, declaration in (self._graph.placed[node] for node in self._graph.of_file[file]):
            if parent in renewed or name in declaration.get(Fact.RENEWS):
                renewed.add(node)
            elif Fact.TEST in declaration.facts and name in {
                mention.partition(".")[0] for mention in declaration.get(Fact.MENTIONS)
            }:
                return False
        return bool(renewed)


def _global_keys(reference: str) -> list[str]:
    """First the global that it names; then the global object, which may be written to as a whole."""
    name, _, member = reference.partition(".")
    return [(member if name in vocabulary.GLOBAL_OBJECTS else name) or "globalThis", "globalThis"]
