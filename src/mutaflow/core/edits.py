"""Tells an edit of a mutant's code from a refactoring of it.

Marks leave names out, so `total > limit` and `count > limit` look alike. After a rename the old
name is gone. If it is still there to be used, somebody chose another, and the mutant is another.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from mutaflow.core.statements import (
    DOTS,
    Statement,
    Statements,
    is_literal,
    is_name,
    tokens_of,
    without_holes,
)

_CUT = "..."
_DECLARED = re.compile(r"(?<![\w$.])[\w$]+|(?<=this\.)[\w$]+(?= =)")


def declared_in(sources: Iterable[str]) -> set[str]:
    """The names that stand after no dot, as a declaration's does, or that `this` is given."""
    return {name for source in sources for name in _DECLARED.findall(source)}


def shares_its_words(old: str, new: str) -> bool:
    """Whether at least half the names and literals of an entry's `original` are in another."""
    old_words, new_words = (_words(_tokens(code)) for code in (old, new))
    return 2 * len(old_words & new_words) >= len(old_words)


@dataclass(frozen=True)
class Rewording:
    """How an entry's `original` differs from that of a current mutant."""

    old: str
    new: str
    code: Statements
    """The current mutant's file."""

    @cached_property
    def _before(self) -> list[str]:
        """If the new text is cut short, what it lacks may only have been cut off."""
        return _tokens(self.old)[: len(self._after) if self.new.endswith(_CUT) else None]

    @cached_property
    def _after(self) -> list[str]:
        return _tokens(self.new)

    @cached_property
    def _gone(self) -> set[str]:
        return set(filter(is_name, self._before)).difference(self._after)

    @cached_property
    def _fresh(self) -> set[str]:
        return set(filter(is_name, self._after)).difference(self._before)

    def is_a_rename(self, statement: Statement, is_declared: Callable[[str], bool]) -> bool:
        """Whether renames and added arguments explain it. The current mutant is in `statement`."""
        before, after, gone = self._before, self._after, self._gone
        called = _called(before)
        have_changed_places = before != after and sorted(before) == sorted(after)
        if not _literals(before) <= _literals(after) or (have_changed_places and not called):
            return False

        members = _members(before) & gone
        if members - called and not all(map(is_declared, _members(after) & self._fresh)):
            return False
        if members and _accesses(before, members) & _accesses(self.code.tokens, members):
            return False
        return _in_scope(self.code, statement, self._fresh).isdisjoint(gone - members)

    def is_a_substitution(self) -> bool:
        """Whether it can come of putting arguments for parameters, or parameters for arguments."""
        still_called = self._gone & _called(self._before) & self.code.callers.keys()
        return self._keeps_its_constants() and not still_called

    def moves_a_part(self, definitions_of: Callable[[str], Iterable[Sequence[str]]]) -> bool:
        """Whether a part of it was given a name, or the code that a name stood for was put in.

        `definitions_of` gives the tokens of each function, variable or constant of a name.
        """
        if not _words(self._before) & _words(self._after):
            return False
        lost = _constants(self._before) - _constants(self._after)
        if not _constants(self._after) - _constants(self._before) and lost:
            found = (tokens for name in self._fresh for tokens in definitions_of(name))
            return any(lost <= _constants(tokens) for tokens in found)
        was_inlined = self._gone.difference(self.code.tokens, _members(self._before) - _called(self._before))
        return bool(was_inlined) and not lost

    def _keeps_its_constants(self) -> bool:
        fewer, more = sorted(map(_constants, (self._before, self._after)), key=Counter.total)
        return fewer <= more


def _called(tokens: Sequence[str]) -> set[str]:
    return {token for token, following in pairwise(tokens) if following == "(" and is_name(token)}


def _members(tokens: Sequence[str]) -> set[str]:
    return {token for last, token in pairwise(tokens) if last in DOTS}


def _tokens(original: str) -> list[str]:
    if not original.endswith(_CUT):
        return tokens_of(original)
    tokens = tokens_of(original.removesuffix(_CUT))[:-1]
    open_quotes = (number for number, token in enumerate(tokens) if token in ('"', "'", "`", "$"))
    return tokens[: next(open_quotes, None)]


def _words(tokens: Sequence[str]) -> set[str]:
    return {token for token in tokens if is_name(token)} | _literals(tokens)


def _literals(tokens: Iterable[str]) -> set[str]:
    return {without_holes(token) for token in tokens if is_literal(token)}


def _constants(tokens: Sequence[str]) -> Counter[str]:
    """The literals and operators, which putting an argument for a parameter can only add to."""
    signs = (token for token in tokens if token[0] in "+-*/%<>=!&|^" and not is_literal(token))
    return Counter([*_literals(tokens), *signs])


def _accesses(tokens: Sequence[str], members: set[str]) -> set[tuple[str, str]]:
    """Each use of one of the members, with the token before its dot."""
    triples = zip(tokens, tokens[1:], tokens[2:], strict=False)
    return {(owner, member) for owner, dot, member in triples if member in members and dot in DOTS}


def _in_scope(code: Statements, statement: Statement, fresh: set[str]) -> set[str]:
    """The names that the statement could use, from no further out than the fresh ones come.

    A name from further out may have been hidden by the one that was renamed.
    """
    levels = []
    while statement.parent:
        own = [code.tokens[index] for index in statement.own]
        levels.append(_undotted(own) - _parameters_of_lambdas(own))
        siblings = (other for other in statement.parent.children if not other.is_property)
        heads = (_declaring_part(code, other) for other in siblings if other is not statement)
        levels.append({name for head in heads for name in _undotted(head)})
        statement = statement.parent
    outermost = max((number for number, names in enumerate(levels) if names & fresh), default=0)
    return set().union(*(levels[: outermost + 1] if outermost else levels))


def _declaring_part(code: Statements, statement: Statement) -> list[str]:
    head = code.head(statement)
    if head in (["import"], ["const"], ["let"], ["var"]) and statement.children:
        return code.tokens[statement.own[0] : statement.children[-1].end]  # names in braces
    return head


def _undotted(tokens: Sequence[str]) -> set[str]:
    return {token for last, token in pairwise(["", *tokens]) if last not in DOTS}


def _parameters_of_lambdas(tokens: Sequence[str]) -> set[str]:
    """Two lambdas of one statement often name their parameters alike, and are renamed singly."""
    if tokens.count("=>") < 2:
        return set()
    bare = [token for token in tokens if token != ")"]
    return {token for token, following in pairwise(bare) if following == "=>"}
