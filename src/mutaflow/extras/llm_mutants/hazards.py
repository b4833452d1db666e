"""The names of a file that lead, by way of its own declarations, to something powerful or unknown."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from mutaflow.extras.llm_mutants.code import Code, Kind
from mutaflow.extras.llm_mutants.functions import Function, SourceFile
from mutaflow.extras.llm_mutants.scopes import declared_in, free_names


@dataclass(frozen=True)
class _Definition:
    """A declaration, or an assignment."""

    names: frozenset[str]
    mentions: frozenset[str]
    callees: frozenset[str]
    module: str | None
    owner: Code | None
    """The outermost function around it, unless all of the file can see it."""


@dataclass(frozen=True)
class UnsafeNames:
    powerful: frozenset[str]
    """Leads to processes, files, the network, reflection or eval."""
    unknown: frozenset[str]
    """Is imported, or calls what is neither plain nor in this file."""
    own: frozenset[str]
    """All that the file declares."""


def declarations(file: SourceFile) -> list[_Definition]:
    return [found for each in file.code.walk() for found in _declared(file, each)]


def hazards(function: Function, declared: Sequence[_Definition]) -> UnsafeNames:
    vocabulary = function.file.dialect.VOCABULARY
    owners = (None, _outermost(function.file, function.code) or function.code)
    seen = [each for each in declared if each.owner in owners]
    own = frozenset(name for each in seen for name in each.names)
    imported = (name for each in seen if each.module in vocabulary.powerful_modules for name in each.names)
    plain = own | vocabulary.members | vocabulary.globals
    foreign = (name for each in seen if each.module is not None or not each.callees <= plain for name in each.names)
    return UnsafeNames(_spread([*vocabulary.powerful, *imported], seen), _spread(foreign, seen), own)


def callees(code: Code) -> list[Code]:
    return [each.parts[0] for each in code.walk() if each.kind is Kind.CALL]


def _declared(file: SourceFile, code: Code) -> Iterator[_Definition]:
    is_an_assignment = (code.kind, code.label) == (Kind.OPERATOR, "=")
    if is_an_assignment:
        names = {code.parts[0].last_name} - {""}
    elif code.kind in (Kind.DECLARATION, Kind.FUNCTION):
        names = {each.label for each in code.parts if each.kind in (Kind.TITLE, Kind.PROPERTY)}
        names |= {each.label for each in declared_in(code)} if code.kind is Kind.DECLARATION else set()
    else:
        return
    if not names:
        return
    owner, module = _outermost(file, code), file.dialect.module_of(code)
    if owner and is_an_assignment and names.isdisjoint(owner.labels(Kind.BINDING)):
        owner = None
    mentions = free_names(code) | set(code.labels(Kind.PROPERTY)) if module is None else set()
    called = frozenset(each.last_name for each in callees(code))
    yield _Definition(frozenset(names), frozenset(mentions), called, module, owner)


def _outermost(file: SourceFile, code: Code) -> Code | None:
    return next((each for each in reversed(list(file.around(code))) if each.kind is Kind.FUNCTION), None)


def _spread(first: Iterable[str], declared: Sequence[_Definition]) -> frozenset[str]:
    names = set(first)
    while more := {name for each in declared if not names.isdisjoint(each.mentions) for name in each.names} - names:
        names |= more
    return frozenset(names)
