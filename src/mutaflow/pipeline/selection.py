"""From a command line to the tasks that it asks for, and their flags."""

import argparse
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from mutaflow.model.errors import UsageError
from mutaflow.model.validation import suggestion
from mutaflow.pipeline import values
from mutaflow.pipeline.arguments import Parser
from mutaflow.pipeline.load import Pipeline
from mutaflow.pipeline.stages import Stage, Step, reach
from mutaflow.stage import Option


@dataclass(frozen=True)
class Selection:
    names: tuple[str, ...]
    """The tasks that were asked for."""
    steps: tuple[Step, ...]
    """Those, and all that they need."""
    flags: Mapping[str, str]
    threads: int
    always: bool
    keep_going: bool

    def flags_of(self, step: Step) -> dict[str, object]:
        return {name: self._flag(name, declared) for name, declared in step.code.flags.items()}

    def _flag(self, name: str, declared: Option) -> object:
        if name not in self.flags:
            return declared.default
        value = values.from_text(self.flags[name], declared)
        if not values.fits(value, declared):
            what = f'{_spelled(name)} must be {values.wanted(declared)}, but is "{self.flags[name]}"'
            raise UsageError(what, declared.help)
        return value


def select(pipeline: Pipeline, argv: Sequence[str]) -> Selection:
    given = vars(_parser(pipeline, argv).parse_intermixed_args(argv))
    needs = needs_of(pipeline)
    names = tasks_named(given["tasks"], needs) if given["tasks"] else _default_tasks(pipeline)
    reached = reach(names, needs)
    flags = {key[2:]: value for key, value in given.items() if key.startswith("--") and value is not None}
    stages = [pipeline.stages[name.partition(":")[0]] for name in reached]
    taken = {flag for stage in stages if stage.code for flag in stage.code.flags}
    if stray := sorted(flags.keys() - taken):
        raise UsageError(f"{_spelled(stray[0])} means nothing to {' or '.join(names)}", "Leave it out.")
    if given["threads"] < 0:
        raise UsageError(f"-n is {given['threads']}", "Give the number of tasks to run at once.")
    steps = tuple(step for step in pipeline.steps if step.name in reached)
    return Selection(names, steps, flags, given["threads"] or 1, given["always"], given["keep_going"])


def needs_of(pipeline: Pipeline) -> dict[str, list[str]]:
    """Each task, with those that it waits for. A stage with `each` is also a task, which waits for its steps."""
    needs: dict[str, list[str]] = {}
    for stage in pipeline.stages.values():
        needs[stage.name] = [step.name for step in stage.steps] or list(stage.needs)
        for step in stage.steps:
            others = [other for need in stage.needs for other in pipeline.stages[need].steps]
            needs[step.name] = [each.name for each in others if step.overlaps(each)] if step.unit else list(stage.needs)
    return needs


def tasks_named(patterns: Iterable[str], known: Mapping[str, object]) -> tuple[str, ...]:
    names: list[str] = []
    for pattern in patterns:
        matched = [name for name in known if name == pattern or ("*" in pattern and fnmatchcase(name, pattern))]
        if not matched:
            alike = [name for name in known if (":" in name) == (":" in pattern)] or list(known)
            remedy = suggestion(pattern, alike) if known else "Add a stage to the pipeline."
            raise UsageError(f'"{pattern}" is not a stage or task of this pipeline', remedy)
        names += matched
    return tuple(dict.fromkeys(names))


def _default_tasks(pipeline: Pipeline) -> tuple[str, ...]:
    """The gate if there is one. Never `baseline`, which accepts the gate's survivors, nor `improve`, which pays."""
    needs, stages = needs_of(pipeline), pipeline.stages.values()
    on_request = {stage.name for stage in stages if stage.uses in ("baseline", "improve")}
    gates = [stage.name for stage in stages if stage.uses == "verify"]
    return tuple(gates or (stage.name for stage in stages if not on_request & reach([stage.name], needs)))


def _parser(pipeline: Pipeline, argv: Sequence[str]) -> Parser:
    """It parses the flags of every stage. Its help is that of the stages that `argv` names."""
    words = {word.partition(":")[0] for word in argv}
    named = [stage for stage in pipeline.stages.values() if stage.name in words]
    parser = Parser(
        prog="mutaflow",
        usage=f"mutaflow {' '.join(stage.name for stage in named) or 'STAGE[:NAME]...'} [options]".replace("%", "%%"),
        description=" ".join(stage.summary for stage in named) or f"Runs stages: {', '.join(pipeline.stages)}.",
        epilog="What a stage needs runs first. STAGE:NAME is its task for one target or slice.",
    )
    parser.add_argument("tasks", nargs="*", help=argparse.SUPPRESS)
    parser.add_argument("-n", "--process", dest="threads", type=int, default=1, metavar="N", help="tasks at once")
    parser.add_argument("-a", "--always-execute", dest="always", action="store_true", help="skip no task")
    parser.add_argument("-c", "--continue", dest="keep_going", action="store_true", help="go on after a failure")
    for habit in (("-v", "--verbosity"), ("-P", "--parallel-type")):  # doit's, which change nothing here
        parser.add_argument(*habit, help=argparse.SUPPRESS)
    flags = {name: flag for stage in pipeline.stages.values() if stage.code for name, flag in stage.code.flags.items()}
    helps = _flag_helps(pipeline, named or list(pipeline.stages.values()))
    for name, flag in flags.items():
        kind: dict[str, Any] = {"action": "store_const", "const": "true"} if flag.type is bool else {"metavar": "VALUE"}
        try:
            parser.add_argument(_spelled(name), dest=f"--{name}", help=helps.get(name, argparse.SUPPRESS), **kind)
        except argparse.ArgumentError:
            raise UsageError(f"a stage's flag {_spelled(name)} is one of mutaflow's own", "Rename it.") from None
    return parser


def _flag_helps(pipeline: Pipeline, named: Sequence[Stage]) -> dict[str, str]:
    names = [stage.name for stage in named]
    reached = reach(names, {stage.name: stage.needs for stage in pipeline.stages.values()})
    return {
        name: flag.help.replace("%", "%%")
        for stage in pipeline.stages.values()
        if stage.code and stage.name in reached
        for name, flag in stage.code.flags.items()
        if stage.name in names or name not in stage.code.last_only
    }


def _spelled(flag: str) -> str:
    return f"--{flag.replace('_', '-')}"
