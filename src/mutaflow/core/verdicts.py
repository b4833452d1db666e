"""How a target gets its verdicts.

If the ledger has a snapshot of this very state, its verdicts are moved to the current positions,
and no engine starts. Otherwise one session of the engine does the rest:

1. It discovers every mutant, with its coverage.
2. The impact rule keeps the previous verdicts that still hold.
3. The session tests the others, under the policy. The guards watch, and each verdict goes into the
   journal, the file from which a stopped run goes on.
4. A few of the kept verdicts are tested again, as a spot check.
5. The snapshot is saved in the ledger.

A target's slices, and all other callers, share its verdicts and take turns to add to them.
"""

import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, suppress
from dataclasses import replace

from mutaflow.core import canaries, guards, spot_checks
from mutaflow.core.function_names import functions_with_survivors
from mutaflow.core.guards import Anomaly, Watch
from mutaflow.core.identity import at_current_positions
from mutaflow.core.ignored_blocks import tried_blocks
from mutaflow.core.impact import ImpactRule
from mutaflow.core.journal import Journal
from mutaflow.core.known_coverage import KeptDryRun, kept_dry_run
from mutaflow.core.ledger import Ledger
from mutaflow.core.listing import take_snapshot, with_reads
from mutaflow.core.masking import masked_snapshot, verdict_masker
from mutaflow.core.reads import files_among
from mutaflow.core.sampling import sample_first
from mutaflow.core.scope import Scope, assign
from mutaflow.core.snapshot import Key, Pace, Record, Snapshot, has_a_reusable_verdict
from mutaflow.core.target_model import TargetModel, model_of
from mutaflow.core.time_budget import OutOfTime
from mutaflow.languages.protocol import Session
from mutaflow.model.config import Slice, Target
from mutaflow.model.errors import Untrusted
from mutaflow.model.events import MutantDecided, MutantsSelected, NothingRecorded, Phase, PhaseBegan, Warned
from mutaflow.model.mutants import TESTED, Mutant, MutantRun, Status, Verdict
from mutaflow.model.results import Result, SliceResult
from mutaflow.system import lock, processes
from mutaflow.system.run import Run, until_refresh

_SHARE_FOR_TESTING = 0.9
"""The rest of a time budget is for the mutants that are still running, and for saving."""


class TargetVerdicts:
    """The verdicts of a target's current state."""

    def __init__(self, run: Run, model: TargetModel, ledger: Ledger) -> None:
        guards.require_sources(model)
        self.run = run
        self.target_model = model
        self.ledger = ledger
        known = ledger.exact(model)
        self.snapshot = known and at_current_positions(known, model)
        """It is None until the mutants of this state are discovered. Some may be untested."""
        self._reached: set[Key] = set()
        """The mutants whose verdicts this run has reached, and not kept."""

    def needs_testing(self, scope: Scope) -> bool:
        """Whether an engine must start for this scope."""
        if not self.snapshot:
            return bool(scope.files)
        return not all(record.verdict for record in self._within(scope))

    def result(self, name: str, scope: Scope, siblings: Sequence[Scope] = ()) -> SliceResult:
        """Tests what is missing in `scope`. If that starts the engine, it tests `siblings` too."""
        with turn_on(self.run, self.target_model.target):
            if self.needs_testing(scope):
                files = scope.files.union(*(sibling.files for sibling in siblings))
                self._test(Scope(files) if siblings else scope)
            records = self._within(scope)
        self._require_unchanged_files()
        kept = (record for record in records if not self.was_reached_now(record))
        self.run.count("reused", sum(map(has_a_reusable_verdict, kept)))
        return self._as_result(name, records)

    def known_result(self) -> SliceResult | None:
        """The result of the whole target, if that takes no testing."""
        if not self.snapshot or not self.snapshot.is_complete:
            return None
        return self._as_result(self.target_model.target.name, self.snapshot.records)

    def was_reached_now(self, record: Record) -> bool:
        return record.key in self._reached

    def adopt(self, snapshot: Snapshot, fresh: Collection[Key]) -> None:
        """Takes verdicts that other machines reached, once the guards have passed them."""
        target = self.target_model.target
        guards.require_live_mutants(target, snapshot.records)
        _take_a_final_look(self.run, self.target_model, Watch(target), snapshot.records, fresh)
        self.ledger.save(snapshot, self.target_model)
        self.snapshot = snapshot

    def forget(self) -> None:
        self.ledger.forget()
        self.snapshot = None

    def _test(self, scope: Scope) -> None:
        run, model = self.run, self.target_model
        if not _has_time(run):
            raise OutOfTime(run, model.target.name)
        previous = [self.snapshot] if self.snapshot else self.ledger.closest(model)
        journal = Journal(self.ledger.folder)
        engine_run = _EngineRun(run, model, self.ledger, journal, previous)
        try:
            with guards.flagging(run, model.target):
                self.snapshot = engine_run.perform(scope)
        except Untrusted:
            journal.discard()
            raise
        self.ledger.save(self.snapshot, model)
        journal.discard()
        self._reached |= engine_run.reached
        if self.needs_testing(scope):
            raise OutOfTime(run, model.target.name)

    def _require_unchanged_files(self) -> None:
        """An edit during the run ends it, unless it is to a file that nothing has read."""
        tree = self.run.tree
        read = tree.files.keys() & files_among(self.snapshot.reads if self.snapshot else ())
        tree.require_unchanged(dict.fromkeys([*self.target_model.certain_inputs, *sorted(read)]))

    def _within(self, scope: Scope) -> list[Record]:
        if not self.snapshot:
            return []
        by_file, scope = self.snapshot.by_file, scope.among(self.snapshot)
        in_files = (record for file in sorted(scope.files) for record in by_file.get(file, ()))
        return list(filter(scope.wants, in_files))

    def _as_result(self, name: str, records: Sequence[Record]) -> SliceResult:
        model = self.target_model
        files = dict.fromkeys(record.mutant.file for record in records)
        return SliceResult(
            name=name,
            target=model.target.name,
            tool=model.engine.TOOL,
            language=model.engine.LANGUAGE,
            sources={file: model.text(file).value for file in files},
            results=tuple(
                Result(record.mutant, record.identity, record.coverage, record.verdict)
                for record in records
                if record.verdict
            ),
            tests=self.snapshot.tests if self.snapshot else {},
            functions=functions_with_survivors(model, records),
            variables=model.reads.of_variables(self.snapshot.reads if self.snapshot else ()),
        )


