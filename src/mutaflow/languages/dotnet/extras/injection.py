"""Injecting extras into C#.

An expression becomes `(guard ? (mutated) : (original))`, and statements become an `if` with the
same guard. Stryker.NET's Boolean mutant of the guard's `false` then switches the extra on. No line
moves, so line numbers stay as the user's code sees them.

The code that is wrapped is the extra's injection site. In C# a `?:` can change a type, an overload
or an address, so the compiler checks each choice. For each extra:

1. It is written straight into its member. If that does not compile, it is dropped.
2. Its possible sites are listed, from the smallest to its function's whole body.
3. It gets the first site whose wrapping changes the meaning of nothing around it.
4. All extras are compiled together. One that is to blame for an error goes on to its next site.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from mutaflow.core.target_model import TargetModel
from mutaflow.extras.protocol import Extra, Injection
from mutaflow.languages.dotnet.extras.binder import (
    Binder,
    BindRequest,
    BindResult,
    BoundMember,
    BoundNode,
    CSharpFile,
    FactsByNode,
    Member,
    NodeFacts,
    TextEdit,
    cached_by_member,
    files_of,
    growth,
    has_line_break,
    meanings_around,
    on_one_line,
    started_binder,
)
from mutaflow.languages.dotnet.syntax.directives import GUARD
from mutaflow.model.events import Phase, PhaseBegan
from mutaflow.model.text import Span, Text
from mutaflow.syntax.disable_comments import DISABLE_BUILT_INS
from mutaflow.syntax.tree import Syntax
from mutaflow.system.run import Run

_NEVER_MUTATED = "Stryker.NET mutates nothing in a constant, an enum, a type's header or generated code"
_NO_SITE = "it cannot be injected here without changing what the code means"


class _SiteKind(StrEnum):
    VALUE = "value"
    STATEMENTS = "statements"
    ARROW = "arrow"
    """What follows a function's `=>`. It becomes a block."""
    GETTER = "getter"
    """What follows a property's `=>`. It becomes a `get` accessor."""


class _InjectionSite(NamedTuple):
    """The code that is written twice: mutated, and as it was."""

    span: Span
    kind: _SiteKind
    prefix: str = ""
    """What goes before each copy: a cast, or `return`."""


class _Spelling(NamedTuple):
    """How a replacement is written in its place."""

    before: str = ""
    flat: str | None = None
    """The replacement on one line. It is None for one that can be written as it is."""
    after: str = ""

    def of(self, extra: Extra) -> str:
        return self.before + (extra.replacement if self.flat is None else self.flat) + self.after


class _Placement(NamedTuple):
    """Where and how one extra is injected."""

    site: _InjectionSite
    spelling: _Spelling


def inject(run: Run, model: TargetModel, extras: Sequence[Extra]) -> Injection:
    files = files_of(run, model, [extra.file for extra in extras])
    by_member: dict[Member, list[Extra]] = defaultdict(list)
    dropped = {}
    for extra in dict.fromkeys(extras):
        member = files[extra.file].member_at(extra.span)
        if member is None:
            dropped[extra] = _NEVER_MUTATED
        elif not member.node_at(extra.span):
            dropped[extra] = "it is not a whole expression or statement"
        else:
            by_member[member].append(extra)

    placements = {}
    for extra, outcome in _cached_placements(run, model, by_member):
        if isinstance(outcome, str):
            dropped[extra] = outcome
        else:
            placements[extra] = outcome

    injected = _write_files(files, placements)
    texts = {path: file.text for path, file in injected.items()}
    switches = {extra: span for file in injected.values() for extra, span in file.switches.items()}
    return Injection(texts, switches, dropped)


# The cache of placements. It counts in tokens, so that an edit to comments needs no compiler.


