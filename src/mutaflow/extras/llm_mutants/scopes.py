"""Which names a piece of code declares, takes from outside, and can see."""

from collections.abc import Iterator

from mutaflow.extras.llm_mutants.code import Code, Kind
from mutaflow.extras.llm_mutants.functions import Function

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
