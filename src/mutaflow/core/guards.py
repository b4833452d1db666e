"""The guards: checks that a target's verdicts can be trusted, whatever the engine.

An integrity error is a result that is false on its face, and it is refused at once.
An anomaly is a result that weak tests could truly give, and that a broken runner would give too.
Only a canary can tell which, so the guards just name it, and their caller runs `canaries.py`.
The checks that read an engine's own output live with that engine.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import Enum, auto

from mutaflow.core.snapshot import Key, Record
from mutaflow.core.target_model import TargetModel
from mutaflow.model.config import Target
from mutaflow.model.errors import RunFailed, Untrusted
from mutaflow.model.events import RedFlagRaised
from mutaflow.model.mutants import TESTED, Status, Test
from mutaflow.model.text import counted
from mutaflow.system import globs, lock, store
from mutaflow.system.files import make_ignored_folder
from mutaflow.system.run import Run, until_refresh

_SHARE_FOR_A_FLOOD = 0.9
_FEWEST_COMPILE_ERRORS = 10
_FEWEST_TIMEOUTS = 4
_FIRST_LOOK = 32
_MOST_EVIDENCE = 3
_MOST_WITNESSES = 3
_PASSES_FORMAT = 1

# Integrity errors


def require_sources(model: TargetModel) -> None:
    """Each glob of `mutate` must name a file, and some file must be left after `exclude`."""
    target = model.target
    for pattern in target.mutate:
        if not pattern.startswith("!") and not globs.matching(model.tree.files, [pattern]):
            raise Untrusted(
                f'the glob "{pattern}" of target "{target.name}" selects no file, so the score would leave code out',
                "Correct it or remove it. Globs start at the folder of pipeline.yaml, and are case-sensitive.",
            )
    if not model.layout.sources:
        raise Untrusted(
            f'target "{target.name}" has no file to mutate, so it has no score',
            "Check its `mutate` and `exclude`, and `mutate` in its Stryker config. Git-ignored files are not mutated.",
        )


def require_live_mutants(target: Target, records: Sequence[Record]) -> None:
    """If there are mutants, some must be neither switched off nor lost to the compiler.

    A project of interfaces has none. The report refuses that, if no other target has a score.
    """
    wanted = [record for record in records if record.status is not Status.IGNORED]
    if records and not wanted:
        reasons = dict.fromkeys(record.verdict.reason for record in records if record.verdict)
        raise Untrusted(
            f'target "{target.name}" has only ignored mutants, so it has no score',
            "Check its `mutate` and `exclude`, what its Stryker config ignores, and `Stryker disable` comments.",
            list(reasons)[:_MOST_EVIDENCE],
        )
    lost = [record for record in wanted if record.status is Status.COMPILE_ERROR]
    if len(lost) >= max(_FEWEST_COMPILE_ERRORS, _SHARE_FOR_A_FLOOD * len(wanted)):
        raise Untrusted(
            f'{len(lost)} of the {len(wanted)} mutants of "{target.name}" do not compile, so a score would say little',
            "The engine probably cannot compile this code at all. "
            "Read its log in StrykerOutput/logs, and update the engine or `exclude` the files.",
            evidence_of(lost),
        )


def require_tested_survivors(target: Target, records: Sequence[Record]) -> None:
    survivors = (record for record in records if record.status is Status.SURVIVED)
    untested = [record for record in survivors if record.verdict and record.verdict.tests_run == 0]
    if untested:
        raise Untrusted(
            f'{len(untested)} mutants of "{target.name}" were reported as survivors, though no test ran against them',
            "The runner lost its tests, as when a mutant breaks the loading of a test file. Update the engine.",
            evidence_of(untested),
        )


def require_answers(target: Target, unanswered: Sequence[Record]) -> None:
    if unanswered:
        raise Untrusted(
            f'the engine left {len(unanswered)} mutants of "{target.name}" without a verdict',
            "It probably stopped early. Read its log in StrykerOutput/logs, and run the command again.",
            evidence_of(unanswered),
        )


def evidence_of(records: Sequence[Record]) -> list[str]:
    """A line for each of the first few mutants."""
    lines = []
    for record in records[:_MOST_EVIDENCE]:
        reason = record.verdict.reason if record.verdict else ""
        why = reason.strip().partition("\n")[0][:160]
        lines.append(f"{record.mutant.place} {record.mutant.mutator} {why}".rstrip())
    return lines


# Anomalies


class Pattern(Enum):
    NOTHING_DIES = auto()
    MOST_TIME_OUT = auto()


@dataclass(frozen=True)
class Anomaly:
    pattern: Pattern
    what: str
    sample: Sequence[Record]
    """The mutants that show it. Canaries go into their functions."""


def anomaly_among(records: Sequence[Record]) -> Anomaly | None:
    tested = [record for record in records if record.status in TESTED]
    if tested and all(record.status is Status.SURVIVED for record in tested):
        return Anomaly(Pattern.NOTHING_DIES, f"all {len(tested)} tested mutants survived", tested)

    timeouts = [record for record in tested if record.status is Status.TIMEOUT]
    are_enough = len(timeouts) >= _FEWEST_TIMEOUTS or len(timeouts) == len(tested)
    if len(timeouts) > len(tested) / 2 and are_enough:
        what = f"{len(timeouts)} of {len(tested)} tested mutants timed out"
        return Anomaly(Pattern.MOST_TIME_OUT, what, timeouts)
    return None


def witnesses(records: Sequence[Record], fresh: Collection[Key], tests: Mapping[str, Test]) -> list[Record]:
    """If nothing has died, a few untested mutants whose death would show what a canary's does.

    Each lies in the file of a survivor, and is run only by classes or files of tests that run that survivor.
    Those that most tests run come first.
    """
    anomaly = anomaly_among(records)
    if not anomaly or anomaly.pattern is not Pattern.NOTHING_DIES:
        return []

    def groups_of(record: Record) -> set[str]:
        return {tests[key].group or tests[key].file or key for key in record.coverage.tests}

    running: dict[str, set[str]] = defaultdict(set)
    for survivor in anomaly.sample:
        if survivor.key in fresh:
            running[survivor.mutant.file] |= groups_of(survivor)
    untested = (record for record in records if not record.verdict and not record.coverage.every_test)
    alike = [record for record in untested if record.coverage and groups_of(record) <= running[record.mutant.file]]
    return sorted(alike, key=lambda record: -len(record.coverage.tests))[:_MOST_WITNESSES]


@dataclass
class Watch:
    """The guards over one run of a target. They look as verdicts arrive, and again at the end."""

    target: Target
    _next_look: int = _FIRST_LOOK
    _named: set[Pattern] = field(default_factory=set)

    def is_due(self, arrived: int) -> bool:
        """They look often at first, when stopping saves most, and then ever more rarely."""
        if arrived < self._next_look:
            return False
        self._next_look *= 4
        return True

    def look(
        self,
        records: Sequence[Record],
        fresh: Collection[Key],
        *,
        is_final: bool,
    ) -> Anomaly | None:
        """Raises for an integrity error, and gives an anomaly that it has not named before.

        It judges all the verdicts, as a few alone prove nothing. But an anomaly counts only if it
        touches a `fresh` one, which no guard has seen yet.
        """
        require_tested_survivors(self.target, records)
        anomaly = anomaly_among(records)
        if not anomaly or anomaly.pattern in self._named:
            return None
        if not any(record.key in fresh for record in anomaly.sample):
            return None
        if not is_final and len(anomaly.sample) < len(fresh) / 2:
            return None
        self._named.add(anomaly.pattern)
        return anomaly


# Red flags


@contextmanager
def flagging(run: Run, target: Target) -> Iterator[None]:
    """Raises a red flag at once for a failure, since other targets may go on for long.

    If an ignored file may yet mend the failure, the flag waits for `release_flag`.
    """
    try:
        yield
    except (Untrusted, RunFailed) as failure:
        flag = RedFlagRaised(failure.what, target.name)
        if isinstance(failure, RunFailed) and run.tree.lacks_ignored_files and not run.parent:
            _held_flags(run)[failure] = flag
        else:
            run.emit(flag)
        raise


def release_flag(run: Run, failure: Exception) -> None:
    if flag := _held_flags(run).pop(failure, None):
        run.emit(flag)


@until_refresh
def _held_flags(run: Run) -> dict[Exception, RedFlagRaised]:
    return {}


# When each guard last passed, for the overview to tell


@dataclass(frozen=True)
class GuardPass:
    seen: str
    at: datetime


@dataclass(frozen=True)
class _StoredPasses:
    guards: dict[str, GuardPass]


def note_final_look(run: Run, target: str, fresh: int) -> None:
    seen = f"{counted(fresh, 'new verdict')}, none missing, and no survivor untested"
    note_pass(run, target, "Evidence", seen)
    note_pass(run, target, "Patterns", "checked whether all mutants survive, or most time out")


def note_pass(run: Run, target: str, guard: str, seen: str) -> None:
    record = _stored_passes(run, target)
    with lock.for_threads(record.path):
        guards = passes(run, target) | {guard: GuardPass(seen, datetime.now(UTC))}
        make_ignored_folder(run.state)
        record.save(_StoredPasses(guards))
        passed_in_this_run(run, target).add(guard)


def passes(run: Run, target: str) -> dict[str, GuardPass]:
    stored = _stored_passes(run, target).load()
    return stored.guards if stored else {}


@until_refresh
def passed_in_this_run(run: Run, target: str) -> set[str]:
    return set()


def _stored_passes(run: Run, target: str) -> store.CachedRecord[_StoredPasses]:
    path = run.state / "guards" / f"{target}.json"
    return store.CachedRecord(path, _StoredPasses, _PASSES_FORMAT)
