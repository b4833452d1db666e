"""Where an extra's carrier could go, from the smallest place to its function's whole body."""

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from mutaflow.languages.dotnet.extras.facts import Facts, NodeFacts
from mutaflow.languages.dotnet.extras.mutants import BoundMember, BoundMutant
from mutaflow.model.text import Span
from mutaflow.syntax.tree import Syntax

_LAMBDAS = ("SimpleLambdaExpression", "ParenthesizedLambdaExpression", "AnonymousMethodExpression")
_GETTERS = ("PropertyDeclaration", "IndexerDeclaration")
_SEEN_FROM_AFAR = ("LocalFunctionStatement", "LabeledStatement")
_DECLARING = ("VariableDeclarator", "SingleVariableDesignation", *_SEEN_FROM_AFAR)
_YIELDS = ("YieldReturnStatement", "YieldBreakStatement")
_TAKE_NO_COPY = (
    *("SimpleMemberAccessExpression", "PointerMemberAccessExpression", "ConditionalAccessExpression"),
    *("InvocationExpression", "ElementAccessExpression", "AwaitExpression", "SpreadElement"),
    *("RefExpression", "AddressOfExpression", "MakeRefExpression", "ParenthesizedExpression"),
    *("SuppressNullableWarningExpression", "CheckedExpression", "UncheckedExpression"),
    *("ForEachStatement", "ForEachVariableStatement", "UsingStatement", "ExpressionStatement"),
    *("ObjectInitializerExpression", "WithInitializerExpression"),
    *("ConstantPattern", "RelationalPattern", "CaseSwitchLabel"),
)
"""A child of these may be a variable, a receiver or a constant, which the value of a `?:` cannot stand in for."""


class SiteForm(StrEnum):
    VALUE = "value"
    STATEMENTS = "statements"
    ARROW = "arrow"
    """What follows a function's `=>`, which becomes a block."""
    GETTER = "getter"


class InjectionSite(NamedTuple):
    """The code that a carrier holds twice: mutated, and as it was."""

    span: Span
    form: SiteForm
    lead: str = ""
    """Goes before each copy: a cast, or `return`."""


def candidates(home: BoundMember, mutant: BoundMutant) -> Iterator[InjectionSite]:
    """Those outside which the mutant changes no meaning, so that switching it on equals writing it in."""
    line = [mutant.node, *mutant.node.ancestors()]
    if any(each.kind in ("AttributeList", "Parameter") for each in line) or _changes_laziness(home, mutant):
        return
    quoted = [index for index, each in enumerate(line) if _is_read_as_data(each, home.facts)]
    for node in line[max(quoted, default=0) :]:
        if home.context(node.span) == mutant.context(node.span):
            yield from _hosts_at(node, home.facts, mutant)


def _changes_laziness(home: BoundMember, mutant: BoundMutant) -> bool:
    """A `yield` makes its whole function an iterator, even in a branch that is off."""
    replaced = {each for each in mutant.node.walk() if each.kind in _YIELDS}
    if bool(replaced) == any(each in _YIELDS for each in mutant.kinds):
        return False
    functions = (each for each in mutant.node.ancestors() if each.kind.endswith(("Declaration", "FunctionStatement")))
    function = next(functions, home.member.nodes[0])
    nested = {each for each in function.walk() if each.kind == "LocalFunctionStatement"}
    return not any(each.kind in _YIELDS for each in function.walk({mutant.node, *nested}))


def _hosts_at(node: Syntax, facts: Facts, mutant: BoundMutant) -> Iterator[InjectionSite]:
    function = node.parent
    if node in facts and _takes_a_copy(node, facts) and (mutated := mutant.fact(node)):
        yield from (InjectionSite(node.span, SiteForm.VALUE, cast) for cast in _casts(facts[node], mutated))
    elif node.kind == "ArrowExpressionClause" and mutant.keeps(function):
        span = Span(node.children[0].start, function.end)
        form = SiteForm.GETTER if function.kind in _GETTERS else SiteForm.ARROW
        yield from (InjectionSite(span, form, lead) for lead in ("return ", ""))
    elif (node.kind == "Block" or node.kind.endswith("Statement")) and mutant.keeps(node.parent):
        yield from _statement_hosts(node, mutant)


def _is_read_as_data(node: Syntax, facts: Facts) -> bool:
    """An expression tree would show the carrier to whatever reads it, and a query may be made of those."""
    is_a_tree = node.kind in _LAMBDAS and "System.Linq.Expressions." in facts.get(node, NodeFacts()).converted
    return is_a_tree or node.kind == "QueryExpression"


def _takes_a_copy(node: Syntax, facts: Facts) -> bool:
    holder = node.parent
    if holder.kind == "Argument":
        takes_addresses = "takes-addresses" in facts.get(holder.parent.parent, NodeFacts()).traits
        return not holder.has("ref", "out", "in") and (not takes_addresses or node.kind.endswith("LiteralExpression"))
    is_assigned = holder.kind.endswith("AssignmentExpression") and node is holder.children[0]
    return holder.kind not in _TAKE_NO_COPY and not is_assigned


def _casts(original: NodeFacts, mutated: NodeFacts) -> Iterator[str]:
    """A constant, a lambda or a `null` takes its type from its place, and a branch of a `?:` is another place."""
    if original.converted in ("", "void") or original.converted != mutated.converted:
        return
    is_converted = original.type != original.converted or mutated.type != mutated.converted
    if is_converted and not (original.conversion or mutated.conversion):
        yield f"({original.converted})"
    if original.type and (original.type, original.conversion) == (mutated.type, mutated.conversion):
        yield ""


def _statement_hosts(statement: Syntax, mutant: BoundMutant) -> Iterator[InjectionSite]:
    """Braces end the scope of what it declares, so then the rest of its block goes with it."""
    if statement.kind == "GlobalStatement":
        return
    if statement.kind == "Block" or not (_declares(statement) or any(each in _DECLARING for each in mutant.kinds)):
        yield InjectionSite(statement.span, SiteForm.STATEMENTS)
    if statement.parent.kind == "Block":
        rest = [each for each in statement.parent.children if each.start >= statement.start]
        if not any(each.kind in _SEEN_FROM_AFAR for each in rest):
            yield InjectionSite(Span(statement.start, rest[-1].end), SiteForm.STATEMENTS)


def _declares(statement: Syntax) -> bool:
    scopes = {each for each in statement.walk() if each.kind in ("Block", "SwitchSection", *_LAMBDAS)}
    designates = any(each.kind == "SingleVariableDesignation" for each in statement.walk(scopes))
    return designates or statement.kind in ("LocalDeclarationStatement", *_SEEN_FROM_AFAR)
