"""Where an extra's carrier goes: around the smallest node that holds it and means the same once it is wrapped."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from mutaflow.extras.protocol import Extra
from mutaflow.languages.js.syntax.names import FUNCTION_VALUES, WRAPPERS, bare, key_of
from mutaflow.model.text import Span, Text
from mutaflow.syntax.tree import ABSENT, Syntax

CAST = "TSAsExpression"
_SKIPPED = frozenset(
    {
        *(CAST, "Decorator", "ImportDeclaration", "TSEnumDeclaration", "TSInterfaceDeclaration", "TSDeclareFunction"),
        *("TSTypeAnnotation", "TSTypeAliasDeclaration", "TSTypeParameterInstantiation", "TSTypeParameterDeclaration"),
        *("TypeAnnotation", "TypeAlias", "OpaqueType", "InterfaceDeclaration", "TypeParameterInstantiation"),
        "TSLiteralType",
    }
)
_OTHER_EXPRESSIONS = ("Identifier", "MetaProperty", "JSXElement", "JSXFragment", "TSTypeAssertion")
_NAME_ROLES = ("id", "label", "meta", "local", "imported", "exported", "name", "param", "params", "parameter", "quasi")
_CHAIN_ROLES = ("callee", "tag", "object")
_ASSIGNING = ("AssignmentExpression", "AssignmentPattern", "ForInStatement", "ForOfStatement")
_JSX_HOLDERS = ("JSXAttribute", "JSXElement", "JSXFragment")


class Placement(NamedTuple):
    host: Syntax
    mutated: str
    """The host's text with the replacement in it."""


def placed(text: Text, root: Syntax, extra: Extra, is_a_chain: bool) -> Placement | str:
    """Or why it has no carrier. `is_a_chain` says that the replacement is an optional chain."""
    node = _node_at(root, extra.span)
    if not node:
        return "it is not a whole expression or statement of a script"
    if any(each.role == "typeAnnotation" or (is_never_mutated(each) and each.kind != CAST) for each in _line(node)):
        return "StrykerJS mutates nothing in a type, enum, decorator or import"
    host = next(filter(_can_host, _line(node)), ABSENT)
    if not host:
        return "it lies in a declaration that no expression or block holds"
    before, _, after = text.split([host.start, node.start, node.end, host.end])
    replacement = extra.replacement + ("\n" if "//" in extra.replacement else "")
    if node is not host and _is_value(node) and not (is_a_chain and node.role in _CHAIN_ROLES):
        replacement = f"{node.value}: ({replacement})" if _is_shorthand(node) else f"({replacement})"
    return Placement(host, before + replacement + after)


def is_never_mutated(node: Syntax) -> bool:
    """StrykerJS (9.6.1, 10.1.1) passes over all that lies in such a node, without a word."""
    return node.kind in _SKIPPED or node.has("declare")


def is_statement(node: Syntax) -> bool:
    return node.kind.endswith("Statement")


def inferred_name(node: Syntax) -> str | None:
    """The name that an anonymous function or class gets from its place: empty for none, None if it is computed."""
    inner, outer = bare(node), _wrapped(node)
    holder = outer.parent
    if inner.kind not in (*FUNCTION_VALUES, "ClassExpression") or inner["id"]:
        return ""
    if outer.role == "value":
        return key_of(holder)
    if holder.kind == "ExportDefaultDeclaration":
        return "default"
    named = holder["id"] if outer.role == "init" else holder["left"] if holder.kind in _ASSIGNING else ABSENT
    return named.value if named.kind == "Identifier" else ""


def _node_at(root: Syntax, span: Span) -> Syntax:
    """Of nodes with one span, the outermost that is code; so a statement with no semicolon is a statement."""
    node, found = root, []
    while node := next((each for each in node.children[::-1] if each.span.holds(span)), ABSENT):
        found += [node] if node.span == span else []
    return next((each for each in found if is_statement(each) or _is_expression(each)), found[0] if found else ABSENT)


def _line(node: Syntax) -> list[Syntax]:
    return [node, *node.ancestors()]


def _can_host(node: Syntax) -> bool:
    if is_statement(node):
        return node.parent.kind != "LabeledStatement" and not node.each("directives")
    outer = _wrapped(node)
    holder = outer.parent
    # Each of these needs a reference, not a value: for `this`, to cut a chain short, or to be assigned to.
    is_a_reference = (
        outer.role in _CHAIN_ROLES
        or holder.kind == "UpdateExpression"
        or (holder.kind == "UnaryExpression" and holder.value in ("delete", "typeof"))
        or (outer.role == "left" and holder.kind in _ASSIGNING)
    )
    return _is_value(node) and not is_a_reference and not _is_shorthand(node) and inferred_name(node) is not None


