"""How far the work on one file has come, and what to ask for next."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from mutaflow.improve.candidates import Rejection
from mutaflow.improve.options import ImproveOptions
from mutaflow.improve.worklist import Item

MOST_MUTANTS = 30
"""In one question."""


@dataclass(frozen=True)
class Progress:
    stamps: tuple[str, ...] = ()
    """It holds while one of these does."""
    rounds: int = 0
    idle: int = 0
    """The latest rounds that gained nothing."""
    past_basic: bool = False
    resisted: bool = False
    asked: Mapping[str, int] = field(default_factory=dict)
    """How often each mutant was shown."""
    feedback: tuple[Rejection, ...] = ()
    equivalent: Mapping[str, str] = field(default_factory=dict)
    """The model's reasons for thinking that no test can kill these."""

    def wanted(
        self, survivors: Sequence[Item], comes_first: Callable[[Item], bool], options: ImproveOptions
    ) -> list[Item]:
        """None once the file's turn is over. Those that were shown least go first, and else the order stays."""
        if self.resisted or self.rounds >= options.rounds:
            return []
        first = [] if self.past_basic else list(filter(comes_first, survivors))
        chosen = first or [each for each in survivors if not comes_first(each)]
        return sorted(chosen, key=lambda each: self.asked.get(each.id, 0))[:MOST_MUTANTS]

    def after(self, shown: Sequence[Item], *, basic: bool, gained: bool, patience: int) -> "Progress":
        asked = {**self.asked, **{each.id: self.asked.get(each.id, 0) + 1 for each in shown}}
        done = replace(self, rounds=self.rounds + 1, idle=0 if gained else self.idle + 1, asked=asked)
        if done.idle <= patience:
            return done
        return replace(done, idle=0, past_basic=True) if basic else replace(done, resisted=True)
