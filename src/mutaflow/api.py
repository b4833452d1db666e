"""`Project`: the one way into the core, for stages, commands and any other front end.

    project = open_project(folder, listener)  # from mutaflow.pipeline.projects
    results = project.test()
    ...  # the user edits a file
    project.refresh()
    passed = not project.gate(project.test(cancel=token)).failures

Its operations return data, emit events (`model/events.py`) and never print. They raise the errors
of `model/errors.py`. Once their token is cancelled, they end their child processes and raise
`Cancelled`. The verdicts so far are kept, and the next operation goes on from them.

Importing this is cheap: each operation imports its own work.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from mutaflow.core import accepting, baseline, gate, target_model, time_budget, variables
from mutaflow.core.duration import Timekeeper
from mutaflow.core.gate import BaselineUpdate, GateResult
from mutaflow.core.scope import UNCOMMITTED, Scope, slices_of
from mutaflow.languages import engine_for
from mutaflow.model import events
from mutaflow.model.config import Slice, Target
from mutaflow.model.errors import Cancelled, MutaflowError, RunFailed, Untrusted
from mutaflow.model.mutants import Mutant
from mutaflow.model.results import Identity, PreviewedExtra, SliceResult
from mutaflow.model.scores import count
from mutaflow.system import cache, cancellation, installs, lock, secrets
from mutaflow.system.cancellation import CancelToken
from mutaflow.system.files import make_ignored_folder
from mutaflow.system.run import Run, is_a_log_of_ours
from mutaflow.system.tree import Tree

if TYPE_CHECKING:
    from mutaflow.ci.parts.flags import PartNumber
    from mutaflow.ci.parts.merging import Merged
    from mutaflow.ci.parts.plan import PartPlan
    from mutaflow.core.audit import Audit
    from mutaflow.core.canaries import SmokeSkipped
    from mutaflow.core.estimate import Estimate
    from mutaflow.core.forecast import Explanation
    from mutaflow.core.partial_gate import PartialGate
    from mutaflow.extras.options import ExtrasOptions
    from mutaflow.extras.verdicts import TestedExtras
    from mutaflow.improve.exclusions import Exclusion
    from mutaflow.improve.improvement import Improvement
    from mutaflow.improve.options import ImproveOptions
    from mutaflow.improve.report import ImproveReport
    from mutaflow.languages.protocol import Diagnosis
    from mutaflow.model.judged_tests import JudgedTests
    from mutaflow.survivors.acceptance import Acceptance
    from mutaflow.survivors.by_id import CheckedMutant
    from mutaflow.survivors.weak_tests import Choice
    from mutaflow.survivors.work_list import MutantSet, WorkList

__all__ = [
    "UNCOMMITTED",
    "CancelToken",
    "Cancelled",
    "ExtrasSettings",
    "Project",
    "Scope",
    "is_a_log_of_ours",
    "slices_of",
]

T = TypeVar("T")


@dataclass(frozen=True)
class ExtrasSettings:
    """The `with:` of a target's extras stage. It is checked when it is first needed."""

    stage: str
    given: Mapping[str, object]


