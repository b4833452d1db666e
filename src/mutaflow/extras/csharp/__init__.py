"""Extras for C#. Roslyn says what the code means; all decisions are made here."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, cast

from mutaflow.engines.protocol import Compiling
from mutaflow.extras.csharp import memory, mutants, operators, placing
from mutaflow.extras.csharp.binder import binder
from mutaflow.extras.csharp.carriers import Placed
from mutaflow.extras.csharp.facts import Fact
from mutaflow.extras.csharp.hosts import Form, Host
from mutaflow.extras.csharp.ignoring import ignored_calls, orders
from mutaflow.extras.csharp.operators.code import Code
from mutaflow.extras.csharp.source import Member, Source
from mutaflow.extras.protocol import Carried, Extra
from mutaflow.model.text import Span, Text, counted
from mutaflow.reuse.survey import Survey
from mutaflow.syntax.linked import parsed_like
from mutaflow.syntax.tree import ABSENT, Syntax
from mutaflow.system import console
from mutaflow.system.run import Run

__all__ = ["OPERATORS", "carried", "heuristics", "ignored_calls", "orders", "parse"]

OPERATORS = tuple(operators.OPERATORS)

_NEVER_MUTATED = "Stryker.NET mutates nothing in a constant, an enum, a type's header or generated code"


def parse(survey: Survey, texts: Sequence[tuple[str, Text]]) -> Sequence[Syntax]:
    return [ABSENT if each.error else each.root for each in parsed_like(survey.program, texts)]


def heuristics(run: Run, survey: Survey, files: Sequence[str], operators: Collection[str]) -> Sequence[Extra]:
    def find(missing: Sequence[Member]) -> dict[Member, object]:
        with binder(run, survey) as roslyn:
            found = mutants.bound(roslyn, missing)
        return {member: [each.facts.get(node) for node in member.walk()] for member, each in found.items()}

    sources = _sources(run, survey, files if set(operators) & set(OPERATORS) else ())
    members = [member for source in sources.values() for member in source.members]
    level = cast(Compiling, survey.engine).mutation_level(run, survey.target)
    extras: list[Extra] = []
    for member, rows in memory.remembered(run, survey, "facts", dict.fromkeys(members), find).items():
        facts = {node: Fact(*row) for node, row in zip(member.walk(), rows, strict=True) if row}
        extras += Code(member, facts, level in ("Advanced", "Complete")).extras(_chosen(operators))
    return extras


def carried(run: Run, survey: Survey, extras: Sequence[Extra]) -> Carried:
    sources = _sources(run, survey, [each.file for each in extras])
    by_member: dict[Member, list[Extra]] = {}
    outcomes: dict[Extra, Placed | str] = {}
    for extra in dict.fromkeys(extras):
        member = sources[extra.file].member_at(extra.span)
        if member and member.node_at(extra.span):
            by_member.setdefault(member, []).append(extra)
        else:
            outcomes[extra] = "it is not a whole node" if member else _NEVER_MUTATED
    outcomes |= _placed(run, survey, by_member)
    files = placing.written({extra: at for extra, at in outcomes.items() if isinstance(at, Placed)}, sources)
    return Carried(
        {file: each.text for file, each in files.items()},
        {extra: span for each in files.values() for extra, span in each.switches.items()},
        {extra: why for extra, why in outcomes.items() if isinstance(why, str)},
    )


def _chosen(names: Collection[str]) -> dict[str, operators.Operator]:
    return {name: operator for name, operator in operators.OPERATORS.items() if name in names}


def _sources(run: Run, survey: Survey, files: Sequence[str]) -> Mapping[str, Source]:
    known: dict[str, Source] = run.once(("csharp sources", survey.target.name), dict)
    texts = [(file, survey.text(file)) for file in dict.fromkeys(files) if file not in known]
    for (file, text), parsed in zip(texts, parsed_like(survey.program, texts), strict=True):
        known[file] = Source(file, text, parsed)
    return {file: known[file] for file in files}


def _placed(run: Run, survey: Survey, by_member: Mapping[Member, Sequence[Extra]]) -> dict[Extra, Placed | str]:
    def find(missing: Sequence[Member]) -> dict[Member, object]:
        members = {extra: member for member in missing for extra in by_member[member]}
        console.say(f"{survey.target.name}: compiling {counted(len(members), 'extra')}")
        with binder(run, survey) as roslyn:
            found = placing.place(roslyn, members)
        return {member: [_saved(member, found[extra]) for extra in by_member[member]] for member in missing}

    questions = {member: [_asked(member, extra) for extra in own] for member, own in by_member.items()}
    return {
        extra: _loaded(member, saved)
        for member, answers in memory.remembered(run, survey, "carriers", questions, find).items()
        for extra, saved in zip(by_member[member], answers, strict=True)
    }


def _asked(member: Member, extra: Extra) -> object:
    """The same whatever the layout, which a replacement may copy."""
    is_plain = mutants.is_plain(extra.replacement)
    return member.by_tokens(extra.span), "".join(extra.replacement.split()) if is_plain else extra.replacement


def _saved(member: Member, outcome: Placed | str) -> object:
    if isinstance(outcome, str):
        return outcome
    return *member.by_tokens(outcome.host.span), outcome.host.form, outcome.host.lead, outcome.spelling


def _loaded(member: Member, saved: Any) -> Placed | str:
    if isinstance(saved, str):
        return saved
    first, end, form, lead, spelling = saved
    span = Span(member.tokens[first].start, member.tokens[end - 1].end)
    return Placed(Host(span, Form(form), lead), mutants.Spelling(*spelling))
