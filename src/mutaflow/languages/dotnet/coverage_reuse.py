"""Spares the warm host's dry run the classes that no edit reaches.

Their coverage is the ledger's, and their times are the last dry run's.
"""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from mutaflow.languages.dotnet.dry_run import DryRunResult
from mutaflow.languages.dotnet.runners.results import TestResult, Usual
from mutaflow.languages.protocol import BuiltInJob, Job, KnownCoverage
from mutaflow.languages.runner import key_of
from mutaflow.model.mutants import Discovery
from mutaflow.system.files import digest, read_record, write_atomically
from mutaflow.system.workspace import Workspace

WORTH_SECONDS = 3.0
"""Quicker tests all run: that costs little, and shows more than the ledger can."""


@dataclass(frozen=True)
class DryRunTimes:
    """What is stored of an assembly's dry run."""

    tests: list[tuple[str, str, float]]
    """Each one's name, class and seconds."""
    seconds: float
    memory: int
    steps: dict[str, float]
    not_reloading: list[str]

    @classmethod
    def of(cls, findings: DryRunResult) -> "DryRunTimes":
        tests = [(name, test.class_name, test.seconds) for name, test in findings.tests.items()]
        usual = findings.usual
        return cls(tests, usual.seconds, usual.memory, dict(usual.steps), sorted(findings.not_reloading))


@dataclass(frozen=True)
class CoverageReuse:
    known: KnownCoverage = field(default_factory=KnownCoverage)
    times: Mapping[str, DryRunTimes] = field(default_factory=dict)
    """By assembly."""

    def spared(self, assembly: str) -> dict[str, TestResult]:
        """The tests of each class that has no affected test. A class runs whole or not at all."""
        timed = self.times[assembly].tests if assembly in self.times else []
        affected = {owner for name, owner, _ in timed if key_of(assembly, name) not in self.known.tests}
        return {name: TestResult(owner, seconds) for name, owner, seconds in timed if owner not in affected}

    def completed(self, assembly: str, partial: DryRunResult) -> DryRunResult:
        """The findings, with the spared tests put back in their places."""
        if not (spared := self.spared(assembly)):
            return partial
        before, coverage = self.times[assembly], self.known.coverage
        reached: dict[str, set[int]] = defaultdict(set)
        for mutant, covered in coverage.items():
            for key in covered.tests:
                reached[key].add(int(mutant))
        tests = {
            name: replace(test, reached=frozenset(reached[key_of(assembly, name)])) for name, test in spared.items()
        }
        theirs = frozenset[int]().union(*(test.reached for test in tests.values()))
        tests |= partial.tests
        order = [*(name for name, _, _ in before.tests), *tests]
        usual = partial.usual
        steps = {name: max(before.steps.get(name, 0.0), usual.steps.get(name, 0.0)) for name in ("", *tests)}
        return replace(
            partial,
            tests={name: tests[name] for name in order if name in tests},
            usual=Usual(max(before.seconds, usual.seconds), max(before.memory, usual.memory), steps),
            once=partial.once | {mutant for mutant in theirs if coverage[str(mutant)].every_test},
            static=partial.static | {mutant for mutant in theirs if coverage[str(mutant)].static},
            reached_by={},
            not_reloading=partial.not_reloading
            | {test.class_name for test in spared.values()}.intersection(before.not_reloading),
        )

    def lost_shared_coverage(self, inventory: Discovery) -> bool:
        """Whether code that ran once for all tests was not seen to. A spared test, or its fixture, may run it now."""
        before = self.known.coverage
        lost = (listed.mutant.id for listed in inventory.mutants if not listed.coverage.every_test)
        return any(before[mutant].every_test for mutant in lost if mutant in before)


def is_worthwhile(job: Job, space: Workspace) -> bool:
    """Whether the last dry run was slow enough for the ledger's coverage to be worth working out."""
    tests = (test for times in _times(job, space).values() for test in times.tests)
    return sum(seconds for _, _, seconds in tests) >= WORTH_SECONDS


def plan(job: Job, space: Workspace, known: KnownCoverage) -> CoverageReuse:
    times = _times(job, space)
    reuse = CoverageReuse(known, times)
    saved = [test.seconds for assembly in times for test in reuse.spared(assembly).values()]
    return reuse if saved and sum(saved) >= WORTH_SECONDS else CoverageReuse()


def save_times(job: Job, space: Workspace, findings: Mapping[str, DryRunResult]) -> None:
    """Only the assemblies that are given here can be spared later."""
    if isinstance(job, BuiltInJob):
        write_atomically(
            _file(space, job), json.dumps({name: asdict(DryRunTimes.of(found)) for name, found in findings.items()})
        )


def _times(job: Job, space: Workspace) -> dict[str, DryRunTimes]:
    stored = read_record(_file(space, job), dict[str, DryRunTimes]) if isinstance(job, BuiltInJob) else None
    return stored or {}


def _file(space: Workspace, job: Job) -> Path:
    return space.private / f"times-{digest(job.target.name)[:8]}.json"
