"""Stryker.NET's mutation levels: at which of them a file is worked on, and what comes first.

A target is first worked on at the level that pipeline.yaml gives it, and within that, Basic's
mutants come first. Some of its files may then go on to one other level. StrykerJS has no levels.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from mutaflow.core.verdicts import verdicts_of
from mutaflow.extras.options import ExtrasOptions
from mutaflow.improve.measurement import Measurement
from mutaflow.languages import engine_for
from mutaflow.model.config import Target
from mutaflow.model.mutants import Status
from mutaflow.model.scores import count_by_file
from mutaflow.survivors.work_list import WorkItem, mutant_sets_of
from mutaflow.system.run import Run

BASIC, STANDARD = "Basic", "Standard"
_BASIC_MUTATORS = (
    "Arithmetic",
    "Equality",
    "Logical",
    "Bitwise",
    "Block removal",
    "Null coalescing",
)
"""The starts of the names that Stryker.NET 5.1 gives the mutants of its level Basic."""
_FEWEST_COMPILE_ERRORS = 4


@dataclass(frozen=True)
class TargetAtLevel:
    """Some files of a target, at one mutation level."""

    target: Target
    files: frozenset[str]
    level: str
    """The mutation level. It is empty where the engine has none."""
    extras: ExtrasOptions | None = None

    @property
    def name(self) -> str:
        return self.target.name

    @property
    def other_level(self) -> str:
        return STANDARD if self.level == BASIC else BASIC

    @property
    def name_at_other_level(self) -> str:
        return f"{self.name} at {self.other_level}"

    def at_other_level(self, files: Iterable[str]) -> "TargetAtLevel":
        """These files at the other level. The new name gives them a ledger and a workspace."""
        chosen = tuple(sorted(files))
        stryker = {**self.target.stryker, "mutation-level": self.other_level}
        target = replace(self.target, name=self.name_at_other_level, mutate=chosen, stryker=stryker)
        return TargetAtLevel(target, frozenset(chosen), self.other_level)

    def measure(self, run: Run) -> Measurement:
        """The verdicts of its files in this run's tree. It tests whatever the ledger lacks."""
        mutant_sets = mutant_sets_of(run, self.target, self.extras)
        built_ins, *extras = (mutants.result(self.files) for mutants in mutant_sets)
        return Measurement(
            target_model=verdicts_of(run, self.target).target_model,
            built_ins=built_ins,
            extras=extras[0] if extras else None,
        )

    def comes_first(self, item: WorkItem) -> bool:
        """Whether the level is above Basic, and this is one of the mutants that Basic has too."""
        if self.level in ("", BASIC) or item.is_extra:
            return False
        return item.result.mutant.mutator.startswith(_BASIC_MUTATORS)


def at_own_level(
    run: Run,
    target: Target,
    files: Collection[str],
    extras: ExtrasOptions | None,
) -> TargetAtLevel:
    """These files at the level in pipeline.yaml, so that `verify` sees the very same mutants."""
    level = engine_for(target.engine).level(run, target)
    return TargetAtLevel(target, frozenset(files), level, extras)


def mostly_compile_errors(measurement: Measurement) -> set[str]:
    """The files of which most mutants do not compile.

    One mutant that does not compile can take all the others of its method with it.
    """
    files = set()
    for file, counts in count_by_file([measurement.built_ins]).items():
        errors = counts[Status.COMPILE_ERROR]
        mutants = sum(counts.by_status.values()) - counts[Status.IGNORED]
        if errors >= _FEWEST_COMPILE_ERRORS and 2 * errors > mutants:
            files.add(file)
    return files
