"""Outlines joined into one graph, and the questions about it that no language answers in its own way."""

from array import array
from bisect import bisect_right
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple, Protocol, TypeVar

from mutaflow.model.mutants import Test
from mutaflow.model.program import CodeFile, Node, Probe
from mutaflow.model.text import Span, Text
from mutaflow.syntax.outline import Declaration, Outline

T = TypeVar("T", bound=Hashable)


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
            for node, each in enumerate(outline.declarations, first):
                self.placed.append(Placed(node, first + each.parent, file, each))
        self.uses = [[each.parent] for each in self.placed]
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
        for node in [each for each in found if each in self.writers]:
            name = f"<writers of {self.placed[node].declaration.name}>"
            found.append(self.junction(("writers", node), name, self.writers[node].copy))
        return found

    def nodes(self) -> list[Node]:
        while self._unfilled:
            junction, uses = self._unfilled.pop()
            self.uses[junction] += uses()
        heads = [(each.file, each.declaration.name, each.declaration.hash) for each in self.placed]
        return [
            Node(*head, tuple(sorted({*self.uses[node]} - {node})))
            for node, head in enumerate([*heads, *((None, *label) for label in self._labels)])
        ]


def closure(starts: Iterable[T], following: Callable[[T], Iterable[T]]) -> set[T]:
    found = set(starts)
    waiting = list(found)
    while waiting:
        fresh = set(following(waiting.pop())) - found
        found |= fresh
        waiting += fresh
    return found


class Tests(Protocol):
    """How a language's tests are found in the graph. Neither question adds a node."""

    def roots(self, test: Test) -> Sequence[int]: ...

    def ambient(self, tests: Iterable[Test], sources: Iterable[str]) -> Sequence[int]: ...


class _Files(Mapping[str, CodeFile]):
    """Unpacks a file's token offsets only when it is asked for."""

    def __init__(self, outlines: Mapping[str, Outline]) -> None:
        self._outlines = outlines
        self._unpacked: dict[str, CodeFile] = {}

    def __getitem__(self, file: str) -> CodeFile:
        if file not in self._unpacked:
            outline = self._outlines[file]
            offsets = array("i", accumulate(map(int, outline.bounds.split())))
            strings = frozenset(outline.strings)
            self._unpacked[file] = CodeFile(outline.hash, offsets[::2], offsets[1::2], strings, outline.error)
        return self._unpacked[file]

    def __contains__(self, file: object) -> bool:
        return file in self._outlines

    def __iter__(self) -> Iterator[str]:
        return iter(self._outlines)

    def __len__(self) -> int:
        return len(self._outlines)


@dataclass
class Linked:
    """A `model.program.Program`. It links on first need: comparing the files' hashes takes no graph."""

    outlines: Mapping[str, Outline]
    link: Callable[[Graph], Tests]
    text_of: Callable[[str], Text]

    @cached_property
    def files(self) -> Mapping[str, CodeFile]:
        return _Files(self.outlines)

    @property
    def nodes(self) -> Sequence[Node]:
        return self._linked[1]

    def roots(self, test: Test) -> Sequence[int]:
        return self._linked[0].roots(test)

    def ambient(self, tests: Iterable[Test], sources: Iterable[str]) -> Sequence[int]:
        return self._linked[0].ambient(tests, sources)

    def node_at(self, file: str, span: Span) -> int:
        starts = self._starts[file]
        found = self._graph.placed[starts[bisect_right(starts, (span.start, len(self._graph.placed))) - 1][1]]
        while found.parent != found.node and span.end > found.declaration.extent[1]:
            found = self._graph.placed[found.parent]
        return found.node

    def spans(self, node: int) -> Sequence[Span]:
        placed = self._graph.placed
        return [Span(*span) for span in placed[node].declaration.spans] if node < len(placed) else []

    def probes(self, file: str) -> Sequence[Probe]:
        text, nodes = self.text_of(file), self._graph.of_file[file]
        return [
            Probe(
                nodes[body.declaration],
                Span(*body.extent),
                Span(body.start, body.end),
                body.before,
                body.middle + text.cut(Span(body.kept, body.end)) + body.after,
            )
            for body in self.outlines[file].bodies
        ]

    @cached_property
    def _graph(self) -> Graph:
        return Graph(self.outlines)

    @cached_property
    def _linked(self) -> tuple[Tests, list[Node]]:
        graph = Graph(self.outlines)
        return self.link(graph), graph.nodes()

    @cached_property
    def _starts(self) -> Mapping[str, list[tuple[int, int]]]:
        starts = {file: [(-1, nodes[0])] for file, nodes in self._graph.of_file.items()}
        for each in self._graph.placed:
            if each.declaration.extent:
                starts[each.file].append((each.declaration.extent[0], each.node))
        return {file: sorted(found) for file, found in starts.items()}
