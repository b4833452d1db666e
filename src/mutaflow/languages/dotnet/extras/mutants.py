"""An extra written straight into its member: whether it compiles, and what the code around it then means."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mutaflow.extras.protocol import Extra
from mutaflow.languages.dotnet.extras.binder import Binder, BindRequest, BindResult, BoundNode
from mutaflow.languages.dotnet.extras.facts import Facts, NodeFacts
from mutaflow.languages.dotnet.extras.source import Member, has_line_break, on_one_line
from mutaflow.model.text import Span, Text
from mutaflow.syntax.tree import Syntax

_LISTS_OF_STATEMENTS = ("Block", "SwitchSection")
_RECEIVERS = ("SimpleMemberAccessExpression", "InvocationExpression", "ElementAccessExpression")


class BoundMember(NamedTuple):
    """A member as the user wrote it."""

    member: Member
    facts: Facts
    errors: Sequence[str]
    """No extra is to blame for these. If they are real, the build reports them."""

    def first_new(self, errors: Sequence[str]) -> str:
        return next((each for each in errors if each not in self.errors), "")

    def context(self, span: Span) -> list[tuple[str, ...]]:
        return context(
            [BoundNode(each.kind, each.span, self.facts.get(each)) for each in self.member.around(span)], span
        )


class Spelling(NamedTuple):
    """How a replacement is written in its place."""

    before: str = ""
    flat: str | None = None
    """On one line, unless it is plain."""
    after: str = ""

    def of(self, extra: Extra) -> str:
        return self.before + (extra.replacement if self.flat is None else self.flat) + self.after


@dataclass(frozen=True)
class BoundMutant:
    node: Syntax
    """The one that it replaces."""
    spelling: Spelling
    rows: Sequence[BoundNode]
    growth: int
    kinds: Sequence[str]
    """Of the replacement's nodes."""

    def fact(self, holder: Syntax) -> NodeFacts | None:
        """Of an expression that holds the replacement. None if the replacement makes it part of another."""
        return next((row.fact for row in self.rows if row.span == self._grown(holder.span) and row.fact), None)

    def context(self, holder: Span) -> list[tuple[str, ...]]:
        return context(self.rows, self._grown(holder))

    def keeps(self, holder: Syntax) -> bool:
        return any(row.span == self._grown(holder.span) for row in self.rows)

    def _grown(self, span: Span) -> Span:
        return Span(span.start, span.end + self.growth)


def context(rows: Sequence[BoundNode], span: Span) -> list[tuple[str, ...]]:
    """The meaning of each expression around a span."""
    return [row.fact.meaning for row in rows if row.fact and row.span.holds(span) and row.span != span]


def is_plain(replacement: str) -> bool:
    return not (has_line_break(replacement) or "//" in replacement or "/*" in replacement)


def bound(binder: Binder, members: Sequence[Member]) -> dict[Member, BoundMember]:
    found = {}
    answers = binder.ask([BindRequest(each, (), each.span, inwards=True) for each in members])
    for member, answer in zip(members, answers, strict=True):
        known = {(row.kind, row.span): row.fact for row in answer.rows}
        facts = {node: fact for node in member.walk() if (fact := known.get((node.kind, node.span)))}
        found[member] = BoundMember(member, facts, answer.errors)
    return found


def mutants(binder: Binder, homes: Mapping[Extra, BoundMember]) -> dict[Extra, BoundMutant | str]:
    """Or the compiler's message. Each extra's span must be a node."""
    nodes = {extra: home.member.node_at(extra.span) for extra, home in homes.items()}

    def tried(wraps: Mapping[Extra, tuple[str, str]]) -> dict[Extra, BindResult]:
        questions = [_question(homes[extra].member, extra, *wrap) for extra, wrap in wraps.items()]
        return dict(zip(wraps, binder.ask(questions), strict=True))

    wraps = {extra: _first_wrap(extra, node) for extra, node in nodes.items()}
    answers = tried(wraps)
    torn = [each for each, node in nodes.items() if node in homes[each].facts and _is_torn(each, node, answers[each])]
    wraps |= dict.fromkeys(torn, ("(", ")"))
    answers |= tried({each: wraps[each] for each in torn})
    return {
        extra: homes[extra].first_new(answer.errors) or _mutant(extra, nodes[extra], wraps[extra], answer)
        for extra, answer in answers.items()
    }


def _written(extra: Extra, before: str, after: str) -> str:
    """A comment at its end must not swallow what follows."""
    return before + extra.replacement + ("\n" if after and "//" in extra.replacement else "") + after


def _question(member: Member, extra: Extra, before: str, after: str) -> BindRequest:
    text, start = _written(extra, before, after), extra.span.start
    return BindRequest(member, [(extra.span, text)], Span(start, start + len(Text(text))))


def _first_wrap(extra: Extra, node: Syntax) -> tuple[str, str]:
    """Braces, where there is room for exactly one statement."""
    if not (node.kind.endswith("Statement") or node.kind == "Block"):
        return "", ""
    return ("", " " * ("//" in extra.replacement)) if node.parent.kind in _LISTS_OF_STATEMENTS else ("{ ", " }")


def _is_torn(extra: Extra, node: Syntax, answer: BindResult) -> bool:
    """Like `a + b` for the `x` of `x * 2`. Parentheses would cut a `?.` short, so that goes without."""
    is_a_chain = node.parent.kind in _RECEIVERS and "ConditionalAccessExpression" in (row.kind for row in answer.rows)
    whole = Span(node.start, node.start + len(Text(extra.replacement)))
    return not is_a_chain and whole not in (row.span for row in answer.rows)


def _mutant(extra: Extra, node: Syntax, wrap: tuple[str, str], answer: BindResult) -> BoundMutant:
    text = Text(_written(extra, *wrap))
    spelling = Spelling(wrap[0], None, wrap[1])
    if not is_plain(extra.replacement):
        own = [Syntax(t.kind, "", t.start - node.start, t.end - node.start, t.value) for t in answer.tokens]
        spelling = Spelling(flat=on_one_line(text, Span(0, len(text)), own, lambda token: token.value))
    growth = len(text) - (node.end - node.start)
    return BoundMutant(node, spelling, answer.rows, growth, answer.kinds)
