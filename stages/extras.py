"""Tests the mutants that Stryker lacks, from heuristics or an LLM, and scores them apart."""

from mutaflow.extras.options import ExtrasOptions, options_of
from mutaflow.reports import extras as reports
from mutaflow.reports import outputs
from mutaflow.stage import Agenda, Context, Option, Plan, UsageError
from mutaflow.system.console import show_all

EACH = ("target", None)
OPTIONS = {
    "heuristics": Option(
        dict,
        None,
        "Write it like {enabled: true, operators: [AwaitDrop], skip_uncovered: true}.",
    ),
    "llm": Option(
        dict,
        None,
        "Write it like {enabled: true, provider: anthropic, max_cost_usd: 5}.",
    ),
}
FLAGS = {
    "dry_run": Option(
        bool,
        False,
        "List the extras, and what a model would be asked. Run no test, and pay nothing.",
    ),
    "frozen": Option(bool, False, "Use the proposals on disk, and ask no model."),
    "mutate": Option(str, "", "Only the extras of these files: globs, with commas between them."),
    "concurrency": Option(int, None, "How many extras are tested at once.", minimum=1),
}
LAST_ONLY = ("dry_run", "mutate")


def agenda(context: Context) -> Agenda:
    return Agenda(extras=context.targets)


def precheck(context: Context) -> None:
    _options(context)
    is_judged = bool(context.later.overview)
    for flag in LAST_ONLY:
        if is_judged and context.flags[flag]:
            spelled, judge = f"--{flag.replace('_', '-')}", context.needed_by[-1]
            raise UsageError(
                f"{spelled} leaves extras untested, and `{judge}` needs them all",
                f"Leave the flag out, or run `mutaflow {context.name}` alone.",
            )


def plan(context: Context) -> Plan:
    llm = _options(context).llm
    if context.flags["dry_run"]:
        return Plan(always=True)
    paths = tuple(outputs.extras_path(target.name) for target in context.targets)
    may_ask_more = bool(llm and not llm.frozen)  # the last run may have stopped asking at a limit
    return Plan(
        inputs=context.project.own_files(context.targets),
        outputs=paths,
        shared=outputs.EXTRAS,
        stamp=context.project.cache_key(context.targets),
        always=may_ask_more or context.project.have_variables_changed(paths),
    )


def run(context: Context) -> None:
    project, options, workers = context.project, _options(context), context.flags["concurrency"]
    files = project.sources_matching(str(context.flags["mutate"]), context.agenda.extras)
    if context.flags["dry_run"]:
        for target in context.targets:
            found = project.preview_extras(target, options, files[target.name])
            show_all(reports.preview(target.name, found))
        return

    for target in context.targets:
        tested = project.test_extras(
            target,
            options,
            files[target.name],
            smoke_first=context.earlier.smoke_tests,
            workers=workers if isinstance(workers, int) else None,
        )
        reports.write(context.run, tested.result, tested.cost_usd)
        project.note_variables(outputs.extras_path(target.name), tested.result)
    _publish(context)


def skipped(context: Context) -> None:
    for target in context.targets:
        context.run.count("reused", reports.mark_current(context.run, target.name))
    _publish(context)


def _options(context: Context) -> ExtrasOptions:
    options = options_of(context.options, f'stage "{context.name}"')
    return options.frozen if context.flags["frozen"] else options


def _publish(context: Context) -> None:
    targets = context.agenda.extras
    lines = reports.publish_when_complete(
        context.run,
        targets,
        partial=bool(context.flags["mutate"]) or len(targets) < len(context.project.targets),
        list_uncovered=not _options(context).heuristics.skip_uncovered,
    )
    show_all(lines)
