"""Verdicts on the working tree, of whole files or of chosen mutants: by the ledger and the guards, with no report."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from mutaflow.core.ledger import Ledger
from mutaflow.core.scope import Scope
from mutaflow.core.snapshot import Key, Snapshot
from mutaflow.core.verdicts import TargetVerdicts, verdicts_of
from mutaflow.extras.options import Options
from mutaflow.extras.verdicts import extras_of, ledger_of
from mutaflow.improve.worklist import Item
from mutaflow.model.config import Target
from mutaflow.model.results import SliceResult
from mutaflow.system.run import Run


@dataclass(frozen=True)
class Pool:
    """A target's built-in mutants; or, given the options of its `extras` stage, its extras."""

    run: Run
    target: Target
    extras: Options | None = None

    @property
    def is_extra(self) -> bool:
        return self.extras is not None

    @property
    def ledger(self) -> Ledger:
        """Unlike `verdicts`, it takes no look at the tree."""
        return ledger_of(self.run, self.target) if self.is_extra else Ledger(self.run.state, self.target.name)

    @property
    def newest(self) -> Snapshot | None:
        return self.run.once(("newest snapshot", self.target.name, self.is_extra), self.ledger.newest)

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


def pools_of(run: Run, target: Target, extras: Options | None) -> Iterator[Pool]:
    """Extras count once their stage has run: a look at the survivors must not start that by itself."""
    yield Pool(run, target)
    if extras and (pool := Pool(run, target, extras)).ledger.holds_anything():
        yield pool


def standing(run: Run, target: Target, files: Collection[str], extras: Options | None) -> Standing:
    built_ins, *others = (pool.result(files) for pool in pools_of(run, target, extras))
    return Standing(built_ins, others[0] if others else None)
