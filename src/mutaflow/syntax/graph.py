"""Outlines joined into one graph, while a language links it."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

from mutaflow.model.mutants import Test
from mutaflow.model.program import ProgramNode
from mutaflow.syntax.outline import Declaration, Outline


class Placed(NamedTuple):
    """A declaration, with its own index and its parent's in the graph."""

    node: int
    parent: int
    file: str
    declaration: Declaration


class Graph:
    """Nodes and edges while they are linked. Each declaration starts out using the one that holds it."""

    def __init__(self, outlines: Mapping[str, Outline]) -> None:
        self.outlines = outlines
        self.placed: list[Placed] = []
        self.of_file: dict[str, range] = {}
        """A file's declarations. The first is the file's own."""
        for file, outline in outlines.items():
            first = len(self.placed)
            self.of_file[file] = range(first, first + len(outline.declarations))
            for node, declaration in enumerate(outline.declarations, first):
                self.placed.append(Placed(node, first + declaration.parent, file, declaration))
        self.uses = [[placed.parent] for placed in self.placed]
        self.writers: dict[int, list[int]] = {}
        self._labels: list[tuple[str, str]] = []
        self._junctions: dict[Hashable, int] = {}
        self._unfilled: list[tuple[int, Callable[[], Iterable[int]]]] = []
        self.everything = self.junction("everything", "<everything>", lambda: range(len(self.placed)))
        self.opaque = [self.of_file[file][0] for file, outline in outlines.items() if outline.opaque]
        for node in self.opaque:
            self.uses[node].append(self.everything)

    def junction(self, key: Hashable, name: str, uses: Callable[[], Iterable[int]], hashed: str = "") -> int:
        """The one junction of this key. `uses` is called when linking ends, so junctions may form cycles."""
        if key not in self._junctions:
            self._junctions[key] = len(self.uses)
            self._unfilled.append((len(self.uses), uses))
            self._labels.append((name, hashed))
            self.uses.append([])
        return self._junctions[key]

    def with_writers(self, read: Iterable[int]) -> list[int]:
        """What a reader of these depends on: them, and all that change them. `writers` must be complete."""
        found = list(read)
        for node in sorted(index for index in found if index in self.writers):
            name = f"<writers of {self.placed[node].declaration.name}>"
            found.append(self.junction(("writers", node), name, self.writers[node].copy))
        return found

    def nodes(self) -> list[ProgramNode]:
        while self._unfilled:
            junction, uses = self._unfilled.pop()
            self.uses[junction] += uses()
        heads = [(placed.file, placed.declaration.name, placed.declaration.hash) for placed in self.placed]
        return [
            ProgramNode(*head, tuple(sorted({*self.uses[node]} - {node})))
            for node, head in enumerate([*heads, *((None, *label) for label in self._labels)])
        ]


class Tests(Protocol):
    """How a language's tests are found in the graph. Neither question adds a node."""

    def roots(self, test: Test) -> Sequence[int]: ...

    def ambient(self, tests: Iterable[Test], sources: Iterable[str]) -> Sequence[int]: ...
