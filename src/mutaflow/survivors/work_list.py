"""Survivors in the order in which to work on them, each with an id to paste."""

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
from mutaflow.model.mutants import LIVING, Status, Test
from mutaflow.model.results import Result, SliceResult, survivors
from mutaflow.reports.survivors import short_id
from mutaflow.system import globs
from mutaflow.system.run import Run
from mutaflow.system.tree import Tree


@dataclass(frozen=True)
class WorkItem:
    result: Result
    owner: SliceResult = field(repr=False, compare=False)
    """Holds its target's name, its file's text and its tests."""
    is_extra: bool = False

    @property
    def key(self) -> Key:
        return self.result.mutant.file, self.result.identity.id

    @property
    def id(self) -> str:
        return short_id(self.owner.target, self.key)


def file_of(test: Test, target_model: TargetModel) -> str:
    """Where the runner does not say, the file of the first declaration that the test consists of, if any."""
    return test.file or next(
        filter(None, (target_model.program.nodes[each].file for each in target_model.program.roots(test))), ""
    )


def items_of(built_ins: Sequence[SliceResult], extras: Sequence[SliceResult]) -> list[WorkItem]:
    """Whatever their verdicts."""
    owners = [*((each, False) for each in built_ins), *((each, True) for each in extras)]
    return [WorkItem(result, owner, is_extra) for owner, is_extra in owners for result in owner.results]


def worklist(
    built_ins: Sequence[SliceResult], extras: Sequence[SliceResult], baseline: Baseline | None
) -> list[list[WorkItem]]:
    """The survivors of one function together: code that no test runs first, then the functions with the most.

    Those that the baseline accepts with a reason are left out.
    """
    kept = compare(baseline or Baseline(), [*built_ins, *extras]).kept
    equivalent = {id(result) for entry, result in kept if entry.reason}
    groups: dict[tuple[bool, str, str, str], list[WorkItem]] = defaultdict(list)
    for item in sorted(items_of(built_ins, extras), key=lambda each: each.result.order):
        result = item.result
        if result.verdict.status in LIVING and id(result) not in equivalent:
            is_covered = result.verdict.status is not Status.NO_COVERAGE
            groups[is_covered, item.owner.target, result.mutant.file, result.identity.declaration].append(item)
    return [groups[key] for key in sorted(groups, key=lambda key: (key[0], -len(groups[key])))]


# From the PATH arguments of a command to source files.


def paths_named(tree: Tree, given: Sequence[str], known: Collection[str]) -> frozenset[str]:
    """Each is a file, folder or glob, from the current folder or else from pipeline.yaml's. None at all means all."""
    return frozenset([file for path in given for file in _named(tree, path, known)] if given else known)


def _named(tree: Tree, path: str, known: Collection[str]) -> set[str]:
    for start in (Path.cwd(), tree.root):
        pattern = tree.relative((start / path).resolve())
        if found := {*globs.matching(known, [pattern]), *tree.under(pattern)}.intersection(known):
            return found
    longer = [each for each in known if each.endswith(f"/{path}")]
    hint = did_you_mean(path, longer[:1], cutoff=0) or did_you_mean(path, known, cutoff=0.8)
    remedy = hint or "Check the path, and the target's `mutate` and `exclude`."
    raise UsageError(f'"{path}" holds no file that is mutated', remedy)


# Verdicts on the working tree, of whole files or of chosen mutants: by the ledger and the guards, with no report.


@dataclass(frozen=True)
class MutantSet:
    """A target's built-in mutants; or, given the options of its `extras` stage, its extras."""

    run: Run
    target: Target
    extras: ExtrasOptions | None = None

    @property
    def is_extra(self) -> bool:
        return self.extras is not None

    @property
    def ledger(self) -> Ledger:
        """Unlike `verdicts`, it takes no look at the tree."""
        return ledger_of(self.run, self.target) if self.is_extra else Ledger(self.run, self.target.name)

    @property
    def verdicts(self) -> TargetVerdicts:
        if self.extras:
            return extras_of(self.run, self.target, self.extras).verdicts
        return verdicts_of(self.run, self.target)

    def result(self, files: Collection[str]) -> SliceResult:
        """Of all its mutants in these files."""
        return self._result(Scope(frozenset(files).intersection(self.verdicts.target_model.layout.sources)))

    def check(self, keys: Collection[Key]) -> dict[Key, WorkItem]:
        """Tests these alone. One that no longer exists is left out."""
        files = frozenset(file for file, _ in keys).intersection(self.verdicts.target_model.layout.sources)
        found = self._result(Scope(files, keys=frozenset(keys)))
        return {item.key: item for item in (WorkItem(each, found, self.is_extra) for each in found.results)}

    def _result(self, scope: Scope) -> SliceResult:
        if self.extras:
            return extras_of(self.run, self.target, self.extras).result(scope)
        return self.verdicts.result(self.target.name, scope)


@dataclass(frozen=True)
class Standing:
    built_ins: SliceResult
    extras: SliceResult | None


def mutant_sets_of(run: Run, target: Target, extras: ExtrasOptions | None) -> Iterator[MutantSet]:
    """Extras count once their stage has run: a look at the survivors must not start that by itself."""
    yield MutantSet(run, target)
    if extras and (pool := MutantSet(run, target, extras)).ledger.holds_anything():
        yield pool


@dataclass(frozen=True)
class WorkList:
    groups: Sequence[tuple[Sequence[WorkItem], TargetModel]]
    """The survivors of each function, with the model that holds its text and tests."""
    equivalent: int
    """How many survivors are left out, because the baseline accepts them with a reason."""

    @property
    def items(self) -> list[WorkItem]:
        return [item for items, _ in self.groups for item in items]


def work_list(run: Run, mutant_sets: Sequence[MutantSet], paths: Sequence[str], *, smoke_first: bool) -> WorkList:
    baseline = load_both_sides(run.root)
    models = {pool.target.name: model_of(run, pool.target) for pool in mutant_sets}
    sources = [file for model in models.values() for file in model.layout.sources]
    files = paths_named(run.tree, paths, sources)
    for model in models.values():
        if smoke_first and files.intersection(model.layout.sources):
            canaries.before_a_run(run, model.target)

    built_ins = [pool.result(files) for pool in mutant_sets if not pool.is_extra]
    extras = [pool.result(files) for pool in mutant_sets if pool.is_extra]
    groups = worklist(built_ins, extras, baseline and baseline.without(set(sources) - files))
    equivalent = len(survivors([*built_ins, *extras])) - sum(map(len, groups))
    return WorkList([(items, models[items[0].owner.target]) for items in groups], equivalent)


def standing(run: Run, target: Target, files: Collection[str], extras: ExtrasOptions | None) -> Standing:
    built_ins, *others = (pool.result(files) for pool in mutant_sets_of(run, target, extras))
    return Standing(built_ins, others[0] if others else None)
