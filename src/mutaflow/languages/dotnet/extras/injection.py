"""An extra written straight into its member: whether it compiles, and what the code around it then means."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from mutaflow.core.target_model import TargetModel
from mutaflow.extras.protocol import Extra
from mutaflow.languages.dotnet.extras.binder import (
    Binder,
    BindRequest,
    BindResult,
    BoundNode,
    CSharpFile,
    Facts,
    Member,
    NodeFacts,
    binder,
    growth,
    has_line_break,
    on_one_line,
    remembered,
)
from mutaflow.languages.dotnet.syntax.directives import GUARD
from mutaflow.model.events import Phase, PhaseBegan
from mutaflow.model.text import Span, Text
from mutaflow.syntax.disable_comments import DISABLE_BUILT_INS
from mutaflow.syntax.tree import Syntax
from mutaflow.system.run import Run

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


# Where an extra's carrier could go, from the smallest place to its function's whole body.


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


# Writing carriers: `(guard ? (mutated) : (original))`, or an `if` around statements. No line moves.


_SWITCH = "false"
_HEADS, _CLOSES, _CUTS, _OPENS = range(4)


class Placement(NamedTuple):
    host: InjectionSite
    spelling: Spelling


class _Edit(NamedTuple):
    span: Span
    order: tuple[object, ...]
    """Among edits at one offset, so that carriers nest."""
    text: str
    extra: Extra | None = None
    """Whose branch it is."""


@dataclass(frozen=True)
class InjectedFile:
    text: Text
    switches: Mapping[Extra, Span]
    _edits: Sequence[_Edit]
    _spans: Sequence[Span]
    """Of each edit, in the new text."""

    def origin(self, offset: int) -> Extra | int:
        """The extra in whose branch an offset lies, or else the offset in the user's text."""
        index = max(0, bisect_right(self._spans, offset, key=lambda span: span.start) - 1)
        edit, span = self._edits[index], self._spans[index]
        return edit.span.end + offset - span.end if offset >= span.end else edit.extra or edit.span.start


def write(source: CSharpFile, placed: Mapping[Extra, Placement]) -> InjectedFile:
    branches: dict[InjectionSite, list[tuple[str, Extra | None]]] = defaultdict(list)
    for extra, at in placed.items():
        branches[at.host].append((mutated(source, extra, at), extra))
    first = source.parsed.tokens[0].start
    edits = [_Edit(Span(first, first), (_HEADS,), DISABLE_BUILT_INS)]
    edits = _in_order([*edits, *(edit for host in branches for edit in _edits(source, host, branches[host]))])
    parts, spans, switches, read, written = [], [], {}, 0, 0
    for edit in edits:
        parts += [source.text.cut(Span(read, edit.span.start)), edit.text]
        start = written + edit.span.start - read
        read, written = edit.span.end, start + len(Text(edit.text))
        spans.append(Span(start, written))
        if edit.extra:
            at_switch = start + edit.text.index(_SWITCH)
            switches[edit.extra] = Span(at_switch, at_switch + len(_SWITCH))
    whole = "".join(parts) + source.text.cut(Span(read, len(source.text)))
    return InjectedFile(source.text.replace(Span(0, len(source.text)), whole), switches, edits, spans)


def mutated(source: CSharpFile, extra: Extra, at: Placement) -> str:
    """The host's text with the replacement in it."""
    before, after = Span(at.host.span.start, extra.span.start), Span(extra.span.end, at.host.span.end)
    return source.flat(before) + at.spelling.of(extra) + source.flat(after)


def blank(source: CSharpFile, host: InjectionSite) -> list[tuple[Span, str]]:
    """The edits for a carrier whose mutant changes nothing."""
    return [(edit.span, edit.text) for edit in _in_order(list(_edits(source, host, [(source.flat(host.span), None)])))]


def _in_order(edits: Sequence[_Edit]) -> list[_Edit]:
    return sorted(edits, key=lambda each: (each.span.start, each.order))


