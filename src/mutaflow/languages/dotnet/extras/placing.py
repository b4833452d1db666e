"""Gives each extra the smallest carrier that the compiler finds to change nothing while it is off."""

from collections.abc import Iterator, Mapping, Sequence

from mutaflow.extras.protocol import Extra
from mutaflow.languages.dotnet.extras import carriers, hosts
from mutaflow.languages.dotnet.extras.binder import Binder, BindRequest, BindResult, growth
from mutaflow.languages.dotnet.extras.carriers import InjectedFile, Placement
from mutaflow.languages.dotnet.extras.hosts import InjectionSite, SiteForm
from mutaflow.languages.dotnet.extras.mutants import BoundMember, BoundMutant, bound, context, mutants
from mutaflow.languages.dotnet.extras.source import CSharpFile, Member, has_line_break
from mutaflow.model.text import Span

_NO_HOST = "no carrier fits here without changing what the code means"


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
    return {file: carriers.write(sources[file], own) for file, own in by_file.items()}


def _ladder(extra: Extra, home: BoundMember, mutant: BoundMutant) -> Iterator[Placement]:
    """A copy with a line break in it would change the line numbers that the code below it sees."""
    places = (Placement(host, mutant.spelling) for host in hosts.candidates(home, mutant))
    return (at for at in places if not has_line_break(carriers.mutated(home.member.source, extra, at)))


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
    edits = carriers.blank(member.source, host)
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
