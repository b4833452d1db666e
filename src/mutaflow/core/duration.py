"""Says early how long a long run will take, from the pace of its first verdicts.

Those are a sample from all of the target's files, as `sampling.py` orders them.
Every command loads this module, so it imports the rest of the core late.
"""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from mutaflow.languages import engine_for
from mutaflow.model.config import Target
from mutaflow.model.events import (
    DurationForeseen,
    Event,
    Listener,
    MutantDecided,
    MutantsSelected,
    Phase,
    PhaseBegan,
)
from mutaflow.model.mutants import Mutant
from mutaflow.system.run import Run

OPENING_SAMPLE = 40
"""How many verdicts tell the pace."""
_LONGEST_WAIT = 60
"""The seconds of testing after which fewer verdicts have to do."""
_FEWEST_VERDICTS = 5
_LONG = 120
"""The seconds from which a run is worth a word about its time."""


@dataclass
class _Testing:
    start_up: float
    began: float
    total: int
    decided: set[Mutant] = field(default_factory=set)


class Timekeeper:
    """A listener that hands every event on, and adds a `DurationForeseen` for a long target."""

    def __init__(self, listener: Listener, clock: Callable[[], float] = time.monotonic) -> None:
        self._listener = listener
        self._clock = clock
        self._started: dict[str, float] = {}
        self._testing: dict[str, _Testing] = {}
        """The targets whose pace is not known yet."""
        self._expected = threading.local()

    @contextmanager
    def expecting(self, run: Run, targets: Iterable[Target]) -> Iterator[None]:
        """Makes the forecasts in this block take in these targets, which the command tests too."""
        self._expected.work = run, targets
        try:
            yield
        finally:
            del self._expected.work

    def __call__(self, event: Event) -> None:
        self._listener(event)
        if isinstance(event, PhaseBegan) and event.phase is Phase.DISCOVERING:
            self._started[event.target] = self._clock()
        elif isinstance(event, MutantsSelected):
            now = self._clock()
            start_up = now - self._started.get(event.target, now)
            self._testing[event.target] = _Testing(start_up, now, event.selected)
        elif isinstance(event, MutantDecided) and (testing := self._testing.get(event.target)):
            testing.decided.add(event.mutant)
            self._foresee_if_due(event.target, testing)

    def _foresee_if_due(self, target: str, testing: _Testing) -> None:
        done, spent = len(testing.decided), self._clock() - testing.began
        has_waited = spent >= _LONGEST_WAIT and done >= _FEWEST_VERDICTS
        if done < min(OPENING_SAMPLE, testing.total) and not has_waited:
            return
        del self._testing[target]
        whole = spent / done * testing.total
        later = [testing.start_up + whole * size for size in self._sizes_to_come(target)]
        if whole - spent + sum(later) >= _LONG:
            self._listener(DurationForeseen(target, whole - spent, len(later), sum(later)))

    def _sizes_to_come(self, current: str) -> list[float]:
        """The size of each expected target that was never tested, as a multiple of this one's."""
        from mutaflow.core.ledger import Ledger

        if not hasattr(self._expected, "work"):
            return []
        run, targets = self._expected.work
        sizes = {}
        for target in dict.fromkeys(targets):
            is_to_come = target.name not in self._started
            if target.name == current or (is_to_come and not Ledger(run, target.name).holds_anything()):
                sizes[target.name] = size_of(run, target)
        own = sizes.pop(current, 0)
        return [size / own for size in sizes.values()] if own else []


def size_of(run: Run, target: Target) -> int:
    """The bytes of a target's sources, as far as they can be told without its engine."""
    return sum(map(run.tree.size, engine_for(target.engine).likely_sources(run.tree, target)))
