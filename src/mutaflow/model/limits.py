"""How long a test run may take, and how much memory it may hold, for every runner alike."""

import math
from dataclasses import dataclass, replace

GIB = 2**30
HOT_LOOP = 10_000
"""The rounds with no mutant from which code is a hot loop. Only time limits such code."""
SHARE_PAST_THE_ROUNDS = 0.2
"""The share of the grace that a new process still gets when it is past its rounds."""
_ROUNDS_A_SECOND = 100_000


@dataclass(frozen=True)
class Allowance:
    """A limit, worked out for one step of a run."""

    seconds: float
    memory: float = math.inf
    """The bytes that each process may hold."""
    rounds: float = math.inf
    """How often one place in the code may run, if a runner can count that and it is no hot loop."""
    of_silence: bool = False
    """Whether the seconds count from the last sign of life, and not from the start."""


@dataclass(frozen=True)
class Limit:
    """A limit in terms of what the tests need with no mutant."""

    grace: float
    factor: float = 0.0
    of_silence: bool = False

    def allowance(self, usual_seconds: float = 0.0, usual_memory: int = 0) -> Allowance:
        """What a step may take, given what it takes with no mutant.

        A step is one test if the runner sees each test start, and otherwise the whole run.
        """
        seconds = self.grace + self.factor * usual_seconds
        memory, rounds = 2 * GIB + 2 * usual_memory, self.grace * _ROUNDS_A_SECOND
        return Allowance(seconds, memory, rounds, self.of_silence)

    def times(self, scale: float) -> "Limit":
        return replace(self, grace=self.grace * scale, factor=self.factor * scale)


SHORT = Limit(1, 2)
"""The limit for a warm process. To exceed it decides nothing: the mutant gets a new process."""
LONG = Limit(10, 3)
"""The limit for a new process."""
