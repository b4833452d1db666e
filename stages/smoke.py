"""Runs canaries before a long run, to prove that mutants are switched on and tests are steady."""

from mutaflow.model.config import Target
from mutaflow.stage import Agenda, Context, NothingToDo, Plan

EACH = ("target", None)


def agenda(context: Context) -> Agenda:
    return Agenda(smoke_tests=True)


def plan(context: Context) -> Plan:
    project, agenda, targets = context.project, context.agenda, context.targets_in_play
    return Plan(
        inputs=project.own_files(targets),
        stamp=[project.cache_key(targets), any(map(agenda.slices_of, targets)), agenda.part],
        always=not any(map(agenda.tests, targets)),
    )


def run(context: Context) -> NothingToDo | None:
    return NothingToDo.if_all(_run_canaries(context, target) for target in context.targets_in_play)


def _run_canaries(context: Context, target: Target) -> str | None:
    """Runs a target's canaries, or says why it needs none. With no run to come, they always run."""
    project, agenda = context.project, context.agenda
    if not agenda.tests(target):
        project.smoke(target)
        return None
    if not agenda.slices_of(target):
        return "canaries run before the extras, once it is known how many there are"
    if agenda.part and not project.has_a_share(agenda.part, target):
        return "this part tests none of its mutants"
    skipped = project.smoke_if_due(target)
    return skipped.value if skipped else None
