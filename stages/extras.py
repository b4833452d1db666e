"""Tests the mutants that Stryker lacks, from heuristics and optionally an LLM, and gives them a score of their own."""

from dataclasses import replace

from mutaflow.core import target_model
from mutaflow.extras.options import Options, options_of
from mutaflow.model.config import Target
from mutaflow.reports import outputs
from mutaflow.stage import Context, Option, Plan, UsageError

EACH = ("target", None)
OPTIONS = {
    "heuristics": Option(dict, None, "Write it like {enabled: true, operators: [AwaitDrop], skip_uncovered: true}."),
    "llm": Option(dict, None, "Write it like {enabled: true, provider: anthropic, max_cost_usd: 5}."),
}
FLAGS = {
    "dry_run": Option(bool, False, "List the extras, and what a model would be asked. Run no test, and pay nothing."),
    "frozen": Option(bool, False, "Use the proposals on disk, and ask no model."),
    "mutate": Option(str, "", "Only the extras of these files: globs, with commas between them."),
    "concurrency": Option(int, None, "How many extras are tested at once.", minimum=1),
}
LAST_ONLY = ("dry_run", "mutate")
_JUDGING = frozenset({"report", "baseline", "verify"})


def precheck(context: Context) -> None:
    _options(context)
    judges = sorted(_JUDGING & context.downstream & {uses for uses, _ in context.planned})
    for flag in LAST_ONLY:
        if judges and context.flags[flag]:
            raise UsageError(
                f"--{flag.replace('_', '-')} leaves extras untested, and `{judges[-1]}` needs them all",
                f"Leave the flag out, or run `mutaflow {context.name}` alone.",
            )


def plan(context: Context) -> Plan:
    """A model may have more to say each time, as the last run may have stopped at a limit."""
    llm, tools = _options(context).llm, [target_model.tools_key(context.run, each) for each in context.targets]
    paths = tuple(outputs.extras_path(each.name) for each in context.targets)
    if context.flags["dry_run"]:
        return Plan(always=True)
    stamp = {"files": target_model.tree_key(context.run), "tools": tools}
    return Plan(
        inputs=target_model.own_files(context.run, context.targets),
        outputs=paths,
        shared=outputs.EXTRAS,
        stamp=stamp,
        always=bool(llm and not llm.frozen),
    )


def run(context: Context) -> None:
    from mutaflow.extras import running

    workers = context.flags["concurrency"]
    shared = replace(context.run, workers=workers) if isinstance(workers, int) else context.run
    files = running.chosen_files(shared, _planned_targets(context), str(context.flags["mutate"]))
    for target in context.targets:
        task = running.Task(shared, target, _options(context), files[target.name])
        if context.flags["dry_run"]:
            task.preview()
        else:
            task.perform(smoke_first="smoke" in context.upstream)
    if not context.flags["dry_run"]:
        _publish(context)


def skipped(context: Context) -> None:
    from mutaflow.reports import extras

    for target in context.targets:
        context.run.count("reused", extras.stand_by(context.run, target.name))
    _publish(context)


def _options(context: Context) -> Options:
    options = options_of(context.options, f'stage "{context.name}"')
    return options.frozen if context.flags["frozen"] else options


def _planned_targets(context: Context) -> list[Target]:
    return [each for each in context.all_targets if context.planned & {("extras", each.name), ("extras", "")}]


def _publish(context: Context) -> None:
    from mutaflow.reports import extras

    targets = _planned_targets(context)
    is_partial = bool(context.flags["mutate"]) or len(targets) < len(context.all_targets)
    uncovered = not _options(context).heuristics.skip_uncovered
    extras.publish_when_complete(context.run, targets, partial=is_partial, list_uncovered=uncovered)
