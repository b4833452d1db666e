"""The stage API: what a built-in stage, a user's `./file.py` and a plug-in are written against.

A stage is a module with `run(context)`. It may also have:

- `plan(context) -> Plan`, to be skipped when nothing changed. Without one (and without `inputs:`) it always runs.
- `skipped(context)`, called in place of `run` when it is up to date.
- `precheck(context)`, called for every selected task before any work, to refuse at once what cannot succeed.
- `OPTIONS: dict[str, Option]`, to have its `with:` checked and filled in.
- `FLAGS: dict[str, Option]`, to take `--name value` on the command line.
- `EACH: tuple[str | None, ...]`, the values of `each` that it works with.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from mutaflow.model.config import Slice, Target
from mutaflow.model.errors import GateFailed, RunFailed, Untrusted, UsageError
from mutaflow.system.console import say, show, warn
from mutaflow.system.run import Run

__all__ = ["Context", "GateFailed", "Option", "Plan", "RunFailed", "Untrusted", "UsageError", "say", "show", "warn"]


@dataclass(frozen=True)
class Option:
    type: type
    """`bool`, `int`, `float` (which takes whole numbers too), `str`, `list` or `dict`."""
    default: object = None
    help: str = ""
    minimum: float | None = None
    maximum: float | None = None


@dataclass(frozen=True)
class Plan:
    """A task is skipped only if all of this is as it was, its options are, and its outputs are intact."""

    inputs: tuple[str, ...] = ()
    """Paths and globs, hashed just before the task runs."""
    outputs: tuple[str, ...] = ()
    stamp: object = None
    """Anything else that the result depends on, such as tool versions, as JSON can hold it."""
    cleanable: bool = True
    """Whether `clean` may delete the outputs."""
    always: bool = False
    """Run this time, whatever else holds."""
    shared: tuple[str, ...] = ()
    """Files that the stage's tasks write together. `clean` deletes them too, but they make no task stale."""


@dataclass(frozen=True)
class Context:
    run: Run
    name: str
    """The stage's name in pipeline.yaml."""
    slices: tuple[Slice, ...]
    """Every slice of the pipeline, in order."""
    target: Target | None = None
    """Set under `each: target` and `each: slice`."""
    slice: Slice | None = None
    options: Mapping[str, object] = field(default_factory=dict)
    """The stage's `with:`."""
    flags: Mapping[str, object] = field(default_factory=dict)
    planned: frozenset[tuple[str, str]] = frozenset()
    """The tasks that this command asked for or needs, as (`uses`, name of the target or slice, or "")."""
    upstream: frozenset[str] = frozenset()
    """The `uses` of every stage that this one needs, directly or not."""
    downstream: frozenset[str] = frozenset()
    """The `uses` of every stage that needs this one."""
    declared: Mapping[tuple[str, str], Mapping[str, object]] = field(default_factory=dict)
    """The `with:` of every task of the pipeline, by the same keys as `planned`."""

    @property
    def root(self) -> Path:
        """The folder of pipeline.yaml."""
        return self.run.root

    @property
    def output(self) -> Path:
        return self.run.output

    @property
    def own_slices(self) -> tuple[Slice, ...]:
        """The slices that this task stands for."""
        if self.slice:
            return (self.slice,)
        return tuple(each for each in self.slices if self.target in (None, each.target))

    @property
    def targets(self) -> tuple[Target, ...]:
        """The targets that this task stands for."""
        return tuple({each.target.name: each.target for each in self.own_slices}.values())

    @property
    def all_targets(self) -> tuple[Target, ...]:
        return tuple({each.target.name: each.target for each in self.slices}.values())

    @property
    def gated_extras(self) -> tuple[str, ...]:
        """The names of the targets whose extras this stage waits for, and so judges."""
        return tuple(each.name for each in self.targets) if "extras" in self.upstream else ()

    def plans(self, uses: str, part: Slice) -> bool:
        """Whether this command has a task of that kind for the slice."""
        # A slice may have its target's name, so a unit's name alone does not tell which of the two it is.
        unit = part.name if (uses, part.name) in self.declared else part.target.name
        return (uses, unit) in self.planned or (uses, "") in self.planned

    def leads_to(self, uses: str) -> bool:
        """Whether this command has a task of that kind for one of this task's slices."""
        return any(self.plans(uses, each) for each in self.own_slices)
