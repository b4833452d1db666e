"""One session of an engine: list today's mutants, keep what holds, test the rest, and look twice where in doubt."""

import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial

from mutaflow.guards import refusals
from mutaflow.guards.watch import Watch
from mutaflow.languages.protocol import Job, Session
from mutaflow.model.mutants import TESTED, Status, Trial
from mutaflow.mutation.scope import Scope, Spans
from mutaflow.mutation.second_looks import in_doubt, second_looks
from mutaflow.mutation.time_budget import Clock, OutOfTime
from mutaflow.reuse.evidence import take_snapshot
from mutaflow.reuse.journal import Journal
from mutaflow.reuse.recall import recalled
from mutaflow.reuse.rule import Rule
from mutaflow.reuse.snapshot import Key, Pace, Record, Snapshot
from mutaflow.reuse.survey import Survey
from mutaflow.system.console import progress, say
from mutaflow.system.run import Run


@dataclass
class Measurement:
    run: Run
    survey: Survey
    scope: Scope
    journal: Journal
    gated: bool
    new: set[Key] = field(default_factory=set)
    """The mutants whose verdicts were reached here, and not kept."""
    _records: dict[Key, Record] = field(default_factory=dict)
    _unguarded: set[Key] = field(default_factory=set)

    def take(self, pasts: Sequence[Snapshot], expected: Spans) -> Snapshot:
        """All sources are listed, whatever the scope: a test's fingerprint needs its coverage of every one."""
        target, began, testing = self.survey.target, time.monotonic(), self.run.tally["testing_seconds"]
        say(f"{target.name}: listing the mutants and their coverage")
        # Only a budget is worth asking the engine whether it streams.
        clock = Clock(self.run, not self.run.time_budget or self.survey.engine.streams(self.run, target))
        expected = clock.affordable(expected, next(iter(pasts), None))
        with ExitStack() as stack:
            with progress(f"{target.name}: listing"):
                recall = partial(recalled, self.survey, pasts[0]) if pasts else None
                job = Job(target, self.survey.state.sources, expected, recall=recall)
                session = stack.enter_context(self.survey.engine.session(self.run, job))
            self.run.tree.require_unchanged(self.survey.inputs)
            today = take_snapshot(self.survey, session.inventory, *pasts[:1])
            refusals.require_live_mutants(target, today.records)
            rules = [Rule(past, today.state, today.fingerprints) for past in pasts]
            self._keep(today, rules)
            self.scope = self.scope.among(today.records)
            waiting = self._untested()
            trials = {
                each.key: rules[0].trial(each) if rules else Trial(each.mutant, each.coverage) for each in waiting
            }
            self._test(session, trials, Watch(self.run, self.survey, today), clock)
            self._look_again(session, today, clock)
        records = list(self._records.values())
        refusals.require_live_mutants(target, records)
        testing = self.run.tally["testing_seconds"] - testing
        tested = len(self.new.intersection(trials))
        each = testing / tested if tested else pasts[0].pace.mutant if pasts else 0.0
        reached = replace(today, records=records, pace=Pace(max(0.0, time.monotonic() - began - testing), each))
        if self._untested():
            raise OutOfTime(self.run, target.name, reached)
        return reached

    def _keep(self, today: Snapshot, rules: Sequence[Rule]) -> None:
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

    def _test(self, session: Session, trials: dict[Key, Trial], watch: Watch, clock: Clock) -> None:
        name = self.survey.target.name
        listed = sum(bool(each.mutant.mutator) for each in self._records.values())  # the probes of extras have none
        say(f"{name}: {len(trials)} of {listed} mutants to test")
        keys = {trial.mutant: key for key, trial in trials.items()}
        with self.journal.writing() as save, progress(name, len(trials)) as advance:
            for arrived, (mutant, verdict) in enumerate(clock.tested(session, list(trials.values())), 1):
                key = keys[mutant]
                if verdict.status is Status.TIMEOUT and trials[key].endless:
                    verdict = replace(verdict, confirmed=True)
                save(key, verdict)
                self._records[key] = self._records[key]._replace(verdict=verdict)
                self.new.add(key)
                self._unguarded.add(key)
                self.run.count("tested", verdict.status in TESTED)
                advance(verdict.status)
                if arrived < len(trials) and watch.is_due(arrived):
                    watch.look(list(self._records.values()), self._unguarded, finished=False)
        if not clock.ran_out:
            refusals.require_answers(self.survey.target, self._untested())
        watch.look(list(self._records.values()), self._unguarded, finished=True)

    def _look_again(self, session: Session, today: Snapshot, clock: Clock) -> None:
        today = replace(today, records=list(self._records.values()))
        looks = second_looks(self.run, self.survey, session, today, self._unguarded, gated=self.gated)
        with self.journal.writing() as save:
            for record in clock.in_time(looks):
                assert record.verdict
                save(record.key, record.verdict)
                self._records[record.key] = record
        if clock.ran_out:  # the ledger takes no verdict that missed its second look
            today = replace(today, records=list(self._records.values()))
            for missed in in_doubt(self.run, self.survey, today, self._unguarded, gated=self.gated).values():
                self._records.update({each.key: each._replace(verdict=None) for each in missed})
