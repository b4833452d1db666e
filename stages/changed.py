"""Tests only the mutants on lines changed since a git ref. It feeds no baseline and no gate."""

from mutaflow.reports import merged, outputs
from mutaflow.stage import Context, Option
from mutaflow.system.console import show_all

EACH = (None,)
FLAGS = {"since": Option(str, "", "The branch or commit to compare with, through its merge base.")}
OPTIONS = {"since": Option(str, "", "The ref to use where the command line names none.")}


def precheck(context: Context) -> None:
    context.project.merge_base(_ref(context))


def run(context: Context) -> None:
    project, ref = context.project, _ref(context)
    if not context.agenda.rewrites_reports:
        outputs.withdraw_outdated(context.run)
    results = project.test(project.changed_since(ref))
    show_all(merged.publish_partial(context.run, results, ref, context.targets))


def _ref(context: Context) -> str:
    return str(context.flags.get("since") or context.options.get("since") or "")
