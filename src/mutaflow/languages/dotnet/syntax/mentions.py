"""What a C# declaration names, writes to and reflects on."""

from collections.abc import Iterator

from mutaflow.languages.dotnet.syntax import vocabulary
from mutaflow.languages.dotnet.syntax.facts import Fact
from mutaflow.languages.dotnet.syntax.handing_on import handed_on
from mutaflow.languages.dotnet.syntax.names import DOTTED, SIMPLE_NAMES, arguments, identifier, last_name, strings
from mutaflow.languages.dotnet.syntax.receivers import Receivers
from mutaflow.syntax.outline import Draft
from mutaflow.syntax.tree import ABSENT, Syntax

_STEPS = ("IncrementExpression", "DecrementExpression")
_SAME_OBJECT = (
    "ElementAccessExpression",
    "ParenthesizedExpression",
    "SuppressNullableWarningExpression",
    "ConditionalAccessExpression",
)
_SEPARATORS = str.maketrans(".+,", "   ")


def note_mentions(draft: Draft, receivers: Receivers) -> None:
    found: dict[Fact, set[str]] = {}
    aliases: list[tuple[str, Syntax]] = []
    for node in draft.own:
        for fact, value in _name(node, draft, receivers) if node.kind in SIMPLE_NAMES else _facts(node):
            found.setdefault(fact, set()).add(value)
        if node.kind == "VariableDeclarator" and (value_clause := node.first("EqualsValueClause")):
            aliases.append((identifier(node), value_clause.children[0]))
    for name, source in reversed(aliases):
        if name in found.get(Fact.CALLS_ON, ()):
            found[Fact.CALLS_ON].update(_holders(source))
    for fact, values in found.items():
        draft.note(fact, *sorted(values - {""}))


def _facts(node: Syntax) -> Iterator[tuple[Fact, str]]:
    kind = node.kind
    if kind == "Attribute":
        yield Fact.MENTIONS, f"{last_name(node.children[0])}Attribute"
    elif kind == "TypeOfExpression":
        yield from ((Fact.REFLECTS_TYPES, last_name(inner)) for inner in node.walk())
    elif kind == "InvocationExpression":
        yield from _call(node)
    elif written := _written(node):
        yield from ((Fact.ASSIGNS, held_by) for held_by in _holders(written))
        if written.kind not in SIMPLE_NAMES:
            yield from ((Fact.CALLS_ON, held_by) for held_by in _holders(written))
    elif kind == "StringLiteralExpression":
        words = node.tokens[0].value.translate(_SEPARATORS).split()
        if all(word.isidentifier() for word in words) and " " not in node.tokens[0].value.replace(", ", ""):
            yield from ((Fact.REFLECTS_NAMES, word) for word in words)
    yield from ((Fact.MENTIONS, f".{name}") for name in vocabulary.CALLED_BY_SYNTAX.get(kind, ()))


def _name(node: Syntax, draft: Draft, receivers: Receivers) -> Iterator[tuple[Fact, str]]:
    if _names_a_namespace(node):
        return
    owner, dot, name = _reference(node).rpartition(".")
    accessed = dot and node.parent.kind == "SimpleMemberAccessExpression"
    typed = receivers.type_of(node.parent.children[0], draft) if accessed else ""
    holder = receivers.holder_of(node.parent.children[0], draft) if accessed else ""
    for spelling in vocabulary.SWAPPED.get(name, [name]) if dot else [name]:
        if typed:
            yield Fact.MENTIONS_ON, f"{typed}.{spelling}"
        elif holder:
            yield Fact.MENTIONS_THROUGH, f"{holder}.{owner}.{spelling}"
        else:
            yield Fact.MENTIONS, owner + dot + spelling
    if owner == "this":
        yield Fact.HANDS_ON, handed_on(node.parent)
    elif not dot and not receivers.is_local(node, draft):
        yield Fact.HANDS_ON, handed_on(node)
    if owner in receivers.type_parameters:  # a static abstract member, of any type
        yield Fact.REFLECTS_NAMES, name
    if node.parent.kind == "NameColon" and node.parent.parent.kind == "Subpattern":
        yield Fact.MENTIONS, f".{name}"
    if name in vocabulary.LISTING or _hands_over_an_assembly(node, name):
        yield Fact.REFLECTS_ALL, ""


