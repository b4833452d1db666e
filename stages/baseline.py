"""Accepts today's survivors: records them in mutation-baseline.json."""

from mutaflow.core.baseline import Baseline, load_both_sides, save
from mutaflow.core.gate import compare
from mutaflow.model.text import counted
from mutaflow.reports import baseline_changes, extras, overview
from mutaflow.reports.outputs import extras_path, slice_path
from mutaflow.reports.standard import read_scored
from mutaflow.stage import Context, Plan
from mutaflow.system.console import show
from mutaflow.system.run import BASELINE

EACH = (None,)


def precheck(context: Context) -> None:
    """A file that must not be overwritten is refused before the long run, not after it."""
    load_both_sides(context.root)


def plan(context: Context) -> Plan:
    inputs = (*(slice_path(each.name) for each in context.slices), *map(extras_path, context.gated_extras))
    return Plan(inputs=inputs, outputs=(BASELINE,) if inputs else (), cleanable=False)


def run(context: Context) -> None:
    if not context.slices:
        skipped(context)
        return
    old = load_both_sides(context.root) or Baseline()
    results = read_scored(context.run, context.slices) + extras.read(context.run, context.gated_extras)
    comparison = compare(old, results)
    new = Baseline(comparison.entries, old.notes)
    if not save(context.root, new):
        skipped(context)
        return
    for paragraph in (*baseline_changes.added(comparison), *baseline_changes.departed(comparison, are_dropped=True)):
        show(paragraph)
    added, removed = len(comparison.new), comparison.departed
    total = counted(len(new.entries), "survivor")
    show(f"Wrote {BASELINE} with {total}: {added} added, {removed} removed. Commit it.", added=added, removed=removed)
    _overview(context)


def skipped(context: Context) -> None:
    why = "it holds exactly today's survivors" if context.slices else "pipeline.yaml has no targets"
    show(f"{BASELINE} is unchanged: {why}.", added=0, removed=0)
    _overview(context)


def _overview(context: Context) -> None:
    if ("verify", "") not in context.planned:
        overview.refresh(context.run, context.slices, context.gated_extras)