def _cached_placements(
    run: Run,
    model: TargetModel,
    by_member: Mapping[Member, Sequence[Extra]],
) -> Iterator[tuple[Extra, _Placement | str]]:
    """Each extra with its placement, or with why it has none."""

    def find(missing: Sequence[Member]) -> dict[Member, object]:
        members = {extra: member for member in missing for extra in by_member[member]}
        run.emit(PhaseBegan(Phase.COMPILING_EXTRAS, model.target.name, count=len(members)))
        with started_binder(run, model) as binder:
            outcomes = _Placer(binder, members).place_all()
        rows: dict[Member, object] = {}
        for member in missing:
            rows[member] = [_encode(member, outcomes[extra]) for extra in by_member[member]]
        return rows

    questions = {}
    for member, extras in by_member.items():
        questions[member] = [_cache_key(member, extra) for extra in extras]
    for member, rows in cached_by_member(run, model, "placements", questions, find).items():
        for extra, row in zip(by_member[member], rows, strict=True):
            yield extra, _decode(member, row)


def _cache_key(member: Member, extra: Extra) -> object:
    """An extra without its offsets, and without the layout that its replacement may copy."""
    replacement = extra.replacement
    if _is_one_plain_line(replacement):
        replacement = "".join(replacement.split())
    return member.token_range(extra.span), replacement


def _encode(member: Member, outcome: _Placement | str) -> object:
    if isinstance(outcome, str):
        return outcome
    site, spelling = outcome
    return *member.token_range(site.span), site.kind, site.prefix, spelling


def _decode(member: Member, row: Any) -> _Placement | str:
    if isinstance(row, str):
        return row
    first, end, kind, prefix, spelling = row
    span = Span(member.tokens[first].start, member.tokens[end - 1].end)
    return _Placement(_InjectionSite(span, _SiteKind(kind), prefix), _Spelling(*spelling))


# Step 1: each extra, written straight into its member

_LISTS_OF_STATEMENTS = ("Block", "SwitchSection")
_LINKS = ("SimpleMemberAccessExpression", "InvocationExpression", "ElementAccessExpression")

_Brackets = tuple[str, str]
"""What is written before a replacement and after it."""


@dataclass(frozen=True)
class _BoundMutant:
    """An extra that compiles, and what the code around it then means.

    Its methods take nodes and spans of the user's own text that hold the extra.
    """

    node: Syntax
    """The node that it replaces."""
    spelling: _Spelling
    nodes_around: Sequence[BoundNode]
    growth: int
    kinds: Sequence[str]
    """The kinds of the replacement's nodes."""

    def facts_of(self, expression: Syntax) -> NodeFacts | None:
        """An expression's new facts. It has none if the replacement makes it part of another."""
        span = self._grown(expression.span)
        same = (node for node in self.nodes_around if node.span == span)
        return next((node.facts for node in same if node.facts), None)

    def meanings_around(self, span: Span) -> list[tuple[str, ...]]:
        return meanings_around(self.nodes_around, self._grown(span))

    def keeps(self, holder: Syntax) -> bool:
        """Whether a node is still one node. A replacement with a stray brace would tear it."""
        return any(node.span == self._grown(holder.span) for node in self.nodes_around)

    def _grown(self, span: Span) -> Span:
        return Span(span.start, span.end + self.growth)


def _bind_mutants(
    binder: Binder,
    originals: Mapping[Extra, BoundMember],
) -> dict[Extra, _BoundMutant | str]:
    """Each extra as the compiler sees it, or the compiler's error. Each span must be a node's."""
    nodes = {extra: original.member.node_at(extra.span) for extra, original in originals.items()}
    brackets = {extra: _first_brackets(extra, node) for extra, node in nodes.items()}

    def bind(extras: Sequence[Extra]) -> dict[Extra, BindResult]:
        requests = []
        for extra in extras:
            text = _in_brackets(extra, brackets[extra])
            probe = Span(extra.span.start, extra.span.start + len(Text(text)))
            requests.append(BindRequest(originals[extra].member, [(extra.span, text)], probe))
        return dict(zip(extras, binder.bind(requests), strict=True))

    results = bind(list(nodes))
    expressions = [extra for extra, node in nodes.items() if node in originals[extra].facts]
    torn = [extra for extra in expressions if _needs_parentheses(extra, nodes[extra], results[extra])]
    brackets |= dict.fromkeys(torn, ("(", ")"))
    results |= bind(torn)

    mutants: dict[Extra, _BoundMutant | str] = {}
    for extra, result in results.items():
        error = originals[extra].first_new_error(result.errors)
        mutants[extra] = error or _bound_mutant(extra, nodes[extra], brackets[extra], result)
    return mutants


