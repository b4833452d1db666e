"""Merges the slices into the reports on the whole project, and prints the scores."""

from collections import Counter
from collections.abc import Sequence

from mutaflow.core.baseline import load_both_sides, reasons_stamp
from mutaflow.core.gate import compare
from mutaflow.model.results import SliceResult
from mutaflow.model.scores import count
from mutaflow.reports import excluded, outputs, overview, whole
from mutaflow.reports.standard import read_scored
from mutaflow.stage import Context, Plan, UsageError, say, warn

EACH = (None,)


def plan(context: Context) -> Plan:
    inputs = tuple(outputs.slice_path(each.name) for each in context.slices)
    stamp = [reasons_stamp(context.root), excluded.of(context.targets)]
    return Plan(inputs=inputs, outputs=outputs.WHOLE if inputs else (), stamp=stamp, shared=outputs.REVIEW)


def run(context: Context) -> None:
    outputs.withdraw_review(context.run)
    outputs.prune(context.run, (each.name for each in context.slices))
    if not context.slices:
        outputs.discard(context.run)
        skipped(context)
        return
    results = read_scored(context.run, context.slices)
    for target in context.targets:
        if not count(each for each in results if each.target == target.name).scored:
            warn(f'target "{target.name}" has no scored mutant, so the scores say nothing about it')
    targets_of = Counter(file for _, file in {(each.target, file) for each in results for file in each.sources})
    if shared := sorted(file for file, targets in targets_of.items() if targets > 1):
        warn(f"several targets mutate {shared[0]}, so its mutants count once for each; `exclude` it from all but one")
    outputs.note_reported_tree(context.run)
    whole.publish(context.run, results, context.targets, _equivalent(context, results))
    _overview(context)


def skipped(context: Context) -> None:
    if context.slices:
        excluded.tell(excluded.of(context.targets))
        outputs.note_reported_tree(context.run)
        whole.show_scores(context.run)
        _overview(context)
    else:
        say("pipeline.yaml has no targets, so there is no report and no score.")


def _overview(context: Context) -> None:
    if not context.planned & {("baseline", ""), ("verify", "")}:
        overview.refresh(context.run, context.slices, context.gated_extras)


def _equivalent(context: Context, results: Sequence[SliceResult]) -> int:
    try:
        baseline = load_both_sides(context.root)
    except UsageError as error:
        warn(f"{error.what}; summary.json counts no survivor as equivalent")
        return 0
    return compare(baseline, results).equivalent if baseline and any(each.reason for each in baseline.entries) else 0
