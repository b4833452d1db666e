"""A mutant's mark: short hashes of its change and of the code around it.

A baseline holds marks, so that the gate can know a mutant again after a refactoring, with no ledger
and no history. Each hash outlives other edits, and `matching.py` weighs them.
A mark holds no code. Its recipe is part of the baseline's format.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from enum import StrEnum
from functools import cached_property, lru_cache
from itertools import dropwhile
from typing import NamedTuple
from zlib import crc32

from mutaflow.core.statements import (
    DOTS,
    Statement,
    Statements,
    is_literal,
    is_name,
    tokens_of,
    without_holes,
)
from mutaflow.model.mutants import Mutant
from mutaflow.model.text import Position, Span, Text

_WIDTH = 4
_HASHES = 11
_FIGURES = 7
BLANK = "-" * _WIDTH
"""The hash of something that is not there, such as the statement before the first."""
MARK = re.compile(r"[a-v0-9-]{44}[bcgo]\d{6}(?:[a-v0-9]{4})*")

_DIGITS = "0123456789abcdefghijklmnopqrstuv"
_PAIRS = [high + low for high in _DIGITS for low in _DIGITS]
_LAYOUT = frozenset(";,(){}")
"""Formatters add and drop these signs, so no hash holds them."""
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


class Role(StrEnum):
    BODY = "b"
    """It empties a function."""
    GROUP = "g"
    """It empties a block, an object or a lambda."""
    CALL = "c"
    """It replaces one call, or one variable."""
    OTHER = "o"


class Mark(NamedTuple):
    kind: str
    """Its mutator, and the tokens that it brings in."""
    shape: str
    """Its kind, and its operators and literals. It outlives renames and added arguments."""
    text: str
    """The tokens of its original and its replacement."""
    unit: str
    """The plain name of its function."""
    body: str
    """Its function's body without the names of variables, types and methods, and its spot there."""
    statement: str
    members: str
    """Its statement, with only the names of other objects' members."""
    form: str
    """The same, without the names of methods."""
    header: str
    """The `members` of the statement whose braces hold it."""
    before: str
    after: str
    """The `form` of the statements on each side."""
    role: str
    text_words: int
    statement_words: int
    member_words: int
    body_words: int
    """How many names and literals each of four hashes holds. With few, agreement proves little."""
    order: str
    """Which of the file's functions with this body it is in, and how many there are."""
    callers: tuple[str, ...]
    """The `unit` around each call of its function, if there are only a few. It ends the mark."""


def decode(mark: str) -> Mark:
    end = _WIDTH * _HASHES
    hashes, figures, callers = mark[:end], mark[end : end + _FIGURES], mark[end + _FIGURES :]
    fields = (*_split(hashes), figures[0], *map(int, figures[1:5]), figures[5:], _split(callers))
    return Mark._make(fields)


def kind_of(mark: str) -> str:
    return mark[:_WIDTH]


def shape_of(mark: str) -> str:
    return mark[_WIDTH : 2 * _WIDTH]


def without_callers(mark: str) -> str:
    return mark[: _WIDTH * _HASHES + _FIGURES]


def unit_of(mark: str) -> str:
    return mark[3 * _WIDTH : 4 * _WIDTH]


def _split(hashes: str) -> tuple[str, ...]:
    return tuple([hashes[start : start + _WIDTH] for start in range(0, len(hashes), _WIDTH)])


def hash_of(*words: str) -> str:
    number = crc32("\0".join(words).encode("utf-8", "surrogatepass"))
    return _PAIRS[number >> 22] + _PAIRS[number >> 12 & 1023]


def _figure(count: int) -> str:
    return str(min(count, 9))


def _words_in(tokens: Iterable[str]) -> str:
    return _figure(sum([token != "_" and (is_name(token) or is_literal(token)) for token in tokens]))


# The change


class _Change(NamedTuple):
    kind: str
    shape: str
    text: str
    role: Role
    words: str