def _first_brackets(extra: Extra, node: Syntax) -> _Brackets:
    """A statement's replacement gets braces where there is room for exactly one statement."""
    if not _is_statement(node):
        return "", ""
    if node.parent.kind not in _LISTS_OF_STATEMENTS:
        return "{ ", " }"
    return "", " " if "//" in extra.replacement else ""


def _in_brackets(extra: Extra, brackets: _Brackets) -> str:
    """A replacement in its brackets. A comment at its end must not swallow the closing one."""
    before, after = brackets
    line_break = "\n" if after and "//" in extra.replacement else ""
    return before + extra.replacement + line_break + after


def _needs_parentheses(extra: Extra, node: Syntax, result: BindResult) -> bool:
    """Whether a replacement does not stay one node, like `a + b` for the `x` of `x * 2`.

    A chain with `?.` goes without all the same, since parentheses would end it.
    """
    has_a_null_check = any(bound.kind == "ConditionalAccessExpression" for bound in result.nodes)
    if has_a_null_check and node.parent.kind in _LINKS:
        return False
    whole = Span(node.start, node.start + len(Text(extra.replacement)))
    return all(bound.span != whole for bound in result.nodes)


def _bound_mutant(
    extra: Extra,
    node: Syntax,
    brackets: _Brackets,
    result: BindResult,
) -> _BoundMutant:
    text = Text(_in_brackets(extra, brackets))
    if _is_one_plain_line(extra.replacement):
        spelling = _Spelling(before=brackets[0], after=brackets[1])
    else:
        tokens = [
            Syntax(token.kind, "", token.start - node.start, token.end - node.start, token.value)
            for token in result.tokens
        ]
        flat = on_one_line(text, Span(0, len(text)), tokens, lambda token: token.value)
        spelling = _Spelling(flat=flat)
    longer_by = len(text) - (node.end - node.start)
    return _BoundMutant(node, spelling, result.nodes, longer_by, result.kinds)


def _is_one_plain_line(replacement: str) -> bool:
    """Whether a replacement has no line break and no comment."""
    return not (has_line_break(replacement) or "//" in replacement or "/*" in replacement)


def _is_statement(node: Syntax) -> bool:
    return node.kind == "Block" or node.kind.endswith("Statement")


# Step 2: the possible injection sites

_LAMBDAS = ("SimpleLambdaExpression", "ParenthesizedLambdaExpression", "AnonymousMethodExpression")
_GETTERS = ("PropertyDeclaration", "IndexerDeclaration")
_HOISTED = ("LocalFunctionStatement", "LabeledStatement")
"""The statements that declare what the statements before them can use too."""
_DECLARING = ("VariableDeclarator", "SingleVariableDesignation", *_HOISTED)
_YIELDS = ("YieldReturnStatement", "YieldBreakStatement")
_NEEDING_MORE_THAN_A_VALUE = (
    *("SimpleMemberAccessExpression", "PointerMemberAccessExpression"),
    *("ConditionalAccessExpression", "InvocationExpression", "ElementAccessExpression"),
    *("AwaitExpression", "SpreadElement", "RefExpression", "AddressOfExpression"),
    *("MakeRefExpression", "ParenthesizedExpression", "SuppressNullableWarningExpression"),
    *("CheckedExpression", "UncheckedExpression", "ExpressionStatement"),
    *("ForEachStatement", "ForEachVariableStatement", "UsingStatement"),
    *("ObjectInitializerExpression", "WithInitializerExpression"),
    *("ConstantPattern", "RelationalPattern", "CaseSwitchLabel"),
)
"""A child of these may be a variable, a receiver or a constant, which a `?:` cannot replace."""


