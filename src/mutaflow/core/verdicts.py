"""One target's verdicts within a command. Its slices share them, and take turns to add to them."""

import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial

from mutaflow.core import guards
from mutaflow.core.canaries import Watch
from mutaflow.core.identity import at_current_positions
from mutaflow.core.impact import ImpactRule, take_snapshot
from mutaflow.core.known_coverage import recalled
from mutaflow.core.ledger import Journal, Ledger
from mutaflow.core.masking import masked_snapshot, verdict_masker
from mutaflow.core.scope import Scope, assign
from mutaflow.core.snapshot import Key, Pace, Record, Snapshot
from mutaflow.core.target_model import TargetModel, model_of
from mutaflow.languages.protocol import Job, Session
from mutaflow.model.config import Slice, Target
from mutaflow.model.errors import RunFailed, Untrusted
from mutaflow.model.mutants import TESTED, MutantRun, Status, Test
from mutaflow.model.results import Result, SliceResult
from mutaflow.system.console import progress, red_flag, say, warn
from mutaflow.system.run import Run

# Stopping cleanly when the command's time is up, with every finished verdict kept for the next run.


_FOR_TESTING = 0.9
"""The rest of the budget is for the mutants that are running when testing stops, and for saving."""


class OutOfTime(RunFailed):
    def __init__(self, run: Run, target: str, reached: Snapshot | None = None) -> None:
        """`reached` has passed the guards, and lacks some verdicts."""
        super().__init__(
            f'the time budget of {run.time_budget:g} s ran out before "{target}" was done, so there is no result',
            "The verdicts so far are kept, and the next run goes on from them. For a result in one run, raise "
            "--time-budget or use more parts.",
        )
        self.reached = reached


def has_time(run: Run) -> bool:
    return not run.time_budget or time.monotonic() < run.began + _FOR_TESTING * run.time_budget


def require_time(run: Run, target: str) -> None:
    if not has_time(run):
        raise OutOfTime(run, target)


# One session of an engine: list today's mutants, keep the verdicts that hold, and test the rest.


@dataclass
class Measurement:
    run: Run
    target_model: TargetModel
    scope: Scope
    journal: Journal
    new: set[Key] = field(default_factory=set)
    """The mutants whose verdicts were reached here, and not kept."""
    _records: dict[Key, Record] = field(default_factory=dict)
    _unguarded: set[Key] = field(default_factory=set)

    def take(self, pasts: Sequence[Snapshot]) -> Snapshot:
        """All sources are listed, whatever the scope: a test's fingerprint needs its coverage of every one."""
        target, began, testing = self.target_model.target, time.monotonic(), self.run.tally["testing_seconds"]
        say(f"{target.name}: listing the mutants and their coverage")
        with ExitStack() as stack:
            with progress(f"{target.name}: listing"):
                recall = partial(recalled, self.target_model, pasts[0]) if pasts else None
                job = Job(target, self.target_model.state.sources, recall=recall)
                session = stack.enter_context(self.target_model.engine.session(self.run, job))
            self.run.tree.require_unchanged(self.target_model.inputs)
            today = take_snapshot(self.target_model, session.inventory, *pasts[:1])
            guards.require_live_mutants(target, today.records)
            rules = [ImpactRule(past, today.state, today.fingerprints, today.tests) for past in pasts]
            self._keep(today, rules)
            self.scope = self.scope.among(today.records)
            waiting = self._untested()
            trials = {
                each.key: rules[0].trial(each) if rules else MutantRun(each.mutant, each.coverage) for each in waiting
            }
            self._test(session, trials, Watch(self.run, self.target_model))
        records = list(self._records.values())
        guards.require_live_mutants(target, records)
        testing = self.run.tally["testing_seconds"] - testing
        tested = len(self.new.intersection(trials))
        each = testing / tested if tested else pasts[0].pace.mutant if pasts else 0.0
        reached = replace(today, records=records, pace=Pace(max(0.0, time.monotonic() - began - testing), each))
        reached = masked_snapshot(reached)
        if self._untested():
            raise OutOfTime(self.run, target.name, reached)
        return reached

    def _keep(self, today: Snapshot, rules: Sequence[ImpactRule]) -> None:
        interrupted = self.journal.read()
        for record in today.records:
            key, verdict = record.key, record.verdict
            kept = next(filter(None, (rule.kept(record) for rule in rules)), None)
            if verdict:
                if not kept:
                    self.new.add(key)
            elif kept or key in interrupted:
                record = record._replace(verdict=kept or interrupted[key])
                if not kept:
                    self._unguarded.add(key)
            self._records[key] = record

    def _untested(self) -> list[Record]:
        return [each for each in self._records.values() if not each.verdict and self.scope.wants(each)]

    def _test(self, session: Session, trials: dict[Key, MutantRun], watch: Watch) -> None:
        name = self.target_model.target.name
        listed = sum(bool(each.mutant.mutator) for each in self._records.values())  # the probes of extras have none
        say(f"{name}: {len(trials)} of {listed} mutants to test")
        keys = {trial.mutant: key for key, trial in trials.items()}
        answered: set[Key] = set()
        is_in_time, masked = True, verdict_masker(self.run.tree)
        with self.journal.writing() as save, progress(name, len(trials)) as advance:
            for mutant, verdict in session.test(list(trials.values())):
                key = keys[mutant]
                verdict = masked(verdict)
                save(key, verdict)
                self._records[key] = self._records[key]._replace(verdict=verdict)
                if key in answered:  # this corrects its first verdict
                    continue
                answered.add(key)
                self.new.add(key)
                self._unguarded.add(key)
                self.run.count("tested", verdict.status in TESTED)
                advance(verdict.status)
                if len(answered) == len(trials):
                    continue
                if watch.is_due(len(answered)):
                    watch.look(list(self._records.values()), self._unguarded, finished=False)
                # Each run gives at least one verdict, so that run after run gets to the end.
                if not (is_in_time := has_time(self.run)):
                    break
        if is_in_time:
            guards.require_answers(self.target_model.target, self._untested())
        watch.look(list(self._records.values()), self._unguarded, finished=True)