class Project:
    """A repository's targets, and all that has been worked out about them since the last refresh.

    It may live for one command or for a day. It sees the files as they stood when it was opened or
    last refreshed, and refuses to give verdicts for a file that has changed since.

    Operations take turns, and each holds the repository's lock only while it lasts.
    Inside `exclusive`, they share one hold on the lock, and threads may run them side by side.
    """

    def __init__(
        self,
        tree: Tree,
        targets: Sequence[Target],
        slices: Sequence[Slice],
        *,
        workers: int,
        listener: events.Listener = events.ignore,
        extras: Mapping[str, ExtrasSettings] | None = None,
        smoke_tests: bool = False,
    ) -> None:
        """`extras` are by target.

        `smoke_tests` asks for canaries before `survivors` and `improve`.
        """
        self._timekeeper = Timekeeper(listener)
        self.run = Run(tree, workers, self._timekeeper)
        self.targets = tuple(targets)
        self.slices = tuple(slices)
        self._extras = extras or {}
        self._smoke_tests = smoke_tests
        self._turn = threading.RLock()
        self._is_shared = False
        """True inside `exclusive`."""
        self._last_hold = b""
        """What we wrote beside the lock when we last held it."""

    # Its life

    def refresh(self, targets: Sequence[Target] | None = None) -> None:
        """Takes in the edits so far. Give `targets` if their `mutate` or `exclude` has changed.

        It waits for another thread's operation or `exclusive` block, so cancel that first.
        After any other edit to pipeline.yaml, open the project anew.
        """
        with self._turn:
            self.run.refresh()
            if targets is not None:
                self.targets = tuple(targets)
                self.slices = slices_of(self.run.tree, targets)

    @contextmanager
    def resident(self) -> Iterator[None]:
        """Keeps compilers and test hosts up between operations, and across refreshes."""
        self.run.residents.outlive_edits = True
        with self.run.residents.kept():
            yield

    def take_over(self, earlier: Project) -> None:
        """Goes on with all that an earlier project of this process keeps up, which is then spent."""
        tree = self.run.tree
        if (earlier.targets, earlier.run.tree.top) != (self.targets, tree.top):
            earlier.run.residents.end_all()
        earlier.run.begin_again(tree, self.run.workers, self.run.emit)
        self.run, self._last_hold = earlier.run, earlier._last_hold

    @contextmanager
    def exclusive(self, command: str) -> Iterator[None]:
        """Keeps other processes out for a series of operations.

        The caller then handles a failure itself, with `finds_needed_files`.
        """
        with self._turn, self._holding_the_lock(command), self.run.residents.kept():
            self._is_shared = True
            try:
                yield
            finally:
                self._is_shared = False

    def finds_needed_files(self, failure: MutaflowError, targets: Sequence[Target]) -> bool:
        """Whether the tests failed for want of a file that git ignores. A refresh takes it in."""
        from mutaflow.core import needed_files

        return needed_files.learn(self.run, targets, failure)

    def limit_time(self, seconds: float) -> None:
        """Makes testing stop with RunFailed so long after the project was opened."""
        self.run.time_budget = seconds

    # Cache keys, for a caller that skips work. They start no process, and take no lock.

    def cache_key(self, targets: Sequence[Target]) -> object:
        """A JSON value that changes with any file, and with these targets' options and tools."""
        return [target_model.tree_key(self.run), self.tools_key(targets)]

    def note_variables(self, report: str, result: SliceResult) -> None:
        """Remembers the environment variables that the verdicts in this report rest on."""
        variables.remember(self.run, report, result.variables)

    def have_variables_changed(self, reports: Iterable[str]) -> bool:
        return any(variables.have_changed(self.run, report) for report in reports)

    def tools_key(self, targets: Sequence[Target]) -> object:
        return [target_model.tools_key(self.run, target) for target in targets]

    def reasons_key(self) -> str:
        """A text that changes with the baseline's reasons. It is empty if there are none."""
        return baseline.reasons_key(self.run.root)

    def own_files(self, targets: Sequence[Target]) -> tuple[str, ...]:
        """The files in these targets' projects, and their `inputs`."""
        return target_model.own_files(self.run, tuple(targets))

    def certain_inputs(self, target: Target) -> Sequence[str]:
        """The files of which an edit outdates any run on the target. Ask once its session has begun."""
        return target_model.model_of(self.run, target).certain_inputs

    def files_besides_code(self, targets: Sequence[Target]) -> tuple[str, ...]:
        """The files of the tree that none of these targets' engines takes for code."""
        engines = (engine_for(target.engine) for target in targets)
        suffixes = tuple(suffix for engine in engines for suffix in engine.SUFFIXES)
        return tuple(path for path in self.run.tree.files if not path.endswith(suffixes))

    # Preparing

    def doctor(
        self,
        target: Target,
        *,
        may_install: bool = False,
        cancel: CancelToken | None = None,
    ) -> Sequence[Diagnosis]:
        """Without `may_install`, it checks what it can with the tools and packages that are there."""
        engine = engine_for(target.engine)
        with installs.allowed(may_install):
            return self._perform("doctor", cancel, lambda: engine.doctor(self.run, target))

    def build(self, target: Target, *, cancel: CancelToken | None = None) -> None:
        """Installs and compiles in a workspace. The target's next session takes this build over."""
        from mutaflow.core.guards import flagging

        def work() -> None:
            with flagging(self.run, target):
                engine_for(target.engine).build(self.run, target)

        self._perform("build", cancel, work)

    def warm_up(self, target: Target, *, with_tests: bool, cancel: CancelToken | None = None) -> None:
        """Starts what stays resident, so that the first edit need not wait for it."""
        from mutaflow.core.warming import warm_up

        self._perform("watch", cancel, lambda: warm_up(self.run, target, with_tests=with_tests))

    def smoke(self, target: Target, *, cancel: CancelToken | None = None) -> None:
        """Runs canaries, and raises Untrusted if the runner gives a wrong answer."""
        from mutaflow.core import canaries

        self._perform("smoke", cancel, lambda: canaries.on_request(self.run, target))

    def smoke_if_due(
        self,
        target: Target,
        *,
        cancel: CancelToken | None = None,
    ) -> SmokeSkipped | None:
        """Runs canaries if the coming run is long and its runner unproven. Else it says why not."""
        from mutaflow.core import canaries

        return self._perform("smoke", cancel, lambda: canaries.before_a_run(self.run, target))

    # Testing

    def test(
        self,
        scope: Scope | None = None,
        targets: Sequence[Target] = (),
        *,
        cancel: CancelToken | None = None,
    ) -> list[SliceResult]:
        """Each target's verdicts within the scope, or all. It tests only what the ledger lacks."""
        from mutaflow.core.verdicts import verdicts_of

        def test_target(target: Target) -> SliceResult:
            verdicts = verdicts_of(self.run, target)
            sources = frozenset(verdicts.target_model.layout.sources)
            own = replace(scope, files=scope.files & sources) if scope else Scope(sources)
            return verdicts.result(target.name, own)

        return self._perform("test", cancel, lambda: list(map(test_target, targets or self.targets)))

    def test_slice(
        self,
        part: Slice,
        along_with: Sequence[Slice] = (),
        *,
        cancel: CancelToken | None = None,
    ) -> SliceResult:
        """A slice's verdicts.

        If its engine starts, that tests the target's other given slices too.
        """
        from mutaflow.core.verdicts import scopes_of, verdicts_of

        def work() -> SliceResult:
            verdicts = verdicts_of(self.run, part.target)
            scopes = scopes_of(self.run, part.target, self.slices)
            others = (other.name for other in along_with if other.name != part.name)
            siblings = [scopes[name] for name in others if name in scopes]
            with self._timekeeper.expecting(self.run, (other.target for other in along_with)):
                return verdicts.result(part.name, scopes[part.name], siblings)

        return self._perform("test", cancel, work)

    def needs_testing(self, part: Slice, *, cancel: CancelToken | None = None) -> bool:
        """Whether an engine must start to give this slice its verdicts."""
        from mutaflow.core.verdicts import scopes_of, verdicts_of

        def work() -> bool:
            verdicts = verdicts_of(self.run, part.target)
            return verdicts.needs_testing(scopes_of(self.run, part.target, self.slices)[part.name])

        return self._perform("test", cancel, work)

    def sources_among(
        self,
        files: Collection[str],
        *,
        cancel: CancelToken | None = None,
    ) -> dict[Target, list[str]]:
        """Those of the files that each target mutates. A target that has none is left out."""
        from mutaflow.core.partial_gate import targets_touched_by

        def work() -> dict[Target, list[str]]:
            found = {}
            for target in targets_touched_by(self.run, self.targets, frozenset(files)):
                sources = engine_for(target.engine).layout(self.run, target).sources
                found[target] = sorted(set(sources).intersection(files))
            return {target: sources for target, sources in found.items() if sources}

        return self._perform("discover", cancel, work)

    def mutants(
        self,
        target: Target,
        files: Sequence[str],
        *,
        cancel: CancelToken | None = None,
    ) -> list[tuple[Mutant, Identity]]:
        """The mutants in these sources, in source order. It runs no test."""
        from mutaflow.core.verdicts import verdicts_of

        return self._perform("discover", cancel, lambda: verdicts_of(self.run, target).mutants(files))

    def merge_base(self, ref: str) -> str:
        """The commit that `changed_since` compares with. It raises UsageError if git has none."""
        from mutaflow.core.changed_lines import merge_base

        return merge_base(self.run.root, ref)

    def changed_since(self, ref: str, *, cancel: CancelToken | None = None) -> Scope:
        """The scope of the lines that differ from the merge base with a git ref."""
        from mutaflow.core.changed_lines import changed_lines, diff_since

        def work() -> Scope:
            diff = diff_since(self.run, ref)
            lines: dict[str, list[range]] = {}
            for target in self.targets:
                lines |= changed_lines(target_model.model_of(self.run, target), diff)
            return Scope(frozenset(lines), lines)

        return self._perform("changed", cancel, work)

    def estimate(self, size: int, seed: int = 0, *, cancel: CancelToken | None = None) -> Estimate:
        """The mutants, time and score of a full run, from testing a sample of about this size."""
        from mutaflow.core.estimate import estimate

        return self._perform("estimate", cancel, lambda: estimate(self.run, self.targets, size, seed))

    # Gates on a part of the project. They do no work for a target that the part does not touch.

    def targets_touched_since(self, ref: str) -> list[Target]:
        """The targets that the changes since a git ref may matter to. It starts only git."""
        from mutaflow.core.changed_lines import diff_since
        from mutaflow.core.partial_gate import targets_touched_by

        return targets_touched_by(self.run, self.targets, diff_since(self.run, ref).paths)

    def targets_touched_at(self, paths: Sequence[str]) -> list[Target]:
        """The targets that may hold these files, folders or globs. It starts no process."""
        from mutaflow.core.partial_gate import targets_touched_by
        from mutaflow.survivors.work_list import paths_named

        files = paths_named(self.run.tree, paths, self.run.tree.files)
        return targets_touched_by(self.run, self.targets, files)

    def gate_changes(self, ref: str, *, cancel: CancelToken | None = None) -> PartialGate:
        """Judges the lines changed since a git ref, and what the changed tests used to kill."""
        from mutaflow.core.diff_gate import gate_changes

        def work() -> PartialGate:
            judged = gate_changes(self.run, self.targets_touched_since(ref), ref)
            return replace(judged, unheld=self.unheld_sources(since=ref))

        return self._perform("changed", cancel, work)

    def gate_files(
        self,
        paths: Sequence[str],
        gated_extras: Sequence[str] = (),
        *,
        cancel: CancelToken | None = None,
    ) -> PartialGate:
        """Judges these files, folders or globs alone. `gated_extras` are names of targets."""
        from mutaflow.survivors.file_gate import gate_files

        def work() -> PartialGate:
            options = self._extras_options()
            extras = {name: options[name] for name in gated_extras}
            targets = self.targets_touched_at(paths)
            judged = gate_files(self.run, targets, extras, paths, smoke_first=self._smoke_tests)
            return replace(judged, unheld=self.unheld_sources())

        return self._perform("verify", cancel, work)

    # The gate

    def require_baseline(self) -> None:
        """Raises UsageError unless there is a baseline that the gate can read."""
        baseline.require(self.run.root)

    def require_replaceable_baseline(self) -> None:
        """Raises UsageError if there is a baseline that must not be overwritten."""
        baseline.load_both_sides(self.run.root)

    def gate(
        self,
        results: Sequence[SliceResult],
        extras: Sequence[SliceResult] = (),
        min_score: float = 0,
    ) -> GateResult:
        """Judges the whole project's results by the baseline. Extras count as survivors only."""
        accepted = baseline.require(self.run.root)
        gate.require_a_score(results)
        comparison = gate.compare_once(self.run, accepted, [*results, *extras])
        return GateResult(comparison, count(results), min_score)

    def unheld_sources(self, since: str = "") -> list[str]:
        """The product's source files that no target mutates, and no `exclude` names.

        With a git ref, they are only those that have changed since.
        """
        from mutaflow.core import unheld

        if not since:
            return unheld.unheld_sources(self.run, self.targets)
        from mutaflow.core.changed_lines import diff_since

        return unheld.unheld_among(self.run, self.targets, diff_since(self.run, since).paths)

    def count_equivalent(
        self,
        results: Sequence[SliceResult],
        extras: Sequence[SliceResult] = (),
    ) -> int:
        """How many of the built-in survivors the baseline accepts as equivalent."""
        accepted = baseline.load_both_sides(self.run.root)
        if not accepted or not any(entry.is_equivalent for entry in accepted.entries):
            return 0
        return gate.compare_once(self.run, accepted, [*results, *extras]).equivalent_in(results)

    def write_baseline(
        self,
        results: Sequence[SliceResult],
        extras: Sequence[SliceResult] = (),
        *,
        prune: bool = False,
    ) -> BaselineUpdate:
        """Accepts the survivors of the whole project's results. The baseline keeps its reasons.

        With `prune` it accepts none, and only drops and renames entries.
        """

        def work() -> BaselineUpdate:
            old = baseline.load_both_sides(self.run.root) or baseline.Baseline()
            gate.require_a_score(results)
            old = accepting.without_doubles(old, [*results, *extras])
            comparison = gate.compare_once(self.run, old, [*results, *extras])
            comparison, new = (accepting.pruned if prune else accepting.with_all)(comparison)
            return BaselineUpdate(comparison, len(new.entries), baseline.save(self.run.root, new))

        return self._perform("baseline", None, work)

    # Survivors

    def survivors(
        self,
        paths: Sequence[str] = (),
        *,
        cancel: CancelToken | None = None,
    ) -> WorkList:
        """The survivors in these files, folders or globs, in the order in which to work on them."""
        from mutaflow.survivors.work_list import work_list

        def work() -> WorkList:
            return work_list(self.run, self._mutant_sets(), paths, smoke_first=self._smoke_tests)

        return self._perform("survivors", cancel, work)

    def check(self, ids: Sequence[str], *, cancel: CancelToken | None = None) -> list[CheckedMutant]:
        """The current verdicts of the mutants with these ids. It tests no others."""
        from mutaflow.survivors.by_id import check_mutants

        def work() -> list[CheckedMutant]:
            return check_mutants(ids, self._mutant_sets(), baseline.load_both_sides(self.run.root))

        return self._perform("check", cancel, work)

    def accept(
        self,
        names: Sequence[str],
        reason: str,
        *,
        equivalent: bool | None = None,
        cancel: CancelToken | None = None,
    ) -> Acceptance:
        """Records survivors in the baseline with a reason, once they are seen to survive still.

        A name is an id, a function, a file, a folder or a glob. Unless `equivalent` says otherwise,
        a survivor is equivalent if its id is given, and else not worth testing.
        """
        from mutaflow.survivors.acceptance import accept

        def work() -> Acceptance:
            return accept(self.run, self._mutant_sets(), names, reason, equivalent)

        return self._perform("accept", cancel, work)

    def judge_tests(self, choice: Choice, *, cancel: CancelToken | None = None) -> JudgedTests:
        """For each chosen test, whether it kills any of the mutants that it reaches."""
        from mutaflow.survivors.weak_tests import judge_tests

        def work() -> JudgedTests:
            targets = self.targets_touched_since(choice.since) if choice.since and not choice.paths else self.targets
            return judge_tests(self.run, targets, choice)

        return self._perform("tests", cancel, work)

    # The ledger

    def explain(
        self,
        file: str | None = None,
        line: int | None = None,
        *,
        cancel: CancelToken | None = None,
    ) -> Explanation:
        """What the next run would test, in one file or in all, and why.

        It runs no test, and installs nothing.
        """
        from mutaflow.core.forecast import explain

        with installs.allowed(False):
            return self._perform("explain", cancel, lambda: explain(self.run, self.targets, file, line))

    def has_a_ledger(self) -> bool:
        from mutaflow.core.ledger import Ledger

        return any(Ledger(self.run, target.name).holds_anything() for target in self.targets)

    def audit(
        self,
        target: Target,
        sample: int | None = None,
        seed: int = 0,
        *,
        cancel: CancelToken | None = None,
    ) -> Audit:
        """Checks verdicts against the project's own test command.

        A stale one deletes the ledger.
        """
        from mutaflow.core.audit import audit

        return self._perform("audit", cancel, lambda: audit(self.run, target, sample, seed))

    # One run on several machines

    def plan(
        self,
        most_parts: int = 1,
        min_saving: int = 0,
        *,
        cancel: CancelToken | None = None,
    ) -> PartPlan:
        """The mutants that need testing, their cost, and how many machines they are worth.

        Each further part must save `min_saving` seconds. The plan is stored for the parts to read.
        """
        from mutaflow.ci.parts import plan

        def work() -> PartPlan:
            return plan.make(self.run, self.targets, most_parts, min_saving * 1000)

        return self._perform("plan", cancel, work)

    def begin_part(self, number: PartNumber) -> None:
        """Removes the reports and older parts that could pass for this part's result."""
        from mutaflow.ci.parts.running import remove_old_outputs

        self._perform("mutate", None, lambda: remove_old_outputs(self.run, number))

    def has_a_share(self, number: PartNumber, target: Target) -> bool:
        """Whether this part is to test any of the target's mutants."""
        from mutaflow.ci.parts.running import running_part

        part = self._perform("mutate", None, lambda: running_part(self.run, self.targets, number))
        return target.name in part.splits

    def test_part(
        self,
        number: PartNumber,
        target: Target,
        *,
        cancel: CancelToken | None = None,
    ) -> None:
        """Tests this part's share of a target, and adds it to the part's file."""
        from mutaflow.ci.parts.running import running_part

        def work() -> None:
            running_part(self.run, self.targets, number).mutate(target)

        self._perform("mutate", cancel, work)

    def merge(self, places: Sequence[Path] = (), *, cancel: CancelToken | None = None) -> Merged:
        """Joins the parts in these files or folders in the ledger, if they make one whole run."""
        from mutaflow.ci.parts.merging import merge

        return self._perform("merge", cancel, lambda: merge(self.run, self.targets, places))

    def forget_an_outdated_merge(self) -> None:
        """Keeps the parts' counts out of the reports, if a file has changed since their merge."""
        from mutaflow.ci.parts import merging

        merging.drop_outdated_statistics(self.run)

    # Extras

    def sources_matching(
        self,
        patterns: str,
        targets: Sequence[Target],
        *,
        cancel: CancelToken | None = None,
    ) -> Mapping[str, Sequence[str]]:
        """By target, the sources that some globs with commas between them select.

        None selects all.
        """
        from mutaflow.extras.verdicts import chosen_files

        return self._perform("extras", cancel, lambda: chosen_files(self.run, targets, patterns))

    def test_extras(
        self,
        target: Target,
        options: ExtrasOptions,
        files: Sequence[str],
        *,
        smoke_first: bool = False,
        workers: int | None = None,
        cancel: CancelToken | None = None,
    ) -> TestedExtras:
        """The verdicts of the extras in these files. It may pay a model to propose some."""
        from mutaflow.extras.verdicts import ExtrasRun

        task = ExtrasRun(self.run.with_workers(workers or self.run.workers), target, options, files)
        return self._perform("extras", cancel, lambda: task.perform(smoke_first=smoke_first))

    def preview_extras(
        self,
        target: Target,
        options: ExtrasOptions,
        files: Sequence[str],
        *,
        cancel: CancelToken | None = None,
    ) -> list[PreviewedExtra]:
        """The extras in these files. It runs no test, and pays nothing."""
        from mutaflow.extras.verdicts import ExtrasRun

        return self._perform("extras", cancel, ExtrasRun(self.run, target, options, files).preview)

    # Tests that a model writes

    def begin_improvement(self, options: ImproveOptions) -> Improvement:
        """Takes up what earlier runs of `improve` left. Give it to the next two operations."""
        from mutaflow.improve.improvement import Improvement

        return Improvement.begun(self.run, options, self._extras_options(), self._smoke_tests)

    def suggest_exclusions(
        self,
        improvement: Improvement,
        *,
        declined_too: bool = False,
        cancel: CancelToken | None = None,
    ) -> list[Exclusion]:
        """The files and calls that may not be worth testing."""

        def work() -> list[Exclusion]:
            return improvement.suggestions(self.targets, declined_too=declined_too)

        return self._perform("improve", cancel, work)

    def improve(
        self,
        improvement: Improvement,
        *,
        cancel: CancelToken | None = None,
    ) -> ImproveReport:
        """Asks a model for tests, and puts those that are proven to kill survivors in a patch."""
        return self._perform("improve", cancel, lambda: improvement.perform(self.targets))

    # What all operations share

    def _perform(self, command: str, cancel: CancelToken | None, work: Callable[[], T]) -> T:
        with (cancel or cancellation.current()).governing(), time_budget.enforced(self.run, command):
            if self._is_shared:
                return work()
            with self._turn, self._holding_the_lock(command), self.run.residents.kept():
                return self._with_needed_files(work)

    def _with_needed_files(self, work: Callable[[], T]) -> T:
        """Does the work again if it failed for want of a file that git ignores."""
        while True:
            try:
                return work()
            except (RunFailed, Untrusted) as failure:
                if not self.finds_needed_files(failure, self.targets):
                    raise
            self.refresh()

    @contextmanager
    def _holding_the_lock(self, command: str) -> Iterator[None]:
        folder = make_ignored_folder(self.run.state)
        marker = folder / "last-hold"
        with lock.exclusive(folder, command, self.run.emit) as waited:
            last_hold = marker.read_bytes() if marker.exists() else b""
            if waited or self._last_hold not in (b"", last_hold):
                # Another run may have changed the ledger and the workspaces.
                self.run.residents.end_all()
                self.refresh()
            self._last_hold = os.urandom(8).hex().encode()
            marker.write_bytes(self._last_hold)
            self._tidy_the_cache()
            self._forget_removed_workspaces()
            try:
                yield
            finally:
                self._leave_in_order()

    def _tidy_the_cache(self) -> None:
        """Removes the copies of deleted files. It comes first, in case the run is killed."""
        with suppress(OSError):  # a cache that cannot be written is reported by whatever needs it
            cache.tidy(self.run.tree, [target.name for target in self.targets])

    def _forget_removed_workspaces(self) -> None:
        """Ends what is resident if the cache was emptied under it."""
        marker = self.run.tree.home / "resident"
        if self.run.residents.outlive_edits and not marker.exists():
            self.run.residents.end_all()
            self.run.tree.mark_as_used()
            marker.touch()

    def _leave_in_order(self) -> None:
        for log in self.run.logs:
            with suppress(FileNotFoundError):
                secrets.mask_log(log)
        with suppress(OSError):  # the hashes only save time
            self.run.tree.remember()

    def _extras_options(self) -> dict[str, ExtrasOptions]:
        from mutaflow.extras.options import options_of

        checked = {}
        for target, settings in self._extras.items():
            checked[target] = options_of(settings.given, f'stage "{settings.stage}"')
        return checked

    def _mutant_sets(self) -> list[MutantSet]:
        from mutaflow.survivors.work_list import mutant_sets_of

        extras, mutant_sets = self._extras_options(), list["MutantSet"]()
        for target in self.targets:
            mutant_sets += mutant_sets_of(self.run, target, extras.get(target.name))
        return mutant_sets
