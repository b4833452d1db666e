"""An engine run: one session of an engine, which gives a target the verdicts that it lacks.

1. The session discovers every mutant, with its coverage.
2. The impact rule keeps the previous verdicts that still hold.
3. The session tests the others, under the policy, and those of edited functions first. The guards
   watch, and each verdict goes into the journal, the file from which a stopped run goes on.
4. A few of the kept verdicts are tested again, as a spot check.
"""

import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace

from mutaflow.core import canaries, guards, spot_checks
from mutaflow.core.guards import Anomaly, Watch
from mutaflow.core.ignored_blocks import tried_blocks
from mutaflow.core.impact import ImpactRule
from mutaflow.core.journal import Journal
from mutaflow.core.known_coverage import KeptDryRun, kept_dry_run
from mutaflow.core.ledger import Ledger
from mutaflow.core.listing import take_snapshot, with_reads
from mutaflow.core.masking import masked_snapshot, verdict_masker
from mutaflow.core.sampling import edited_first, edited_since, sample_first
from mutaflow.core.scope import Scope
from mutaflow.core.snapshot import Key, Pace, Record, Snapshot
from mutaflow.core.target_model import TargetModel
from mutaflow.core.time_budget import OutOfTime
from mutaflow.languages.protocol import Session
from mutaflow.model.events import (
    EditedMutantDecided,
    MutantDecided,
    MutantsSelected,
    NothingRecorded,
    Phase,
    PhaseBegan,
    Warned,
)
from mutaflow.model.mutants import TESTED, Mutant, MutantRun, Status, Verdict
from mutaflow.model.results import Result
from mutaflow.system import processes
from mutaflow.system.run import Run

_SHARE_FOR_TESTING = 0.9
"""The rest of a time budget is for the mutants that are still running, and for saving."""


