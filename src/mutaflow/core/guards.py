"""Results that are false on their face."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from mutaflow.core.snapshot import Key, Record
from mutaflow.model.config import Target
from mutaflow.model.errors import Untrusted
from mutaflow.model.mutants import TESTED, Mutant, Status, Verdict
from mutaflow.system import globs
from mutaflow.system.files import make_ignored_folder, read_record, write_atomically
from mutaflow.system.run import Run

_FLOOD = 0.9
_FEWEST_FOR_A_FLOOD = 10


def require_sources(target: Target, sources: Sequence[str], files: Collection[str]) -> None:
    """`files` is the whole tree: a glob may name files that `exclude` then takes away, but it must name some."""
    for pattern in target.mutate:
        if not pattern.startswith("!") and not globs.matching(files, [pattern]):
            raise Untrusted(
                f'the glob "{pattern}" of target "{target.name}" selects no file, so the score would leave code out',
                "Correct it or remove it. Globs start at the folder of pipeline.yaml, and are case-sensitive.",
            )
    if not sources:
        raise Untrusted(
            f'target "{target.name}" has no file to mutate, so it has no score',
            "Check its `mutate` and `exclude`, and `mutate` in its Stryker config. Git-ignored files are not mutated.",
        )


def require_live_mutants(target: Target, records: Sequence[Record]) -> None:
    """Of any mutants that there are, some must be neither switched off nor lost to the compiler.

    A project of interfaces has none. That is refused by the report, if no other target has a score.
    """
    wanted = [each for each in records if each.status is not Status.IGNORED]
    if records and not wanted:
        reasons = dict.fromkeys(each.verdict.reason for each in records if each.verdict)
        raise Untrusted(
            f'target "{target.name}" has only ignored mutants, so it has no score',
            "Check its `mutate` and `exclude`, what its Stryker config ignores, and `Stryker disable` comments.",
            list(reasons)[:3],
        )
    lost = [each for each in wanted if each.status is Status.COMPILE_ERROR]
    if len(lost) >= max(_FEWEST_FOR_A_FLOOD, _FLOOD * len(wanted)):
        raise Untrusted(
            f'{len(lost)} of the {len(wanted)} mutants of "{target.name}" do not compile, so a score would say little',
            "The engine probably cannot compile this code at all. Read its log in StrykerOutput/logs, and update the "
            "engine or `exclude` the files.",
            describe(lost),
        )


def require_tested_survivors(target: Target, records: Sequence[Record]) -> None:
    if untested := [
        each
        for each in records
        if each.verdict and each.verdict.status is Status.SURVIVED and each.verdict.tests_run == 0
    ]:
        raise Untrusted(
            f'{len(untested)} mutants of "{target.name}" were reported as survivors, though no test ran against them',
            "The runner lost its tests, as when a mutant breaks the loading of a test file. Update the engine.",
            describe(untested),
        )


def require_answers(target: Target, unanswered: Sequence[Record]) -> None:
    if unanswered:
        raise Untrusted(
            f'the engine left {len(unanswered)} mutants of "{target.name}" without a verdict',
            "It probably stopped early. Read its log in StrykerOutput/logs, and run the command again.",
            describe(unanswered),
        )


def describe(records: Sequence[Record]) -> list[str]:
    """A few of them, as evidence."""
    lines = []
    for each in records[:3]:
        why = each.verdict.reason.strip().partition("\n")[0][:160] if each.verdict else ""
        lines.append(f"{place(each.mutant)} {each.mutant.mutator} {why}".rstrip())
    return lines


def place(mutant: Mutant) -> str:
    return f"{mutant.file}:{mutant.location.start.line}:{mutant.location.start.column}"


# Results that weak or blunt tests could truly give, and a broken runner would too. Only a canary can tell which.


_FEWEST = 4
"""Fewer like verdicts than this are no pattern."""


@dataclass(frozen=True)
class Doubt:
    kind: str
    """Each kind is asked about once in a run."""
    what: str
    witnesses: Sequence[Record]
    """The mutants in doubt. Canaries go into their functions."""


def doubts(records: Sequence[Record], fresh: Collection[Key]) -> list[Doubt]:
    """Judges all the verdicts, as a few alone prove nothing, but raises only doubts that touch a `fresh` one."""
    tested = [(each, each.verdict) for each in records if each.verdict and each.verdict.status in TESTED]
    found = [*_nothing_dies(tested), *_floods(tested)]
    return [doubt for doubt in found if any(each.key in fresh for each in doubt.witnesses)]


def _nothing_dies(tested: Sequence[tuple[Record, Verdict]]) -> Iterator[Doubt]:
    if tested and all(verdict.status is Status.SURVIVED for _, verdict in tested):
        yield Doubt("dead switch", f"all {len(tested)} tested mutants survived", [each for each, _ in tested])


def _floods(tested: Sequence[tuple[Record, Verdict]]) -> Iterator[Doubt]:
    timeouts = [record for record, verdict in tested if verdict.status is Status.TIMEOUT]
    if len(timeouts) > len(tested) / 2 and (len(timeouts) >= _FEWEST or len(timeouts) == len(tested)):
        yield Doubt("timeouts", f"{len(timeouts)} of {len(tested)} tested mutants timed out", timeouts)


# When each guard last passed on a target, and what it saw, for the overview to tell.


_VERSION = 1


@dataclass(frozen=True)
class Pass:
    seen: str
    at: datetime


@dataclass(frozen=True)
class _Record:
    version: int
    guards: dict[str, Pass]


def passed(run: Run, target: str, guard: str, seen: str) -> None:
    with run.lock(("guards passed", target)):
        guards = passes(run, target) | {guard: Pass(seen, datetime.now(UTC))}
        make_ignored_folder(run.state)
        write_atomically(_path_of_passes(run, target), msgspec.json.encode(_Record(_VERSION, guards)))
        in_this_run(run, target).add(guard)


def passes(run: Run, target: str) -> dict[str, Pass]:
    record = read_record(_path_of_passes(run, target), _Record)
    return record.guards if record and record.version == _VERSION else {}


def in_this_run(run: Run, target: str) -> set[str]:
    return run.once(("guards passed", target), set)


def _path_of_passes(run: Run, target: str) -> Path:
    return run.state / "guards" / f"{target}.json"
