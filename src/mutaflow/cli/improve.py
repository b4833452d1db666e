"""`mutaflow improve [PATH...]`: runs the improve stage, and asks a person about exclusions."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from pathlib import Path

from mutaflow.api import Project
from mutaflow.improve import exclusions, report
from mutaflow.improve.exclusions import Exclusion
from mutaflow.improve.improvement import Improvement
from mutaflow.improve.options import ImproveOptions, options_of
from mutaflow.llm.settings import KEYS, PROVIDERS, provider_in, without_nulls
from mutaflow.model.errors import UsageError
from mutaflow.pipeline.load import Pipeline, find, load
from mutaflow.pipeline.running import load_for, opened
from mutaflow.stages.improve import FLAGS
from mutaflow.system.console import show, show_all

_WITHOUT_A_DEFAULT = {"command": ("command", "[python, tools/ask.py]"), "openai": ("model", "NAME")}
"""The setting that a provider cannot do without, and an example of it."""


def configure(parser: ArgumentParser) -> None:
    paths = "only these files, folders or globs"
    parser.add_argument("paths", nargs="*", metavar="PATH", help=paths)
    for name, flag in FLAGS.items():
        as_a_phrase = flag.help[0].lower() + flag.help[1:-1]
        parser.add_argument(f"--{name}", action="store_true", help=as_a_phrase)
    exclude = "write the suggested exclusions into pipeline.yaml, without asking"
    parser.add_argument("--exclude-suggested", action="store_true", help=exclude)
    instead = "in place of the one in pipeline.yaml"
    parser.add_argument("--provider", choices=PROVIDERS, help=f"the provider, {instead}")
    parser.add_argument("--model", help=f"the model, {instead}")
    limit = f"the limit on spending, {instead}"
    parser.add_argument("--max-cost-usd", type=float, metavar="DOLLARS", help=limit)


def main(arguments: Namespace) -> None:
    pipeline = load_for(arguments.pipeline, "improve")
    with opened(pipeline, "improve") as project:
        options = _options(pipeline, arguments)
        improvement = project.begin_improvement(options)
        is_agreed = arguments.exclude_suggested
        only_excludes = is_agreed and not (options.names_a_provider or options.apply)
        if not only_excludes:
            improvement.require_ready()

        file = find(arguments.pipeline)
        if chosen := _chosen_exclusions(project, improvement, file, is_agreed=is_agreed):
            exclusions.write(file, chosen, project.run.state)
            for exclusion in chosen:
                show(f"EXCLUDED {exclusion}")
            project.refresh(load(file).targets)

        if not only_excludes:
            achieved = project.improve(improvement)
            show_all(report.lines(project.run, achieved, applied=options.apply))
            improvement.require_answers()


def _chosen_exclusions(
    project: Project,
    improvement: Improvement,
    file: Path,
    *,
    is_agreed: bool,
) -> list[Exclusion]:
    """The suggested exclusions, if the user wants them. One question covers them all."""
    suggestions = project.suggest_exclusions(improvement, declined_too=is_agreed)
    if not suggestions:
        if is_agreed:
            show("No exclusion is suggested.")
        return []
    show(exclusions.listed(suggestions))
    if is_agreed:
        return suggestions
    if not _has_a_person():
        show(exclusions.HOW_TO_EXCLUDE)
    elif _says_yes(f"Exclude all of them, in {file.name}? [y/N] "):
        return suggestions
    else:
        improvement.decline(suggestions)
    return []


def _has_a_person() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def _says_yes(question: str) -> bool:
    try:
        return input(question).strip().lower() in ("y", "yes")
    except EOFError:
        return False


def _options(pipeline: Pipeline, arguments: Namespace) -> ImproveOptions:
    """The improve stage's options, under the flags. With no such stage, extras lend their `llm`."""
    steps = (step for uses in ("improve", "extras") for step in pipeline.steps if step.uses == uses)
    step = next(steps, None)
    llm = step.options.get("llm") if step else None
    llm = llm if isinstance(llm, Mapping) else {}
    if step and step.uses == "improve":
        given = dict(step.options)
    else:
        given, llm = {}, {key: value for key, value in llm.items() if key in KEYS}
    given |= {"llm": _overridden(llm, arguments), "paths": arguments.paths or given.get("paths")}
    where = "the command line"
    if step and (llm or step.uses == "improve"):
        where = f'stage "{step.stage}"'
    return options_of(given, vars(arguments), where)


def _overridden(llm: Mapping[str, object], arguments: Namespace) -> dict[str, object]:
    """The `llm` settings under the flags.

    Another provider keeps only the limits, and another model drops the prices.
    """
    kept = dict(llm)
    if arguments.provider not in (None, provider_in(llm)):
        kept = {key: value for key, value in kept.items() if key.startswith("max_")}
    if arguments.model not in (None, kept.get("model")):
        kept.pop("prices", None)
    flags = {key: vars(arguments)[key] for key in ("provider", "model", "max_cost_usd")}
    kept |= without_nulls(flags)

    key, example = _WITHOUT_A_DEFAULT.get(arguments.provider, ("", ""))
    if key and key not in kept:
        prices = "prices: {input: 1, output: 5}"
        settings = f"provider: {arguments.provider}, {key}: {example}, {prices}"
        stage = "improve: {uses: improve, needs: [doctor], with: {llm: {" + settings + "}}}"
        raise UsageError(
            f"--provider {arguments.provider} needs a `{key}`, and pipeline.yaml has none for it",
            f"Under its `stages:`, write `{stage}`.",
        )
    return kept