def _possible_placements(
    extra: Extra,
    original: BoundMember,
    mutant: _BoundMutant,
) -> Iterator[_Placement]:
    """An extra's placements, smallest first. A line break in the copy would move lines."""
    for site in _possible_sites(original, mutant):
        placement = _Placement(site, mutant.spelling)
        if not has_line_break(_mutated_copy(original.member.file, extra, placement)):
            yield placement


def _possible_sites(original: BoundMember, mutant: _BoundMutant) -> Iterator[_InjectionSite]:
    """The sites outside which a mutant changes no meaning.

    At such a site, to switch the mutant on is the same as to write it into the source.
    """
    outwards = [mutant.node, *mutant.node.ancestors()]
    if any(node.kind in ("AttributeList", "Parameter") for node in outwards):
        return
    if _changes_being_an_iterator(original.member, mutant):
        return
    as_data = [index for index, node in enumerate(outwards) if _is_read_as_data(node, original.facts)]
    for node in outwards[max(as_data, default=0) :]:
        if original.meanings_around(node.span) == mutant.meanings_around(node.span):
            yield from _sites_at(node, original.facts, mutant)


def _changes_being_an_iterator(member: Member, mutant: _BoundMutant) -> bool:
    """Whether a mutant adds its function's first `yield`, or removes its last.

    A `yield` makes its whole function an iterator, even in a branch that is off.
    """
    replaces_a_yield = any(node.kind in _YIELDS for node in mutant.node.walk())
    has_a_yield = any(kind in _YIELDS for kind in mutant.kinds)
    if replaces_a_yield == has_a_yield:
        return False
    endings = ("Declaration", "FunctionStatement")
    functions = (node for node in mutant.node.ancestors() if node.kind.endswith(endings))
    function = next(functions, member.nodes[0])
    nested = {node for node in function.walk() if node.kind == "LocalFunctionStatement"}
    return not any(node.kind in _YIELDS for node in function.walk({mutant.node, *nested}))


def _is_read_as_data(node: Syntax, facts: FactsByNode) -> bool:
    """Whether a node is an expression tree, or a query, which may be made of those.

    Whatever reads such a tree would see a guard inside it.
    """
    if node.kind in _LAMBDAS:
        return "System.Linq.Expressions." in facts.get(node, NodeFacts()).converted
    return node.kind == "QueryExpression"


def _sites_at(node: Syntax, facts: FactsByNode, mutant: _BoundMutant) -> Iterator[_InjectionSite]:
    if node in facts and _is_used_as_a_value(node, facts) and (mutated := mutant.facts_of(node)):
        for cast in _casts(facts[node], mutated):
            yield _InjectionSite(node.span, _SiteKind.VALUE, cast)
    elif node.kind == "ArrowExpressionClause" and mutant.keeps(node.parent):
        function = node.parent
        span = Span(node.children[0].start, function.end)
        kind = _SiteKind.GETTER if function.kind in _GETTERS else _SiteKind.ARROW
        yield _InjectionSite(span, kind, "return ")
        yield _InjectionSite(span, kind)
    elif _is_statement(node) and mutant.keeps(node.parent):
        yield from _statement_sites(node, mutant)


def _is_used_as_a_value(node: Syntax, facts: FactsByNode) -> bool:
    """Whether a copy of an expression's value would do in its place."""
    parent = node.parent
    if parent.kind == "Argument":
        if parent.has("ref", "out", "in"):
            return False
        call = facts.get(parent.parent.parent, NodeFacts())
        return "takes-addresses" not in call.traits or node.kind.endswith("LiteralExpression")
    is_assigned_to = parent.kind.endswith("AssignmentExpression") and node is parent.children[0]
    return parent.kind not in _NEEDING_MORE_THAN_A_VALUE and not is_assigned_to


