"""The stage API: what a built-in stage, a user's `./file.py` and a plug-in are written against.

A stage is a module with `run(context)`, which may return `NothingToDo(why)`. It may also have:

- `plan(context) -> Plan`, to be skipped when nothing changed. Without one, and without `inputs:`,
  it always runs.
- `skipped(context)`, which is called in place of `run` when it is up to date.
- `precheck(context)`, which is called for every selected task before any work, to refuse at once
  what cannot succeed.
- `OPTIONS: dict[str, Option]`, to have its `with:` checked and filled in.
- `FLAGS: dict[str, Option]`, to take `--name value` on the command line.
- `EACH: tuple[str | None, ...]`, the values of `each` that it works with.

A built-in stage also has `agenda(context) -> Agenda`, which says what work it will do.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum, auto
from pathlib import Path

from mutaflow.api import Project
from mutaflow.ci.parts.flags import PartNumber, seconds_in
from mutaflow.model.config import Slice, Target
from mutaflow.model.errors import GateFailed, RunFailed, Untrusted, UsageError
from mutaflow.system.console import say, show, warn
from mutaflow.system.run import Run

__all__ = [
    "Context",
    "GateFailed",
    "NothingToDo",
    "Option",
    "Plan",
    "RunFailed",
    "Untrusted",
    "UsageError",
    "say",
    "show",
    "warn",
]


@dataclass(frozen=True)
class Option:
    type: type
    """`bool`, `int`, `float` (which takes whole numbers too), `str`, `list` or `dict`."""
    default: object = None
    help: str = ""
    minimum: float | None = None
    maximum: float | None = None


TIME_BUDGET = Option(str, None, "Stop after this long, such as 50m, and keep the verdicts so far.")
"""The flag of the built-in stages that test mutants."""


def keep_to_the_time_budget(context: "Context") -> None:
    if (budget := context.flags.get("time_budget")) is not None:
        context.project.limit_time(seconds_in(str(budget)))


@dataclass(frozen=True)
class Plan:
    """What a task depends on.

    It is skipped only if this, its options and its outputs are unchanged.
    """

    inputs: tuple[str, ...] = ()
    """Paths and globs, which are hashed just before the task runs."""
    outputs: tuple[str, ...] = ()
    stamp: object = None
    """Anything else that the result depends on, such as tool versions, as JSON can hold it."""
    cleanable: bool = True
    """Whether `clean` may delete the outputs."""
    always: bool = False
    """Whether to run this time, whatever else holds."""
    shared: tuple[str, ...] = ()
    """Files that the stage's tasks write together.

    `clean` deletes them, but they make none stale.
    """


@dataclass(frozen=True)
class NothingToDo:
    """What `run` returns if it found no work.

    The task succeeds, and says why it did nothing.
    """

    why: str

    @classmethod
    def if_all(cls, reasons: Iterable[str | None]) -> "NothingToDo | None":
        """Takes each target's reason for doing nothing, which is None where work was done."""
        distinct = list(dict.fromkeys(reasons))
        if None in distinct:
            return None
        return cls("; ".join(filter(None, distinct)) or "there is no target to work on")


class Overview(IntEnum):
    """How much a stage could tell in the overview. Only the one that knows most writes it."""

    NOTHING = 0
    SCORES = auto()
    BASELINE = auto()
    GATE = auto()


