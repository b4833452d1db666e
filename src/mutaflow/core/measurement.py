"""One session of an engine: list today's mutants, keep the verdicts that hold, and test the rest."""

import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial

from mutaflow.core.guards import refusals
from mutaflow.core.guards.watch import Watch
from mutaflow.core.masking import masked_snapshot, verdict_masker
from mutaflow.core.reuse.evidence import take_snapshot
from mutaflow.core.reuse.journal import Journal
from mutaflow.core.reuse.recall import recalled
from mutaflow.core.reuse.rule import Rule
from mutaflow.core.reuse.snapshot import Key, Pace, Record, Snapshot
from mutaflow.core.reuse.survey import Survey
from mutaflow.core.scope import Scope
from mutaflow.core.time_budget import OutOfTime, has_time
from mutaflow.languages.protocol import Job, Session
from mutaflow.model.mutants import TESTED, Trial
from mutaflow.system.console import progress, say
from mutaflow.system.run import Run


@dataclass
class Measurement:
    run: Run
    survey: Survey
    scope: Scope
    journal: Journal
    new: set[Key] = field(default_factory=set)
    """The mutants whose verdicts were reached here, and not kept."""
    _records: dict[Key, Record] = field(default_factory=dict)
    _unguarded: set[Key] = field(default_factory=set)

    def take(self, pasts: Sequence[Snapshot]) -> Snapshot:
        """All sources are listed, whatever the scope: a test's fingerprint needs its coverage of every one."""
        target, began, testing = self.survey.target, time.monotonic(), self.run.tally["testing_seconds"]
        say(f"{target.name}: listing the mutants and their coverage")
        with ExitStack() as stack:
            with progress(f"{target.name}: listing"):
                recall = partial(recalled, self.survey, pasts[0]) if pasts else None
                job = Job(target, self.survey.state.sources, recall=recall)
                session = stack.enter_context(self.survey.engine.session(self.run, job))
            self.run.tree.require_unchanged(self.survey.inputs)
            today = take_snapshot(self.survey, session.inventory, *pasts[:1])
            refusals.require_live_mutants(target, today.records)
            rules = [Rule(past, today.state, today.fingerprints, today.tests) for past in pasts]
            self._keep(today, rules)
            self.scope = self.scope.among(today.records)
            waiting = self._untested()
            trials = {
                each.key: rules[0].trial(each) if rules else Trial(each.mutant, each.coverage) for each in waiting
            }
            self._test(session, trials, Watch(self.run, self.survey))
        records = list(self._records.values())
        refusals.require_live_mutants(target, records)
        testing = self.run.tally["testing_seconds"] - testing
        tested = len(self.new.intersection(trials))
        each = testing / tested if tested else pasts[0].pace.mutant if pasts else 0.0
        reached = replace(today, records=records, pace=Pace(max(0.0, time.monotonic() - began - testing), each))
        reached = masked_snapshot(reached)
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

    def _test(self, session: Session, trials: dict[Key, Trial], watch: Watch) -> None:
        name = self.survey.target.name
        listed = sum(bool(each.mutant.mutator) for each in self._records.values())  # the probes of extras have none
        say(f"{name}: {len(trials)} of {listed} mutants to test")
        keys = {trial.mutant: key for key, trial in trials.items()}
        answered: set[Key] = set()
        is_in_time, masked = True, verdict_masker()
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
            refusals.require_answers(self.survey.target, self._untested())
        watch.look(list(self._records.values()), self._unguarded, finished=True)
