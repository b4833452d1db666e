"""The gate of `changed --gate`, which needs no baseline, no ledger and no full run.

It fails on a survivor in changed lines, and on one that a weakened or deleted test used to kill.
For each target that the diff touches, it takes these steps:

1. If the diff reaches beyond the code under test, the merge base has its dry run.
2. The current code has its own, and `changed_tests.py` compares the two. The mutants on changed
   lines are tested, and those that the changed tests reached.
3. Those of the second kind that live are tested at the merge base.

An edit to data, or to a helper among the sources, shows only in step 2. Then step 1 comes late.
The verdicts of both sides go through the ledger and the guards, as in any run.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from mutaflow.core import baseline
from mutaflow.core.changed_lines import Diff, EarlierTree, changed_lines, diff_since, lines_now
from mutaflow.core.changed_tests import ChangedTests, Pair
from mutaflow.core.helpers_in_sources import EditedFunctions
from mutaflow.core.partial_gate import PartialGate, judge, targets_touched_by
from mutaflow.core.reads import is_a_variable
from mutaflow.core.scope import Scope
from mutaflow.core.snapshot import Key, Record, Snapshot, TargetState
from mutaflow.core.target_model import TargetModel, model_of
from mutaflow.core.time_budget import OutOfTime
from mutaflow.core.verdicts import TargetVerdicts, verdicts_of
from mutaflow.languages import engine_for
from mutaflow.model.config import Target
from mutaflow.model.errors import MutaflowError
from mutaflow.model.events import Event, RedFlagRaised
from mutaflow.model.footprints import FILE
from mutaflow.model.mutants import LIVING, TESTED, Mutant, Status
from mutaflow.model.results import Result, SliceResult
from mutaflow.model.text import Location, Position
from mutaflow.system import globs
from mutaflow.system.run import Run, until_refresh
from mutaflow.system.tree import EditedDuringRun

_Spot = tuple[str, Location, str, str]
"""A mutant's file, location, mutator and replacement in the current code.

