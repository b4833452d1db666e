"""Where each extra's carrier goes: from the cache, which counts in tokens, or else from the compiler."""

from collections.abc import Mapping, Sequence
from typing import Any

from mutaflow.core.target_model import TargetModel
from mutaflow.extras.protocol import Extra
from mutaflow.languages.dotnet.extras import memory, mutants, placing
from mutaflow.languages.dotnet.extras.binder import binder
from mutaflow.languages.dotnet.extras.carriers import Placement
from mutaflow.languages.dotnet.extras.hosts import InjectionSite, SiteForm
from mutaflow.languages.dotnet.extras.source import Member
from mutaflow.model.events import Phase, PhaseBegan
from mutaflow.model.text import Span
from mutaflow.system.run import Run


def placed(
    run: Run, target_model: TargetModel, by_member: Mapping[Member, Sequence[Extra]]
) -> dict[Extra, Placement | str]:
    """Or why it has no carrier."""

    def find(missing: Sequence[Member]) -> dict[Member, object]:
        members = {extra: member for member in missing for extra in by_member[member]}
        run.emit(PhaseBegan(Phase.COMPILING_EXTRAS, target_model.target.name, count=len(members)))
        with binder(run, target_model) as roslyn:
            found = placing.place(roslyn, members)
        return {member: [_saved(member, found[extra]) for extra in by_member[member]] for member in missing}

    questions = {member: [_asked(member, extra) for extra in own] for member, own in by_member.items()}
    return {
        extra: _loaded(member, saved)
        for member, answers in memory.remembered(run, target_model, "carriers", questions, find).items()
        for extra, saved in zip(by_member[member], answers, strict=True)
    }


def _asked(member: Member, extra: Extra) -> object:
    """The same whatever the layout, which a replacement may copy."""
    is_plain = mutants.is_plain(extra.replacement)
    return member.by_tokens(extra.span), "".join(extra.replacement.split()) if is_plain else extra.replacement


def _saved(member: Member, outcome: Placement | str) -> object:
    if isinstance(outcome, str):
        return outcome
    return *member.by_tokens(outcome.host.span), outcome.host.form, outcome.host.lead, outcome.spelling


def _loaded(member: Member, saved: Any) -> Placement | str:
    if isinstance(saved, str):
        return saved
    first, end, form, lead, spelling = saved
    span = Span(member.tokens[first].start, member.tokens[end - 1].end)
    return Placement(InjectionSite(span, SiteForm(form), lead), mutants.Spelling(*spelling))
