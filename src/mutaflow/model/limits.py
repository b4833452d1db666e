"""How long a test run may take, and how much memory it may hold. The limits are the same for every runner."""

import math
from dataclasses import dataclass, replace

GIB = 2**30
HOT_LOOP = 10_000
"""Code that runs this often in one process with no mutant is limited by time alone."""
SHARE_PAST_THE_ROUNDS = 0.2
"""A new process that is past its rounds still gets this share of the grace."""
_ROUNDS_A_SECOND = 100_000


@dataclass(frozen=True)
class Allowance:
    """A limit, worked out for one step of a run."""

    seconds: float
    memory: float = math.inf
    """Bytes, for each process."""
    rounds: float = math.inf
    """How often one place in the code may run, where a runner can count that and it is not usually in a hot loop."""
    of_silence: bool = False
    """The seconds count from the last sign of life, and not from the start."""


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
        return Allowance(seconds, 2 * GIB + 2 * usual_memory, self.grace * _ROUNDS_A_SECOND, self.of_silence)

    def times(self, scale: float) -> "Limit":
        return replace(self, grace=self.grace * scale, factor=self.factor * scale)


SHORT = Limit(1, 2)
"""For a warm process. A run that exceeds it decides nothing, and the mutant goes on to a new process."""
LONG = Limit(10, 3)
"""For a new process."""
