"""From a proposal's two texts to a node of today's function, found by its shape, and what takes its place."""

from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from functools import cache, partial
from pathlib import PurePosixPath
from typing import NamedTuple

from mutaflow.extras.llm_mutants.code import LINKS, Code, Kind, code_of, descent
from mutaflow.extras.llm_mutants.functions import Function, SourceFile, without_comments
from mutaflow.model.text import Span, Text
from mutaflow.syntax.tree import Syntax

# A model's pieces of text, parsed. A piece counts only if it stays inside the brackets that we put around it.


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


_LEVELS = (
    "??",
    "||",
    "&&",
    "|",
    "^",
    "&",
    "== != === !==",
    "< <= > >= in instanceof is",
    "<< >> >>>",
    "+ -",
    "* / %",
    "**",
)
_BINARY = {sign: level for level, signs in enumerate(_LEVELS, 1) for sign in signs.split()}
_UNARY, _TIGHTEST = 20, 21


class Drop(StrEnum):
    """The filters, as people read of them."""

    SYNTAX = "syntax"
    UNALIGNED = "not a whole expression or statement"
    AMBIGUOUS = "ambiguous"
    NO_OP = "no-op"
    SCOPE = "name out of scope"
    UNSAFE = "unsafe"
    BUILT_IN = "duplicate of a built-in"
    HEURISTIC = "duplicate of a heuristic"
    REPEATED = "duplicate of a proposal"


class Change(NamedTuple):
    site: Code
    new: Code
    text: Text
    """What the offsets of `new` point into."""


def aligned(function: Function, original: Readings, replacement: Readings) -> Change | Drop:
    if not any(replacement):
        return Drop.SYNTAX
    sites = _sites(function, original.expression) or _sites(function, original.statement)
    if len(sites) != 1:
        return Drop.AMBIGUOUS if sites else Drop.UNALIGNED
    site, statement = sites[0], replacement.statement
    if site.is_expression:
        holder = function.file.holders[site]
        drops_it = statement is not None and not statement.code.parts
        if replacement.expression and not (drops_it and holder.syntax.kind == "ExpressionStatement"):
            return Change(site, *replacement.expression)
        site = holder if holder.syntax.kind == "ExpressionStatement" else site
    return _narrowed(site, statement) if statement and site.is_statement else Drop.SYNTAX


def written(change: Change, holder: Code) -> str:
    """The replacement, such that it means the same if it is simply typed over the original."""
    if change.new.is_statement and change.new.kind is Kind.SCOPE and not change.new.parts:
        return "{}"
    text = without_comments(change.text, change.new.syntax)
    if change.site.is_statement or change.site.syntax.parent.kind == "ParenthesizedExpression":
        return text
    reads_as_a_block = (
        text.startswith("{") and holder.kind in (Kind.FUNCTION, Kind.STATEMENT) and "return" not in holder.label
    )
    return f"({text})" if reads_as_a_block or _level(change.new) < _level_needed(holder, change.site) else text


def _sites(function: Function, sought: Fragment | None) -> list[Code]:
    inside = (each for part in function.code.parts for each in part.walk())
    alike = [each for each in inside if each.shape == sought.code.shape] if sought else []
    return [each for each in alike if each.is_expression or each.is_statement]


def _narrowed(site: Code, statement: Fragment) -> Change:
    """A statement that differs in one expression is a mutant of that expression. No carrier holds a declaration."""
    pairs = descent(site, statement.code)
    expressions = [(old, new) for old, new in pairs if old.is_expression and new.is_expression]
    statements = [(old, new) for old, new in pairs if old.is_statement and new.is_statement]
    return Change(*(expressions or statements[::-1] or pairs)[0], statement.text)


def _level(code: Code) -> int:
    if code.kind is Kind.OPERATOR:
        return _UNARY if len(code.parts) == 1 else _BINARY.get(code.label, 0)
    if code.syntax.kind == "CastExpression":
        return _UNARY
    is_loose = code.kind in (Kind.TERNARY, Kind.FUNCTION) or (code.kind is Kind.OTHER and _has_an_open_end(code))
    return 0 if is_loose else _TIGHTEST


def _has_an_open_end(code: Code) -> bool:
    """Like `a as B`, and unlike a template."""
    return any(each.start == code.syntax.start or each.end == code.syntax.end for each in code.syntax.children)


def _level_needed(holder: Code, site: Code) -> int:
    is_first = site is holder.parts[0]
    if holder.kind in LINKS or holder.kind is Kind.TERNARY:
        return (_TIGHTEST if holder.kind in LINKS else 1) if is_first else 0
    if holder.label == "??":  # JavaScript does not let it mix with && or ||
        return _BINARY["|"]
    level = _level(holder) if holder.kind is Kind.OPERATOR or holder.syntax.kind == "CastExpression" else 0
    return level if not level or (is_first and level < _BINARY["**"]) else level + 1