def _names_a_namespace(node: Syntax) -> bool:
    """Or is in a using, which runs nothing: whoever names the alias or the static member uses it."""
    while node.parent.kind in ("QualifiedName", "AliasQualifiedName", "NameEquals"):
        node = node.parent
    return node.parent.kind in ("UsingDirective", "NamespaceDeclaration", "FileScopedNamespaceDeclaration")


def _reference(name: Syntax) -> str:
    parent = name.parent
    if parent.kind in DOTTED and parent.children[-1] is name:
        left = parent.children[0]
        owner = "this" if left.kind in ("ThisExpression", "BaseExpression") else last_name(left)
        return f"{owner}.{identifier(name)}"
    return f".{identifier(name)}" if parent.kind == "MemberBindingExpression" else identifier(name)


def _hands_over_an_assembly(node: Syntax, name: str) -> bool:
    """As in `AddValidators(typeof(X).Assembly)`: a library then scans it."""
    if "FromAssembl" in name or "AssemblyContaining" in name or "AssemblyOf" in name:
        return True
    if not name.endswith("Assembly") or node.parent.kind not in DOTTED or node.parent.children[0] is node:
        return False
    value = node.parent.parent if node.parent.parent.kind == "InvocationExpression" else node.parent
    return last_name(value.parent) not in vocabulary.ASSEMBLY_DATA


def _call(node: Syntax) -> Iterator[tuple[Fact, str]]:
    callee, given = node.children[0], arguments(node)
    bound = callee.kind == "MemberBindingExpression"
    name = last_name(callee.children[0] if bound else callee)
    if name == "nameof" and given and _is_looked_up(node):
        yield Fact.REFLECTS_NAMES, last_name(given[0])
    elif name in vocabulary.LOOKING_UP and given and not _is_spelt_out(given[0]):
        yield Fact.REFLECTS_ALL, ""
    if name not in vocabulary.READING and (bound or callee.kind in DOTTED):
        yield from ((Fact.CALLS_ON, held_by) for held_by in _holders(_tested(callee) if bound else callee.children[0]))


def _tested(binding: Syntax) -> Syntax:
    """The `a` of `a?.b` or `a?[b]`."""
    accesses = (ancestor for ancestor in binding.ancestors() if ancestor.kind == "ConditionalAccessExpression")
    return next((access.children[0] for access in accesses if access.children[0].end <= binding.start), ABSENT)


def _is_looked_up(name_of: Syntax) -> bool:
    call = name_of.parent.parent.parent
    return call.kind == "InvocationExpression" and last_name(call.children[0]) in vocabulary.LOOKING_UP


def _is_spelt_out(argument: Syntax) -> bool:
    named = argument.kind == "InvocationExpression" and last_name(argument.children[0]) == "nameof"
    return named or bool(strings(argument))


def _written(node: Syntax) -> Syntax:
    if node.kind.endswith(("AssignmentExpression", *_STEPS)) or node.kind == "RefExpression":
        return node.children[0]
    return node.children[-1] if node.kind == "Argument" and node.has("ref", "out") else ABSENT


def _holders(target: Syntax) -> Iterator[str]:
    """References to all that changes when `target` does: `A`, `A.B` and `B.C` for `A.B.C[i]`."""
    while target.kind in DOTTED or target.kind in _SAME_OBJECT:
        if target.kind in DOTTED:
            yield _reference(target.children[-1])
        target = target.children[0]
    if target.kind in SIMPLE_NAMES:
        yield identifier(target)
    elif target.kind in ("MemberBindingExpression", "ElementBindingExpression"):
        if target.kind == "MemberBindingExpression":
            yield _reference(target.children[0])
        yield from _holders(_tested(target))
    elif target.kind == "FieldExpression":
        yield "field"
    elif target.kind == "TupleExpression":
        yield from (held_by for argument in target.children for held_by in _holders(argument.children[-1]))
