"""What one command shares between all its tasks."""

from __future__ import annotations

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeVar, cast

from mutaflow.system.tree import STATE as STATE
from mutaflow.system.tree import Tree

OUTPUT = "StrykerOutput"
BASELINE = "mutation-baseline.json"

T = TypeVar("T")
Count = Literal["tested", "reused", "engine_invocations", "testing_seconds"]


@dataclass
class Run:
    tree: Tree
    workers: int
    """One task's share of the worker budget."""
    tally: dict[Count, float] = field(default_factory=lambda: defaultdict(int))
    began: float = field(default_factory=time.monotonic)
    time_budget: float | None = None
    """Seconds from `began`, after which no more mutants are tested."""
    parent: Run | None = None
    """The run on the user's own tree, whose workspaces this one uses."""
    logs: set[Path] = field(default_factory=set)
    """Those that were written. They are masked once more at the end, for tools that write to them directly."""
    held_flags: dict[Exception, str] = field(default_factory=dict)
    """The red flags of failures that an ignored file may yet mend."""
    _values: dict[Hashable, object] = field(default_factory=dict)
    _locks: dict[Hashable, threading.RLock] = field(default_factory=dict)

    @property
    def root(self) -> Path:
        return self.tree.root

    @property
    def output(self) -> Path:
        return self.root / OUTPUT

    @property
    def state(self) -> Path:
        return self.root / STATE

    def log(self, name: str) -> Path:
        """The file for a tool's full output, empty when this run first asks for it."""

        def start() -> Path:
            path = self.output / "logs" / f"{name}.log"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(b"")
            self.outermost.logs.add(path)
            return path

        return self.once(("log", name), start)

    def count(self, what: Count, amount: float = 1) -> None:
        with self.lock("tally"):
            self.tally[what] += amount

    def over(self, tree: Tree) -> Run:
        """The same command, at work on another state of the tree."""
        return Run(tree, self.workers, self.tally, parent=self.outermost, _locks=self._locks)

    @property
    def outermost(self) -> Run:
        return self.parent or self

    def begin_again(self) -> None:
        """Forgets the tree as it stood, and all that was computed from it. No task may be running."""
        self.tree.rescan()
        self._values.clear()

    def lock(self, key: Hashable) -> threading.RLock:
        return self._locks.setdefault(key, threading.RLock())

    def once(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Computes a value for the first task that asks, and hands it to the others."""
        with self.lock(("once", key)):
            if key not in self._values:
                self._values[key] = compute()
            return cast(T, self._values[key])
