"""Whether a model's code may run. It may rearrange what a function has, and add only what is on an allow-list."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from mutaflow.extras.llm_mutants.code import LINKS, Code, Kind, shapes
from mutaflow.extras.llm_mutants.functions import SCOPES, Function, SourceFile, declared_in, free_names
from mutaflow.extras.protocol import Vocabulary

# The names of a file that lead, by way of its own declarations, to something powerful or unknown.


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


_MOST_GROWTH = 30
"""Nodes. A slip of the hand is small, and there is no room to spell a name out of odd parts."""
_NAMES = (Kind.NAME, Kind.PROPERTY)
_FORMS = (Kind.FUNCTION, Kind.DECLARATION, Kind.STATEMENT, Kind.SCOPE, Kind.OTHER)
_WRITES = ("++x", "--x", "x++", "x--", "delete x")
_COMPARISONS = ("==", "!=", "===", "!==", "<=", ">=")


@dataclass(frozen=True)
class _Edit:
    """The statement around a change, before and after: a replacement can be a callee, or an argument."""

    old: Code
    new: Code
    function: Code
    hazards: UnsafeNames
    vocabulary: Vocabulary

    @cached_property
    def new_callees(self) -> list[Code]:
        known = set(shapes(callees(self.old)))
        return [each for each in callees(self.new) if each.shape not in known]

    @cached_property
    def has_new_text(self) -> bool:
        return not set(self.new.labels(Kind.STRING)) <= set(self.old.labels(Kind.STRING))

    @cached_property
    def mentioned(self) -> set[str]:
        return set(self.function.labels(*_NAMES, Kind.BINDING))


def is_unsafe(function: Function, site: Code, new: Code, hazards: UnsafeNames) -> bool:
    top = site
    while not top.is_statement and function.file.holders[top].kind not in SCOPES:
        top = function.file.holders[top]
    edit = _Edit(top, function.file.mutated(site, new, top), function.code, hazards, function.file.dialect.VOCABULARY)
    rules = (_has_a_strange_form, _touches_power, _adds_a_barred_name, _calls_the_unknown, _changes_a_global)
    return new.size > site.size + _MOST_GROWTH or any(rule(edit) for rule in rules) or _computes_a_name(edit, site, new)


def _has_a_strange_form(edit: _Edit) -> bool:
    allowed = edit.vocabulary.forms | {each.syntax.kind for each in edit.old.walk()}
    return any(each.kind in _FORMS and each.syntax.kind not in allowed for each in edit.new.walk())


def _touches_power(edit: _Edit) -> bool:
    """A powerful call stays as it is, or goes. Its function gets no new text or call that could flow into it."""
    powerful = edit.hazards.powerful
    if _chains(edit.new, powerful) - _chains(edit.old, powerful):
        return True
    return not powerful.isdisjoint(edit.function.labels(*_NAMES)) and (edit.has_new_text or bool(edit.new_callees))


def _adds_a_barred_name(edit: _Edit) -> bool:
    added = (Counter(edit.new.labels(*_NAMES)) - Counter(edit.old.labels(*_NAMES))).keys()
    is_barred = not added.isdisjoint(edit.vocabulary.barred | edit.vocabulary.powerful)
    return is_barred or not (added - edit.mentioned).isdisjoint(edit.hazards.unknown | edit.hazards.powerful)


def _calls_the_unknown(edit: _Edit) -> bool:
    """Any property may be read. Beside a new call it might be a callback, so there it must be a known one."""
    plain = edit.vocabulary.members | edit.hazards.own
    called = plain | {each.last_name for each in callees(edit.function)} - {""}
    if any(each.kind is not Kind.NAME and each.last_name not in called for each in edit.new_callees):
        return True
    return bool(edit.new_callees) and not set(edit.new.labels(Kind.PROPERTY)) <= plain | edit.mentioned


def _changes_a_global(edit: _Edit) -> bool:
    """It would outlast the mutant, and decide the verdicts of others."""
    targets = (
        set(_written(edit.new)) - set(_written(edit.old)) - set(edit.function.labels(Kind.BINDING)) - {"this", "_"}
    )
    return not targets.isdisjoint(edit.vocabulary.globals)


def _computes_a_name(edit: _Edit, site: Code, new: Code) -> bool:
    """`a[b]` is reflection where the model chooses what `b` spells, and so is a barred member that it can feed."""
    indexes = [each for each in edit.new.walk() if each.kind is Kind.INDEX and edit.vocabulary.index_reads_members]
    keys = [each.parts[-1] for each in indexes if each.parts[-1].kind is not Kind.NUMBER]
    known = {each.parts[-1].shape for each in edit.function.walk() if each.kind is Kind.INDEX}
    if any(each.shape not in known and not _is_a_plain_key(each) for each in keys):
        return True
    kept = {each.shape for each in site.walk()}
    bound = {name for each in new.walk() if each.shape not in kept for name in _set_by(each)}
    is_chosen = any(not bound.isdisjoint(each.labels(Kind.NAME)) for each in keys)
    is_reflective = bool(keys) or not edit.vocabulary.barred.isdisjoint(edit.new.labels(*_NAMES))
    return is_chosen or (is_reflective and edit.has_new_text and bool(edit.new_callees))


def _is_a_plain_key(key: Code) -> bool:
    """Variables, their members and arithmetic; what `Math` gives is a number."""
    inside = [each for each in key.walk(Kind.CALL) if each.kind is not Kind.CALL or each.chain[-1].label != "Math"]
    is_a_number = key.kind is Kind.CALL and key.parts[0].kind is Kind.MEMBER and key.parts[0].parts[0].label == "Math"
    return is_a_number or all(each.kind in (*_NAMES, Kind.NUMBER, Kind.MEMBER, Kind.OPERATOR) for each in inside)


def _chains(code: Code, names: Collection[str]) -> Counter[str]:
    """The shapes of the whole chains, with their arguments, that pass through one of these names."""
    inner = {each.parts[0] for each in code.walk() if each.kind in LINKS}
    whole = [each for each in code.walk() if each.kind in (*LINKS, Kind.NAME) and each not in inner]
    return Counter(each.shape for each in whole if any(link.last_name in names for link in each.chain))


def _written(code: Code) -> list[str]:
    """What the targets of its assignments start with."""
    return [name for each in code.walk() if _is_a_write(each) for name in each.parts[0].chain[-1].labels(Kind.NAME)]


def _set_by(code: Code) -> list[str]:
    """The variables that it declares or gives a value which may be text."""
    if code.kind is Kind.BINDING:
        return [code.label]
    is_one = _is_a_write(code) and code.label not in _WRITES and code.parts[0].kind is not Kind.INDEX
    return code.parts[0].labels(Kind.NAME) if is_one else []


def _is_a_write(code: Code) -> bool:
    is_an_assignment = code.label.endswith("=") and code.label not in _COMPARISONS
    return code.kind is Kind.OPERATOR and (is_an_assignment or code.label in _WRITES)
