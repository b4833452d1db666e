"""Extras for C#. Roslyn says what the code means; all decisions are made here."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from mutaflow.core.target_model import TargetModel
from mutaflow.extras.disabling import call_pattern
from mutaflow.extras.protocol import Extra, Injection
from mutaflow.languages.dotnet.extras import heuristics, injection
from mutaflow.languages.dotnet.extras.binder import CSharpFile, Member, NodeFacts, binder, remembered
from mutaflow.languages.dotnet.extras.heuristics import TypedMember
from mutaflow.languages.dotnet.extras.injection import Placement
from mutaflow.languages.dotnet.syntax.calls import calls
from mutaflow.languages.dotnet.syntax.directives import directives
from mutaflow.model.config import Target
from mutaflow.model.text import Span, Text
from mutaflow.syntax.disable_comments import STRYKER_NET, DisableDirective
from mutaflow.syntax.linked import parsed_like
from mutaflow.syntax.tree import ABSENT, Parsed, Syntax
from mutaflow.system.run import Run, until_refresh

# What Stryker.NET's comments and its `ignore-methods` switch off. It cannot apply them to carriers itself.


def disable_directives(parsed: Parsed) -> list[DisableDirective]:
    """A comment inside a block says nothing of the code after that block."""
    blocks = [each.span for each in parsed.root.walk() if each.kind == "Block"]
    found = []
    for directive in STRYKER_NET.read(directives(parsed)):
        start, end = directive.scope
        end = min([end, *(each.end for each in blocks if each.start < start < each.end)])
        found.append(directive._replace(scope=Span(start, end)))
    return found


def ignored_calls(parsed: Parsed, names: Sequence[str]) -> Iterator[tuple[Span, str]]:
    """Each with the name that matches it."""
    patterns = {name: call_pattern(name) for name in names if name.strip()}
    for span, callees in calls(parsed.root):
        matching = (name for name, pattern in patterns.items() if any(map(pattern.search, callees)))
        if name := next(matching, ""):
            yield span, name


__all__ = ["OPERATORS", "disable_directives", "find_heuristics", "ignored_calls", "inject", "parse"]

OPERATORS = tuple(heuristics.OPERATORS)

_NEVER_MUTATED = "Stryker.NET mutates nothing in a constant, an enum, a type's header or generated code"


def parse(target_model: TargetModel, texts: Sequence[tuple[str, Text]]) -> Sequence[Syntax]:
    return [ABSENT if each.error else each.root for each in parsed_like(target_model.program, texts)]


def find_heuristics(
    run: Run, target_model: TargetModel, files: Sequence[str], names: Collection[str]
) -> Sequence[Extra]:
    def find(missing: Sequence[Member]) -> dict[Member, object]:
        with binder(run, target_model) as roslyn:
            found = injection.bound(roslyn, missing)
        return {member: [each.facts.get(node) for node in member.walk()] for member, each in found.items()}

    chosen = {name: operator for name, operator in heuristics.OPERATORS.items() if name in names}
    sources = _sources(run, target_model, files if chosen else ())
    members = [member for source in sources.values() for member in source.members]
    level = target_model.engine.level(run, target_model.target)
    extras: list[Extra] = []
    for member, rows in remembered(run, target_model, "facts", dict.fromkeys(members), find).items():
        facts = {node: NodeFacts(*row) for node, row in zip(member.walk(), rows, strict=True) if row}
        extras += TypedMember(member, facts, level in ("Advanced", "Complete")).extras(chosen)
    return extras


def inject(run: Run, target_model: TargetModel, extras: Sequence[Extra]) -> Injection:
    sources = _sources(run, target_model, [each.file for each in extras])
    by_member: dict[Member, list[Extra]] = {}
    outcomes: dict[Extra, Placement | str] = {}
    for extra in dict.fromkeys(extras):
        member = sources[extra.file].member_at(extra.span)
        if member and member.node_at(extra.span):
            by_member.setdefault(member, []).append(extra)
        else:
            outcomes[extra] = "it is not a whole expression or statement" if member else _NEVER_MUTATED
    outcomes |= injection.placed(run, target_model, by_member)
    files = injection.written({extra: at for extra, at in outcomes.items() if isinstance(at, Placement)}, sources)
    return Injection(
        {file: each.text for file, each in files.items()},
        {extra: span for each in files.values() for extra, span in each.switches.items()},
        {extra: why for extra, why in outcomes.items() if isinstance(why, str)},
    )


@until_refresh
def _parsed_sources(run: Run, target: Target) -> dict[str, CSharpFile]:
    return {}


def _sources(run: Run, target_model: TargetModel, files: Sequence[str]) -> Mapping[str, CSharpFile]:
    known = _parsed_sources(run, target_model.target)
    texts = [(file, target_model.text(file)) for file in dict.fromkeys(files) if file not in known]
    for (file, text), parsed in zip(texts, parsed_like(target_model.program, texts), strict=True):
        known[file] = CSharpFile(file, text, parsed)
    return {file: known[file] for file in files}
