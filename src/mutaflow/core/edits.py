"""Tells an edit of a mutant's code from a refactoring of it.

Marks leave names out, so `total > limit` and `count > limit` look alike. After a rename the old
name is gone. If it is still there to be used, somebody chose another, and the mutant is another.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, takewhile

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


def declared_in(tokens: Sequence[str]) -> set[str]:
    """The names that stand after no dot, as a declaration's does, or that `this` is given."""
    fours = zip(tokens, tokens[1:], tokens[2:], tokens[3:], strict=False)
    return _undotted(tokens) | {name for owner, _, name, sign in fours if (owner, sign) == ("this", "=")}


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

    def is_a_rename(self, statement: Statement, files_declaring: Callable[[str], set[str]]) -> bool:
        """Whether renames and added arguments explain it. The current mutant is in `statement`."""
        before, after, gone = self._before, self._after, self._gone
        called = _called(before)
        have_changed_places = before != after and sorted(before) == sorted(after)
        if not _literals(before) <= _literals(after) or (have_changed_places and not called):
            return False

        members = _members(before) & gone
        homes = [files_declaring(name) for name in _members(after) & self._fresh]
        if members - called and not all(homes):
            return False
        if any(files & files_declaring(name) for files in homes for name in members):
            return False
        if members and _accesses(before, members) & _accesses(self.code.tokens, members):
            return False
        return _in_scope(self.code, statement, self._fresh).isdisjoint(gone - members)

    def is_a_substitution(self) -> bool:
        """Whether it can come of putting arguments for parameters, or parameters for arguments."""
        still_called = self._gone & _called(self._before) & self.code.callers.keys()
        return self._keeps_its_constants() and not still_called

    def names_a_part(self, definitions_of: Callable[[str], Iterable[Sequence[str]]]) -> bool:
        """Whether a part of it has become a function, a variable or a constant.

        `definitions_of` gives the tokens of each declaration of a name.
        """
        before, after = _constants(self._before), _constants(self._after)
        definitions = (tokens for name in self._fresh for tokens in definitions_of(name))
        holds_the_part = (before - after <= _constants(tokens) for tokens in definitions)
        return self._has_a_rest() and after < before and any(holds_the_part)

    def without_new_variables(self, statement: Statement) -> "Rewording | None":
        """The same, with each variable that took over a part of the old code replaced by its value.

        It is None unless that gives the old code back, names apart.
        It finds the parts that `names_a_part` cannot, which hold no literal and no operator.
        """
        values = _values_before(self.code, statement)
        parts = {name: values[name] for name in self._fresh & values.keys() if self._gone.intersection(values[name])}
        after = [token for word in self._after for token in parts.get(word, [word])]
        is_cut = self.old.endswith(_CUT) or self.new.endswith(_CUT)
        before = _tokens(self.old)
        has_its_form = all(
            old == new or (is_name(old) and is_name(new)) for old, new in zip(before, after, strict=False)
        )
        if not (parts and has_its_form and (is_cut or len(before) == len(after))):
            return None
        length = min(len(before), len(after))
        return Rewording(" ".join(before[:length]), " ".join(after[:length]), self.code)

    def spells_out_a_name(self) -> bool:
        """Whether a function, a variable or a constant was inlined into it."""
        properties = _members(self._before) - _called(self._before)
        inlined = self._gone.difference(self.code.tokens, properties)
        return self._has_a_rest() and bool(inlined) and _constants(self._before) <= _constants(self._after)

    def _has_a_rest(self) -> bool:
        return bool(_words(self._before) & _words(self._after))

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
    return list(takewhile(lambda token: not _opens_a_cut_string(token), tokens))


def _opens_a_cut_string(token: str) -> bool:
    ends_in_a_hole = is_literal(token) and token.count("{") > token.count("}")
    return ends_in_a_hole or token in ('"', "'", "`", "$")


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


def _values_before(code: Statements, statement: Statement) -> dict[str, list[str]]:
    """The first value of each variable that the statement's function has declared on the way to it."""
    values: dict[str, list[str]] = {}
    while statement.parent and statement is not statement.unit:
        for earlier in statement.parent.children[: statement.number]:
            tokens = code.tokens_in(earlier)
            if "=" in tokens and (name := code.declared_by(earlier)):
                value = tokens[tokens.index("=") + 1 :]
                values.setdefault(name, value[:-1] if value[-1:] == [";"] else value)
        statement = statement.parent
    return values


def _declaring_part(code: Statements, statement: Statement) -> list[str]:
    if code.head(statement) in (["import"], ["const"], ["let"], ["var"]) and statement.children:
        return code.tokens[statement.own[0] : statement.children[-1].end]  # names in braces
    return [code.declared_by(statement)]


def _undotted(tokens: Sequence[str]) -> set[str]:
    return {token for last, token in pairwise(["", *tokens]) if last not in DOTS}


def _parameters_of_lambdas(tokens: Sequence[str]) -> set[str]:
    """Two lambdas of one statement often name their parameters alike, and are renamed singly."""
    if tokens.count("=>") < 2:
        return set()
    bare = [token for token in tokens if token != ")"]
    return {token for token, following in pairwise(bare) if following == "=>"}