@dataclass
class TargetVerdicts:
    run: Run
    target_model: TargetModel
    ledger: Ledger
    snapshot: Snapshot | None
    """Of today's state. Some of its mutants may be untested."""
    _new: set[Key] = field(default_factory=set)
    """The mutants whose verdicts this command reached, and did not keep."""

    def scopes(self, slices: Sequence[Slice]) -> Sequence[tuple[Slice, Scope]]:
        """Those of the slices that are this target's, each with its files."""

        def share_out() -> list[tuple[Slice, Scope]]:
            own = [each for each in slices if each.target == self.target_model.target]
            files = assign(own, self.target_model.layout.sources)
            for each in own:
                if each.patterns and not files[each.name]:
                    warn(f'slice "{each.name}" holds no file: its globs match no source that an earlier slice left')
            return [(each, Scope(frozenset(files[each.name]))) for each in own]

        return self.run.once(("scopes", self.target_model.target.name), share_out)

    def result(self, name: str, scope: Scope, siblings: Sequence[Scope] = ()) -> SliceResult:
        """Tests what is missing in `scope`. If that starts the engine, it tests `siblings` too."""
        with self.run.lock(("verdicts", self.target_model.target.name)):
            if scope.files and (not self.snapshot or any(not each.verdict for each in self._within(scope))):
                self._measure(Scope(scope.files.union(*(other.files for other in siblings))) if siblings else scope)
            records = self._within(scope)
            tests = self.snapshot.tests if self.snapshot else {}
        self.run.tree.require_unchanged(self.target_model.inputs)
        self.run.count("reused", sum(has_a_reusable_verdict(each) and each.key not in self._new for each in records))
        return slice_result(name, self.target_model, records, tests)

    def was_reached_now(self, record: Record) -> bool:
        return record.key in self._new

    def _within(self, scope: Scope) -> list[Record]:
        if not self.snapshot:
            return []
        by_file, scope = self.snapshot.by_file, scope.among(self.snapshot.records)
        return [each for file in sorted(scope.files) for each in by_file.get(file, ()) if scope.wants(each)]

    def _measure(self, scope: Scope) -> None:
        require_time(self.run, self.target_model.target.name)
        pasts = [self.snapshot] if self.snapshot else self.ledger.closest(self.target_model.state)
        journal = Journal(self.ledger.folder, self.target_model.state)
        measurement = Measurement(self.run, self.target_model, scope, journal)
        try:
            self.snapshot = measurement.take(pasts)
        except OutOfTime as stop:
            assert stop.reached
            self.snapshot = stop.reached
            self.ledger.save(self.snapshot)
            journal.discard()
            self._new |= measurement.new
            raise
        except (Untrusted, RunFailed) as failure:
            flag = f"{self.target_model.target.name}: {failure.what}"
            if isinstance(failure, RunFailed) and self.run.tree.lacks_ignored_files and not self.run.parent:
                self.run.held_flags[failure] = flag
            else:
                red_flag(flag)
            if isinstance(failure, Untrusted):
                journal.discard()
            raise
        self.ledger.save(self.snapshot)
        journal.discard()
        self._new |= measurement.new


def has_a_reusable_verdict(mutant: Record | Result) -> bool:
    """Ignored and CompileError are not counted: they come with the list of mutants."""
    return bool(mutant.verdict and (mutant.verdict.status in TESTED or mutant.verdict.status is Status.NO_COVERAGE))


def verdicts_of(run: Run, target: Target) -> TargetVerdicts:
    def open_ledger() -> TargetVerdicts:
        today, ledger = model_of(run, target), Ledger(run.state, target.name)
        guards.require_sources(target, today.layout.sources, run.tree.files)
        known = ledger.exact(today.state)
        return TargetVerdicts(run, today, ledger, known and at_current_positions(known, today))

    return run.once(("verdicts", target.name), open_ledger)


# From the ledger's records to what reports and the gate see.


def slice_result(
    name: str, target_model: TargetModel, records: Sequence[Record], tests: Mapping[str, Test]
) -> SliceResult:
    return SliceResult(
        name=name,
        target=target_model.target.name,
        tool=target_model.engine.TOOL,
        language=target_model.engine.LANGUAGE,
        sources={file: target_model.text(file).value for file in dict.fromkeys(each.mutant.file for each in records)},
        results=tuple(
            Result(each.mutant, each.identity, each.coverage, each.verdict) for each in records if each.verdict
        ),
        tests=tests,
    )
