"""A partial look: only the mutants on lines changed since a git ref. It feeds no baseline and no gate."""

from mutaflow.stage import Context, Option

EACH = (None,)
FLAGS = {"since": Option(str, "", "The branch or commit to compare with, through its merge base.")}
OPTIONS = {"since": Option(str, "", "The ref to use where the command line names none.")}


def precheck(context: Context) -> None:
    _base(context)


def run(context: Context) -> None:
    from mutaflow.core.changed_lines import changed_lines
    from mutaflow.core.scope import Scope
    from mutaflow.core.verdicts import verdicts_of
    from mutaflow.reports.outputs import withdraw_outdated
    from mutaflow.reports.partial import publish

    if ("report", "") not in context.planned:
        withdraw_outdated(context.run)
    results = []
    for target in context.targets:
        verdicts = verdicts_of(context.run, target)
        lines = changed_lines(verdicts.target_model, _base(context))
        results.append(verdicts.result(target.name, Scope(frozenset(lines), lines)))
    publish(context.run, results, _ref(context), context.targets)


def _ref(context: Context) -> str:
    return str(context.flags.get("since") or context.options.get("since") or "")


def _base(context: Context) -> str:
    from mutaflow.core.changed_lines import merge_base

    return context.run.once(("merge base", _ref(context)), lambda: merge_base(context.root, _ref(context)))
