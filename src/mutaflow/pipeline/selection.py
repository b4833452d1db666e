"""The tasks that a command line asks for, and the flags that it gives their stages."""

import argparse
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from glob import glob
from pathlib import Path
from typing import Any

from mutaflow.model.errors import UsageError
from mutaflow.model.validation import fits, from_text, suggestion, wanted
from mutaflow.pipeline.arguments import Parser, add_run_options, as_help
from mutaflow.pipeline.load import Pipeline
from mutaflow.pipeline.schema import type_of
from mutaflow.pipeline.stages import Stage, Step, reach, upstream
from mutaflow.stage import Option

_ONLY_ON_REQUEST = ("baseline", "improve")
"""`baseline` would accept the gate's survivors, and `improve` costs money."""
_TEST_WHOLE_TARGETS = ("mutate", "extras")


@dataclass(frozen=True)
class Selection:
    """What one command line asks for."""

    names: tuple[str, ...]
    """The tasks that it names."""
    steps: tuple[Step, ...]
    """The steps of those tasks, and of all that they need."""
    flags: Mapping[str, str]
    """The stages' flags that it gives, as they were typed."""
    threads: int
    always: bool
    keep_going: bool
    needs: Mapping[str, Sequence[str]]
    """Each task of the pipeline, with those that it waits for in this command."""
    paths: tuple[str, ...] = ()
    """The files, folders and globs to which it narrows `verify`."""
    as_json: bool = False
    """Whether standard output is to hold only the gate's verdict, as JSON."""
    first: tuple[str, ...] = ()
    """Those of its steps that are to run as early as their needs allow."""

    def flags_of(self, step: Step) -> dict[str, object]:
        """The value of each flag that a step's stage declares."""
        return {name: self._flag(name, declared) for name, declared in step.code.flags.items()}

    def _flag(self, name: str, declared: Option) -> object:
        if name not in self.flags:
            return declared.default
        text, kind = self.flags[name], type_of(declared)
        value = from_text(text, kind)
        if not fits(value, kind):
            what = f'{_spelled(name)} must be {wanted(kind)}, but is "{text}"'
            raise UsageError(what, declared.help)
        return value


def select(pipeline: Pipeline, argv: Sequence[str], typed_in: Path | None = None) -> Selection:
    """`typed_in` is the folder in which the command was given, if not that of pipeline.yaml."""
    given = _parser(pipeline, argv).parse_intermixed_args(argv)
    needs = needs_of(pipeline)
    words, paths = _apart_from_paths(pipeline, given.tasks, needs, typed_in or pipeline.root)
    if paths:
        needs |= {gate: _needs_of_a_partial_gate(pipeline, gate) for gate in _gates(pipeline)}
    names = tasks_named(words, needs) if words else _default_tasks(pipeline)
    reached = reach(names, needs)

    flags = {key[2:]: text for key, text in vars(given).items() if key.startswith("--") and text is not None}
    stages = [pipeline.stages[name.partition(":")[0]] for name in reached]
    if stray := sorted(flags.keys() - _flags_of(stages).keys()):
        raise UsageError(f"{_spelled(stray[0])} means nothing to {' or '.join(names)}", "Leave it out.")
    if given.threads < 0:
        raise UsageError(f"-n is {given.threads}", "Give the number of tasks to run at once.")

    steps = tuple(step for step in pipeline.steps if step.name in reached)
    if given.as_json and not any(is_a_gate(step, flags) for step in steps):
        raise UsageError(f"--json means nothing to {' or '.join(names)}", "Leave it out.")
    threads = given.threads or 1
    return Selection(names, steps, flags, threads, given.always, given.keep_going, needs, paths, given.as_json)


def is_a_gate(step: Step, flags: Mapping[str, str]) -> bool:
    is_gated = "gate" in flags or bool(step.options.get("gate"))
    return step.uses == "verify" or (step.uses == "changed" and is_gated)


def needs_of(pipeline: Pipeline) -> dict[str, list[str]]:
    """Each task, with those that it waits for.

    A stage with `each` is also a task, which waits for its steps.
    """
    needs: dict[str, list[str]] = {}
    for stage in pipeline.stages.values():
        needs[stage.name] = [step.name for step in stage.steps] or list(stage.needs)
        earlier = [step for need in stage.needs for step in pipeline.stages[need].steps]
        for step in stage.steps:
            if step.unit:
                needs[step.name] = [other.name for other in earlier if step.overlaps(other)]
            else:
                needs[step.name] = list(stage.needs)
    return needs


def tasks_named(patterns: Iterable[str], known: Mapping[str, object]) -> tuple[str, ...]:
    """The tasks that these names stand for. A name may hold `*`."""
    names: list[str] = []
    for pattern in patterns:
        if "*" in pattern:
            matched = [name for name in known if fnmatchcase(name, pattern)]
        else:
            matched = [pattern] if pattern in known else []
        if not matched:
            alike = [name for name in known if (":" in name) == (":" in pattern)] or list(known)
            remedy = suggestion(pattern, alike) if known else "Add a stage to the pipeline."
            raise UsageError(f'"{pattern}" is not a stage or task of this pipeline', remedy)
        names += matched
    return tuple(dict.fromkeys(names))


