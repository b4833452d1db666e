"""The work list: a project's survivors in the order in which to work on them, each with an id.

Its verdicts are those of the working tree. They come through the ledger and the guards, as in any
run, but no report is written.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from mutaflow.core import canaries
from mutaflow.core.baseline import Baseline, load_both_sides
from mutaflow.core.gate import compare
from mutaflow.core.ledger import Ledger
from mutaflow.core.scope import Scope
from mutaflow.core.snapshot import Key
from mutaflow.core.target_model import TargetModel, model_of
from mutaflow.core.verdicts import TargetVerdicts, verdicts_of
from mutaflow.extras.options import ExtrasOptions
from mutaflow.extras.verdicts import extras_of, ledger_of
from mutaflow.model.config import Target
from mutaflow.model.errors import UsageError, did_you_mean
from mutaflow.model.mutants import LIVING, Status
from mutaflow.model.results import Result, SliceResult, survivors
from mutaflow.reports.folding import Fold, Folder, is_run
from mutaflow.reports.survivors import short_id
from mutaflow.system import globs
from mutaflow.system.run import Run
from mutaflow.system.tree import Tree


@dataclass(frozen=True)
class WorkItem:
    """A mutant with its verdict, which need not be Survived."""

    result: Result
    owner: SliceResult = field(repr=False, compare=False)
    """The results that it is one of. They hold its target's name, its file's text and its tests."""
    is_extra: bool = False

    @property
    def file(self) -> str:
        return self.result.mutant.file

    @property
    def status(self) -> Status:
        return self.result.verdict.status

    @property
    def key(self) -> Key:
        return self.file, self.result.identity.id

    @property
    def id(self) -> str:
        """The short id that a person gives to `check` or `accept`."""
        return short_id(self.owner.target, self.key)


@dataclass(frozen=True)
class WorkList:
    groups: Sequence[tuple[Sequence[WorkItem], TargetModel]]
    """The survivors of each function, with the target model that holds its text and tests."""
    equivalent: int
    """How many survivors are left out, because the baseline accepts them with a reason."""

    @property
    def items(self) -> list[WorkItem]:
        return [item for items, _ in self.groups for item in items]

    def to_read(self) -> list[tuple[list[Fold], TargetModel]]:
        """The same survivors for a person: folded, and grouped by the names that reports show."""
        items = self.items
        models = {model.target.name: model for _, model in self.groups}
        folder = Folder(list({id(item.owner): item.owner for item in items}.values()))
        groups: dict[tuple[bool, str, str, str], list[Fold]] = defaultdict(list)
        for fold in folder.folds(item.result for item in items):
            groups[is_run(fold.shown), fold.owner.target, fold.shown.mutant.file, fold.name].append(fold)
        order = sorted(groups, key=lambda key: (key[0], -sum(len(fold.survivors) for fold in groups[key])))
        return [(groups[key], models[key[1]]) for key in order]


@dataclass(frozen=True)
class MutantSet:
    """A target's built-in mutants, or its extras. Each set has a ledger of its own."""

    run: Run
    target: Target
    extras: ExtrasOptions | None = None
    """The options of the target's `extras` stage, if this is the set of its extras."""

    @property
    def is_extra(self) -> bool:
        return self.extras is not None

    @property
    def ledger(self) -> Ledger:
        """The stored verdicts. Unlike `verdicts`, this does not read the tree."""
        if self.is_extra:
            return ledger_of(self.run, self.target)
        return Ledger(self.run, self.target.name)

    @property
    def verdicts(self) -> TargetVerdicts:
        if self.extras:
            return extras_of(self.run, self.target, self.extras).verdicts
        return verdicts_of(self.run, self.target)

    def result(self, files: Collection[str]) -> SliceResult:
        """The verdicts of all its mutants in these files."""
        return self._result(Scope(self._sources_among(files)))

    def check(self, keys: Collection[Key]) -> dict[Key, WorkItem]:
        """Tests these mutants alone. One that no longer exists is left out."""
        files = self._sources_among([file for file, _ in keys])
        tested = self._result(Scope(files, keys=frozenset(keys)))
        items = (WorkItem(result, tested, self.is_extra) for result in tested.results)
        return {item.key: item for item in items}

    def _sources_among(self, files: Collection[str]) -> frozenset[str]:
        return frozenset(files).intersection(self.verdicts.target_model.layout.sources)

    def _result(self, scope: Scope) -> SliceResult:
        if self.extras:
            return extras_of(self.run, self.target, self.extras).result(scope)
        return self.verdicts.result(self.target.name, scope)


