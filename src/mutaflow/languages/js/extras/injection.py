"""Injecting extras into JavaScript and TypeScript.

An expression becomes `(false ? (mutated) : (original))`, and a statement becomes
`{ if (false) { mutated } else { original } }`. StrykerJS's Boolean mutant of that `false` then
switches the extra on.

The node that is wrapped is the extra's injection site. It is the smallest one that holds the
extra and still means the same once it is wrapped. A callee, for one, would lose its `this`.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from mutaflow.core.target_model import TargetModel
from mutaflow.extras.protocol import Extra, Injection
from mutaflow.languages.js.syntax import dialect_of
from mutaflow.languages.js.syntax.names import FUNCTION_VALUES, WRAPPERS, bare, key_of
from mutaflow.model.config import Target
from mutaflow.model.text import Span, Text
from mutaflow.syntax.program import parsed_like
from mutaflow.syntax.tree import ABSENT, Syntax
from mutaflow.system.run import Run, until_refresh


class _Placement(NamedTuple):
    """Where and how one extra is injected."""

    site: Syntax
    mutated: str
    """The site's text with the replacement in it."""


def inject(run: Run, model: TargetModel, extras: Sequence[Extra]) -> Injection:
    roots = trees_of(run, model, [extra.file for extra in extras])
    chains = _optional_chains(model, extras)
    placements: dict[Extra, _Placement | str] = {}
    for extra in extras:
        text = model.text(extra.file)
        placements[extra] = _place(text, roots[extra.file], extra, is_a_chain=extra in chains)

    injection = _write(model, placements)
    if broken := _unparsable(model, injection, placements):
        return _write(model, placements | dict.fromkeys(broken, "it does not parse in its place"))
    return injection


def _unparsable(
    model: TargetModel,
    injection: Injection,
    placements: Mapping[Extra, _Placement | str],
) -> list[Extra]:
    """The extras that break their file. Each one in a broken file is tried alone."""
    if not injection.texts:
        return []
    # Reuse asks for this program anyway, so the check costs no parse of its own.
    files = model.program.rewritten(injection.texts).files
    suspects = [extra for extra in injection.switches if files[extra.file].error]
    alone = []
    for extra in suspects:
        texts = _write(model, {extra: placements[extra]}).texts
        alone.append((extra.file, texts[extra.file]))
    return [extra for extra, root in zip(suspects, parse(model, alone), strict=True) if not root]


# Parsing


def parse(model: TargetModel, texts: Sequence[tuple[str, Text]]) -> list[Syntax]:
    """The tree of each (path, text). Markup, such as a `.vue` file, and errors give ABSENT."""
    scripts = [(path, text) for path, text in texts if dialect_of(path)]
    trees = parsed_like(model.program, scripts)
    roots = (ABSENT if tree.error else tree.root for tree in trees)
    return [next(roots) if dialect_of(path) else ABSENT for path, _ in texts]


def trees_of(run: Run, model: TargetModel, files: Sequence[str]) -> Mapping[str, Syntax]:
    """The trees of at least these of the user's files. Each file is parsed once."""
    known = _known_trees(run, model.target)
    missing = sorted(set(files) - known.keys())
    roots = parse(model, [(file, model.text(file)) for file in missing])
    known.update(zip(missing, roots, strict=True))
    return known


@until_refresh
def _known_trees(run: Run, target: Target) -> dict[str, Syntax]:
    return {}


def _optional_chains(model: TargetModel, extras: Sequence[Extra]) -> set[Extra]:
    """The extras whose replacement is a chain with `?.` in it, which parentheses would end."""
    possible = [extra for extra in extras if "?." in extra.replacement]
    roots = parse(model, [(extra.file, Text(extra.replacement)) for extra in possible])
    kinds = [root["body"]["expression"].kind for root in roots]
    return {extra for extra, kind in zip(possible, kinds, strict=True) if "Optional" in kind}


# Choosing an injection site

_CAST = "TSAsExpression"
_NEVER_MUTATED = frozenset(
    {
        *(_CAST, "Decorator", "ImportDeclaration", "TSEnumDeclaration", "TSDeclareFunction"),
        *("TSInterfaceDeclaration", "TSTypeAnnotation", "TSTypeAliasDeclaration", "TSLiteralType"),
        *("TSTypeParameterInstantiation", "TSTypeParameterDeclaration", "TypeAnnotation"),
        *("TypeAlias", "OpaqueType", "InterfaceDeclaration", "TypeParameterInstantiation"),
    }
)
_OTHER_EXPRESSIONS = ("Identifier", "MetaProperty", "JSXElement", "JSXFragment", "TSTypeAssertion")
_NO_EXPRESSIONS = ("JSXEmptyExpression", "JSXMemberExpression", "DirectiveLiteral")
_NAME_ROLES = (
    *("id", "label", "meta", "local", "imported", "exported", "name"),
    *("param", "params", "parameter", "quasi"),
)
_CHAIN_ROLES = ("callee", "tag", "object")
_ASSIGNMENTS = ("AssignmentExpression", "AssignmentPattern", "ForInStatement", "ForOfStatement")
_JSX_PARENTS = ("JSXAttribute", "JSXElement", "JSXFragment")


