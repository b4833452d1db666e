"""All the guards over one target's verdicts, asked while they arrive and again at the end."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from mutaflow.core.guards import canaries, record, refusals, sites
from mutaflow.core.guards.doubts import Doubt, doubts
from mutaflow.core.reuse.snapshot import Key, Record
from mutaflow.core.reuse.survey import Survey
from mutaflow.model.errors import Untrusted
from mutaflow.model.text import counted
from mutaflow.system.console import say, warn
from mutaflow.system.run import Run

_FIRST_LOOK = 32


@dataclass
class Watch:
    run: Run
    survey: Survey
    _next_look: int = _FIRST_LOOK
    _cleared: set[str] = field(default_factory=set)

    def is_due(self, arrived: int) -> bool:
        """Often at first, when stopping saves most, and ever more rarely, so that watching costs nothing."""
        due = arrived >= self._next_look
        if due:
            self._next_look *= 4
        return due

    def look(self, records: Sequence[Record], fresh: Collection[Key], *, finished: bool) -> None:
        refusals.require_tested_survivors(self.survey.target, records)
        for doubt in doubts(records, fresh):
            premature = not finished and len(doubt.witnesses) < len(fresh) / 2
            if doubt.kind not in self._cleared and not premature:
                self._settle(doubt)
                self._cleared.add(doubt.kind)
        if finished and fresh:
            self._passed("Evidence", f"{counted(len(fresh), 'new verdict')}, none missing, and no survivor untested")
            self._passed("Patterns", "checked for a dead switch and a flood of timeouts")

    def _passed(self, guard: str, seen: str) -> None:
        record.passed(self.run, self.survey.target.name, guard, seen)

    def _settle(self, doubt: Doubt) -> None:
        name = self.survey.target.name
        say(f"{name}: {doubt.what}; checking with canaries")
        if canaries.prove(self.run, self.survey, sites.around(self.survey, doubt.witnesses), doubt.what):
            say(f"{name}: the canaries gave their known answers, so that is true")
            self._passed("Canaries", f"{doubt.what}, but they gave their known answers")
        elif any(each.coverage.tests or each.coverage.static for each in doubt.witnesses):
            warn(
                f"{name}: no canary could be planted among those mutants; coverage shows that the tests run their code"
            )
        else:
            raise Untrusted(
                f'in "{name}" {doubt.what}, and neither coverage nor a canary shows that the runner works',
                "Use a test runner that reports coverage, and make the tests use the project's sources.",
                refusals.describe(doubt.witnesses),
            )