class EngineRun:
    """One session of an engine, from discovery to the last look of the guards."""

    def __init__(
        self,
        run: Run,
        model: TargetModel,
        ledger: Ledger,
        journal: Journal,
        previous: Sequence[Snapshot],
    ) -> None:
        """`previous` are the snapshots to keep verdicts from, the most promising first."""
        self.reached: set[Key] = set()
        """The mutants whose verdicts were reached here, and not kept."""
        self._run = run
        self._model = model
        self._target = model.target
        self._ledger = ledger
        self._journal = journal
        self._previous = previous
        self._watch = Watch(model.target)
        self._records: dict[Key, Record] = {}
        self._kept: set[Key] = set()
        """The mutants whose verdicts come from the ledger."""
        self._tested: set[Key] = set()
        self._unguarded: set[Key] = set()
        """The mutants whose verdicts the guards have not passed: the tested and the resumed."""
        self._edits: list[set[Key]] = []
        """The mutants of the functions that were edited since each earlier run, the latest first."""
        self._is_out_of_time = False

    def perform(self, scope: Scope, then: Callable[[Snapshot, Session], None] | None = None) -> Snapshot:
        """The snapshot has passed the guards.

        It lacks verdicts in the scope only if time ran out. `then` gets it while the session is open.
        """
        began, testing_before = time.monotonic(), self._run.tally["testing_seconds"]
        with ExitStack() as stack:
            session, current = self._discover(stack)
            guards.require_live_mutants(self._target, current.records)
            rules = [self._rule_for(previous, current, session) for previous in self._previous]
            current = self._keep(current, rules, session)

            if scope.choose:  # it sees the snapshot as the ledger would give it
                scope = scope.among(self._to_store(current, session))
            self._test(session, current, scope, rules)
            testing = self._run.tally["testing_seconds"] - testing_before
            pace = self._pace(time.monotonic() - began, testing)
            if self._spot_check_fails(session, time.monotonic() - began):
                self._drop_what_was_kept()
                self._test(session, current, scope, ())
            if not self._is_out_of_time:
                guards.require_answers(self._target, self._untested(scope))
                self._seek_a_kill(session, current)
                self._try_ignored_blocks(session)

            records = list(self._records.values())
            finished = self._to_store(replace(current, records=records, pace=pace), session)
            take_a_final_look(self._run, self._model, self._watch, records, self._unguarded)
            if then:
                then(finished, session)
        guards.require_live_mutants(self._target, records)
        return finished

    def _discover(self, stack: ExitStack) -> tuple[Session, Snapshot]:
        """All sources are discovered, whatever the scope, so that every slice shares one build."""
        run, model, previous = self._run, self._model, next(iter(self._previous), None)
        run.emit(PhaseBegan(Phase.DISCOVERING, self._target.name))
        with run.progress(Phase.DISCOVERING, self._target.name):
            session = stack.enter_context(model.session(run))
            dry_run = KeptDryRun()
            if previous and (mutants := session.awaiting_coverage) and session.recorder:
                dry_run = kept_dry_run(model, previous, mutants, session.recorder)
            discovery = dry_run.completed(session.discover(dry_run.known))
        run.tree.require_unchanged(model.certain_inputs)
        if not session.recorder:
            run.emit_once(NothingRecorded(self._target.name))
        return session, take_snapshot(model, discovery, session.recorder, previous)

    def _rule_for(self, previous: Snapshot, current: Snapshot, session: Session) -> ImpactRule:
        stale = self._model.reads.stale(previous.reads, session.recorder)
        return ImpactRule(previous, current, stale)

    def _keep(self, current: Snapshot, rules: Sequence[ImpactRule], session: Session) -> Snapshot:
        """Gives each mutant the verdict that the ledger, or a stopped run's journal, has for it.

        The snapshot that it returns also watches what those verdicts share.
        """
        stopped, of_the_journal = self._journal.read(), None
        if stopped and stopped.state.context == current.state.context:
            of_the_journal = self._rule_for(stopped, current, session)
        earlier = filter(None, [stopped, *reversed(self._previous)])
        self._edits = [edited_since(snapshot, current) for snapshot in earlier]

        for record in current.records:
            key, kept = record.key, None
            for rule in rules:
                kept = kept or rule.kept(record)
            if record.verdict:  # the discovery has settled it
                if not kept:
                    self.reached.add(key)
            elif kept:
                record = record.with_verdict(kept)
                self._kept.add(key)
            elif of_the_journal and (resumed := of_the_journal.kept(record)):
                record = record.with_verdict(resumed)
                self._unguarded.add(key)
            self._records[key] = record
            if not kept and record.status is Status.NO_COVERAGE:
                self._tell_if_edited(record)

        for rule in filter(None, [*rules, of_the_journal]):
            current = rule.with_what_is_shared(current)
        return current

    def _to_store(self, snapshot: Snapshot, session: Session) -> Snapshot:
        return masked_snapshot(with_reads(snapshot, self._model, session.recorder))

    def _untested(self, scope: Scope) -> list[Record]:
        records = self._records.values()
        return [record for record in records if not record.verdict and scope.wants(record)]

    def _test(
        self,
        session: Session,
        current: Snapshot,
        scope: Scope,
        rules: Sequence[ImpactRule],
    ) -> None:
        """Tests what has no verdict. For an anomaly the session stops, canaries run, and it goes on."""
        run, name = self._run, self._target.name
        records = edited_first(sample_first(self._untested(scope)), self._edits)
        run.emit(MutantsSelected(name, len(records), len(self._records)))

        waiting = {record.key: _run_for(record, rules) for record in records}
        unsaved = [self._records[key] for key in sorted({*waiting, *self._unguarded})]
        base = self._to_store(replace(current, records=unsaved), session)
        journal = self._journal.writing(base, self._model.reads, session.recorder)
        progress = run.progress(Phase.TESTING, name, len(waiting))
        with journal as save, progress as advance:
            while anomaly := self._test_until_anomaly(session, waiting, save, advance):
                canaries.check_anomaly(run, self._model, anomaly)
                # A session confirms its kills at the end of a stream, and this one was left early.
                waiting = {
                    key: request
                    for key, request in waiting.items()
                    if self._records[key].status in (None, Status.KILLED)
                }

    def _test_until_anomaly(
        self,
        session: Session,
        waiting: Mapping[Key, MutantRun],
        save: Callable[[Key, Verdict], None],
        advance: Callable[[str], None],
    ) -> Anomaly | None:
        keys = {request.mutant: key for key, request in waiting.items()}
        unanswered = set(waiting)
        masked = verdict_masker(self._run.tree)
        try:
            with closing(session.test(list(waiting.values()))) as verdicts:
                for mutant, verdict in verdicts:
                    processes.raise_if_interrupted()  # this may come from a child that we ended
                    key = keys[mutant]
                    verdict = masked(_with_earlier_passes(verdict, waiting[key]))
                    save(key, verdict)
                    unanswered.discard(key)
                    is_first = self._take(key, mutant, verdict)
                    if is_first:
                        advance(verdict.status)
                    # The stream's end confirms the kills, so it is not left after the last verdict.
                    if not is_first or not unanswered:
                        continue
                    if anomaly := self._look_if_due():
                        return anomaly
                    if not has_time(self._run):
                        raise OutOfTime(self._run, self._target.name)
        except OutOfTime:
            if not unanswered:  # the kills are not confirmed, and must not make a result
                raise
            self._is_out_of_time = True
        return None

    def _spot_check_fails(self, session: Session, seconds: float) -> bool:
        """Tests a few kept verdicts again, in a run that has taken so many seconds."""
        kept = [record for key, record in self._records.items() if key in self._kept]
        seed = int(self._model.state.key[:8], 16)
        chosen = {record.mutant: record for record in spot_checks.chosen(kept, seconds, seed)}
        if not chosen or self._is_out_of_time or not has_time(self._run):
            return False
        requests = [
            MutantRun(record.mutant, record.coverage, record.verdict.killed_by)
            for record in chosen.values()
            if record.verdict
        ]
        try:
            fresh = dict(session.test(requests))
        except OutOfTime:
            return False
        self._run.count("spot_checked", len(fresh))
        for mutant, verdict in fresh.items():
            if spot_checks.is_stale(chosen[mutant], verdict):
                self._run.emit(Warned(_stale(chosen[mutant], verdict), self._target.name))
                return True
        return False

    def _drop_what_was_kept(self) -> None:
        """Also drops the survivors that were spared some tests on the ledger's word."""
        self._ledger.forget()
        self._previous = ()
        for key, record in self._records.items():
            is_of_this_run = key in self._tested and record.status is not Status.SURVIVED
            if (key in self._kept or key in self._unguarded) and not is_of_this_run:
                self._records[key] = record.with_verdict(None)
        self._kept.clear()

    def _seek_a_kill(self, session: Session, current: Snapshot) -> None:
        """If nothing has died, it tries a few mutants outside the scope, which costs less than canaries.

        Only a kill is taken. A timeout has no control, and must not quiet the guard.
        """
        untested = guards.witnesses(list(self._records.values()), self._unguarded, current.tests)
        masked = verdict_masker(self._run.tree)
        if untested:
            self._run.emit(PhaseBegan(Phase.SEEKING_A_KILL, self._target.name))
        with suppress(OutOfTime):
            for record in untested:
                verdict = dict(session.test([MutantRun(record.mutant, record.coverage)])).get(record.mutant)
                processes.raise_if_interrupted()
                if verdict and verdict.status is Status.KILLED:
                    self._records[record.key] = record.with_verdict(masked(verdict))
                    self.reached.add(record.key)
                    return

    def _try_ignored_blocks(self, session: Session) -> None:
        """Finds what reports need in order to fold survivors. No verdict rests on it."""
        records = list(self._records.values())
        with suppress(OutOfTime):
            self._records |= tried_blocks(records, self._unguarded, self._previous, session.test)

    def _take(self, key: Key, mutant: Mutant, verdict: Verdict) -> bool:
        """Notes a verdict. It is False for one that corrects the mutant's first."""
        record = self._records[key] = self._records[key].with_verdict(verdict)
        is_first = key not in self._tested
        if is_first:
            self._tested.add(key)
            self._unguarded.add(key)
            self.reached.add(key)
            self._run.count("tested", verdict.status in TESTED)
        self._run.emit(MutantDecided(self._target.name, mutant, verdict, record.identity))
        self._tell_if_edited(record)
        return is_first

    def _tell_if_edited(self, record: Record) -> None:
        if record.verdict and any(record.key in edited for edited in self._edits):
            result = Result(record.mutant, record.identity, record.coverage, record.verdict)
            self._run.emit(EditedMutantDecided(self._target.name, result))

    def _look_if_due(self) -> Anomaly | None:
        if not self._watch.is_due(len(self._tested)):
            return None
        return self._watch.look(list(self._records.values()), self._unguarded, is_final=False)

    def _pace(self, seconds: float, testing_seconds: float) -> Pace:
        start_up = max(0.0, seconds - testing_seconds)
        if self._tested:
            return Pace(start_up, testing_seconds / len(self._tested))
        return Pace(start_up, self._previous[0].pace.mutant if self._previous else 0.0)


