"""How a target gets its verdicts.

If the ledger has a snapshot of this very state, its verdicts are moved to the current positions,
and no engine starts. Otherwise core/engine_run.py makes a snapshot, which is saved in the ledger.

A target's slices, and all other callers, share its verdicts and take turns to add to them.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager

from mutaflow.core import guards
from mutaflow.core.engine_run import EngineRun, has_time, take_a_final_look
from mutaflow.core.function_names import functions_with_survivors
from mutaflow.core.guards import Watch
from mutaflow.core.identity import at_current_positions
from mutaflow.core.journal import Journal
from mutaflow.core.ledger import Ledger
from mutaflow.core.listing import records_of
from mutaflow.core.reads import files_among
from mutaflow.core.scope import Scope, assign
from mutaflow.core.snapshot import Key, Record, Snapshot, has_a_reusable_verdict
from mutaflow.core.target_model import TargetModel, model_of
from mutaflow.core.time_budget import OutOfTime
from mutaflow.languages.protocol import Session
from mutaflow.model.config import Slice, Target
from mutaflow.model.errors import Untrusted
from mutaflow.model.events import Warned
from mutaflow.model.mutants import Mutant
from mutaflow.model.results import Identity, Result, SliceResult
from mutaflow.system import lock
from mutaflow.system.run import Run, until_refresh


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

    def snapshot_with(self, scope: Scope) -> Snapshot:
        """The snapshot, with a verdict for each mutant of the scope. That must have a file."""
        with turn_on(self.run, self.target_model.target):
            if self.needs_testing(scope):
                self._test(scope)
        self._require_unchanged_files()
        assert self.snapshot
        return self.snapshot

    def mutants(self, files: Sequence[str]) -> list[tuple[Mutant, Identity]]:
        """The mutants in these sources. The engine makes them, unless the ledger knows this state."""
        model = self.target_model
        if self.snapshot:
            records = self._within(Scope(frozenset(files)))
        else:
            with turn_on(self.run, model.target):
                found = model.engine.mutants(self.run, model.target, tuple(files))
            self.run.tree.require_unchanged(files)
            records = records_of(model, found)
        return [(record.mutant, record.identity) for record in records]

    def known_result(self) -> SliceResult | None:
        """The result of the whole target, if that takes no testing."""
        if not self.snapshot or not self.snapshot.is_complete:
            return None
        return self._as_result(self.target_model.target.name, self.snapshot.records)

    def lend_a_session(self, use: Callable[[Snapshot, Session], None]) -> None:
        """Starts the engine for questions of the caller's own. The snapshot has that session's mutants."""

        def then(snapshot: Snapshot, session: Session) -> None:
            self.ledger.save(snapshot, self.target_model)
            use(snapshot, session)

        with turn_on(self.run, self.target_model.target):
            self._test(Scope(frozenset(self.target_model.layout.sources), keys=frozenset()), then)

    def was_reached_now(self, record: Record) -> bool:
        return record.key in self._reached

    def adopt(self, snapshot: Snapshot, fresh: Collection[Key]) -> None:
        """Takes verdicts that other machines reached, once the guards have passed them."""
        target = self.target_model.target
        guards.require_live_mutants(target, snapshot.records)
        take_a_final_look(self.run, self.target_model, Watch(target), snapshot.records, fresh)
        self.ledger.save(snapshot, self.target_model)
        self.snapshot = snapshot

    def forget(self) -> None:
        self.ledger.forget()
        self.snapshot = None

    def _test(self, scope: Scope, then: Callable[[Snapshot, Session], None] | None = None) -> None:
        run, model = self.run, self.target_model
        if not has_time(run):
            raise OutOfTime(run, model.target.name)
        previous = [self.snapshot] if self.snapshot else self.ledger.closest(model)
        journal = Journal(self.ledger.folder)
        engine_run = EngineRun(run, model, self.ledger, journal, previous)
        try:
            with guards.flagging(run, model.target):
                self.snapshot = engine_run.perform(scope, then)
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
