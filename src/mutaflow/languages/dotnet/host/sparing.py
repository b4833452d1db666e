"""Spares the survey those tests that no edit reaches: their coverage is the ledger's, their times the last survey's."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from mutaflow.languages.dotnet.bench import Bench
from mutaflow.languages.dotnet.host import wire
from mutaflow.languages.dotnet.host.inventory import key
from mutaflow.languages.dotnet.host.survey import Survey
from mutaflow.languages.protocol import Job, Recalled
from mutaflow.model.mutants import Inventory
from mutaflow.system.files import read_record, write_atomically

WORTH_SECONDS = 3.0
"""Quicker tests all run: that costs little, and shows more than the ledger can."""


@dataclass(frozen=True)
class Sparing:
    recalled: Recalled = field(default_factory=Recalled)
    timed: Mapping[str, Survey] = field(default_factory=dict)
    """Each suite's last survey, without its coverage."""

    def tests(self, suite: str) -> dict[str, wire.Ran]:
        known = self.timed[suite].tests if suite in self.timed else {}
        return {name: ran for name, ran in known.items() if key(suite, name) in self.recalled.tests}

    def completed(self, suite: str, partial: Survey) -> Survey:
        """With the spared tests put back in their places."""
        if not (spared := self.tests(suite)):
            return partial
        before, coverage = self.timed[suite], self.recalled.coverage
        reached: dict[str, set[int]] = defaultdict(set)
        for mutant, covered in coverage.items():
            for test in covered.tests:
                reached[test].add(int(mutant))
        tests = {
            name: replace(ran, paths=(wire.Path(frozenset(reached[key(suite, name)]), ()),))
            for name, ran in spared.items()
        }
        theirs = frozenset[int]().union(*(ran.reached for ran in tests.values()))
        tests |= partial.tests
        return Survey(
            {name: tests[name] for name in (*before.tests, *tests) if name in tests},
            max(before.set_up, partial.set_up),
            max(before.pause, partial.pause),
            partial.once | {mutant for mutant in theirs if coverage[str(mutant)].every_test},
            partial.static | {mutant for mutant in theirs if coverage[str(mutant)].static},
            max(before.held, partial.held),
        )

    def leaves_doubt(self, inventory: Inventory) -> bool:
        """Code that ran once for all tests was not seen to: a spared test, or its fixture, may run it now."""
        before = self.recalled.coverage
        lost = (each for each in inventory.mutants if each.mutant.id in before and not each.coverage.every_test)
        return any(before[each.mutant.id].every_test for each in lost)


class _Times(NamedTuple):
    """What is stored of a survey."""

    set_up: float
    pause: float
    held: int
    tests: list[tuple[str, float, float]]
    """Each one's name, its seconds, and those of its slowest row."""

    @classmethod
    def of(cls, survey: Survey) -> "_Times":
        tests = [(name, ran.seconds, ran.slowest) for name, ran in survey.tests.items()]
        return cls(survey.set_up, survey.pause, survey.held, tests)

    def survey(self) -> Survey:
        tests = {name: wire.Ran(seconds, slowest=slowest) for name, seconds, slowest in self.tests}
        return Survey(tests, self.set_up, self.pause, held=self.held)


def plan(job: Job, bench: Bench) -> Sparing:
    timed = _load(_file(bench))
    if not job.recall or sum(each.seconds for each in timed.values()) < WORTH_SECONDS:
        return Sparing()
    sparing = Sparing(job.recall(bench.mutants), timed)
    saved = [ran.seconds for suite in timed for ran in sparing.tests(suite).values()]
    return sparing if saved and sum(saved) >= WORTH_SECONDS else Sparing()


def save_times(bench: Bench, surveys: Mapping[str, Survey]) -> None:
    write_atomically(_file(bench), json.dumps({suite: _Times.of(survey) for suite, survey in surveys.items()}))


def _load(file: Path) -> dict[str, Survey]:
    saved = read_record(file, dict[str, _Times]) or {}
    return {suite: times.survey() for suite, times in saved.items()}


def _file(bench: Bench) -> Path:
    return bench.workspace.private / "times-v1.json"
