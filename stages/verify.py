"""The gate: fails on a survivor that the baseline lacks, or on an honest score below `min_score`."""

from collections.abc import Iterator

from mutaflow.core.baseline import require
from mutaflow.core.gate import Comparison, compare
from mutaflow.model.scores import Counts, count, percent
from mutaflow.model.text import counted
from mutaflow.reports import baseline_changes, extras, overview
from mutaflow.reports.findings import Gate
from mutaflow.reports.outputs import extras_path, slice_path
from mutaflow.reports.standard import read_scored
from mutaflow.reports.survivors import show_survivors
from mutaflow.stage import Context, GateFailed, Option, Plan
from mutaflow.system.console import show
from mutaflow.system.run import BASELINE

EACH = (None,)
OPTIONS = {"min_score": Option(float, 0, "The lowest honest score that passes, in percent.", minimum=0, maximum=100)}


def precheck(context: Context) -> None:
    if ("baseline", "") not in context.planned:
        require(context.root)


def plan(context: Context) -> Plan:
    slices = (slice_path(each.name) for each in context.slices)
    return Plan(inputs=(BASELINE, *slices, *map(extras_path, context.gated_extras)))


def run(context: Context) -> None:
    baseline = require(context.root)
    results = read_scored(context.run, context.slices)
    counts = count(results)  # extras have a score of their own, which `min_score` does not see
    extra_results = extras.read(context.run, context.gated_extras)
    comparison = compare(baseline, results + extra_results)
    for paragraph in baseline_changes.departed(comparison):
        show(paragraph)
    if comparison.new:
        show(f"{counted(len(comparison.new), 'new survivor')}:\n")
        show_survivors(comparison.new, results + extra_results)
    failures = dict(_failures(comparison, counts, _min_score(context)))
    overview.write(context.run, results, extra_results, comparison, Gate(_min_score(context), tuple(failures)))
    if failures:
        raise GateFailed(f"the gate failed: {', and '.join(failures)}", " ".join(failures.values()))
    show(f"The gate passed: no new survivor, {len(comparison.kept)} accepted, honest score {percent(counts.honest)}.")
    if comparison.departed:
        show("Run `mutaflow baseline` to drop what no longer survives, so that it cannot come back unnoticed.")


def skipped(context: Context) -> None:
    overview.refresh(context.run, context.slices, context.gated_extras, Gate(_min_score(context)))
    show("The gate passed: the verdicts, the baseline and the options are the same as when it last passed.")


def _min_score(context: Context) -> float:
    minimum = context.options.get("min_score")
    return minimum if isinstance(minimum, int | float) else 0


def _failures(comparison: Comparison, counts: Counts, minimum: float) -> Iterator[tuple[str, str]]:
    """What failed, and what to do about it."""
    if comparison.new:
        yield (
            counted(len(comparison.new), "new survivor"),
            "Kill each with a test, or accept it with `mutaflow baseline` and commit the file.",
        )
    if counts.honest is not None and counts.honest < minimum:
        yield (
            f"the honest score, {counts.honest:.6g}%, is below min_score {minimum:g}",
            "Accepted survivors count against the score: kill more, or lower `min_score` in pipeline.yaml.",
        )