def _edits(source: CSharpFile, host: InjectionSite, branches: Sequence[tuple[str, Extra | None]]) -> Iterator[_Edit]:
    start, end = host.span
    opening, last, closing = _frame(host)
    at_start, outer_first = Span(start, start), (_OPENS, -end, host.lead)
    yield _Edit(at_start, outer_first, opening)
    yield from (_Edit(at_start, outer_first, _branch(host, code), extra) for code, extra in branches)
    yield _Edit(at_start, outer_first, last)
    yield _Edit(Span(end, end), (_CLOSES, -start), closing)
    if host.form in (SiteForm.ARROW, SiteForm.GETTER):
        yield _Edit(source.token_before(start).span, (_CUTS,), "")


def _frame(host: InjectionSite) -> tuple[str, str, str]:
    """What goes before the branches, before the original, and after it."""
    if host.form is SiteForm.VALUE:
        return "(", f"{host.lead}(", "))"
    return (
        ("{ get { ", f"{{ {host.lead}", " } } }") if host.form is SiteForm.GETTER else ("{ ", f"{{ {host.lead}", " } }")
    )


def _branch(host: InjectionSite, code: str) -> str:
    throws = code.startswith("throw ")
    if host.form is SiteForm.VALUE:
        return f"{GUARD} ? {code if throws else f'{host.lead}({code})'} : "
    return f"if ({GUARD}) {{ {'' if throws else host.lead}{code} }} else "


# Gives each extra the smallest carrier that the compiler finds to change nothing while it is off.


_NO_HOST = "it cannot be injected here without changing what the code means"


def place(binder: Binder, members: Mapping[Extra, Member]) -> dict[Extra, Placement | str]:
    """Or why it has none."""
    known = bound(binder, list(dict.fromkeys(members.values())))
    homes = {extra: known[member] for extra, member in members.items()}
    found = mutants(binder, homes)
    ladders = {
        extra: _ladder(extra, homes[extra], each) for extra, each in found.items() if isinstance(each, BoundMutant)
    }
    placed: dict[Extra, Placement] = {}
    why = {extra: each if isinstance(each, str) else _NO_HOST for extra, each in found.items()}
    harmless: dict[tuple[Member, InjectionSite], bool] = {}
    waiting = list(ladders)
    while waiting:
        placed |= _next_harmless(binder, {extra: ladders[extra] for extra in waiting}, homes, harmless)
        blamed = _blamed(binder, placed, homes)
        placed = {extra: at for extra, at in placed.items() if extra not in blamed}
        why, waiting = why | blamed, list(blamed)
    return {extra: placed.get(extra) or why[extra] for extra in members}


def written(placed: Mapping[Extra, Placement], sources: Mapping[str, CSharpFile]) -> dict[str, InjectedFile]:
    by_file: dict[str, dict[Extra, Placement]] = {}
    for extra, at in placed.items():
        by_file.setdefault(extra.file, {})[extra] = at
    return {file: write(sources[file], own) for file, own in by_file.items()}


def _ladder(extra: Extra, home: BoundMember, mutant: BoundMutant) -> Iterator[Placement]:
    """A copy with a line break in it would change the line numbers that the code below it sees."""
    places = (Placement(host, mutant.spelling) for host in candidates(home, mutant))
    return (at for at in places if not has_line_break(mutated(home.member.source, extra, at)))


def _next_harmless(
    binder: Binder,
    ladders: Mapping[Extra, Iterator[Placement]],
    homes: Mapping[Extra, BoundMember],
    harmless: dict[tuple[Member, InjectionSite], bool],
) -> dict[Extra, Placement]:
    """Climbs each ladder to its next host that takes a blank carrier. `harmless` holds what is known of that."""
    placed: dict[Extra, Placement] = {}
    climbing = list(ladders)
    while climbing:
        rungs = {extra: at for extra in climbing if (at := next(ladders[extra], None))}
        new = {key: homes[each] for each, at in rungs.items() if (key := (homes[each].member, at.host)) not in harmless}
        questions = [_with_blank_carrier(*key) for key in new]
        for (key, home), question, answer in zip(new.items(), questions, binder.ask(questions), strict=True):
            harmless[key] = _changes_nothing(home, key[1], question.probe, answer)
        placed |= {extra: at for extra, at in rungs.items() if harmless[homes[extra].member, at.host]}
        climbing = [extra for extra in rungs if extra not in placed]
    return placed