def _gates(pipeline: Pipeline) -> tuple[str, ...]:
    return tuple(stage.name for stage in pipeline.stages.values() if stage.uses == "verify")


def _apart_from_paths(
    pipeline: Pipeline,
    words: Sequence[str],
    tasks: Collection[str],
    typed_in: Path,
) -> tuple[list[str], tuple[str, ...]]:
    """The words that name tasks, and the paths that follow a gate's name.

    A bare word that names nothing is taken for a misspelt task.
    """
    names: list[str] = []
    paths = []
    for word in words:
        may_be_a_path = not set(names).isdisjoint(_gates(pipeline)) and word
        if not may_be_a_path or any(fnmatchcase(task, word) for task in tasks):
            names.append(word)
        elif (typed_in / word).exists() or glob(word, root_dir=typed_in, recursive=True):
            paths.append(pipeline.tree.relative((typed_in / word).resolve()))
        elif (pipeline.root / word).exists() or (":" not in word and set(word) & set("./\\*")):
            paths.append(word)
        else:
            names.append(word)
    return names, tuple(paths)


def _needs_of_a_partial_gate(pipeline: Pipeline, gate: str) -> list[str]:
    """What `verify PATH...` waits for. It tests by itself, so that is only what comes before."""
    stages = pipeline.stages
    needed = reach(stages[gate].needs, {name: stage.needs for name, stage in stages.items()})
    return [
        name
        for name in sorted(needed)
        if stages[name].uses not in (*_TEST_WHOLE_TARGETS, "build", "smoke")
        and upstream(stages, name).isdisjoint(_TEST_WHOLE_TARGETS)
    ]


def _default_tasks(pipeline: Pipeline) -> tuple[str, ...]:
    """The gate if there is one, else every stage that leads to nothing that runs only on request."""
    stages = pipeline.stages.values()
    if gates := _gates(pipeline):
        return gates
    needs = needs_of(pipeline)
    on_request = {stage.name for stage in stages if stage.uses in _ONLY_ON_REQUEST}
    return tuple(stage.name for stage in stages if on_request.isdisjoint(reach([stage.name], needs)))


def _parser(pipeline: Pipeline, argv: Sequence[str]) -> Parser:
    """A parser for the flags of every stage. Its help is about the stages that `argv` names."""
    words = {word.partition(":")[0] for word in argv}
    stages = list(pipeline.stages.values())
    named = [stage for stage in stages if stage.name in words]
    names = " ".join(stage.name for stage in named)
    paths = " [PATH...]" if any(stage.uses == "verify" for stage in named) else ""
    summaries = " ".join(stage.summary for stage in named)
    parser = Parser(
        prog="mutaflow",
        usage=as_help(f"mutaflow {names or 'STAGE[:NAME]...'}{paths} [options]"),
        description=summaries or f"Runs stages: {', '.join(pipeline.stages)}.",
        epilog="What a stage needs runs first. STAGE:NAME is its task for one target or slice.",
    )
    parser.add_argument("tasks", nargs="*", help=argparse.SUPPRESS)
    add_run_options(parser)
    parser.set_defaults(as_json=False)
    if "json" not in _flags_of(stages):  # a user's stage may have had that flag first
        as_json = "print the gate's verdict as JSON, and all else to standard error"
        has_a_gate = any(stage.uses in ("verify", "changed") for stage in named or stages)
        parser.add_argument(
            "--json", dest="as_json", action="store_true", help=as_json if has_a_gate else argparse.SUPPRESS
        )

    helps = _flag_helps(pipeline, named or stages)
    for name, flag in _flags_of(stages).items():
        form: dict[str, Any] = {"action": "store_const", "const": "true"} if flag.type is bool else {"metavar": "VALUE"}
        try:
            parser.add_argument(_spelled(name), dest=f"--{name}", help=helps.get(name, argparse.SUPPRESS), **form)
        except argparse.ArgumentError:
            what = f"a stage's flag {_spelled(name)} is one of mutaflow's own"
            raise UsageError(what, "Rename it.") from None
    return parser


def _flags_of(stages: Iterable[Stage]) -> dict[str, Option]:
    return {name: flag for stage in stages if stage.code for name, flag in stage.code.flags.items()}


def _flag_helps(pipeline: Pipeline, named: Sequence[Stage]) -> dict[str, str]:
    """The help of each flag that a run of the named stages can take."""
    names = [stage.name for stage in named]
    reached = reach(names, {stage.name: stage.needs for stage in pipeline.stages.values()})
    return {
        name: as_help(flag.help)
        for stage in pipeline.stages.values()
        if stage.code and stage.name in reached
        for name, flag in stage.code.flags.items()
        if stage.name in names or name not in stage.code.last_only
    }


def _spelled(flag: str) -> str:
    return f"--{flag.replace('_', '-')}"
