"""A model's pieces of text, parsed. A piece counts only if it stays inside the brackets that we put around it."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from pathlib import PurePosixPath
from typing import NamedTuple

from mutaflow.extras.llm_mutants.code import Code, code_of
from mutaflow.extras.llm_mutants.functions import SourceFile
from mutaflow.model.text import Span, Text
from mutaflow.syntax.tree import Syntax

Parse = Callable[[Sequence[tuple[str, Text]]], Sequence[Syntax]]
_LONGEST = 4000
"""Characters. It also bounds the nesting that a parser has to survive."""


class Fragment(NamedTuple):
    code: Code
    text: Text
    """What its offsets point into."""


class Readings(NamedTuple):
    expression: Fragment | None = None
    statement: Fragment | None = None
    """Several statements, or none, are read as a block."""


class _Brackets(NamedTuple):
    lead: str
    opening: str
    closing: str
    end: str
    kinds: tuple[str, ...]


_AS_EXPRESSION = _Brackets("_ = ", "(", "\n)", ";", ("ParenthesizedExpression",))
_AS_STATEMENT = _Brackets("", "{ ", "\n}", "", ("Block", "BlockStatement"))


class _Placed(NamedTuple):
    """A piece in its brackets, in a text that parses alone."""

    file: SourceFile
    brackets: _Brackets
    text: Text
    span: Span


class Fragments:
    def __init__(self, parse: Parse) -> None:
        self._parse = parse
        self._surroundings = cache(lambda file: file.dialect.surroundings(file.code))
        self._known: dict[tuple[str, str, str], Readings] = {}

    def learn(self, pieces: Iterable[tuple[SourceFile, str]]) -> None:
        """Starts the parser once at most."""
        wanted = {self._key(file, piece): (file, piece) for file, piece in pieces if _can_be_source(piece)}
        new = {key: each for key, each in wanted.items() if key not in self._known}
        if not new:
            return
        tries = [(*each, brackets) for each in new.values() for brackets in (_AS_EXPRESSION, _AS_STATEMENT)]
        placed = [self._placed(*each) for each in tries]
        roots = self._parse([(each.file.path, each.text) for each in placed])
        found = list(map(_fragment, placed, roots))
        self._known.update(zip(new, map(Readings, found[::2], found[1::2]), strict=True))

    def of(self, file: SourceFile, piece: str) -> Readings:
        return self._known.get(self._key(file, piece), Readings())

    def _key(self, file: SourceFile, piece: str) -> tuple[str, str, str]:
        return PurePosixPath(file.path).suffix, self._surroundings(file)[0], piece

    def _placed(self, file: SourceFile, piece: str, brackets: _Brackets) -> _Placed:
        before, after = self._surroundings(file)
        piece = piece.strip()
        if brackets is _AS_STATEMENT and piece and not piece.endswith((";", "}")):
            piece += ";"
        before, inside = before + brackets.lead, brackets.opening + piece + brackets.closing
        start = len(Text(before))
        span = Span(start, start + len(Text(inside)))
        return _Placed(file, brackets, Text(before + inside + brackets.end + after), span)


def _can_be_source(piece: str) -> bool:
    """JSON can hold half a surrogate pair, which no file can."""
    return len(piece) <= _LONGEST and not any("\ud800" <= each <= "\udfff" for each in piece)


def _fragment(placed: _Placed, root: Syntax) -> Fragment | None:
    file, brackets, text, span = placed
    node = next((each for each in root.walk() if each.span == span and each.kind in brackets.kinds), None)
    if node is None:
        return None
    code = code_of(node, partial(file.dialect.read, text))
    return Fragment(code.parts[0] if brackets is _AS_STATEMENT and len(code.parts) == 1 else code, text)
