"""The program of any language: outlines, and the graph that they are linked into."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from mutaflow.model.mutants import Test
from mutaflow.model.program import CodeFile, Function, Probe, Program, ProgramNode
from mutaflow.model.text import Span, Text
from mutaflow.syntax.graph import Graph, Tests
from mutaflow.syntax.outline import Offsets, Outline
from mutaflow.syntax.tree import Parsed

Texts = Sequence[tuple[str, Text]]


@dataclass(eq=False)
class Linked:
    """A `model.program.Program`. It links on first need: comparing the files' hashes takes no graph."""

    outlines: Mapping[str, Outline]
    link: Callable[[Graph], Tests]
    text_of: Callable[[str], Text]
    parse: Callable[[Texts], Iterable[Parsed]]
    """Other texts, each in the dialect of the file that it is paired with."""
    outline: Callable[[Parsed], Outline]
    _rewritings: dict[tuple[tuple[str, str], ...], "Linked"] = field(default_factory=dict, init=False)

    @cached_property
    def files(self) -> Mapping[str, CodeFile]:
        return {
            file: CodeFile(
                outline.hash,
                Offsets(outline.starts),
                Offsets(outline.ends),
                frozenset(outline.strings),
                outline.error,
                outline.signatures,
            )
            for file, outline in self.outlines.items()
        }

    @property
    def nodes(self) -> Sequence[ProgramNode]:
        return self._linked[2]

    def roots(self, test: Test) -> Sequence[int]:
        return self._linked[1].roots(test)

    def ambient(self, tests: Iterable[Test], sources: Iterable[str]) -> Sequence[int]:
        return self._linked[1].ambient(tests, sources)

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

    def functions(self, file: str) -> Sequence[Function]:
        return self.outlines[file].functions

    def rewritten(self, texts: Mapping[str, Text]) -> "Linked":
        key = tuple(sorted((file, text.value) for file, text in texts.items()))
        if key not in self._rewritings:
            outlines = dict(zip(texts, map(self.outline, self.parse(list(texts.items()))), strict=True))
            self._rewritings[key] = replace(
                self, outlines={**self.outlines, **outlines}, text_of=lambda file: texts.get(file) or self.text_of(file)
            )
        return self._rewritings[key]

    @property
    def _graph(self) -> Graph:
        return self._linked[0]

    @cached_property
    def _linked(self) -> tuple[Graph, Tests, list[ProgramNode]]:
        """In a graph of its own: two threads may come here at once, and linking changes the graph."""
        graph = Graph(self.outlines)
        return graph, self.link(graph), graph.nodes()

    @cached_property
    def _starts(self) -> Mapping[str, list[tuple[int, int]]]:
        starts = {file: [(-1, nodes[0])] for file, nodes in self._graph.of_file.items()}
        for placed in self._graph.placed:
            if placed.declaration.extent:
                starts[placed.file].append((placed.declaration.extent[0], placed.node))
        return {file: sorted(found) for file, found in starts.items()}


def parsed_like(program: Program, texts: Texts) -> list[Parsed]:
    """Each (path, text), parsed in one process as the program parses that path."""
    assert isinstance(program, Linked)
    return list(program.parse(texts)) if texts else []
