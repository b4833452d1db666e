"""A session on Stryker's own runner. What that runner cannot be trusted with is replayed in new processes."""

import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from itertools import zip_longest
from typing import TypeVar

from mutaflow.languages.dotnet import first_round, guards, layout, listing, memos
from mutaflow.languages.dotnet.invocation import Invoked
from mutaflow.languages.dotnet.report import PENDING
from mutaflow.languages.dotnet.setting import Setting
from mutaflow.model.mutants import TESTED, Inventory, Mutant, Status, Trial, Verdict
from mutaflow.model.text import Span

T = TypeVar("T")

_WORTH_A_SECOND_ROUND = 12
"""Fewer mutants than this are replayed in less time than Stryker takes to start."""
_KILLS_TO_REPEAT = 8
"""At least so many of Stryker's kills are replayed, and one in twenty of a larger number."""


class StockSession:
    def __init__(self, setting: Setting) -> None:
        self._setting = setting
        self._hunts_flakes = not setting.job.carriers  # the built-in mutants' session does, over the same tests
        first = first_round.play(setting)
        self._judge, self._ambiguous = first.judge, first.ambiguous
        self._keys, tests = first.judge.runner.tests(first.invoked.report.tests)
        entries = listing.entries_of(first.invoked.report, setting.job, setting.scope)
        coverage = [listing.coverage_of(entry, self._keys, ambiguous=first.ambiguous) for entry in entries]
        self._covering = {entry.mutant: each.tests for entry, each in zip(entries, coverage, strict=True)}
        if not setting.job.carriers and setting.config.get("coverage-analysis") != "perTestInIsolation":
            coverage = memos.widened(layout.program(setting.run, setting.job.target), tests.values(), entries, coverage)
        self.inventory = Inventory(tuple(listing.filter_blocks(list(map(listing.listed, entries, coverage)))), tests)
        self._spans = {entry.mutant: entry.span for entry in entries}
        self._said: dict[Mutant, Verdict] = {}
        self._take(first.invoked)

    def test(self, trials: Sequence[Trial]) -> Iterator[tuple[Mutant, Verdict]]:
        self._second_round([trial.mutant for trial in trials if trial.mutant not in self._said])
        asked = {trial.mutant for trial in trials}
        standing = {mutant: verdict for mutant, verdict in self._said.items() if mutant in asked and _stands(verdict)}
        for mutant, verdict in self._replayed([trial for trial in trials if trial.mutant not in standing]):
            if verdict.status is Status.KILLED and self._hunts_flakes:
                self._judge.require_steady_tests()
            yield mutant, verdict
        by_chance = self._chance_kills(standing) if self._hunts_flakes else set()
        yield from ((mutant, verdict) for mutant, verdict in standing.items() if mutant not in by_chance)
        yield from self.confirm([trial for trial in trials if trial.mutant in by_chance])

    def confirm(self, trials: Sequence[Trial]) -> Iterator[tuple[Mutant, Verdict]]:
        for mutant, verdict in self._in_parallel(self._judge.verdict, [trial.mutant for trial in trials]):
            before = self._said.get(mutant)
            if before and before.status is Status.KILLED and verdict.status is Status.SURVIVED:
                self._judge.suspect(mutant, before.killed_by)
            self._said[mutant] = verdict
            yield mutant, verdict

    def _take(self, invoked: Invoked) -> None:
        """Keeps the verdicts of a round."""
        if refusal := guards.pending(invoked.report, invoked.log):
            if sum(entry.status == PENDING for entry in invoked.report.entries) > _WORTH_A_SECOND_ROUND:
                raise refusal
            self._setting.warn(f"{refusal.what}; each is replayed in a new process")
        every = self._keys.keys()
        tested = [entry for entry in invoked.report.entries if entry.status in TESTED]
        for entry in (*tested, *(entry for entry in invoked.report.entries if entry.status == Status.NO_COVERAGE)):
            killers = tuple(sorted({self._keys[id_] for id_ in entry.killed_by if id_ in self._keys}))
            seconds = invoked.worker_seconds / len(tested) if entry.status in TESTED else 0.0
            ran_all = entry.status == Status.SURVIVED and (not entry.covered_by or every <= set(entry.covered_by))
            tests_run = len(self.inventory.tests) if ran_all else None
            self._said[entry.mutant] = Verdict(Status(entry.status), killers, seconds=seconds, tests_run=tests_run)

    def _second_round(self, lacking: Sequence[Mutant]) -> None:
        """Where coverage is ambiguous, only Stryker can tell NoCoverage from Survived."""
        worth_it = len(lacking) >= _WORTH_A_SECOND_ROUND or (lacking and self._ambiguous)
        if worth_it and self._setting.choice.platform == "vstest":
            selection: dict[str, list[Span]] = defaultdict(list)
            for mutant in lacking:
                selection[mutant.file].append(self._spans[mutant])
            self._take(self._setting.invoke(selection))

    def _replayed(self, trials: Sequence[Trial]) -> Iterator[tuple[Mutant, Verdict]]:
        likely = {trial.mutant: self._likely_killers(trial.mutant) for trial in trials}
        for mutant, verdict in self._in_parallel(lambda each: self._judge.verdict(each, likely[each]), list(likely)):
            self._said[mutant] = verdict
            yield mutant, verdict

    def _likely_killers(self, mutant: Mutant) -> Collection[str]:
        """Empty where Stryker has run the covering tests already."""
        return () if mutant in self._said else self._covering[mutant]

    def _chance_kills(self, verdicts: Mapping[Mutant, Verdict]) -> set[Mutant]:
        """Replays a sample. If a kill does not repeat, every kill by the same tests is in doubt."""
        kills = {mutant: verdict for mutant, verdict in verdicts.items() if verdict.killed_by and not verdict.confirmed}
        sample = _spread(kills)
        if kills:
            self._judge.require_steady_tests()
        repeats = self._in_parallel(lambda each: self._judge.kill_repeats(each, kills[each].killed_by), sample)
        unsteady = {test for mutant, repeated in repeats if not repeated for test in kills[mutant].killed_by}
        return {mutant for mutant, verdict in kills.items() if unsteady.issuperset(verdict.killed_by)}

    def _in_parallel(self, work: Callable[[Mutant], T], mutants: Sequence[Mutant]) -> Iterator[tuple[Mutant, T]]:
        began, pool = time.monotonic(), ThreadPoolExecutor(self._setting.workers)
        try:
            futures = {pool.submit(work, mutant): mutant for mutant in mutants}
            yield from ((futures[future], future.result()) for future in as_completed(futures))
        finally:
            pool.shutdown(cancel_futures=True)
            self._setting.run.count("testing_seconds", time.monotonic() - began)


def _stands(verdict: Verdict) -> bool:
    """A survivor stands only if every test ran: a memo hides from coverage each test but the first to fill it."""
    if verdict.confirmed:
        return True
    if verdict.status is Status.SURVIVED:
        return verdict.tests_run is not None
    if verdict.status is Status.KILLED:
        return bool(verdict.killed_by)
    return verdict.status is not Status.RUNTIME_ERROR


def _spread(kills: Mapping[Mutant, Verdict]) -> list[Mutant]:
    """A sample of the kills that rest on one test, over as many tests as it can hold."""
    by_killer: dict[str, list[Mutant]] = defaultdict(list)
    for mutant, verdict in kills.items():
        if len(verdict.killed_by) == 1:
            by_killer[verdict.killed_by[0]].append(mutant)
    turns = zip_longest(*sorted(by_killer.values(), key=len, reverse=True))
    return [mutant for turn in turns for mutant in turn if mutant][: max(_KILLS_TO_REPEAT, len(kills) // 20)]
