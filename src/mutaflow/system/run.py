"""A run: one look at the user's tree, and the means that all work on it shares.

A run holds no knowledge of its own. What a module works out about the tree is the result of one of
its own functions, marked `@until_refresh`. So each piece of state has one owner and one type, and
`refresh` drops it all.
"""

from __future__ import annotations

import itertools
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import wraps
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar, TypeVarTuple

from mutaflow.model import events
from mutaflow.model.events import Event, Listener, Phase
from mutaflow.system.resident import Residents
from mutaflow.system.tree import STATE as STATE
from mutaflow.system.tree import Tree

OUTPUT = "StrykerOutput"
BASELINE = "mutation-baseline.json"

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")
Count = Literal["tested", "reused", "spot_checked", "engine_invocations", "testing_seconds"]

_progress_ids = itertools.count()
_counting = threading.Lock()


class Memo(Generic[K, T]):
    """A value for each key.

    The first thread that asks computes it, and the others wait for that one.
    """

    def __init__(self) -> None:
        self._values: dict[K, T] = {}
        self._locks: dict[K, threading.RLock] = {}

    def get(self, key: K, compute: Callable[[], T]) -> T:
        with self._locks.setdefault(key, threading.RLock()):
            if key not in self._values:
                self._values[key] = compute()
            return self._values[key]


def until_refresh(function: Callable[[Run, *Arguments], T]) -> Callable[[Run, *Arguments], T]:
    """Like `functools.cache`, but the results belong to the run, and last until it is refreshed."""

    @wraps(function)
    def cached(run: Run, /, *arguments: *Arguments) -> T:
        results: Memo[Hashable, T] = run._results.setdefault(function, Memo())
        return results.get(arguments, lambda: function(run, *arguments))

    return cached


@dataclass
class Run:
    tree: Tree
    workers: int
    """One task's share of the worker budget."""
    emit: Listener = events.ignore
    tally: dict[Count, float] = field(default_factory=lambda: defaultdict(int))
    began: float = field(default_factory=time.monotonic)
    time_budget: float | None = None
    """The seconds from `began` after which no more mutants are tested."""
    parent: Run | None = None
    """The run on the user's own tree, if this one is on a changed copy.

    They share their workspaces.
    """
    logs: set[Path] = field(default_factory=set)
    """The logs that were written.

    Some tools write to them directly, so they are masked at the end.
    """
    residents: Residents = field(default_factory=Residents)
    """What stays up between operations. A refresh leaves it alone."""
    _results: dict[object, Memo[Hashable, Any]] = field(default_factory=dict)

    @property
    def root(self) -> Path:
        return self.tree.root

    @property
    def output(self) -> Path:
        return self.root / OUTPUT

    @property
    def state(self) -> Path:
        return self.root / STATE

    def ledger_folder(self, name: str) -> Path:
        return self.state / "ledger" / name

    @property
    def outermost(self) -> Run:
        return self.parent or self

    @property
    def seconds_left(self) -> float | None:
        """What is left of the time budget, if there is one."""
        if not self.time_budget:
            return None
        return max(0.0, self.began + self.time_budget - time.monotonic())

    def over(self, tree: Tree) -> Run:
        """The same command, at work on another state of the tree."""
        return replace(self, tree=tree, parent=self.outermost, _results={})

    def with_workers(self, workers: int) -> Run:
        """The same run, for a task that has been given a number of workers of its own."""
        return replace(self, workers=workers)

    def refresh(self) -> None:
        """Looks at the tree anew, and forgets all that was worked out from it.

        No work may be under way.
        """
        self.tree.rescan()
        self._results.clear()

    def begin_again(self, tree: Tree, workers: int, emit: Listener) -> None:
        """Makes this the run of another command. Only what is resident stays, and it may refer to the run."""
        vars(self).update(vars(Run(tree, workers, emit, residents=self.residents)))

    def log(self, name: str) -> Path:
        """The file for a tool's full output. It is empty when this run first asks for it."""
        return _started_log(self, name)

    def count(self, what: Count, amount: float = 1) -> None:
        with _counting:
            self.tally[what] += amount

    def emit_once(self, event: Event) -> None:
        """Emits an event that every session of a target would repeat, on any copy of the tree."""
        _emitted(self.outermost, event)

    @contextmanager
    def progress(
        self,
        phase: Phase,
        target: str,
        total: int | None = None,
    ) -> Iterator[Callable[[str], None]]:
        """Reports how far a phase has come.

        Call the value with the outcome of each finished item.
        """
        number = next(_progress_ids)
        self.emit(events.ProgressBegan(number, phase, target, total))
        try:
            yield lambda outcome: self.emit(events.ProgressMade(number, outcome))
        finally:
            self.emit(events.ProgressEnded(number))


def is_a_log_of_ours(path: str) -> bool:
    """A run's own output is often piped into a log beside pipeline.yaml."""
    return "/" not in path and path.endswith((".log", ".out"))


@until_refresh
def _started_log(run: Run, name: str) -> Path:
    path = run.output / "logs" / f"{name}.log"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"")
    run.logs.add(path)
    return path


@until_refresh
def _emitted(run: Run, event: Event) -> None:
    run.emit(event)
