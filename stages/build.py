"""Installs and compiles a target in its workspace."""

from mutaflow.model.config import Target
from mutaflow.stage import Context, NothingToDo, Plan

EACH = ("target", None)


def plan(context: Context) -> Plan:
    project, targets = context.project, context.targets_in_play
    is_for_testing = any(map(context.agenda.tests, targets))
    return Plan(
        inputs=project.own_files(targets),
        stamp=[project.cache_key(targets), is_for_testing],
    )


def run(context: Context) -> NothingToDo | None:
    reasons = []
    for target in context.targets_in_play:
        reasons.append(why_not := _why_not(context, target))
        if not why_not:
            context.project.build(target)
    return NothingToDo.if_all(reasons)


def _why_not(context: Context, target: Target) -> str | None:
    """Why a build would be wasted, in a command that goes on to test the target."""
    project, agenda = context.project, context.agenda
    slices = agenda.slices_of(target)
    if not agenda.tests(target):
        return None
    if not slices:
        return "extras are compiled in a build of their own"
    if agenda.part and not project.has_a_share(agenda.part, target):
        return "this part tests none of its mutants"
    if not any(map(project.needs_testing, slices)):
        return "the ledger has every verdict"
    others = (part.target for part in agenda.slices if part.target.name != target.name)
    if any(other.engine == target.engine for other in others):
        return "it shares its workspace with other targets, so it is built when its turn comes"
    return None
