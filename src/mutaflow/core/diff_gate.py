"""The gate of `changed --gate`, which needs no baseline, no ledger and no full run.

It fails on a survivor in changed lines, and on one that a weakened or deleted test used to kill.
For each target that the diff touches, it takes these steps:

1. If a test may have changed, the merge base is built in a workspace. The mutants that the changed
   tests reach are tested there. `changed_tests.py` says which those are.
2. The current code is tested: the mutants on changed lines, and those that the changed tests killed.
3. Only now is it known which tests no longer run, as after an edit to a filter. If there are more
   of those, both steps are taken again for them.

The verdicts of both sides go through the ledger and the guards, as in any run.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from mutaflow.core import baseline
from mutaflow.core.changed_lines import Diff, EarlierTree, changed_lines, diff_since, lines_now
from mutaflow.core.changed_tests import ChangedTests, is_named_for_tests
from mutaflow.core.partial_gate import PartialGate, judge, targets_touched_by
from mutaflow.core.scope import Scope
from mutaflow.core.snapshot import Key, Snapshot
from mutaflow.core.target_model import TargetModel, model_of
from mutaflow.core.time_budget import OutOfTime
from mutaflow.core.verdicts import verdicts_of
from mutaflow.languages import engine_for
from mutaflow.model.config import Target
from mutaflow.model.errors import MutaflowError
from mutaflow.model.events import Event, RedFlagRaised
from mutaflow.model.mutants import LIVING, TESTED, Mutant, Verdict
from mutaflow.model.results import Identity, Result, SliceResult
from mutaflow.model.text import Location, Position
from mutaflow.system import globs
from mutaflow.system.run import Run, until_refresh
from mutaflow.system.tree import EditedDuringRun

_Spot = tuple[str, Location, str, str]
"""A mutant's file, location, mutator and replacement in the current code.

Mutants outside changed lines are followed by this, since a renamed function changes their ids.
"""


def gate_changes(run: Run, targets: Sequence[Target], ref: str) -> PartialGate:
    accepted = baseline.load(run.root)
    tested, warnings = {}, []
    once_killed: list[Result] = []
    mutated = frozenset(file for target in targets for file in model_of(run, target).layout.sources)
    for target in targets:
        changes = _TargetChanges(run, ref, model_of(run, target), mutated)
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
    warnings: list[str] = field(default_factory=list)
    _changed_tests: frozenset[str] = frozenset()
    _base_tests: frozenset[str] = frozenset()
    _killed: set[_Spot] = field(default_factory=set)
    """The mutants that the changed tests killed at the merge base."""
    _line_maps: dict[str, Mapping[int, int]] = field(default_factory=dict)

    def test(self) -> SliceResult | None:
        """The current verdicts of the mutants in question. With none in question, nothing is built."""
        own = self._diff.paths & self.sources
        others = self._diff.paths - own
        if targets_touched_by(self.run, [self.model.target], others) or any(map(is_named_for_tests, own)):
            self._test_the_base()
        if not (self._lines or self._base_tests):
            return None
        result = self._test_the_current_code()
        if gone := self._base_tests - result.tests.keys() - self._changed_tests:
            self._test_the_base(gone)
            result = self._test_the_current_code()
        return result

    def was_killed(self, result: Result) -> bool:
        """Whether a current survivor is one that a changed test killed at the merge base."""
        return result.verdict.status in LIVING and _spot(result.mutant, result.identity) in self._killed

    @cached_property
    def sources(self) -> frozenset[str]:
        return frozenset(self.model.layout.sources)

    @property
    def _diff(self) -> Diff:
        return diff_since(self.run, self.ref)

    @cached_property
    def _lines(self) -> dict[str, list[range]]:
        return changed_lines(self.model, self._diff)

    def _test_the_current_code(self) -> SliceResult:
        on_changed_lines = Scope(frozenset(self._lines), self._lines)

        def choose(snapshot: Snapshot) -> frozenset[Key]:
            return frozenset(
                record.key
                for record in snapshot.records
                if on_changed_lines.wants(record) or _spot(record.mutant, record.identity) in self._killed
            )

        target = self.model.target
        return verdicts_of(self.run, target).result(target.name, Scope(self.sources, choose=choose))

    # The merge base

    def _test_the_base(self, gone: frozenset[str] = frozenset()) -> None:
        """Finds what the changed tests killed. If the base is broken, that is only a warning.

        Otherwise the gate would refuse the very change that mends it.
        """
        try:
            self._find_kills(gone)
        except (OutOfTime, EditedDuringRun):
            raise
        except MutaflowError as error:
            name = self.model.target.name
            what = f'the merge base of "{name}" cannot be tested, so a weakened test goes unnoticed'
            self.warnings.append(f"{what}: {error.what}")

    def _find_kills(self, gone: frozenset[str]) -> None:
        run = _at_the_base(self.run, self.ref)
        if not (target := _as_it_was(self.model.target, run)):
            return
        before = model_of(run, target)
        changes = ChangedTests(before, self.model, self._diff.paths, self.mutated)
        if not before.layout.sources or not changes.may_be_any:
            return

        # Survivors cost the most, and the gate would let these stand whatever the base says.
        accepted = {entry.key for entry in (baseline.load(self.run.root) or baseline.Baseline()).entries}

        def choose(snapshot: Snapshot) -> frozenset[Key]:
            self._changed_tests = self._changed_tests or changes.among(snapshot.tests)
            reached = changes.reached_by(self._changed_tests | gone, snapshot)
            return frozenset(record.key for record in reached if self._moved(record.mutant)) - accepted

        scope = Scope(frozenset(before.layout.sources), choose=choose)
        tested = verdicts_of(run, target).result(target.name, scope)
        self._base_tests = frozenset(tested.tests)
        for result in tested.results:
            moved = self._moved(result.mutant)
            if moved and _is_a_kill_by(self._changed_tests | gone, result.verdict):
                self._killed.add(_spot(moved, result.identity))

    def _moved(self, mutant: Mutant) -> Mutant | None:
        """A mutant of the merge base at its current place, unless its lines have changed."""
        file = self._diff.path_now(mutant.file)
        if file not in self.sources:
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


def _is_a_kill_by(tests: Collection[str], verdict: Verdict) -> bool:
    """Whether one of these tests killed a mutant, or may have. A kill by another one still stands.

    A timeout or a crash counts too, as `verify` would fail once that mutant survives.
    """
    is_by_another = verdict.killed_by and not any(key in tests for key in verdict.killed_by)
    return verdict.status in TESTED - LIVING and not is_by_another


def _spot(mutant: Mutant, identity: Identity) -> _Spot:
    return mutant.file, mutant.location, mutant.mutator, identity.replacement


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
