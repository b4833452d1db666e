"""What `mutaflow tests` finds: for each test, whether it checks anything."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum


class Worth(StrEnum):
    KILLS = "Kills"
    KILLS_BY_THROWING = "KillsByThrowing"
    """It fails only where a source throws, and passes with some other mutant."""
    KILLS_NOTHING = "KillsNothing"
    REACHES_NOTHING = "ReachesNothing"
    ONLY_INSPECTS = "OnlyInspects"
    """It looks at the compiled code, as a test of the public API does, and runs none."""
    UNKNOWN = "Unknown"


@dataclass(frozen=True)
class JudgedTest:
    target: str
    name: str
    file: str | None
    line: int | None
    worth: Worth
    reaches: int = 0
    kills: int = 0
    is_counted: bool = True
    """False if it may kill more than `kills` says."""
    misses: str = ""
    """For one that fails no check, the place and the change of a mutant that it passes with."""


@dataclass(frozen=True)
class JudgedTests:
    tests: Sequence[JudgedTest]
    """They are in the order of their files and lines."""
    warnings: Sequence[str] = ()
    """What could not be looked at."""

    def of(self, worth: Worth) -> list[JudgedTest]:
        return [test for test in self.tests if test.worth is worth]