Mutants outside changed lines are followed by this, since a renamed function changes their ids.
"""
_DEAD = TESTED - LIVING
"""A timeout or a crash counts as a kill, as `verify` would fail once that mutant survives."""


def gate_changes(run: Run, targets: Sequence[Target], ref: str) -> PartialGate:
    accepted = baseline.load(run.root)
    excused = frozenset(entry.key for entry in accepted.entries) if accepted else frozenset()
    tested, warnings = {}, []
    once_killed: list[Result] = []
    mutated = frozenset(file for target in targets for file in model_of(run, target).layout.sources)
    for target in targets:
        changes = _TargetChanges(run, ref, model_of(run, target), mutated, excused)
        if result := changes.test():
            tested[target] = result
            once_killed += filter(changes.was_killed, result.results)
        warnings += changes.warnings
    results, judged = list(tested.values()), judge(run, accepted, tested)
    covers = f"the changes since {ref}"
    return PartialGate(covers, results, (), judged, accepted is not None, once_killed, warnings)


@dataclass
class _TargetChanges:
    """What a diff means for one target."""

    run: Run
    ref: str
    model: TargetModel
    mutated: frozenset[str]
    """The sources of all touched targets."""
    accepted: frozenset[Key]
    """The baseline's entries. The gate would let them stand, so no changed test has them tested."""
    warnings: list[str] = field(default_factory=list)
    _before: Snapshot | None = None
    """The dry run of the merge base, once it has had one."""
    _helpers: frozenset[str] = frozenset()
    """The edited sources that may hold a helper of the tests."""
    _in_question: Sequence[Pair] | None = None
    _once_killed: frozenset[Key] = frozenset()
    _line_maps: dict[str, Mapping[int, int]] = field(default_factory=dict)

    def test(self) -> SliceResult | None:
        """The current verdicts of the mutants in question. With none in question, nothing is built."""
        if self._has_edits_beside_the_sources():
            self._discover_the_base()
        if not (self._before or self._lines or self._edited.names or self._data):
            return None
        now = self._test_the_current_code()

        self._helpers = self._edited.helpers(now)
        if self._helpers or (not self._before and self._reads_changed_data(now)):
            self._discover_the_base()
            now = self._test_the_current_code()

        asked = {new.key: old for old, new in self._in_question or ()}
        self._test_the_base([(asked[new.key], new) for new in now.records if new.key in asked])
        judged = frozenset(
            record.key
            for record in now.records
            if self._on_changed_lines.wants(record) or (record.key in asked and record.status in _DEAD)
        )
        scope = Scope(self._sources, keys=judged | self._once_killed)
        return verdicts_of(self.run, self.model.target).result(self.model.target.name, scope)

    def was_killed(self, result: Result) -> bool:
        """Whether a current survivor is one that was killed at the merge base."""
        return (result.mutant.file, result.identity.id) in self._once_killed

    # The diff

    @cached_property
    def _sources(self) -> frozenset[str]:
        return frozenset(self.model.layout.sources)

    @property
    def _diff(self) -> Diff:
        return diff_since(self.run, self.ref)

    @cached_property
    def _lines(self) -> dict[str, list[range]]:
        return changed_lines(self.model, self._diff)

    @cached_property
    def _on_changed_lines(self) -> Scope:
        return Scope(frozenset(self._lines), self._lines)

    @cached_property
    def _edited(self) -> EditedFunctions:
        return EditedFunctions(self.model, self._diff, self._on_changed_lines)

    @cached_property
    def _others(self) -> frozenset[str]:
        """The files of the diff that are sources on neither side, if one of them may matter."""
        others = self._diff.paths - self.mutated
        if not (targets_touched_by(self.run, [self.model.target], others) and self._base):
            return frozenset()
        return others.difference(self._base.target_model.layout.sources)

    @cached_property
    def _data(self) -> frozenset[str]:
        """Those of them that count only if something reads them."""
        if not (self._others and self._base):
            return frozenset()
        sides = self.model.layout, self._base.target_model.layout
        return self._others.difference(*({*side.code, *side.settings, *side.build_inputs} for side in sides))

    def _has_edits_beside_the_sources(self) -> bool:
        """Whether other code, a setting or an input of the build differs, or some data has gone."""
        if not (self._others and self._base):
            return False
        before, now = self._base.target_model.state, self.model.state

        def hashes(state: TargetState, path: str) -> list[str]:
            return [part.get(path, "") for part in (state.code, state.context, state.build_inputs)]

        is_edited = any(hashes(before, path) != hashes(now, path) for path in self._others)
        return is_edited or not self._data.isdisjoint(self._diff.deleted)

    def _reads_changed_data(self, now: Snapshot) -> bool:
        if not (self._data and self._base):
            return False
        of_sources = {FILE + path for path in self.mutated}
        stale = self._base.target_model.reads.stale(now.reads) - of_sources
        return not all(map(is_a_variable, stale))

    # The current code

    def _test_the_current_code(self) -> Snapshot:
        self._in_question = None

        def choose(now: Snapshot) -> frozenset[Key]:
            if self._in_question is None:  # the runs add reads, which must not move the goal
                self._in_question = self._reached_by_changed_tests(now)
            asked = (new for _, new in self._in_question)
            on_changed_lines = filter(self._on_changed_lines.wants, now.records)
            return frozenset(record.key for record in (*on_changed_lines, *asked, *self._edited.probes(now)))

        return verdicts_of(self.run, self.model.target).snapshot_with(Scope(self._sources, choose=choose))

    def _reached_by_changed_tests(self, now: Snapshot) -> list[Pair]:
        if not ((before := self._before) and self._base):
            return []
        current = {_spot(record.mutant, record): record for record in now.records}
        moved = ((old, self._moved(old.mutant)) for old in before.records)
        pairs = [(old, new) for old, mutant in moved if mutant and (new := current.get(_spot(mutant, old)))]

        with_tests = {test.file for test in (*before.tests.values(), *now.tests.values())}
        origins = {self._diff.origins[file] for file in self._helpers}
        under_test = self.mutated.union(before.state.sources).difference(with_tests, self._helpers, origins)
        left_out = under_test.union(self.model.layout.settings, self._base.target_model.layout.settings)
        stale = self.model.reads.stale(before.reads)
        changes = ChangedTests(before, now, pairs, left_out, self._data, stale)
        return [(old, new) for old, new in changes.in_question() if new.key not in self.accepted]

    def _moved(self, mutant: Mutant) -> Mutant | None:
        """A mutant of the merge base at its current place, unless its lines have changed."""
        file = self._diff.path_now(mutant.file)
        if file not in self._sources:
            return None
        if file not in self._diff.origins:
            return mutant
        if file not in self._line_maps:
            self._line_maps[file] = lines_now(self.model, self._diff, file)
        lines = self._line_maps[file]
        if not all(position.line in lines for position in mutant.location):
            return None
        location = Location(*(Position(lines[line], column) for line, column in mutant.location))
        return replace(mutant, file=file, location=location)

    # The merge base

    @cached_property
    def _base(self) -> TargetVerdicts | None:
        """The target at the merge base, which is not built yet. None if it was not there."""
        with self._forgiving_the_base():
            run = _at_the_base(self.run, self.ref)
            target = _as_it_was(self.model.target, run)
            if target and model_of(run, target).layout.sources:
                return verdicts_of(run, target)
        return None

    def _discover_the_base(self) -> None:
        if self._base and not self.warnings:
            with self._forgiving_the_base():
                self._before = self._base.snapshot_with(_scope_of(self._base, frozenset()))

    def _test_the_base(self, pairs: Sequence[Pair]) -> None:
        """Finds which of these mutants live now, and were killed at the merge base."""
        living = {old.key: new.key for old, new in pairs if new.status in LIVING}
        if not (living and self._base):
            return
        # If all that is tested there survives, the guards start canaries. One kill is cheaper.
        keys = frozenset(living)
        if self._base.needs_testing(_scope_of(self._base, keys)):
            keys = keys.union([old.key for old, new in pairs if new.status is Status.KILLED][:1])
        with self._forgiving_the_base():
            before = self._base.snapshot_with(_scope_of(self._base, keys))
            dead = (record.key for record in before.records if record.status in _DEAD)
            self._once_killed = frozenset(living[key] for key in dead if key in living)

    @contextmanager
    def _forgiving_the_base(self) -> Iterator[None]:
        """A broken base is only a warning, or the gate would refuse the very change that mends it."""
        try:
            yield
        except (OutOfTime, EditedDuringRun):
            raise
        except MutaflowError as error:
            name = self.model.target.name
            what = f'the merge base of "{name}" cannot be tested, so a weakened test goes unnoticed'
            self.warnings.append(f"{what}: {error.what}")


