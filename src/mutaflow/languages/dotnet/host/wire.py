"""What we ask of a host, and what comes of it. csharp/Program.cs holds the other side."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property
from typing import Any, NamedTuple

NO_MUTANT = -1


@dataclass(frozen=True)
class Ask:
    """Run these test methods with this mutant. Only a run that takes coverage goes on after a failure."""

    mutant: int
    tests: tuple[str, ...] | None
    """None discovers and runs them all."""
    coverage: bool = False
    fresh: bool = True
    """In a new load context; else in that of the last ask, with its statics as they are."""
    skipped_rows: tuple[int, ...] = ()
    spared: tuple[str, ...] = ()
    """Tests that are discovered, and not run."""


class Path(NamedTuple):
    """The rows of a test method that reach the same mutants, each by a hash of its name."""

    reached: frozenset[int]
    rows: tuple[int, ...]


@dataclass(frozen=True)
class Ran:
    """One test method, with all its rows."""

    seconds: float = 0.0
    failure: str | None = None
    skipped: bool = False
    paths: tuple[Path, ...] = ()
    slowest: float = 0.0
    """Seconds of the slowest row."""

    @cached_property
    def reached(self) -> frozenset[int]:
        return frozenset[int]().union(*(path.reached for path in self.paths))


class Ending(Enum):
    PASSED = auto()
    FAILED = auto()
    TIMED_OUT = auto()
    CRASHED = auto()
    INCOMPLETE = auto()
    """A test that was asked for did not run."""


@dataclass(frozen=True)
class Outcome:
    ending: Ending
    tests: Mapping[str, Ran] = field(default_factory=dict)
    """Those that were started, in order."""
    culprit: str = ""
    """The test that failed, is missing, or was running at the end, if there is one."""
    message: str = ""
    outside: frozenset[int] = frozenset()
    """Mutants reached by discovery, a fixture or a static initialiser."""
    static: frozenset[int] = frozenset()
    """More that Stryker calls static, though we know their test."""
    changed: str = ""
    """Process-wide state that is no longer as it was."""
    haunted: bool = False
    """Code of an earlier load context ran meanwhile, so nothing here can be believed."""
    unswitched: str | None = None
    """The file of a loaded copy of the mutated assembly that does not obey the switch."""
    pause: float = 0.0
    """The longest wait for a fixture after the first test began."""
    seconds: float = 0.0
    process: int = 0
    """Which of its host's processes answered."""
    first: bool = False
    """That process had run nothing before."""

    @property
    def passed(self) -> bool:
        return self.ending is Ending.PASSED and not self.haunted

    @property
    def failed(self) -> list[str]:
        return [name for name, ran in self.tests.items() if ran.failure is not None]

    def passes(self, test: str) -> bool:
        """Whether the run came to its end, and this test passed in it."""
        ran = self.tests.get(test, Ran(skipped=True))
        return self.ending in (Ending.PASSED, Ending.FAILED) and not ran.skipped and ran.failure is None

    def without(self, failed: Collection[str]) -> "Outcome":
        """As if these tests, which failed, had not been there."""
        if not failed:
            return self
        ending, tests, culprit, message = _ending(
            (), {name: self.tests[name] for name in self.tests if name not in failed}
        )
        return replace(self, ending=ending, tests=tests, culprit=culprit, message=message)


def parse(ask: Ask, answer: Mapping[str, Any]) -> Outcome:
    tests = {test["name"]: _ran(test) for test in answer["tests"]}
    return Outcome(
        *_ending([name for name in ask.tests or () if name not in ask.spared], tests),
        outside=frozenset(answer["outside"]),
        static=frozenset(answer["static"]),
        changed=answer["changed"] or "",
        haunted=answer["haunted"],
        unswitched=answer["unswitched"],
        pause=answer["pause"],
    )


def _ran(test: Mapping[str, Any]) -> Ran:
    paths = tuple(Path(frozenset(reached), tuple(rows)) for reached, rows in test["paths"])
    return Ran(test["seconds"], test["failure"], test["skipped"], paths, test["slowest"])


def _ending(wanted: Collection[str], tests: Mapping[str, Ran]) -> tuple[Ending, Mapping[str, Ran], str, str]:
    for name, ran in tests.items():
        if ran.failure is not None:
            return Ending.FAILED, tests, name, ran.failure
    for name in wanted:
        if name not in tests:
            return Ending.INCOMPLETE, tests, name, "it was asked for and did not run"
    return Ending.PASSED, tests, "", ""