def _run_for(record: Record, rules: Sequence[ImpactRule]) -> MutantRun:
    return rules[0].run_for(record) if rules else MutantRun(record.mutant, record.coverage)


def _with_earlier_passes(verdict: Verdict, request: MutantRun) -> Verdict:
    """A survivor also rests on the tests that it was spared."""
    if verdict.status is not Status.SURVIVED or not (request.passed and verdict.footprint):
        return verdict
    return replace(verdict, footprint=verdict.footprint | request.footprint_of_passed)


def _stale(kept: Record, fresh: Verdict) -> str:
    return (
        f"a spot check found a stale verdict: {kept.mutant.place} was {kept.status} and is now "
        f"{fresh.status}. The tests depend on something that no footprint shows, such as the clock "
        "or a database, so the ledger is dropped and every mutant is tested"
    )


def take_a_final_look(
    run: Run,
    model: TargetModel,
    watch: Watch,
    records: Sequence[Record],
    fresh: Collection[Key],
) -> None:
    if anomaly := watch.look(records, fresh, is_final=True):
        canaries.check_anomaly(run, model, anomaly)
    if fresh:
        guards.note_final_look(run, model.target.name, len(fresh))


def has_time(run: Run) -> bool:
    if not run.time_budget:
        return True
    return time.monotonic() < run.began + _SHARE_FOR_TESTING * run.time_budget
