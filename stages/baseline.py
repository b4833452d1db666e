"""Accepts the current survivors in mutation-baseline.json, or with --prune only tidies it."""

from mutaflow.model.text import counted
from mutaflow.reports import extras, outputs, overview, survivors
from mutaflow.reports.json_report import read_scored
from mutaflow.stage import Agenda, Context, Option, Overview, Plan, UsageError, show
from mutaflow.system.console import show_all
from mutaflow.system.run import BASELINE

EACH = (None,)
FLAGS = {"prune": Option(bool, False, "Only drop and rename entries, and accept no new survivor.")}

_FOR_A_FIRST_BASELINE = (
    "A mutant is a small bug that is put into a copy of your code, "
    "and a survivor is one that no test noticed.\n"
    "From now on `mutaflow verify` fails only on new survivors. "
    "`mutaflow survivors` lists these, to write tests against."
)


def agenda(context: Context) -> Agenda:
    return Agenda(writes_baseline=True, overview=Overview.BASELINE)


def precheck(context: Context) -> None:
    context.project.require_replaceable_baseline()
    if _prunes(context) and not (context.root / BASELINE).exists():
        remedy = "Run `mutaflow baseline` to accept the current survivors, and commit the file."
        raise UsageError(f"there is no {BASELINE} to prune", remedy)


def plan(context: Context) -> Plan:
    slices = (outputs.slice_path(part.name) for part in context.slices)
    inputs = (*slices, *map(outputs.extras_path, context.gated_extras))
    return Plan(inputs=inputs, outputs=(BASELINE,) if inputs else (), cleanable=False)


def run(context: Context) -> None:
    if not context.slices:
        skipped(context)
        return
    results = read_scored(context.run, context.slices)
    is_first = not (context.root / BASELINE).exists()
    extra_results = extras.read(context.run, context.gated_extras)
    update = context.project.write_baseline(results, extra_results, prune=_prunes(context))
    if not update.is_changed:
        skipped(context)
        return

    comparison = update.comparison
    added, removed = 0 if _prunes(context) else len(comparison.new), comparison.departed
    for paragraph in survivors.added(comparison) if added else ():
        show(paragraph)
    for paragraph in survivors.departed(comparison, are_dropped=True):
        show(paragraph)
    changes = f"{counted(update.entries, 'survivor')}: {added} added, {removed} removed"
    if comparison.followed:
        changes += f", {comparison.followed} renamed"
    if comparison.newly_derived:
        changes += f", {comparison.newly_derived} derived from refactored code"
    show(f"Wrote {BASELINE} with {changes}. Commit it.", added=added, removed=removed)
    if comparison.new and not added:
        show(f"It still lacks {counted(len(comparison.new), 'new survivor')}: see `mutaflow verify`.")
    if is_first and added:
        show(_FOR_A_FIRST_BASELINE)
    _write_overview(context)


def skipped(context: Context) -> None:
    why = "it holds exactly the current survivors"
    if not context.slices:
        why = "pipeline.yaml has no targets"
    elif _prunes(context):
        why = "there is nothing to drop or rename"
    show(f"{BASELINE} is unchanged: {why}.", added=0, removed=0)
    _write_overview(context)


def _prunes(context: Context) -> bool:
    return bool(context.flags.get("prune"))


def _write_overview(context: Context) -> None:
    if context.agenda.overview <= Overview.BASELINE:
        show_all(overview.refresh(context.run, context.slices, context.gated_extras))