def is_never_mutated(node: Syntax) -> bool:
    """Whether StrykerJS (9.6.1, 10.1.1) passes over all that lies in a node, without a word."""
    return node.kind in _NEVER_MUTATED or node.has("declare")


def _place(text: Text, root: Syntax, extra: Extra, *, is_a_chain: bool) -> _Placement | str:
    """An extra's placement, or why it has none. `is_a_chain` is of its replacement."""
    node = _node_at(root, extra.span)
    if not node:
        return "it is not a whole expression or statement of a script"
    outwards = [node, *node.ancestors()]
    if any(map(_hides_a_switch, outwards)):
        return "StrykerJS mutates nothing in a type, enum, decorator or import"
    site = next(filter(_can_be_wrapped, outwards), ABSENT)
    if not site:
        return "it lies in a declaration that no expression or block holds"

    replacement = extra.replacement
    if "//" in replacement:  # a comment must not swallow what follows
        replacement += "\n"
    is_continued = is_a_chain and node.role in _CHAIN_ROLES
    if node is not site and _is_value(node) and not is_continued:
        key = f"{node.value}: " if _is_shorthand(node) else ""
        replacement = f"{key}({replacement})"
    before, _, after = text.split([site.start, node.start, node.end, site.end])
    return _Placement(site, before + replacement + after)


def _node_at(root: Syntax, span: Span) -> Syntax:
    """The node with exactly this span, or ABSENT.

    Of several, it is the outermost expression or statement. So an expression statement with no
    semicolon counts as the statement.
    """
    exact = []
    node = root
    while node := next((child for child in node.children[::-1] if child.span.holds(span)), ABSENT):
        if node.span == span:
            exact.append(node)
    code = [node for node in exact if _is_statement(node) or _is_expression(node)]
    return (code or exact or [ABSENT])[0]


def _hides_a_switch(node: Syntax) -> bool:
    """Whether StrykerJS would miss a switch inside a node. A cast is cut out, so it hides none."""
    return node.role == "typeAnnotation" or (is_never_mutated(node) and node.kind != _CAST)


def _can_be_wrapped(node: Syntax) -> bool:
    if _is_statement(node):
        return node.parent.kind != "LabeledStatement" and not node.each("directives")
    if not _is_value(node) or _is_shorthand(node) or _is_used_as_a_reference(node):
        return False
    return _inferred_name(node) is not None


def _is_used_as_a_reference(node: Syntax) -> bool:
    """Whether its place needs more than a value: for `this`, to end a chain, or to assign to."""
    outer = _with_wrappers(node)
    parent = outer.parent
    return (
        outer.role in _CHAIN_ROLES
        or parent.kind == "UpdateExpression"
        or (parent.kind == "UnaryExpression" and parent.value in ("delete", "typeof"))
        or (outer.role == "left" and parent.kind in _ASSIGNMENTS)
    )


def _inferred_name(node: Syntax) -> str | None:
    """The name that an anonymous function or class gets from its place.

    It is empty if the node gets none, and None if the name is computed.
    """
    inner, outer = bare(node), _with_wrappers(node)
    parent = outer.parent
    if inner.kind not in (*FUNCTION_VALUES, "ClassExpression") or inner["id"]:
        return ""
    if outer.role == "value":
        return key_of(parent)
    if parent.kind == "ExportDefaultDeclaration":
        return "default"
    if outer.role == "init":
        named = parent["id"]
    elif parent.kind in _ASSIGNMENTS:
        named = parent["left"]
    else:
        return ""
    return named.value if named.kind == "Identifier" else ""


def _is_statement(node: Syntax) -> bool:
    return node.kind.endswith("Statement")


def _is_expression(node: Syntax) -> bool:
    if node.kind in _NO_EXPRESSIONS:
        return False
    return node.kind.endswith(("Expression", "Literal")) or node.kind in _OTHER_EXPRESSIONS


