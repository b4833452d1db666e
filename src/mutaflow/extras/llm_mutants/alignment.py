"""From a proposal's two texts to a node of today's function, found by its shape, and what takes its place."""

from enum import StrEnum
from typing import NamedTuple

from mutaflow.extras.llm_mutants.code import LINKS, Code, Kind, descent
from mutaflow.extras.llm_mutants.fragments import Fragment, Readings
from mutaflow.extras.llm_mutants.functions import Function, without_comments
from mutaflow.model.text import Text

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
    UNALIGNED = "not aligned with a node"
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