def _casts(original: NodeFacts, mutated: NodeFacts) -> Iterator[str]:
    """The casts to try on both branches of a `?:`. An empty one stands for no cast.

    A constant, a lambda or a `null` takes its type from its place, and a branch is another place.
    """
    if original.converted in ("", "void") or original.converted != mutated.converted:
        return
    is_converted = original.type != original.converted or mutated.type != mutated.converted
    if is_converted and not (original.conversion or mutated.conversion):
        yield f"({original.converted})"
    if original.type and (original.type, original.conversion) == (mutated.type, mutated.conversion):
        yield ""


def _statement_sites(statement: Syntax, mutant: _BoundMutant) -> Iterator[_InjectionSite]:
    """A statement alone, and then with the rest of its block.

    Braces end the scope of what a statement declares, so such a statement cannot go alone.
    """
    if statement.kind == "GlobalStatement":
        return
    mutant_declares = any(kind in _DECLARING for kind in mutant.kinds)
    if statement.kind == "Block" or not (mutant_declares or _declares(statement)):
        yield _InjectionSite(statement.span, _SiteKind.STATEMENTS)
    if statement.parent.kind == "Block":
        rest = [node for node in statement.parent.children if node.start >= statement.start]
        if not any(node.kind in _HOISTED for node in rest):
            yield _InjectionSite(Span(statement.start, rest[-1].end), _SiteKind.STATEMENTS)


def _declares(statement: Syntax) -> bool:
    """Whether a statement declares a name in the block around it."""
    if statement.kind in ("LocalDeclarationStatement", *_HOISTED):
        return True
    scopes = {node for node in statement.walk() if node.kind in (*_LISTS_OF_STATEMENTS, *_LAMBDAS)}
    return any(node.kind == "SingleVariableDesignation" for node in statement.walk(scopes))


# Steps 3 and 4: choosing among the sites


class _Placer:
    """Gives each extra the smallest site that changes nothing while its switch is off.

    It works on all extras at once, in rounds, so that the compiler gets few and large requests.
    """

    def __init__(self, binder: Binder, members: Mapping[Extra, Member]) -> None:
        self._binder = binder
        bound = binder.bind_members(list(dict.fromkeys(members.values())))
        self._originals = {extra: bound[member] for extra, member in members.items()}
        self._untried: dict[Extra, Iterator[_Placement]] = {}
        self._placed: dict[Extra, _Placement] = {}
        self._is_harmless: dict[tuple[Member, _InjectionSite], bool] = {}

    def place_all(self) -> dict[Extra, _Placement | str]:
        """Each extra's placement, or why it has none."""
        reasons = {}
        for extra, mutant in _bind_mutants(self._binder, self._originals).items():
            if isinstance(mutant, str):
                reasons[extra] = mutant
            else:
                reasons[extra] = _NO_SITE
                self._untried[extra] = _possible_placements(extra, self._originals[extra], mutant)

        waiting = list(self._untried)
        while waiting:
            self._place_at_next_harmless_site(waiting)
            blamed = self._blamed_for_errors()
            for extra in blamed:
                del self._placed[extra]
            reasons |= blamed
            waiting = list(blamed)
        return {extra: self._placed.get(extra) or reasons[extra] for extra in self._originals}

    def _place_at_next_harmless_site(self, extras: Sequence[Extra]) -> None:
        """An extra that runs out of sites stays without a placement."""
        while extras:
            candidates = {}
            for extra in extras:
                if placement := next(self._untried[extra], None):
                    candidates[extra] = placement
            self._check_sites(candidates)
            for extra, placement in candidates.items():
                if self._is_harmless[self._originals[extra].member, placement.site]:
                    self._placed[extra] = placement
            extras = [extra for extra in candidates if extra not in self._placed]

    def _check_sites(self, candidates: Mapping[Extra, _Placement]) -> None:
        """Wraps each new site with a mutant that is the original, and sees what that changes."""
        new = {}
        for extra, (site, _) in candidates.items():
            original = self._originals[extra]
            if (original.member, site) not in self._is_harmless:
                new[original.member, site] = original
        requests = [_request_with_no_mutation(member, site) for member, site in new]
        results = self._binder.bind(requests)
        for (member, site), request, result in zip(new, requests, results, strict=True):
            is_harmless = _changes_nothing(new[member, site], site, request.probe, result)
            self._is_harmless[member, site] = is_harmless

    def _blamed_for_errors(self) -> dict[Extra, str]:
        """Compiles all placed extras together, and gives those to blame with their errors.

        An error in an extra's own branch is its fault. Only if there is no such error do the
        others count, and each of those falls on the extras nearest to it.
        """
        if not self._placed:
            return {}
        files = {extra.file: self._originals[extra].member.file for extra in self._placed}
        injected = _write_files(files, self._placed)
        texts = {path: file.text for path, file in injected.items()}

        certain: dict[Extra, str] = {}
        suspected: dict[Extra, str] = {}
        for path, offset, message in self._binder.errors(texts):
            if path not in injected:
                continue
            origin = injected[path].origin(offset)
            if not isinstance(origin, Extra):
                suspected |= dict.fromkeys(self._nearest(files[path], origin, message), message)
            elif self._originals[origin].first_new_error([message]):
                certain[origin] = message
        return certain or suspected

    def _nearest(self, file: CSharpFile, offset: int, message: str) -> list[Extra]:
        """Of the extras in a new error's member, those whose sites hold it, or else all."""
        member = file.member_at(Span(offset, offset))
        in_the_member, around = [], []
        for extra, (site, _) in self._placed.items():
            original = self._originals[extra]
            if original.member == member and original.first_new_error([message]):
                in_the_member.append(extra)
                if site.span.start <= offset <= site.span.end:
                    around.append(extra)
        return around or in_the_member