@dataclass(frozen=True)
class Agenda:
    """The work that some tasks will do.

    Each built-in stage declares its own before anything runs. So a stage can prepare for coming
    work, or leave something to it, without knowing which stage does it.
    """

    slices: tuple[Slice, ...] = ()
    """The slices whose mutants get their verdicts."""
    part: PartNumber | None = None
    """The share of those mutants that this machine tests, if it does not test all."""
    extras: tuple[Target, ...] = ()
    """The targets whose extras get their verdicts."""
    smoke_tests: bool = False
    rewrites_reports: bool = False
    writes_baseline: bool = False
    overview: Overview = Overview.NOTHING
    gated_since: str = ""
    """The git ref whose changes alone are gated, if there is one."""
    gated_paths: tuple[str, ...] = ()
    """The files, folders and globs that alone are gated, if there are any."""

    @classmethod
    def joined(cls, agendas: Iterable["Agenda"]) -> "Agenda":
        agendas = list(agendas)
        return cls(
            slices=tuple(dict.fromkeys(part for agenda in agendas for part in agenda.slices)),
            part=next((agenda.part for agenda in agendas if agenda.part), None),
            extras=tuple(dict.fromkeys(target for agenda in agendas for target in agenda.extras)),
            smoke_tests=any(agenda.smoke_tests for agenda in agendas),
            rewrites_reports=any(agenda.rewrites_reports for agenda in agendas),
            writes_baseline=any(agenda.writes_baseline for agenda in agendas),
            overview=max((agenda.overview for agenda in agendas), default=Overview.NOTHING),
            gated_since=next(filter(None, (agenda.gated_since for agenda in agendas)), ""),
            gated_paths=tuple(path for agenda in agendas for path in agenda.gated_paths),
        )

    def slices_of(self, target: Target) -> list[Slice]:
        return [part for part in self.slices if part.target.name == target.name]

    def tests(self, target: Target) -> bool:
        """Whether any of the target's mutants or extras get their verdicts."""
        return bool(self.slices_of(target)) or target in self.extras


@dataclass(frozen=True)
class Context:
    """What one task stands for, and its way to the project."""

    project: Project
    name: str
    """The stage's name in pipeline.yaml."""
    target: Target | None = None
    """It is set under `each: target` and `each: slice`."""
    slice: Slice | None = None
    options: Mapping[str, object] = field(default_factory=dict)
    """The stage's `with:`."""
    flags: Mapping[str, object] = field(default_factory=dict)
    paths: tuple[str, ...] = ()
    """The PATH arguments of `verify`."""
    agenda: Agenda = Agenda()
    """The work of this whole command."""
    earlier: Agenda = Agenda()
    """The work of the stages that this one needs, directly or not."""
    later: Agenda = Agenda()
    """The work of this command's stages that need this one."""
    needed_by: tuple[str, ...] = ()
    """The names of those stages, apart from any that only runs a program."""
    is_alone: bool = False
    """Whether the command runs no other stage."""
    declared: Mapping[tuple[str, str], Mapping[str, object]] = field(default_factory=dict)
    """The `with:` of every task, by its `uses` and the name of its target or slice, or ""."""
    planned: frozenset[tuple[str, str]] = frozenset()
    """The keys in `declared` of the tasks that this command asked for or needs."""

    @property
    def run(self) -> Run:
        return self.project.run

    @property
    def root(self) -> Path:
        """The folder of pipeline.yaml."""
        return self.run.root

    @property
    def output(self) -> Path:
        return self.run.output

    @property
    def slices(self) -> tuple[Slice, ...]:
        """Every slice of the pipeline, in order."""
        return self.project.slices

    @property
    def own_slices(self) -> tuple[Slice, ...]:
        """The slices that this task stands for."""
        if self.slice:
            return (self.slice,)
        return tuple(part for part in self.slices if self.target in (None, part.target))

    @property
    def targets(self) -> tuple[Target, ...]:
        """The targets that this task stands for."""
        return tuple(dict.fromkeys(part.target for part in self.own_slices))

    @property
    def targets_in_play(self) -> tuple[Target, ...]:
        """Those of `targets` that this command may work on. A partial gate passes the others by."""
        agenda, project = self.agenda, self.project
        if agenda.slices or agenda.extras or not (agenda.gated_since or agenda.gated_paths):
            return self.targets
        touched = project.targets_touched_since(agenda.gated_since) if agenda.gated_since else []
        touched += project.targets_touched_at(agenda.gated_paths) if agenda.gated_paths else []
        return tuple(target for target in self.targets if target in touched)

    @property
    def gated_extras(self) -> tuple[str, ...]:
        """The names of the targets whose extras this stage waits for, and so judges."""
        return tuple(target.name for target in self.targets if target in self.earlier.extras)

    def leads_to(self, uses: str) -> bool:
        """Whether this command has a task of that kind for one of this task's slices."""
        for part in self.own_slices:
            # A slice may have its target's name, so a name alone does not tell which one is meant.
            unit = part.name if (uses, part.name) in self.declared else part.target.name
            if (uses, unit) in self.planned or (uses, "") in self.planned:
                return True
        return False
