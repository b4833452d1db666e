"""A stand-in for syntax/: Python functions in one namespace, as named declarations."""

import ast
import io
import tokenize

from mutaflow.model.program import CodeFile, Function, Probe, ProgramNode
from mutaflow.model.text import Position, Span, Text
from mutaflow.system.files import digest

_LAYOUT = {tokenize.COMMENT, tokenize.NL, tokenize.NEWLINE, tokenize.INDENT, tokenize.DEDENT, tokenize.ENDMARKER}


def span_of(text, node):
    start, end = Position(node.lineno, node.col_offset + 1), Position(node.end_lineno, node.end_col_offset + 1)
    return Span(text.offset(start), text.offset(end))


class Program:
    def __init__(self, sources):
        self.files, self._sources = {}, sources
        self._functions = []
        for file, source in sources.items():
            text, module = Text(source), ast.parse(source)
            tokens = [
                each for each in tokenize.generate_tokens(io.StringIO(source).readline) if each.type not in _LAYOUT
            ]
            starts = [text.offset(Position(each.start[0], each.start[1] + 1)) for each in tokens]
            ends = [start + len(each.string) for start, each in zip(starts, tokens, strict=True)]
            self.files[file] = CodeFile(digest(" ".join(each.string for each in tokens)), starts, ends)
            self._functions += [(file, text, function) for function in module.body]
        self.nodes = [
            ProgramNode(file, function.name, digest(ast.dump(function))) for file, _, function in self._functions
        ]

    def node_at(self, file, span):
        return max(n for n, node in enumerate(self.nodes) if node.file == file and self.spans(n)[0].start <= span.start)

    def spans(self, node):
        _, text, function = self._functions[node]
        return [span_of(text, function)]

    def functions(self, file):
        own = [(text, function) for holder, text, function in self._functions if holder == file]
        return [Function(span_of(text, function.body[0]).start, span_of(text, function).end) for text, function in own]

    def rewritten(self, texts):
        return Program(self._sources | {file: text.value for file, text in texts.items()})

    def probes(self, file):
        return [
            Probe(number, span_of(text, function), Span(start, start), "", "")
            for number, (holder, text, function) in enumerate(self._functions)
            if holder == file
            for start in [span_of(text, function.body[0]).start]
        ]
