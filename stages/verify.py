"""The gate: fails on a survivor that the baseline lacks, or on a score below `min_score`."""

from mutaflow.model.scores import percent
from mutaflow.model.text import counted
from mutaflow.reports import extras, outputs, overview, survivors, unheld
from mutaflow.reports.findings import GateOutcome
from mutaflow.reports.json_report import read_scored
from mutaflow.stage import (
    TIME_BUDGET,
    Agenda,
    Context,
    GateFailed,
    Option,
    Overview,
    Plan,
    keep_to_the_time_budget,
    show,
    warn,
)
from mutaflow.system.console import show_all
from mutaflow.system.run import BASELINE
from mutaflow.system.store import CachedRecord

EACH = (None,)
FLAGS = {"time_budget": TIME_BUDGET}
OPTIONS = {
    "min_score": Option(
        float,
        0,
        "The lowest honest score that passes, in percent.",
        minimum=0,
        maximum=100,
    ),
}


def agenda(context: Context) -> Agenda:
    return Agenda(gated_paths=context.paths) if context.paths else Agenda(overview=Overview.GATE)


def precheck(context: Context) -> None:
    keep_to_the_time_budget(context)
    if not context.agenda.writes_baseline:
        context.project.require_baseline()


def plan(context: Context) -> Plan:
    if context.paths:
        return Plan(always=True)
    slices = (outputs.slice_path(part.name) for part in context.slices)
    return Plan(inputs=(BASELINE, *slices, *map(outputs.extras_path, context.gated_extras)))


def run(context: Context) -> None:
    warnings = _name_unheld_sources(context)
    if context.paths:
        _gate_the_paths_alone(context)
        return
    results = read_scored(context.run, context.slices)
    extra_results = extras.read(context.run, context.gated_extras)
    judged = context.project.gate(results, extra_results, _min_score(context))
    comparison, failures = judged.comparison, judged.failures

    for paragraph in survivors.departed(comparison):
        show(paragraph)
    if comparison.new:
        new = counted(len(comparison.new), "new survivor")
        changes = "this change" if len(comparison.new) == 1 else "each of these changes"
        show(f"\n{new}: the tests still pass with {changes} to your code.\n")
        show_all(survivors.described(comparison.new, results + extra_results, comparison.resemblance))
        show_all(survivors.how_to_accept(comparison.new, results + extra_results))
    gate = GateOutcome(judged.min_score, tuple(failures))
    show_all(overview.write(context.run, results, extra_results, comparison, gate, warnings))

    if failures:
        raise GateFailed(f"the gate failed: {', and '.join(failures)}", " ".join(failures.values()))
    accepted, score = len(comparison.kept), percent(judged.counts.honest)
    show(f"The gate passed: no new survivor, {accepted} accepted, honest score {score}.")
    _reasons_to_prune(context).save(comparison.reasons_to_prune)
    _say_if_pruning_is_due(context)


def skipped(context: Context) -> None:
    warnings = _name_unheld_sources(context)
    gate = GateOutcome(_min_score(context))
    show_all(overview.refresh(context.run, context.slices, context.gated_extras, gate, warnings))
    same = "the verdicts, the baseline and the options are the same as when it last passed"
    show(f"The gate passed: {same}.")
    _say_if_pruning_is_due(context)


def _name_unheld_sources(context: Context) -> tuple[str, ...]:
    """Prints the warning, and gives it for the findings too."""
    if files := context.project.unheld_sources():
        warn(unheld.warning(files), unheld=files)
    return unheld.warnings(files)


def _say_if_pruning_is_due(context: Context) -> None:
    if reasons := _reasons_to_prune(context).load():
        advice = f"Run `mutaflow baseline --prune` to {', and to '.join(reasons)}."
        show(f"{advice} It accepts nothing new.", prune_is_due=True)


def _reasons_to_prune(context: Context) -> CachedRecord[list[str]]:
    """They are kept for the runs that skip this stage."""
    return CachedRecord(context.run.state / "prune-is-due", list[str])


def _gate_the_paths_alone(context: Context) -> None:
    from mutaflow.reports import partial

    if not context.agenda.rewrites_reports:
        outputs.withdraw_outdated(context.run)
    gate = context.project.gate_files(context.paths, context.gated_extras)
    show_all(partial.publish_gate(context.run, gate, context.targets, {"paths": context.paths}))


def _min_score(context: Context) -> float:
    minimum = context.options.get("min_score")
    return minimum if isinstance(minimum, int | float) else 0
