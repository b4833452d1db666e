"""Whether a model's code may run.

A replacement may rearrange what its function already has, and may add only what is on an
allow-list. The rules read one file and no types, so they are a filter and not a sandbox.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from mutaflow.extras.llm_mutants.code import CHAIN_LINKS, SCOPES, Code, Kind, shapes
from mutaflow.extras.llm_mutants.functions import Function, SourceFile, declared_in, free_names
from mutaflow.extras.protocol import FilterLists

_MOST_NEW_NODES = 30
"""A person's slip is small. This also leaves no room to spell a name out of odd parts."""
_NAMES = (Kind.NAME, Kind.PROPERTY)
_RESTRICTED_KINDS = (Kind.FUNCTION, Kind.DECLARATION, Kind.STATEMENT, Kind.SCOPE, Kind.OTHER)
"""The kinds whose syntax must be in `FilterLists.allowed_syntax`."""
_UNARY_WRITES = ("++x", "--x", "x++", "x--", "delete x")
_COMPARISONS = ("==", "!=", "===", "!==", "<=", ">=")


# Unsafe names


@dataclass(frozen=True)
class Definition:
    """A declaration or an assignment, through which names lead to other names."""

    names: frozenset[str]
    """The names that it gives a value."""
    mentions: frozenset[str]
    callees: frozenset[str]
    module: str | None
    """The package or path that it imports from, if it is an import."""
    owner: Code | None
    """The outermost function around it. It is None if all of the file can see it."""


@dataclass(frozen=True)
class UnsafeNames:
    """The names that lead, through a file's own definitions, to something dangerous or unknown."""

    dangerous: frozenset[str]
    """These lead to processes, files, the network, reflection or eval."""
    unknown: frozenset[str]
    """These lead to an import, or to a call of what is neither safe nor in this file."""
    defined: frozenset[str]
    """All names that the file defines and the function can see, whether safe or not."""


def definitions_in(file: SourceFile) -> list[Definition]:
    return [found for code in file.code.walk() if (found := _definition(file, code))]


def unsafe_names(function: Function, definitions: Sequence[Definition]) -> UnsafeNames:
    """The unsafe names for one function, given all the definitions of its file."""
    lists = function.file.language.FILTER_LISTS
    owners = (None, _outermost_function(function.file, function.code) or function.code)
    visible = [definition for definition in definitions if definition.owner in owners]
    defined = frozenset(name for definition in visible for name in definition.names)
    known = defined | lists.safe_members | lists.safe_globals

    dangerous, unknown = set(lists.dangerous_names), set[str]()
    for definition in visible:
        if definition.module in lists.dangerous_modules:
            dangerous |= definition.names
        if definition.module is not None or not definition.callees <= known:
            unknown |= definition.names
    return UnsafeNames(_leading_to(dangerous, visible), _leading_to(unknown, visible), defined)


def callees(code: Code) -> list[Code]:
    """What each call in a node calls."""
    return [call.parts[0] for call in code.all(Kind.CALL)]


def _definition(file: SourceFile, code: Code) -> Definition | None:
    names = _names_defined_by(code)
    if not names:
        return None
    owner = _outermost_function(file, code)
    if owner and _is_assignment(code) and names.isdisjoint(owner.labels(Kind.BINDING)):
        owner = None  # it assigns to what lies outside its function
    module = file.language.module_of(code)
    mentions = free_names(code) | set(code.labels(Kind.PROPERTY)) if module is None else set()
    called = frozenset(callee.last_name for callee in callees(code))
    return Definition(frozenset(names), frozenset(mentions), called, module, owner)


def _names_defined_by(code: Code) -> set[str]:
    if _is_assignment(code):
        return {code.parts[0].last_name} - {""}
    if code.kind not in (Kind.DECLARATION, Kind.FUNCTION):
        return set()
    names = {part.label for part in code.parts if part.kind in (Kind.TITLE, Kind.PROPERTY)}
    if code.kind is Kind.DECLARATION:
        names |= {name.label for name in declared_in(code)}
    return names


