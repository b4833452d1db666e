"""How long a test may take and how much a host may hold, in terms that a loaded machine does not distort."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

GIB = 2**30
_IDLE_SHARE = 0.02
"""A process that got less of a core than this was waiting for something other than its turn."""
_LONGEST_LOOK = 1.0
"""A longer gap between two looks means that we were held up or suspended ourselves."""


@dataclass(frozen=True)
class Limits:
    """Each row of each test has a limit of its own, so a loop costs no more in a large suite than in a small one."""

    grace: float
    factor: float = 0.0
    memory: float = math.inf
    usual: Mapping[str, float] = field(default_factory=dict)
    """With no mutant, the longest time between two signs of life from each test; under "", from the set-up."""

    def seconds(self, test: str) -> float:
        return self.grace + self.factor * self.usual.get(test, 0.0)


def short(usual: Mapping[str, float], held: int) -> Limits:
    """For a warm host. Passing it decides nothing: it only sends the mutant to a new process."""
    return Limits(1, 2, GIB + 2 * held, usual)


def long(usual: Mapping[str, float], held: int) -> Limits:
    """For a new process. Stryker 5's own is 10 s and twice the tests' time, by the wall clock."""
    return Limits(10, 3, 2 * GIB + 4 * held, usual)


def charge(wall: float, cpu: float) -> float:
    """What counts of the time between two looks: computing, sleeping and deadlock do, waiting for a core does not."""
    wall = min(wall, _LONGEST_LOOK)
    return wall if cpu < _IDLE_SHARE * wall else min(cpu, wall)
