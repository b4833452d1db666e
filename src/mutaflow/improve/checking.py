"""Verdicts on the working tree, of whole files or of chosen mutants: by the ledger and the guards, with no report."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from mutaflow.core import canaries
from mutaflow.core.baseline import load_both_sides
from mutaflow.core.ledger import Ledger
from mutaflow.core.scope import Scope
from mutaflow.core.snapshot import Key
from mutaflow.core.target_model import TargetModel, model_of
from mutaflow.core.verdicts import TargetVerdicts, verdicts_of
from mutaflow.extras.options import ExtrasOptions
from mutaflow.extras.verdicts import extras_of, ledger_of
from mutaflow.improve.paths import paths_named
from mutaflow.improve.worklist import Item, worklist
from mutaflow.model.config import Target
from mutaflow.model.results import SliceResult, survivors
from mutaflow.system.run import Run


@dataclass(frozen=True)
class Pool:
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

    def check(self, keys: Collection[Key]) -> dict[Key, Item]:
        """Tests these alone. One that no longer exists is left out."""
        files = frozenset(file for file, _ in keys).intersection(self.verdicts.target_model.layout.sources)
        found = self._result(Scope(files, keys=frozenset(keys)))
        return {item.key: item for item in (Item(each, found, self.is_extra) for each in found.results)}

    def _result(self, scope: Scope) -> SliceResult:
        if self.extras:
            return extras_of(self.run, self.target, self.extras).result(scope)
        return self.verdicts.result(self.target.name, scope)


@dataclass(frozen=True)
class Standing:
    built_ins: SliceResult
    extras: SliceResult | None


def pools_of(run: Run, target: Target, extras: ExtrasOptions | None) -> Iterator[Pool]:
    """Extras count once their stage has run: a look at the survivors must not start that by itself."""
    yield Pool(run, target)
    if extras and (pool := Pool(run, target, extras)).ledger.holds_anything():
        yield pool


@dataclass(frozen=True)
class WorkList:
    groups: Sequence[tuple[Sequence[Item], TargetModel]]
    """The survivors of each function, with the model that holds its text and tests."""
    equivalent: int
    """How many survivors are left out, because the baseline accepts them with a reason."""

    @property
    def items(self) -> list[Item]:
        return [item for items, _ in self.groups for item in items]


def work_list(run: Run, pools: Sequence[Pool], paths: Sequence[str], *, smoke_first: bool) -> WorkList:
    baseline = load_both_sides(run.root)
    models = {pool.target.name: model_of(run, pool.target) for pool in pools}
    sources = [file for model in models.values() for file in model.layout.sources]
    files = paths_named(run.tree, paths, sources)
    for model in models.values():
        if smoke_first and files.intersection(model.layout.sources):
            canaries.before_a_run(run, model.target)

    built_ins = [pool.result(files) for pool in pools if not pool.is_extra]
    extras = [pool.result(files) for pool in pools if pool.is_extra]
    groups = worklist(built_ins, extras, baseline and baseline.without(set(sources) - files))
    equivalent = len(survivors([*built_ins, *extras])) - sum(map(len, groups))
    return WorkList([(items, models[items[0].owner.target]) for items in groups], equivalent)


def standing(run: Run, target: Target, files: Collection[str], extras: ExtrasOptions | None) -> Standing:
    built_ins, *others = (pool.result(files) for pool in pools_of(run, target, extras))
    return Standing(built_ins, others[0] if others else None)