def _with_blank_carrier(member: Member, host: InjectionSite) -> BindRequest:
    edits = blank(member.source, host)
    return BindRequest(member, edits, Span(host.span.start, host.span.end + growth(edits)))


def _changes_nothing(home: BoundMember, host: InjectionSite, probe: Span, answer: BindResult) -> bool:
    """It compiles, and every expression around it keeps its type, conversion and overload."""
    if home.first_new(answer.errors) or context(answer.rows, probe) != home.context(host.span):
        return False
    if host.form is not SiteForm.VALUE:
        return True
    original = home.facts[home.member.node_at(host.span)]
    taken_as = [(row.fact.converted, row.fact.conversion) for row in answer.rows if row.fact and row.span == probe]
    return taken_as == [(original.converted, original.conversion)]


def _blamed(binder: Binder, placed: Mapping[Extra, Placement], homes: Mapping[Extra, BoundMember]) -> dict[Extra, str]:
    """Compiles all the carriers together. An error outside any branch falls on the extras nearest to it."""
    sources = {extra.file: homes[extra].member.source for extra in placed}
    files = written(placed, sources)
    own: dict[Extra, str] = {}
    shared: dict[Extra, str] = {}
    for file, offset, message in binder.errors({file: each.text for file, each in files.items()}) if files else ():
        origin = files[file].origin(offset) if file in files else None
        if isinstance(origin, Extra):
            if homes[origin].first_new([message]):
                own[origin] = message
        elif origin is not None:
            member = sources[file].member_at(Span(origin, origin))
            suspects = [each for each in placed if homes[each].member == member and homes[each].first_new([message])]
            shared |= dict.fromkeys(_nearest(suspects, placed, origin), message)
    return own or shared


def _nearest(suspects: Sequence[Extra], placed: Mapping[Extra, Placement], offset: int) -> Sequence[Extra]:
    around = [each for each in suspects if placed[each].host.span.start <= offset <= placed[each].host.span.end]
    return around or suspects


# Where each extra's carrier goes: from the cache, which counts in tokens, or else from the compiler.


def placed(
    run: Run, target_model: TargetModel, by_member: Mapping[Member, Sequence[Extra]]
) -> dict[Extra, Placement | str]:
    """Or why it has no carrier."""

    def find(missing: Sequence[Member]) -> dict[Member, object]:
        members = {extra: member for member in missing for extra in by_member[member]}
        run.emit(PhaseBegan(Phase.COMPILING_EXTRAS, target_model.target.name, count=len(members)))
        with binder(run, target_model) as roslyn:
            found = place(roslyn, members)
        return {member: [_saved(member, found[extra]) for extra in by_member[member]] for member in missing}

    questions = {member: [_asked(member, extra) for extra in own] for member, own in by_member.items()}
    return {
        extra: _loaded(member, saved)
        for member, answers in remembered(run, target_model, "injection", questions, find).items()
        for extra, saved in zip(by_member[member], answers, strict=True)
    }


def _asked(member: Member, extra: Extra) -> object:
    """The same whatever the layout, which a replacement may copy."""
    plain = is_plain(extra.replacement)
    return member.by_tokens(extra.span), "".join(extra.replacement.split()) if plain else extra.replacement


def _saved(member: Member, outcome: Placement | str) -> object:
    if isinstance(outcome, str):
        return outcome
    return *member.by_tokens(outcome.host.span), outcome.host.form, outcome.host.lead, outcome.spelling


def _loaded(member: Member, saved: Any) -> Placement | str:
    if isinstance(saved, str):
        return saved
    first, end, form, lead, spelling = saved
    span = Span(member.tokens[first].start, member.tokens[end - 1].end)
    return Placement(InjectionSite(span, SiteForm(form), lead), Spelling(*spelling))
