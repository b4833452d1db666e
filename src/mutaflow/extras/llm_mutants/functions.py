"""A source file as code, and the functions in it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise

from mutaflow.extras.llm_mutants.code import Code, Kind, code_of
from mutaflow.extras.protocol import LlmLanguage
from mutaflow.model.text import Span, Text
from mutaflow.syntax.tree import Syntax

_LARGE = 1500
"""Nodes. A larger function, such as the wrapper of a whole module, is asked about by the functions in it."""
_NAMING = (Kind.TITLE, Kind.BINDING, Kind.PROPERTY)


class SourceFile:
    def __init__(self, path: str, text: Text, root: Syntax, dialect: LlmLanguage) -> None:
        self.path, self.text, self.dialect = path, text, dialect
        self.code = code_of(root, partial(dialect.read, text))
        self.holders = {part: each for each in self.code.walk() for part in each.parts}
        self.functions = {each: Function(self, each) for each in self.code.walk() if each.kind is Kind.FUNCTION}

    @cached_property
    def units(self) -> list["Function"]:
        """The functions that a model is asked about. None lies in another."""
        found, waiting = [], _functions_in(self.code)[::-1]
        while waiting:
            code = waiting.pop()
            if code.size > _LARGE and (inner := _functions_in(code)):
                waiting += inner[::-1]
            else:
                found.append(self.functions[code])
        return found

    def around(self, code: Code) -> Iterator[Code]:
        """From its holder up to the file."""
        while code in self.holders:
            code = self.holders[code]
            yield code

    def mutated(self, site: Code, new: Code, top: Code | None = None) -> Code:
        """`top`, or the whole file, with `new` in the place of `site`."""
        while site is not (top or self.code):
            site, new = self.holders[site], self.holders[site].with_part(site, new)
        return new


@dataclass(frozen=True, eq=False)
class Function:
    file: SourceFile
    code: Code

    @property
    def fingerprint(self) -> str:
        return self.code.shape

    @property
    def name(self) -> str:
        """Its own, or that of the variable or property that holds it."""
        holder = self.file.holders[self.code]
        is_named_by_it = holder.kind in (Kind.DECLARATION, Kind.OTHER)
        candidates = [*self.code.parts[:1], *(holder.parts[:1] if is_named_by_it else ())]
        return next((each.label for each in candidates if each.kind in _NAMING), "")

    @property
    def place(self) -> str:
        return f"{self.file.path}:{self.file.text.position(self.code.syntax.start).line} {self.name}".rstrip()

    @cached_property
    def shapes(self) -> frozenset[str]:
        return frozenset(each.shape for each in self.code.walk())


def without_comments(text: Text, node: Syntax) -> str:
    """Its tokens and their layout, and so no preprocessor line or inactive code either."""
    spans = sorted(token.span for each in node.walk() for token in each.tokens)
    pieces = [text.cut(span) for span in spans[:1]]
    for before, after in pairwise(spans):
        pieces += [_blank(text.cut(Span(before.end, after.start))), text.cut(after)]
    return "".join(pieces).replace("\r\n", "\n")


def _blank(gap: str) -> str:
    *above, last = f"{gap}.".splitlines()
    return "\n" + last[: len(last) - len(last.lstrip(" \t"))] if above else " " * bool(gap)


def _functions_in(code: Code) -> list[Code]:
    return [each for each in code.walk(Kind.FUNCTION) if each.kind is Kind.FUNCTION and each is not code]


# Which names a piece of code declares, takes from outside, and can see.


SCOPES = (Kind.FUNCTION, Kind.SCOPE)


def declared_in(scope: Code) -> Iterator[Code]:
    for each in scope.walk(*SCOPES):
        if each.kind is Kind.BINDING:
            yield each
        elif each.kind in SCOPES and each is not scope:
            yield from (part for part in each.parts if part.kind is Kind.TITLE)


def free_names(code: Code) -> set[str]:
    found = set()
    waiting: list[tuple[Code, frozenset[str]]] = [(code, frozenset())]
    while waiting:
        each, bound = waiting.pop()
        if each is code or each.kind in SCOPES:
            bound |= {name.label for name in declared_in(each)}
        if each.kind is Kind.NAME and each.label not in bound:
            found.add(each.label)
        waiting += [(part, bound) for part in each.parts]
    return found


def in_reach(function: Function, site: Code) -> set[str]:
    """What the scopes around the site have declared by then, and what the function already takes from outside."""
    scopes = [each for each in function.file.around(site) if each.kind in SCOPES]
    declared = [name for scope in scopes for name in declared_in(scope)]
    early = {name.label for name in declared if _is_not_yet_set(function, name, site)}
    known = {name.label for name in declared} | free_names(function.code) | function.file.dialect.VOCABULARY.globals
    return (known - early) | free_names(site)


def loses_a_name(site: Code) -> bool:
    """Whether the code after this statement may need what it declares."""
    return site.is_statement and site.kind is not Kind.SCOPE and (site.kind is Kind.FUNCTION or any(declared_in(site)))


def _is_not_yet_set(function: Function, name: Code, site: Code) -> bool:
    """Reading it would throw, and pass for a kill."""
    own = function.code.syntax
    if name.kind is Kind.TITLE or not own.start <= name.syntax.start < own.end:
        return False
    holder = next(each for each in function.file.around(name) if each.kind in (*SCOPES, Kind.DECLARATION))
    return (holder if holder.kind is Kind.DECLARATION else name).syntax.end > site.syntax.start
