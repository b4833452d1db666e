"""The program of any language, which is made of the outlines of its files."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from mutaflow.model.program import CodeFile, Function, Probe, Program, ProgramNode
from mutaflow.model.text import Span, Text
from mutaflow.syntax.outline import Offsets, Outline
from mutaflow.syntax.tree import Parsed

Texts = Sequence[tuple[str, Text]]
"""Texts, each with the path in whose dialect it is written."""


@dataclass(eq=False)
class OutlinedProgram:
    """A `model.program.Program`. Its nodes are the declarations of one file after another."""

    outlines: Mapping[str, Outline]
    text_of: Callable[[str], Text]
    parse: Callable[[Texts], Iterable[Parsed]]
    outline: Callable[[Parsed], Outline]
    _rewritings: dict[object, "OutlinedProgram"] = field(default_factory=dict, init=False)
    _starts: dict[str, list[tuple[int, int]]] = field(default_factory=dict, init=False)

    @cached_property
    def files(self) -> Mapping[str, CodeFile]:
        return {file: _code_file(outline) for file, outline in self.outlines.items()}

    @cached_property
    def nodes(self) -> Sequence[ProgramNode]:
        return [
            ProgramNode(file, declaration.name, declaration.hash)
            for file, outline in self.outlines.items()
            for declaration in outline.declarations
        ]

    def node_at(self, file: str, span: Span) -> int:
        declarations, starts = self.outlines[file].declarations, self._starts_in(file)
        _, index = starts[bisect_right(starts, (span.start, len(declarations))) - 1]
        while index and span.end > declarations[index].extent[1]:
            index = declarations[index].parent
        return self._first_nodes[file] + index

    def spans(self, node: int) -> Sequence[Span]:
        file = self.nodes[node].file
        declaration = self.outlines[file].declarations[node - self._first_nodes[file]]
        return [Span(*span) for span in declaration.spans]

    def probes(self, file: str) -> Sequence[Probe]:
        text = self.text_of(file)
        return [
            Probe(
                node=self._first_nodes[file] + body.declaration,
                body=Span(*body.extent),
                span=Span(body.start, body.end),
                before=body.before,
                after=body.middle + text.cut(Span(body.kept, body.end)) + body.after,
            )
            for body in self.outlines[file].bodies
        ]

    def functions(self, file: str) -> Sequence[Function]:
        return self.outlines[file].functions

    def rewritten(self, texts: Mapping[str, Text]) -> "OutlinedProgram":
        def text_of(file: str) -> Text:
            return texts.get(file) or self.text_of(file)

        key = tuple(sorted((file, text.value) for file, text in texts.items()))
        if key not in self._rewritings:
            new = map(self.outline, self.parse(list(texts.items())))
            outlines = {**self.outlines, **dict(zip(texts, new, strict=True))}
            self._rewritings[key] = replace(self, outlines=outlines, text_of=text_of)
        return self._rewritings[key]

    @cached_property
    def _first_nodes(self) -> Mapping[str, int]:
        """The index of each file's own node, which its other declarations follow."""
        found, count = {}, 0
        for file, outline in self.outlines.items():
            found[file] = count
            count += len(outline.declarations)
        return found

    def _starts_in(self, file: str) -> Sequence[tuple[int, int]]:
        """The offset and the index of each declaration that has text, in the order of the text."""
        if file not in self._starts:
            starts = [(-1, 0)]
            for index, declaration in enumerate(self.outlines[file].declarations):
                if declaration.extent:
                    starts.append((declaration.extent[0], index))
            self._starts[file] = sorted(starts)
        return self._starts[file]


def _code_file(outline: Outline) -> CodeFile:
    starts, ends = Offsets(outline.starts), Offsets(outline.ends)
    return CodeFile(outline.hash, starts, ends, outline.error, outline.signatures)


def parsed_like(program: Program, texts: Texts) -> list[Parsed]:
    """Each text, parsed as the program parses its path. One process parses them all."""
    assert isinstance(program, OutlinedProgram)
    return list(program.parse(texts)) if texts else []
