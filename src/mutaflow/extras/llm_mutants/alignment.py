"""Alignment: from a proposal's two texts to a node of the function, and what takes its place.

A model gives text, and no positions. So both texts are parsed as fragments, and the original is
looked for by its shape. A stored proposal thus fits a function whose layout has changed.
"""

from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from functools import cache, partial
from pathlib import PurePosixPath
from typing import NamedTuple

from mutaflow.extras.llm_mutants.code import CHAIN_LINKS, Code, Kind, code_of, path_to_difference
from mutaflow.extras.llm_mutants.functions import Function, SourceFile, without_comments
from mutaflow.model.text import Span, Text
from mutaflow.syntax.tree import Syntax


class Drop(StrEnum):
    """Why a proposal gives no mutant, in the words that people read."""

    SYNTAX = "syntax"
    UNALIGNED = "not a whole expression or statement"
    AMBIGUOUS = "ambiguous"
    NO_OP = "no-op"
    SCOPE = "name out of scope"
    UNSAFE = "unsafe"
    BUILT_IN = "duplicate of a built-in"
    HEURISTIC = "duplicate of a heuristic"
    REPEATED = "duplicate of a proposal"


# Parsing a model's text

Parse = Callable[[Sequence[tuple[str, Text]]], Sequence[Syntax]]

_MOST_CHARACTERS = 4000
"""The longest piece that is parsed. It also bounds the nesting that a parser has to survive."""


class Fragment(NamedTuple):
    """A piece of a model's text, parsed."""

    code: Code
    text: Text
    """The text that the offsets of `code` point into."""


class Readings(NamedTuple):
    """The two ways to parse a piece. Each is None if the piece does not parse that way."""

    expression: Fragment | None = None
    statement: Fragment | None = None
    """Several statements, or none, are read as a block."""


class _Brackets(NamedTuple):
    """What goes around a piece. It counts only if it stays between `opening` and `closing`."""

    lead: str
    opening: str
    closing: str
    end: str
    kinds: tuple[str, ...]
    """The parsers' kinds for the node from `opening` to `closing`."""


_AS_EXPRESSION = _Brackets("_ = ", "(", "\n)", ";", ("ParenthesizedExpression",))
_AS_STATEMENT = _Brackets("", "{ ", "\n}", "", ("Block", "BlockStatement"))


class _WrappedPiece(NamedTuple):
    """A piece in its brackets, in a text that parses alone."""

    file: SourceFile
    brackets: _Brackets
    text: Text
    span: Span
    """Where the brackets are in `text`."""

    def fragment_in(self, root: Syntax) -> Fragment | None:
        """The piece in the tree of `text`, or None if it has broken out of its brackets."""
        for node in root.walk():
            if node.span == self.span and node.kind in self.brackets.kinds:
                code = code_of(node, partial(self.file.language.read, self.text))
                is_one_statement = self.brackets is _AS_STATEMENT and len(code.parts) == 1
                return Fragment(code.parts[0] if is_one_statement else code, self.text)
        return None


class Fragments:
    """Parses pieces of text in batches, and remembers them. Each batch starts a process."""

    def __init__(self, parse: Parse) -> None:
        self._parse = parse
        self._surroundings = cache(lambda file: file.language.surroundings(file.code))
        self._known: dict[tuple[str, str, str], Readings] = {}

    def parse_all(self, pieces: Iterable[tuple[SourceFile, str]]) -> None:
        """Parses the pieces that are new, each as if it stood in its file."""
        new = {}
        for file, piece in pieces:
            if _can_be_source(piece) and (key := self._key(file, piece)) not in self._known:
                new[key] = file, piece
        if not new:
            return
        batch = [
            self._wrapped(file, piece, brackets)
            for file, piece in new.values()
            for brackets in (_AS_EXPRESSION, _AS_STATEMENT)
        ]
        roots = self._parse([(wrapped.file.path, wrapped.text) for wrapped in batch])
        fragments = [wrapped.fragment_in(root) for wrapped, root in zip(batch, roots, strict=True)]
        for key, expression, statement in zip(new, fragments[::2], fragments[1::2], strict=True):
            self._known[key] = Readings(expression, statement)

    def of(self, file: SourceFile, piece: str) -> Readings:
        """The readings of a piece that `parse_all` has been given."""
        return self._known.get(self._key(file, piece), Readings())

    def _key(self, file: SourceFile, piece: str) -> tuple[str, str, str]:
        before, _ = self._surroundings(file)
        return PurePosixPath(file.path).suffix, before, piece

    def _wrapped(self, file: SourceFile, piece: str, brackets: _Brackets) -> _WrappedPiece:
        piece = piece.strip()
        if brackets is _AS_STATEMENT and piece and not piece.endswith((";", "}")):
            piece += ";"
        before, after = self._surroundings(file)
        before += brackets.lead
        inside = brackets.opening + piece + brackets.closing
        start = len(Text(before))
        span = Span(start, start + len(Text(inside)))
        return _WrappedPiece(file, brackets, Text(before + inside + brackets.end + after), span)


