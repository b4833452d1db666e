"""Tests only what has changed since a git ref. With --gate, it fails on a new survivor there."""

from mutaflow.reports import outputs, partial, unheld
from mutaflow.stage import TIME_BUDGET, Agenda, Context, Option, keep_to_the_time_budget, warn
from mutaflow.system.console import show_all

EACH = (None,)
_GATE = "Fail on a survivor in changed lines, and on one that a changed test used to kill."
FLAGS = {
    "since": Option(str, "", "The branch or commit to compare with, through its merge base."),
    "gate": Option(bool, False, _GATE),
    "time_budget": TIME_BUDGET,
}
OPTIONS = {
    "since": Option(str, "", "The ref to use where the command line names none."),
    "gate": Option(bool, False, _GATE),
}


def agenda(context: Context) -> Agenda:
    return Agenda(gated_since=_ref(context) if _is_gated(context) else "")


def precheck(context: Context) -> None:
    keep_to_the_time_budget(context)
    context.project.merge_base(_ref(context))


def run(context: Context) -> None:
    project, ref = context.project, _ref(context)
    if not context.agenda.rewrites_reports:
        outputs.withdraw_outdated(context.run)
    if files := project.unheld_sources(since=ref):
        warn(unheld.warning(files), unheld=files)
    if not _is_gated(context):
        results = project.test(project.changed_since(ref))
        show_all(partial.publish_changed(context.run, results, ref, context.targets))
        return
    gate = project.gate_changes(ref)
    for warning in gate.warnings:
        warn(warning)
    show_all(partial.publish_gate(context.run, gate, context.targets, {"since": ref}))


def _ref(context: Context) -> str:
    return str(context.flags.get("since") or context.options.get("since") or "")


def _is_gated(context: Context) -> bool:
    return bool(context.flags.get("gate") or context.options.get("gate"))
