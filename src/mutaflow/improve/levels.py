"""Which mutants come first, and at which of Stryker.NET's levels a file is worked on."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from mutaflow.core.verdicts import verdicts_of
from mutaflow.extras.options import ExtrasOptions
from mutaflow.improve.measurement import Measurement
from mutaflow.languages import engine_for
from mutaflow.model.config import Target
from mutaflow.model.mutants import Status
from mutaflow.model.scores import count_by_file
from mutaflow.survivors.work_list import WorkItem, standing
from mutaflow.system.run import Run

BASIC, STANDARD = "Basic", "Standard"
_BASIC_MUTATORS = ("Arithmetic", "Equality", "Logical", "Bitwise", "Block removal", "Null coalescing")
"""How the names start that Stryker.NET 5.1 gives the mutants of its level Basic."""
_FEWEST_FOR_A_FLOOD = 4


@dataclass(frozen=True)
class TargetAtLevel:
    """Some files of a target, at one level."""

    target: Target
    files: frozenset[str]
    level: str
    """Empty where the engine has none."""
    extras: ExtrasOptions | None = None

    @property
    def name(self) -> str:
        return self.target.name

    def view(self, run: Run) -> Measurement:
        found, verdicts = standing(run, self.target, self.files, self.extras), verdicts_of(run, self.target)
        return Measurement(verdicts.target_model, found, verdicts.snapshot.fingerprints if verdicts.snapshot else {})

    def comes_first(self, item: WorkItem) -> bool:
        return self.level not in ("", BASIC) and not item.is_extra and _is_basic(item)


def own_tier(run: Run, target: Target, files: Collection[str], extras: ExtrasOptions | None) -> TargetAtLevel:
    """As pipeline.yaml has it, so that `verify` sees the very same mutants."""
    return TargetAtLevel(target, frozenset(files), engine_for(target.engine).level(run, target), extras)


def other_name(own: TargetAtLevel) -> str:
    return f"{own.name} at {_other_level(own)}"


def other_tier(own: TargetAtLevel, files: Iterable[str]) -> TargetAtLevel:
    """Standard for a target at Basic, and Basic for any other. Its name gives it a ledger and a workspace."""
    level, chosen = _other_level(own), tuple(sorted(files))
    stryker = {**own.target.stryker, "mutation-level": level}
    return TargetAtLevel(
        replace(own.target, name=other_name(own), mutate=chosen, stryker=stryker), frozenset(chosen), level
    )


def flooded(view: Measurement) -> set[str]:
    """The files of which most mutants do not compile. One such takes all of its method's with it."""
    return {
        file
        for file, counts in count_by_file([view.standing.built_ins]).items()
        if (lost := counts[Status.COMPILE_ERROR]) >= _FEWEST_FOR_A_FLOOD
        and 2 * lost > sum(counts.by_status.values()) - counts[Status.IGNORED]
    }


def _other_level(own: TargetAtLevel) -> str:
    return STANDARD if own.level == BASIC else BASIC


def _is_basic(item: WorkItem) -> bool:
    return item.result.mutant.mutator.startswith(_BASIC_MUTATORS)
