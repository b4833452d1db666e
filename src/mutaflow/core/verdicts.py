"""One target's verdicts within a command. Its slices share them, and take turns to add to them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from mutaflow.core.guards import refusals
from mutaflow.core.measurement import Measurement
from mutaflow.core.results import slice_result
from mutaflow.core.reuse.anchors import at_todays_positions
from mutaflow.core.reuse.journal import Journal
from mutaflow.core.reuse.ledger import Ledger
from mutaflow.core.reuse.slices import assign
from mutaflow.core.reuse.snapshot import Key, Record, Snapshot
from mutaflow.core.reuse.survey import Survey, survey
from mutaflow.core.scope import Scope
from mutaflow.core.time_budget import OutOfTime, require_time
from mutaflow.model.config import Slice, Target
from mutaflow.model.errors import RunFailed, Untrusted
from mutaflow.model.mutants import TESTED, Status
from mutaflow.model.results import Result, SliceResult
from mutaflow.system.console import red_flag, warn
from mutaflow.system.run import Run


@dataclass
class Verdicts:
    run: Run
    survey: Survey
    ledger: Ledger
    snapshot: Snapshot | None
    """Of today's state. Some of its mutants may be untested."""
    _new: set[Key] = field(default_factory=set)
    """The mutants whose verdicts this command reached, and did not keep."""

    def scopes(self, slices: Sequence[Slice]) -> Sequence[tuple[Slice, Scope]]:
        """Those of the slices that are this target's, each with its files."""

        def share_out() -> list[tuple[Slice, Scope]]:
            own = [each for each in slices if each.target == self.survey.target]
            files = assign(own, self.survey.layout.sources)
            for each in own:
                if each.patterns and not files[each.name]:
                    warn(f'slice "{each.name}" holds no file: its globs match no source that an earlier slice left')
            return [(each, Scope(frozenset(files[each.name]))) for each in own]

        return self.run.once(("scopes", self.survey.target.name), share_out)

    def result(self, name: str, scope: Scope, siblings: Sequence[Scope] = ()) -> SliceResult:
        """Tests what is missing in `scope`. If that starts the engine, it tests `siblings` too."""
        with self.run.lock(("verdicts", self.survey.target.name)):
            if scope.files and (not self.snapshot or any(not each.verdict for each in self._within(scope))):
                self._measure(Scope(scope.files.union(*(other.files for other in siblings))) if siblings else scope)
            records = self._within(scope)
            tests = self.snapshot.tests if self.snapshot else {}
        self.run.tree.require_unchanged(self.survey.inputs)
        self.run.count("reused", sum(has_a_reusable_verdict(each) and each.key not in self._new for each in records))
        return slice_result(name, self.survey, records, tests)

    def was_reached_now(self, record: Record) -> bool:
        return record.key in self._new

    def _within(self, scope: Scope) -> list[Record]:
        if not self.snapshot:
            return []
        by_file, scope = self.snapshot.by_file, scope.among(self.snapshot.records)
        return [each for file in sorted(scope.files) for each in by_file.get(file, ()) if scope.wants(each)]

    def _measure(self, scope: Scope) -> None:
        require_time(self.run, self.survey.target.name)
        pasts = [self.snapshot] if self.snapshot else self.ledger.closest(self.survey.state)
        journal = Journal(self.ledger.folder, self.survey.state)
        measurement = Measurement(self.run, self.survey, scope, journal)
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
            flag = f"{self.survey.target.name}: {failure.what}"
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


def verdicts_of(run: Run, target: Target) -> Verdicts:
    def open_ledger() -> Verdicts:
        today, ledger = survey(run, target), Ledger(run.state, target.name)
        refusals.require_sources(target, today.layout.sources, run.tree.files)
        known = ledger.exact(today.state)
        return Verdicts(run, today, ledger, known and at_todays_positions(known, today))

    return run.once(("verdicts", target.name), open_ledger)