def _is_assignment(code: Code) -> bool:
    return code.kind is Kind.OPERATOR and code.label == "="


def _outermost_function(file: SourceFile, code: Code) -> Code | None:
    functions = file.functions_around(code)
    return functions[-1] if functions else None


def _leading_to(targets: Iterable[str], definitions: Sequence[Definition]) -> frozenset[str]:
    """These names, and all whose definitions mention one of them, however indirectly."""
    names = set(targets)
    while True:
        count = len(names)
        for definition in definitions:
            if not names.isdisjoint(definition.mentions):
                names |= definition.names
        if len(names) == count:
            return frozenset(names)


# The rules


@dataclass(frozen=True)
class _EditedStatement:
    """The statement around a change, before and after it.

    The rules look at the whole statement, because a replacement can be a callee or an argument.
    """

    old: Code
    new: Code
    function: Code
    names: UnsafeNames
    lists: FilterLists

    @cached_property
    def new_callees(self) -> list[Code]:
        known = set(shapes(callees(self.old)))
        return [callee for callee in callees(self.new) if callee.shape not in known]

    @cached_property
    def has_new_string(self) -> bool:
        return not set(self.new.labels(Kind.STRING)) <= set(self.old.labels(Kind.STRING))

    @cached_property
    def names_in_function(self) -> set[str]:
        return set(self.function.labels(*_NAMES, Kind.BINDING))


def is_unsafe(function: Function, site: Code, new: Code, names: UnsafeNames) -> bool:
    """Whether it is unsafe to run a function with `new` in the place of `site`."""
    if new.size > site.size + _MOST_NEW_NODES:
        return True
    file, statement = function.file, site
    while not statement.is_statement and file.parents[statement].kind not in SCOPES:
        statement = file.parents[statement]
    mutated = file.mutated(site, new, statement)
    edit = _EditedStatement(statement, mutated, function.code, names, file.language.FILTER_LISTS)
    return (
        _adds_unlisted_syntax(edit)
        or _affects_a_dangerous_call(edit)
        or _adds_an_unsafe_name(edit)
        or _calls_something_unknown(edit)
        or _changes_a_global(edit)
        or _computes_a_member_name(edit, site, new)
    )


def _adds_unlisted_syntax(edit: _EditedStatement) -> bool:
    allowed = edit.lists.allowed_syntax | {code.syntax.kind for code in edit.old.walk()}
    return any(code.syntax.kind not in allowed for code in edit.new.all(*_RESTRICTED_KINDS))


def _affects_a_dangerous_call(edit: _EditedStatement) -> bool:
    """A dangerous call must stay as it is, or go.

    Its function must get no new string or call either, since that could flow into it.
    """
    dangerous = edit.names.dangerous
    if _chains_through(edit.new, dangerous) - _chains_through(edit.old, dangerous):
        return True
    is_in_a_dangerous_function = not dangerous.isdisjoint(edit.function.labels(*_NAMES))
    return is_in_a_dangerous_function and (edit.has_new_string or bool(edit.new_callees))


def _adds_an_unsafe_name(edit: _EditedStatement) -> bool:
    """A listed name may never be added, and one that leads to it only if the function has it."""
    added = set(Counter(edit.new.labels(*_NAMES)) - Counter(edit.old.labels(*_NAMES)))
    if not added.isdisjoint(edit.lists.barred_members | edit.lists.dangerous_names):
        return True
    new_to_the_function = added - edit.names_in_function
    return not new_to_the_function.isdisjoint(edit.names.unknown | edit.names.dangerous)