def _can_be_source(piece: str) -> bool:
    """Whether a piece is short enough, and free of half surrogate pairs, which JSON can hold."""
    if len(piece) > _MOST_CHARACTERS:
        return False
    return not any("\ud800" <= character <= "\udfff" for character in piece)


# Finding the node


class Change(NamedTuple):
    """A node of the user's function, and the model's code for it."""

    site: Code
    new: Code
    text: Text
    """The text that the offsets of `new` point into."""


def align(function: Function, original: Readings, replacement: Readings) -> Change | Drop:
    """The change that a proposal makes to a function, or why it makes none."""
    if not any(replacement):
        return Drop.SYNTAX
    sites = _sites(function, original.expression) or _sites(function, original.statement)
    if len(sites) != 1:
        return Drop.AMBIGUOUS if sites else Drop.UNALIGNED

    site, statement = sites[0], replacement.statement
    if site.is_expression:
        parent = function.file.parents[site]
        is_whole_statement = parent.syntax.kind == "ExpressionStatement"
        drops_the_statement = is_whole_statement and statement and not statement.code.parts
        if replacement.expression and not drops_the_statement:
            return Change(site, *replacement.expression)
        if is_whole_statement:
            site = parent
    if statement and site.is_statement:
        return _narrowed(site, statement)
    return Drop.SYNTAX


def _sites(function: Function, sought: Fragment | None) -> list[Code]:
    """The expressions and statements inside a function that have the shape of a fragment."""
    if sought is None:
        return []
    inside = (code for part in function.code.parts for code in part.walk())
    alike = (code for code in inside if code.shape == sought.code.shape)
    return [code for code in alike if code.is_expression or code.is_statement]


def _narrowed(site: Code, statement: Fragment) -> Change:
    """The change of the outermost expression, or else innermost statement, that holds it all.

    A declaration as a whole could not be injected, but the expression in it can.
    """
    path = path_to_difference(site, statement.code)
    expressions = [(old, new) for old, new in path if old.is_expression and new.is_expression]
    statements = [(old, new) for old, new in path if old.is_statement and new.is_statement]
    old, new = (expressions or statements[::-1] or path)[0]
    return Change(old, new, statement.text)


# Writing the replacement

_BINARY_LOOSEST_FIRST = (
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
_BINARY = {
    sign: precedence  # from 1 up, since 0 is an assignment, a ternary or a lambda
    for precedence, signs in enumerate(_BINARY_LOOSEST_FIRST, 1)
    for sign in signs.split()
}
_LOOSEST, _UNARY, _TIGHTEST = 0, 20, 21


def replacement_text(change: Change, parent: Code) -> str:
    """The text that makes this change if it is simply typed over the original.

    It is part of the mutant's id in a baseline.
    """
    site, new = change.site, change.new
    if new.is_statement and new.kind is Kind.SCOPE and not new.parts:
        return "{}"
    text = without_comments(change.text, new.syntax)
    if site.is_statement or site.syntax.parent.kind == "ParenthesizedExpression":
        return text
    may_start_a_block = parent.kind in (Kind.FUNCTION, Kind.STATEMENT) and "return" not in parent.label
    reads_as_a_block = may_start_a_block and text.startswith("{")
    if reads_as_a_block or _precedence(new) < _precedence_needed(parent, site):
        return f"({text})"
    return text


def _precedence(code: Code) -> int:
    """How tightly an expression holds together."""
    if code.kind is Kind.OPERATOR:
        return _UNARY if len(code.parts) == 1 else _BINARY.get(code.label, _LOOSEST)
    if code.syntax.kind == "CastExpression":
        return _UNARY
    if code.kind in (Kind.TERNARY, Kind.FUNCTION):
        return _LOOSEST
    if code.kind is Kind.OTHER and _has_an_open_end(code.syntax):
        return _LOOSEST
    return _TIGHTEST


def _has_an_open_end(node: Syntax) -> bool:
    """Whether it starts or ends with an operand, as `a as B` does and a template does not."""
    return any(child.start == node.start or child.end == node.end for child in node.children)


def _precedence_needed(parent: Code, site: Code) -> int:
    """The least precedence with which an expression can stand at `site` without parentheses."""
    is_first = site is parent.parts[0]
    if parent.kind in CHAIN_LINKS:
        return _TIGHTEST if is_first else _LOOSEST
    if parent.kind is Kind.TERNARY:
        return _LOOSEST + 1 if is_first else _LOOSEST
    if parent.label == "??":  # JavaScript does not let it mix with && or ||
        return _BINARY["|"]
    if parent.kind is not Kind.OPERATOR and parent.syntax.kind != "CastExpression":
        return _LOOSEST
    precedence = _precedence(parent)
    groups_to_the_left = is_first and precedence < _BINARY["**"]
    return precedence if precedence == _LOOSEST or groups_to_the_left else precedence + 1