@lru_cache(maxsize=1 << 14)
def _change(mutator: str, original: str, replacement: str) -> _Change:
    old, new = tokens_of(original), tokens_of(replacement)
    bare_old, bare_new = _bare(old), _bare(new)
    brought_in = sorted(set(bare_new).difference(bare_old))
    skeleton = _skeleton(old)
    is_one_literal = len(skeleton) == 1 and is_literal(skeleton[0])
    kind = hash_of(mutator, *brought_in, *(skeleton if is_one_literal else ()))

    role = Role.OTHER
    if skeleton == ["{"] or "=>" in skeleton:
        role, shape = Role.GROUP, hash_of(kind, "{")
    else:
        shape = hash_of(kind, *skeleton, "->", *_skeleton(new))
        if [token for token in skeleton if token not in ("await", "!")] == ["_"]:
            role = Role.CALL

    is_telling = is_one_literal and len(skeleton[0]) > 8
    words = _figure(9) if is_telling else _words_in(bare_old)
    return _Change(kind, shape, hash_of(*bare_old, "->", *bare_new), role, words)


def _bare(tokens: Iterable[str]) -> list[str]:
    return [token.replace("'", '"') for token in tokens if token not in _LAYOUT]


def _skeleton(tokens: Sequence[str]) -> list[str]:
    """The operators and literals. An operand such as `this.a.b(c)[0]` is one `_`."""
    skeleton: list[str] = []
    opener, depth, last = "", 0, ""
    for token in tokens:
        follows_an_operand = skeleton[-1:] == ["_"]
        if depth:
            depth += (token == opener) - (token == _CLOSERS[opener])
        elif token in ("{", "[") or (token == "(" and follows_an_operand):
            opener, depth = token, 1
            if not follows_an_operand or token == "{":
                skeleton.append(token)
        elif token in DOTS or last in DOTS or token in _LAYOUT:
            pass
        elif is_name(token) or token == "this":
            if not follows_an_operand:
                skeleton.append("_")
        else:
            skeleton.append(without_holes(token) if is_literal(token) else token)
        last = token
    return skeleton


# The code around it


class _Hashes(NamedTuple):
    exact: str
    members: str
    form: str
    words: str
    """The figures for `Mark.statement_words` and `Mark.member_words`."""


class _Body(NamedTuple):
    hash: str
    indexes: Sequence[int]
    """The tokens that the hash holds."""
    start: int
    words: str