def _calls_something_unknown(edit: _EditedStatement) -> bool:
    """A new call of a method must be of one that is safe, the file's own, or already called.

    Any property may be read. But beside a new call it might be a callback, so it must be known.
    """
    if not edit.new_callees:
        return False
    safe = edit.lists.safe_members | edit.names.defined
    already_called = {callee.last_name for callee in callees(edit.function)} - {""}
    allowed = safe | already_called
    for callee in edit.new_callees:
        if callee.kind is not Kind.NAME and callee.last_name not in allowed:
            return True
    return not set(edit.new.labels(Kind.PROPERTY)) <= safe | edit.names_in_function


def _changes_a_global(edit: _EditedStatement) -> bool:
    """A change to a global would outlast the mutant, and decide the verdicts of others."""
    newly_written = _written_roots(edit.new) - _written_roots(edit.old)
    local = {*edit.function.labels(Kind.BINDING), "this", "_"}
    return not (newly_written - local).isdisjoint(edit.lists.safe_globals)


def _computes_a_member_name(edit: _EditedStatement, site: Code, new: Code) -> bool:
    """`a[b]` is reflection if the model chooses what `b` spells.

    So is a barred member that the statement already has, if the model can give it a new string.
    """
    indexes = edit.new.all(Kind.INDEX) if edit.lists.index_reads_members else []
    keys = [index.parts[-1] for index in indexes if index.parts[-1].kind is not Kind.NUMBER]
    known_keys = {index.parts[-1].shape for index in edit.function.all(Kind.INDEX)}
    if any(key.shape not in known_keys and not _is_a_plain_key(key) for key in keys):
        return True

    kept = {code.shape for code in site.walk()}
    added = [code for code in new.walk() if code.shape not in kept]
    set_by_the_model = {name for code in added for name in _variables_set_by(code)}
    if any(not set_by_the_model.isdisjoint(key.labels(Kind.NAME)) for key in keys):
        return True

    has_a_barred_member = not edit.lists.barred_members.isdisjoint(edit.new.labels(*_NAMES))
    is_reflective = bool(keys) or has_a_barred_member
    return is_reflective and edit.has_new_string and bool(edit.new_callees)


def _is_a_plain_key(key: Code) -> bool:
    """Whether a key has only variables, their members, arithmetic, and numbers from `Math`."""
    if key.kind is Kind.CALL:
        callee = key.parts[0]
        if callee.kind is Kind.MEMBER and callee.parts[0].label == "Math":
            return True
    for code in key.walk(Kind.CALL):
        is_of_math = code.kind is Kind.CALL and code.chain[-1].label == "Math"
        if not is_of_math and code.kind not in (*_NAMES, Kind.NUMBER, Kind.MEMBER, Kind.OPERATOR):
            return False
    return True


def _chains_through(root: Code, names: Collection[str]) -> Counter[str]:
    """The shapes of the whole chains, with their arguments, that pass through one of the names."""
    continued = {link.parts[0] for link in root.all(*CHAIN_LINKS)}
    whole = [code for code in root.all(*CHAIN_LINKS, Kind.NAME) if code not in continued]
    through = [code for code in whole if any(link.last_name in names for link in code.chain)]
    return Counter(shapes(through))


def _written_roots(root: Code) -> set[str]:
    """The names that the targets of a node's writes start with, such as the `a` of `a.b = 1`."""
    targets = [code.parts[0] for code in root.walk() if _is_a_write(code)]
    return {name for target in targets for name in target.chain[-1].labels(Kind.NAME)}


def _variables_set_by(code: Code) -> list[str]:
    """The variables that a node declares, or gives a value that may be a string."""
    if code.kind is Kind.BINDING:
        return [code.label]
    if not _is_a_write(code) or code.label in _UNARY_WRITES:
        return []
    target = code.parts[0]
    return [] if target.kind is Kind.INDEX else target.labels(Kind.NAME)


def _is_a_write(code: Code) -> bool:
    assigns = code.label.endswith("=") and code.label not in _COMPARISONS
    return code.kind is Kind.OPERATOR and (assigns or code.label in _UNARY_WRITES)