def _request_with_no_mutation(member: Member, site: _InjectionSite) -> BindRequest:
    branch = _Branch(member.file.flat(site.span), extra=None)
    in_order = _in_order(_edits_at(member.file, site, [branch]))
    edits: list[TextEdit] = [(edit.span, edit.text) for edit in in_order]
    return BindRequest(member, edits, Span(site.span.start, site.span.end + growth(edits)))


def _changes_nothing(
    original: BoundMember,
    site: _InjectionSite,
    wrapped: Span,
    result: BindResult,
) -> bool:
    """Whether a wrapped site compiles, and every expression around it keeps its meaning."""
    if original.first_new_error(result.errors):
        return False
    if meanings_around(result.nodes, wrapped) != original.meanings_around(site.span):
        return False
    if site.kind is not _SiteKind.VALUE:
        return True
    before = original.facts[original.member.node_at(site.span)]
    after = [node.facts for node in result.nodes if node.facts and node.span == wrapped]
    taken_as = [(facts.converted, facts.conversion) for facts in after]
    return taken_as == [(before.converted, before.conversion)]


# Writing the files

_SWITCH = "false"
_STARTS_THE_FILE, _CLOSES, _CUTS, _OPENS = range(4)


class _Branch(NamedTuple):
    """The code that runs in the place of a site while one switch is on."""

    code: str
    extra: Extra | None


class _Edit(NamedTuple):
    span: Span
    order: tuple[object, ...]
    """Its rank among the edits at one offset, so that injection sites nest."""
    text: str
    extra: Extra | None = None
    """The extra whose branch it writes, if it writes one."""


@dataclass(frozen=True)
class _InjectedFile:
    text: Text
    switches: Mapping[Extra, Span]
    edits: Sequence[_Edit]
    new_spans: Sequence[Span]
    """Where the text of each edit is in `text`."""

    def origin(self, offset: int) -> Extra | int:
        """The extra in whose branch an offset lies, or else that offset in the user's text."""
        index = max(0, bisect_right(self.new_spans, offset, key=lambda span: span.start) - 1)
        edit, new_span = self.edits[index], self.new_spans[index]
        if offset >= new_span.end:
            return edit.span.end + offset - new_span.end
        return edit.extra or edit.span.start