def mutant_sets_of(run: Run, target: Target, extras: ExtrasOptions | None) -> Iterator[MutantSet]:
    """A target's built-in mutants, and then its extras if their stage has run before.

    Listing the survivors must not start that stage by itself.
    """
    yield MutantSet(run, target)
    if extras:
        of_extras = MutantSet(run, target, extras)
        if of_extras.ledger.holds_anything():
            yield of_extras


def work_list(
    run: Run,
    mutant_sets: Sequence[MutantSet],
    paths: Sequence[str],
    *,
    smoke_first: bool,
) -> WorkList:
    """The survivors in the files that `paths` name. It tests whatever the ledger lacks."""
    baseline = load_both_sides(run.root)
    targets = [mutants.target for mutants in mutant_sets]
    models = {target.name: model_of(run, target) for target in targets}
    sources = [file for model in models.values() for file in model.layout.sources]
    files = paths_named(run.tree, paths, sources)
    for model in models.values():
        if smoke_first and files.intersection(model.layout.sources):
            canaries.before_a_run(run, model.target)

    built_ins = [mutants.result(files) for mutants in mutant_sets if not mutants.is_extra]
    extras = [mutants.result(files) for mutants in mutant_sets if mutants.is_extra]
    accepted = baseline and baseline.without(set(sources) - files)
    groups = survivors_by_function(built_ins, extras, accepted)
    equivalent = len(survivors([*built_ins, *extras])) - sum(map(len, groups))
    return WorkList([(items, models[items[0].owner.target]) for items in groups], equivalent)


def survivors_by_function(
    built_ins: Sequence[SliceResult],
    extras: Sequence[SliceResult],
    baseline: Baseline | None,
) -> list[list[WorkItem]]:
    """The survivors of each function, less those that the baseline accepts with a reason.

    Code that no test runs comes first, and then the functions with the most survivors.
    """
    kept = compare(baseline or Baseline(), [*built_ins, *extras]).kept
    equivalent = {id(result) for entry, result in kept if entry.reason}
    groups: dict[tuple[bool, str, str, str], list[WorkItem]] = defaultdict(list)
    for item in sorted(items_of(built_ins, extras), key=lambda item: item.result.order):
        if item.status in LIVING and id(item.result) not in equivalent:
            is_covered = item.status is not Status.NO_COVERAGE
            function = item.result.identity.declaration
            groups[is_covered, item.owner.target, item.file, function].append(item)
    return [groups[key] for key in sorted(groups, key=lambda key: (key[0], -len(groups[key])))]


def items_of(built_ins: Sequence[SliceResult], extras: Sequence[SliceResult]) -> list[WorkItem]:
    """Every mutant of these results, whatever its verdict."""
    return [
        WorkItem(result, owner, is_extra)
        for owners, is_extra in ((built_ins, False), (extras, True))
        for owner in owners
        for result in owner.results
    ]


def paths_named(
    tree: Tree, paths: Sequence[str], sources: Collection[str], *, of_tests: bool = False
) -> frozenset[str]:
    """The sources that a command's PATH arguments name. With no argument, those are all of them.

    A path is a file, a folder or a glob, from the current folder or else from pipeline.yaml's.
    """
    if not paths:
        return frozenset(sources)
    return frozenset(file for path in paths for file in _sources_at(tree, path, sources, of_tests))


def _sources_at(tree: Tree, path: str, sources: Collection[str], of_tests: bool) -> set[str]:
    for start in (Path.cwd(), tree.root):
        pattern = tree.relative((start / path).resolve())
        named = {pattern, *globs.matching(sources, [pattern]), *tree.under(pattern)}
        if found := named.intersection(sources):
            return found

    longer = [file for file in sources if file.endswith(f"/{path}")]
    hint = did_you_mean(path, longer[:1], cutoff=0) or did_you_mean(path, sources, cutoff=0.8)
    if of_tests:
        raise UsageError(f'"{path}" holds no test', hint or "Name the files or folders that the tests are written in.")
    remedy = hint or "Check the path, and the target's `mutate` and `exclude`."
    raise UsageError(f'"{path}" holds no file that is mutated', remedy)