def _is_expression(node: Syntax) -> bool:
    is_one = node.kind.endswith(("Expression", "Literal")) or node.kind in _OTHER_EXPRESSIONS
    return is_one and node.kind not in ("JSXEmptyExpression", "JSXMemberExpression", "DirectiveLiteral")


def _is_value(node: Syntax) -> bool:
    """Whether it is an expression where parentheses may stand around one."""
    holder = node.parent
    if not _is_expression(node) or node.role in _NAME_ROLES or holder.kind in _JSX_HOLDERS:
        return False
    if node.role in ("key", "property"):
        return holder.has("[")
    is_bound = holder.kind in ("ArrayPattern", "RestElement") or (
        holder.parent.kind == "ObjectPattern" and node.role == "value"
    )
    return not is_bound and (node.role, holder.kind) != ("left", "AssignmentPattern")


def _is_shorthand(node: Syntax) -> bool:
    return node.parent.kind == "ObjectProperty" and not node.parent.has(":")


def _wrapped(node: Syntax) -> Syntax:
    while node.parent.kind in WRAPPERS:
        node = node.parent
    return node


# Writing a file's carriers: `(false ? (replacement) : (original))`, or an `if` for a statement.


_SWITCH = "false"
_CLOSES, _CUTS, _OPENS = range(3)


class _Edit(NamedTuple):
    span: Span
    order: tuple[int, int]
    """Among edits at one offset, so that carriers nest."""
    pieces: Sequence[str | Extra]
    """An extra stands for its switch."""


def write(text: Text, placed: Mapping[Extra, Placement]) -> tuple[Text, dict[Extra, Span]]:
    """The new text, and where each extra's switch is in it."""
    parts: list[str] = []
    switches, read, written = {}, 0, 0
    for edit in sorted(_edits(placed), key=lambda each: (each.span.start, each.order)):
        for piece in (text.cut(Span(read, edit.span.start)), *edit.pieces):
            if isinstance(piece, Extra):
                switches[piece] = Span(written, written + len(_SWITCH))
            parts.append(_SWITCH if isinstance(piece, Extra) else piece)
            written += len(Text(parts[-1]))
        read = edit.span.end
    return Text("".join(parts) + text.cut(Span(read, len(text)))), switches


def _edits(placed: Mapping[Extra, Placement]) -> Iterator[_Edit]:
    by_host: dict[Syntax, dict[Extra, str]] = defaultdict(dict)
    for extra, (host, mutated) in placed.items():
        by_host[host][extra] = mutated
    for host, mutants in by_host.items():
        depth = sum(1 for _ in host.ancestors())
        opening, closing = _as_statement(mutants) if is_statement(host) else _as_expression(host, mutants)
        yield _Edit(Span(host.start, host.start), (_OPENS, depth), opening)
        yield _Edit(Span(host.end, host.end), (_CLOSES, -depth), [closing])
    # StrykerJS (9.6.1, 10.1.1) mutates nothing under `as T`, which means nothing when the code runs.
    for cast in {each for host in by_host for each in host.ancestors() if each.kind == CAST}:
        yield _Edit(Span(cast["expression"].end, cast.end), (_CUTS, 0), [])


def _as_statement(mutants: Mapping[Extra, str]) -> tuple[list[str | Extra], str]:
    """In a block, as some places take nothing else."""
    pieces: list[str | Extra] = ["{ "]
    for extra, mutated in mutants.items():
        pieces += ["if (", extra, f") {{ {mutated} }} else "]
    return [*pieces, "{ "], " } }"


def _as_expression(host: Syntax, mutants: Mapping[Extra, str]) -> tuple[list[str | Extra], str]:
    key = json.dumps(name) if (name := inferred_name(host)) else ""
    before, after = (f"({{ [{key}]: (", f") }})[{key}]") if key else ("(", ")")
    # A parenthesis at the start of a statement would call the line above, and a semicolon would end an `if`.
    leads = any(each.kind == "ExpressionStatement" and each.start == host.start for each in host.ancestors())
    pieces: list[str | Extra] = ["void 0, (" if leads else "("]
    for extra, mutated in mutants.items():
        pieces += [extra, f" ? {before}{mutated}{after} : "]
    return [*pieces, before], f"{after})"