def _spot(mutant: Mutant, record: Record) -> _Spot:
    return mutant.file, mutant.location, mutant.mutator, record.identity.replacement


def _scope_of(verdicts: TargetVerdicts, keys: frozenset[Key]) -> Scope:
    return Scope(frozenset(verdicts.target_model.layout.sources), keys=keys)


@until_refresh
def _at_the_base(run: Run, ref: str) -> Run:
    return replace(run.over(EarlierTree(diff_since(run, ref))), emit=_telling_of_the_base(run.emit))


def _telling_of_the_base(emit: Callable[[Event], None]) -> Callable[[Event], None]:
    """A listener that says which side its events are about. A failure there dooms no run."""

    def tell(event: Any) -> None:
        if isinstance(event, RedFlagRaised):
            return
        name = getattr(event, "target", "")
        emit(replace(event, target=f"{name} at the merge base") if name else event)

    return tell


def _as_it_was(target: Target, base: Run) -> Target | None:
    """The target without the projects and globs that the merge base lacks. None if it is new."""
    files = base.tree.files
    wanted = [glob for glob in target.mutate if not glob.startswith("!")]
    lacking = [glob for glob in wanted if not globs.matching(files, [glob])]
    earlier = replace(
        target,
        tests=tuple(project for project in target.tests if project in files),
        mutate=tuple(glob for glob in target.mutate if glob not in lacking),
    )
    is_new = (wanted and wanted == lacking) or engine_for(target.engine).check(base.tree, earlier)
    return None if is_new else earlier