def _write_files(
    files: Mapping[str, CSharpFile],
    placements: Mapping[Extra, _Placement],
) -> dict[str, _InjectedFile]:
    by_file: dict[str, dict[Extra, _Placement]] = defaultdict(dict)
    for extra, placement in placements.items():
        by_file[extra.file][extra] = placement
    return {path: _write_file(files[path], in_the_file) for path, in_the_file in by_file.items()}


def _write_file(file: CSharpFile, placements: Mapping[Extra, _Placement]) -> _InjectedFile:
    by_site: dict[_InjectionSite, list[_Branch]] = defaultdict(list)
    for extra, placement in placements.items():
        by_site[placement.site].append(_Branch(_mutated_copy(file, extra, placement), extra))
    first_token = file.parsed.tokens[0].start
    edits = [_Edit(Span(first_token, first_token), (_STARTS_THE_FILE,), DISABLE_BUILT_INS)]
    for site, branches in by_site.items():
        edits += _edits_at(file, site, branches)
    edits = _in_order(edits)

    parts, new_spans, switches = [], [], {}
    read = written = 0
    for edit in edits:
        parts += [file.text.cut(Span(read, edit.span.start)), edit.text]
        start = written + edit.span.start - read
        read, written = edit.span.end, start + len(Text(edit.text))
        new_spans.append(Span(start, written))
        if edit.extra:
            switch = start + edit.text.index(_SWITCH)
            switches[edit.extra] = Span(switch, switch + len(_SWITCH))
    parts.append(file.text.cut(Span(read, len(file.text))))
    text = file.text.replace(Span(0, len(file.text)), "".join(parts))
    return _InjectedFile(text, switches, edits, new_spans)


def _mutated_copy(file: CSharpFile, extra: Extra, placement: _Placement) -> str:
    """The code of an extra's site, on one line and with the replacement in it."""
    site, spelling = placement
    before = file.flat(Span(site.span.start, extra.span.start))
    after = file.flat(Span(extra.span.end, site.span.end))
    return before + spelling.of(extra) + after


def _in_order(edits: Iterable[_Edit]) -> list[_Edit]:
    return sorted(edits, key=lambda edit: (edit.span.start, edit.order))


def _edits_at(
    file: CSharpFile,
    site: _InjectionSite,
    branches: Sequence[_Branch],
) -> Iterator[_Edit]:
    """The edits that wrap one site."""
    start, end = site.span
    before_the_branches, before_the_original, closing = _frame(site)
    at_start, outer_first = Span(start, start), (_OPENS, -end, site.prefix)
    yield _Edit(at_start, outer_first, before_the_branches)
    for code, extra in branches:
        yield _Edit(at_start, outer_first, _guarded(site, code), extra)
    yield _Edit(at_start, outer_first, before_the_original)
    yield _Edit(Span(end, end), (_CLOSES, -start), closing)
    if site.kind in (_SiteKind.ARROW, _SiteKind.GETTER):
        arrow = file.token_before(start)
        yield _Edit(arrow.span, (_CUTS,), "")


def _frame(site: _InjectionSite) -> tuple[str, str, str]:
    """What goes before the branches, before the original, and after it."""
    if site.kind is _SiteKind.VALUE:
        return "(", f"{site.prefix}(", "))"
    if site.kind is _SiteKind.GETTER:
        return "{ get { ", f"{{ {site.prefix}", " } } }"
    return "{ ", f"{{ {site.prefix}", " } }"


def _guarded(site: _InjectionSite, code: str) -> str:
    """One branch behind its guard. A `throw` takes no cast, no parentheses and no `return`."""
    throws = code.startswith("throw ")
    if site.kind is _SiteKind.VALUE:
        value = code if throws else f"{site.prefix}({code})"
        return f"{GUARD} ? {value} : "
    statements = code if throws else site.prefix + code
    return f"if ({GUARD}) {{ {statements} }} else "