def _is_value(node: Syntax) -> bool:
    """Whether a node is an expression, in a place where parentheses may stand around one."""
    parent = node.parent
    if not _is_expression(node) or node.role in _NAME_ROLES or parent.kind in _JSX_PARENTS:
        return False
    if node.role in ("key", "property"):
        return parent.has("[")
    is_in_a_pattern = (
        parent.kind in ("ArrayPattern", "RestElement")
        or (node.role == "value" and parent.parent.kind == "ObjectPattern")
        or (node.role == "left" and parent.kind == "AssignmentPattern")
    )
    return not is_in_a_pattern


def _is_shorthand(node: Syntax) -> bool:
    """Whether it is the `a` of `{ a }`."""
    return node.parent.kind == "ObjectProperty" and not node.parent.has(":")


def _with_wrappers(node: Syntax) -> Syntax:
    """A node with the parentheses and casts that are around it."""
    while node.parent.kind in WRAPPERS:
        node = node.parent
    return node


# Writing the files

_SWITCH = "false"
_CLOSES, _CUTS, _OPENS = range(3)

_Pieces = list[str | Extra]
"""Text to be written. An extra in it stands for its switch."""


class _Edit(NamedTuple):
    span: Span
    order: tuple[int, int]
    """Its rank among the edits at one offset, so that injection sites nest."""
    pieces: _Pieces


def _write(model: TargetModel, placements: Mapping[Extra, _Placement | str]) -> Injection:
    by_file: dict[str, dict[Extra, _Placement]] = defaultdict(dict)
    dropped = {}
    for extra, placement in placements.items():
        if isinstance(placement, str):
            dropped[extra] = placement
        else:
            by_file[extra.file][extra] = placement

    texts: dict[str, Text] = {}
    switches: dict[Extra, Span] = {}
    for file in sorted(by_file):
        texts[file], in_this_file = _write_file(model.text(file), by_file[file])
        switches |= in_this_file
    return Injection(texts, switches, dropped)


def _write_file(
    text: Text,
    placements: Mapping[Extra, _Placement],
) -> tuple[Text, dict[Extra, Span]]:
    """A file's new text, and where each extra's switch is in it."""
    parts: list[str] = []
    switches = {}
    read = written = 0
    for edit in sorted(_edits(placements), key=lambda edit: (edit.span.start, edit.order)):
        for piece in (text.cut(Span(read, edit.span.start)), *edit.pieces):
            if isinstance(piece, Extra):
                switches[piece] = Span(written, written + len(_SWITCH))
                parts.append(_SWITCH)
            else:
                parts.append(piece)
            written += len(Text(parts[-1]))
        read = edit.span.end
    parts.append(text.cut(Span(read, len(text))))
    return Text("".join(parts)), switches


def _edits(placements: Mapping[Extra, _Placement]) -> Iterator[_Edit]:
    by_site: dict[Syntax, dict[Extra, str]] = defaultdict(dict)
    for extra, (site, mutated) in placements.items():
        by_site[site][extra] = mutated

    for site, mutants in by_site.items():
        depth = sum(1 for _ in site.ancestors())
        if _is_statement(site):
            opening, closing = _around_a_statement(mutants)
        else:
            opening, closing = _around_an_expression(site, mutants)
        yield _Edit(Span(site.start, site.start), (_OPENS, depth), opening)
        yield _Edit(Span(site.end, site.end), (_CLOSES, -depth), [closing])

    # StrykerJS (9.6.1, 10.1.1) mutates nothing under `as T`, which does nothing when the code runs.
    casts = {node for site in by_site for node in site.ancestors() if node.kind == _CAST}
    for cast in casts:
        yield _Edit(Span(cast["expression"].end, cast.end), (_CUTS, 0), [])


def _around_a_statement(mutants: Mapping[Extra, str]) -> tuple[_Pieces, str]:
    """What goes before a statement and after it. It makes a block, as some places take no other."""
    opening: _Pieces = ["{ "]
    for extra, mutated in mutants.items():
        opening += ["if (", extra, f") {{ {mutated} }} else "]
    return [*opening, "{ "], " } }"


def _around_an_expression(site: Syntax, mutants: Mapping[Extra, str]) -> tuple[_Pieces, str]:
    """What goes before an expression and after it."""
    before, after = "(", ")"
    if name := _inferred_name(site):  # as the value of this key, a function keeps its name
        key = json.dumps(name)
        before, after = f"({{ [{key}]: (", f") }})[{key}]"

    # A parenthesis that starts a statement would call the line above. A semicolon before it
    # would end an `if`.
    statements = (node for node in site.ancestors() if node.kind == "ExpressionStatement")
    starts_a_statement = any(statement.start == site.start for statement in statements)
    opening: _Pieces = ["void 0, (" if starts_a_statement else "("]
    for extra, mutated in mutants.items():
        opening += [extra, f" ? {before}{mutated}{after} : "]
    return [*opening, before], f"{after})"