class MarkedFile:
    """Makes the marks of one file's mutants, up to their callers. None depends on another mutant."""

    def __init__(self, source: str) -> None:
        self.code = Statements(f"{source}\n/**/;")  # so that even an empty file has a statement
        self._text = Text(source)
        self._hashes: dict[Statement, _Hashes] = {}
        self._surroundings: dict[Statement, str] = {}
        self._units: dict[Statement, tuple[str, _Body, str]] = {}

    def span(self, mutant: Mutant) -> Span:
        last = self._text.line_count
        start, end = (Position(min(line, last), column) for line, column in mutant.location)
        return Span(self._text.offset(start), self._text.offset(end))

    def statement_of(self, mutant: Mutant) -> Statement:
        return self.code.holders[self.code.index_at(self.span(mutant).start)]

    def mark(self, mutant: Mutant) -> str:
        code, span = self.code, self.span(mutant)
        change = _change(mutant.mutator, self._text.cut(span), mutant.replacement)
        first = code.index_at(span.start)
        statement = code.holders[first]
        name, body, order = self._unit(statement.unit)

        role, shape = change.role, change.shape
        opens_a_body = role is Role.GROUP and statement is statement.unit and first <= body.start
        if opens_a_body and code.index_at(span.end - 1) >= statement.end - 2:  # a `;` may follow
            role, shape = Role.BODY, hash_of(change.kind, "body")
        spot = hash_of(body.hash, str(bisect_left(body.indexes, first)))
        return (
            f"{change.kind}{shape}{change.text}{name}{spot}{self._around(statement)}"
            f"{role}{change.words}{self._hashes_of(statement).words}{body.words}{order}"
        )

    @cached_property
    def unit_names(self) -> frozenset[str]:
        """The `Mark.unit` of every function."""
        return frozenset(hash_of(self.code.name_of(unit)) for unit in self.code.units)

    def statements_like(self, encoded: str) -> list[Statement]:
        """The statements that read as the mark's did, in its function if that is still there."""
        mark = decode(encoded)
        found = self._by_hash.get(mark.statement, [])
        if mark.unit not in self.unit_names:
            return found
        return [statement for statement in found if self._unit(statement.unit)[0] == mark.unit]

    @cached_property
    def _by_hash(self) -> dict[str, list[Statement]]:
        by_hash: dict[str, list[Statement]] = {}
        for statement in self.code.all:
            by_hash.setdefault(self._hashes_of(statement).exact, []).append(statement)
        return by_hash

    @cached_property
    def _forms(self) -> tuple[list[str], list[str]]:
        """Each token as `Mark.members` holds it, and as `Mark.form` does."""
        tokens, holders = self.code.tokens, self.code.holders
        members, form = list(tokens), list(tokens)
        for index, (token, following) in enumerate(zip(tokens, [*tokens[1:], ""], strict=False)):
            if is_name(token):
                if tokens[index - 1] in DOTS and tokens[index - 2] != "this":
                    if following == "(":
                        form[index] = "_"
                elif not (following == ":" and holders[index].is_property):
                    members[index] = form[index] = "_"
            elif is_literal(token):
                members[index] = form[index] = without_holes(token)
        return members, form

    def _significant(self, indexes: Iterable[int]) -> list[int]:
        tokens = self.code.tokens
        return [index for index in indexes if tokens[index] not in _LAYOUT]

    def _hashes_of(self, statement: Statement) -> _Hashes:
        if statement not in self._hashes:
            tokens, indexes = self.code.tokens, self._significant(statement.own)
            says_little = _words_in([tokens[index] for index in indexes]) < _figure(2)
            if says_little and (header := _header_of(statement)):  # such as `return false`
                indexes = self._significant(header.own) + indexes
            exact = _bare([tokens[index] for index in indexes])
            members, form = ([words[index] for index in indexes] for words in self._forms)
            hashes = hash_of(*exact), hash_of(*members), hash_of(*form)
            self._hashes[statement] = _Hashes(*hashes, _words_in(exact) + _words_in(members))
        return self._hashes[statement]

    def _around(self, statement: Statement) -> str:
        """The six hashes from `Mark.statement` to `Mark.after`."""
        if statement not in self._surroundings:
            header = _header_of(statement)
            hashes = [*self._hashes_of(statement)[:3]]
            hashes.append(self._hashes_of(header).members if header else BLANK)
            for step in (-1, 1):
                neighbour = _neighbour_of(statement, step)
                hashes.append(self._hashes_of(neighbour).form if neighbour else BLANK)
            self._surroundings[statement] = "".join(hashes)
        return self._surroundings[statement]

    def _unit(self, unit: Statement) -> tuple[str, _Body, str]:
        """The hash of its name, its body, and its `Mark.order`."""
        if unit not in self._units:
            body, order = self._bodies.get(unit) or (self._body(unit), "00")
            self._units[unit] = hash_of(self.code.name_of(unit)), body, order
        return self._units[unit]

    @cached_property
    def _bodies(self) -> dict[Statement, tuple[_Body, str]]:
        """Each unit's body, with its `Mark.order`."""
        bodies = {unit: self._body(unit) for unit in self.code.units}
        totals, seen = Counter(body.hash for body in bodies.values()), Counter[str]()
        ordered = {}
        for unit, body in bodies.items():
            seen[body.hash] += 1
            ordered[unit] = body, _figure(seen[body.hash]) + _figure(totals[body.hash])
        return ordered

    def _body(self, unit: Statement) -> _Body:
        start = self._start_of_body(unit)
        indexes, form = self._significant(range(start, unit.end)), self._forms[1]
        indexes = list(dropwhile(lambda index: form[index] in ("=>", "return"), indexes))
        words = _words_in([self.code.tokens[index] for index in indexes[:40]])
        return _Body(hash_of(*[form[index] for index in indexes]), indexes, start, words)

    def _start_of_body(self, unit: Statement) -> int:
        """The first token after its name and parameters."""
        depth, start = 0, unit.own[0]
        for index in unit.own:
            token = self.code.tokens[index]
            depth += (token == "(") - (token == ")")
            if not depth and token in ("{", "=>"):
                return index
            if not depth and token == "=" and start == unit.own[0]:
                start = index
        return start


def _header_of(statement: Statement) -> Statement | None:
    """The statement whose braces hold this one, unless that is the function itself."""
    is_at_the_top = statement.unit in (statement, statement.parent)
    return None if is_at_the_top else statement.parent


def _neighbour_of(statement: Statement, step: int) -> Statement | None:
    """The statement before or after it in its function."""
    while statement is not statement.unit and statement.parent:
        if sibling := statement.sibling(step):
            return sibling
        statement = statement.parent
    return None
