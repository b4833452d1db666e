"""Asks a model for tests, and writes those that are proven to kill survivors into a patch."""

from mutaflow.improve.options import CLEAN_RUNS, MOST_ROUNDS, ImproveOptions, options_of
from mutaflow.stage import Context, Option, show
from mutaflow.system.console import show_all

EACH = (None,)
OPTIONS = {
    "llm": Option(dict, None, "Write it like {provider: anthropic, max_cost_usd: 5}."),
    "paths": Option(list, None, "Only these files, folders or globs."),
    "rounds": Option(
        int,
        MOST_ROUNDS,
        "The most rounds for one file.",
        minimum=1,
        maximum=MOST_ROUNDS,
    ),
    "patience": Option(
        int,
        0,
        "How many rounds without a gain are tried again.",
        minimum=0,
        maximum=MOST_ROUNDS,
    ),
    "clean_runs": Option(
        int,
        CLEAN_RUNS,
        "How often a new test must pass with no mutant.",
        minimum=2,
        maximum=100,
    ),
}
FLAGS = {
    "apply": Option(bool, False, "Write the proven tests into your files."),
    "retry": Option(bool, False, "Ask again about files whose survivors earlier rounds did not kill."),
    "discard": Option(bool, False, "Forget the tests and the rounds of earlier runs."),
}


def precheck(context: Context) -> None:
    if not (options := _options(context)).apply:
        options.require_provider()


def run(context: Context) -> None:
    from mutaflow.improve import exclusions, report

    project, options = context.project, _options(context)
    improvement = project.begin_improvement(options)
    improvement.require_ready()
    if suggestions := project.suggest_exclusions(improvement):
        show(exclusions.listed(suggestions))
        show(exclusions.HOW_TO_EXCLUDE)

    achieved = project.improve(improvement)
    show_all(report.lines(context.run, achieved, applied=options.apply))
    improvement.require_answers()


def _options(context: Context) -> ImproveOptions:
    return options_of(context.options, context.flags, f'stage "{context.name}"')