@until_refresh
def verdicts_of(run: Run, target: Target) -> TargetVerdicts:
    """The verdicts of the engine's own mutants. Asking for them starts no engine."""
    return TargetVerdicts(run, model_of(run, target), Ledger(run, target.name))


@until_refresh
def scopes_of(run: Run, target: Target, slices: tuple[Slice, ...]) -> Mapping[str, Scope]:
    """The scope of each of the slices that are this target's, by its name."""
    own = [part for part in slices if part.target == target]
    files = assign(own, model_of(run, target).layout.sources)
    for part in own:
        if part.patterns and not files[part.name]:
            why = "its globs match no source that an earlier slice left"
            run.emit(Warned(f'slice "{part.name}" holds no file: {why}'))
    return {name: Scope(frozenset(held)) for name, held in files.items()}


def turn_on(run: Run, target: Target) -> AbstractContextManager[object]:
    """Keeps other threads from testing the target, since they would share its workspace."""
    return lock.for_threads(Ledger(run, target.name).folder)


class _EngineRun:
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
        self._is_out_of_time = False

    def perform(self, scope: Scope) -> Snapshot:
        """The snapshot has passed the guards.

        It lacks verdicts in the scope only if time ran out.
        """
        began, testing_before = time.monotonic(), self._run.tally["testing_seconds"]
        with ExitStack() as stack:
            session, current = self._discover(stack)
            guards.require_live_mutants(self._target, current.records)
            rules = [self._rule_for(previous, current, session) for previous in self._previous]
            current = self._keep(current, rules, session)

            scope = scope.among(current)
            self._test(session, current, scope, rules)
            testing = self._run.tally["testing_seconds"] - testing_before
            pace = self._pace(time.monotonic() - began, testing)
            if self._spot_check_fails(session, time.monotonic() - began):
                self._drop_what_was_kept()
                self._test(session, current, scope, ())
            if not self._is_out_of_time:
                guards.require_answers(self._target, self._untested(scope))
                self._try_ignored_blocks(session)

            records = list(self._records.values())
            finished = self._to_store(replace(current, records=records, pace=pace), session)
            _take_a_final_look(self._run, self._model, self._watch, records, self._unguarded)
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

        for record in current.records:
            kept = next(filter(None, (rule.kept(record) for rule in rules)), None)
            if record.verdict:  # the discovery has settled it
                if not kept:
                    self.reached.add(record.key)
            elif kept:
                record = record._replace(verdict=kept)
                self._kept.add(record.key)
            elif of_the_journal and (resumed := of_the_journal.kept(record)):
                record = record._replace(verdict=resumed)
                self._unguarded.add(record.key)
            self._records[record.key] = record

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
        run, name, records = self._run, self._target.name, sample_first(self._untested(scope))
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
                    if not _has_time(self._run):
                        raise OutOfTime(self._run, self._target.name)
        except OutOfTime:
            if not unanswered:  # the kills are not confirmed, and must not make a result
                raise
            self._is_out_of_time = True
        return None

    def _spot_check_fails(self, session: Session, seconds: float) -> bool:
        """Tests a few kept verdicts again, in a run that has taken so many seconds."""
        kept = [self._records[key] for key in self._kept]
        seed = int(self._model.state.key[:8], 16)
        chosen = {record.mutant: record for record in spot_checks.chosen(kept, seconds, seed)}
        if not chosen or self._is_out_of_time or not _has_time(self._run):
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
                self._records[key] = record._replace(verdict=None)
        self._kept.clear()

    def _try_ignored_blocks(self, session: Session) -> None:
        """Finds what reports need in order to fold survivors. No verdict rests on it."""
        records = list(self._records.values())
        with suppress(OutOfTime):
            self._records |= tried_blocks(records, self._unguarded, self._previous, session.test)

    def _take(self, key: Key, mutant: Mutant, verdict: Verdict) -> bool:
        """Notes a verdict. It is False for one that corrects the mutant's first."""
        self._records[key] = self._records[key]._replace(verdict=verdict)
        is_first = key not in self._tested
        if is_first:
            self._tested.add(key)
            self._unguarded.add(key)
            self.reached.add(key)
            self._run.count("tested", verdict.status in TESTED)
        self._run.emit(MutantDecided(self._target.name, mutant, verdict))
        return is_first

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


def _take_a_final_look(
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


def _has_time(run: Run) -> bool:
    if not run.time_budget:
        return True
    return time.monotonic() < run.began + _SHARE_FOR_TESTING * run.time_budget
