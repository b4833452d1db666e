"""Merges the slices into the reports on the whole project, and prints the score."""

from collections import Counter
from collections.abc import Sequence

from mutaflow.model.results import SliceResult
from mutaflow.model.scores import count
from mutaflow.reports import extras, merged, outputs, overview
from mutaflow.reports.json_report import read_scored
from mutaflow.stage import Agenda, Context, Overview, Plan, UsageError, say, warn
from mutaflow.system.console import show_all

EACH = (None,)


def agenda(context: Context) -> Agenda:
    return Agenda(rewrites_reports=True, overview=Overview.SCORES)


def plan(context: Context) -> Plan:
    inputs = tuple(outputs.slice_path(part.name) for part in context.slices)
    return Plan(
        inputs=inputs,
        outputs=outputs.WHOLE if inputs else (),
        stamp=[context.project.reasons_key(), merged.excluded_by(context.run.tree, context.targets)],
        shared=outputs.REVIEW,
    )


def run(context: Context) -> None:
    outputs.withdraw_review(context.run)
    outputs.prune(context.run, (part.name for part in context.slices))
    if not context.slices:
        outputs.discard(context.run)
        skipped(context)
        return

    results = read_scored(context.run, context.slices)
    _warn_of_misleading_scores(context, results)
    outputs.note_reported_tree(context.run)
    equivalent = _count_equivalent(context, results)
    show_all(merged.publish_whole(context.run, results, context.targets, equivalent))
    _write_overview(context)


def skipped(context: Context) -> None:
    if not context.slices:
        say("pipeline.yaml has no targets, so there is no report and no score.")
        return
    outputs.note_reported_tree(context.run)
    tree = context.run.tree
    show_all(merged.excluded_lines(tree, merged.excluded_by(tree, context.targets)))
    show_all(merged.score_lines(context.run))
    _write_overview(context)


def _warn_of_misleading_scores(context: Context, results: Sequence[SliceResult]) -> None:
    for name in (target.name for target in context.targets):
        if not count(result for result in results if result.target == name).scored:
            warn(f'target "{name}" has no scored mutant, so the score says nothing about it')

    mutated = {(result.target, file) for result in results for file in result.sources}
    targets_of = Counter(file for _, file in mutated)
    if shared := [file for file, targets in targets_of.items() if targets > 1]:
        what = f"several targets mutate {min(shared)}, so its mutants count once for each"
        warn(f"{what}; `exclude` it from all but one")


def _count_equivalent(context: Context, results: Sequence[SliceResult]) -> int:
    extra_results = extras.read(context.run, context.gated_extras)
    try:
        return context.project.count_equivalent(results, extra_results)
    except UsageError as error:
        warn(f"{error.what}; summary.json counts no survivor as equivalent")
        return 0


def _write_overview(context: Context) -> None:
    if context.agenda.overview <= Overview.SCORES:
        show_all(overview.refresh(context.run, context.slices, context.gated_extras))
