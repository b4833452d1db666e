"""Survivors in the order in which to work on them, each with an id to paste."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from mutaflow.core.baseline import Baseline
from mutaflow.core.gate import compare
from mutaflow.core.snapshot import Key
from mutaflow.core.target_model import TargetModel
from mutaflow.model.mutants import LIVING, Status, Test
from mutaflow.model.results import Result, SliceResult
from mutaflow.reports.survivors import short_id


@dataclass(frozen=True)
class Item:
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


def items_of(built_ins: Sequence[SliceResult], extras: Sequence[SliceResult]) -> list[Item]:
    """Whatever their verdicts."""
    owners = [*((each, False) for each in built_ins), *((each, True) for each in extras)]
    return [Item(result, owner, is_extra) for owner, is_extra in owners for result in owner.results]


def worklist(
    built_ins: Sequence[SliceResult], extras: Sequence[SliceResult], baseline: Baseline | None
) -> list[list[Item]]:
    """The survivors of one function together: code that no test runs first, then the functions with the most.

    Those that the baseline accepts with a reason are left out.
    """
    kept = compare(baseline or Baseline(), [*built_ins, *extras]).kept
    equivalent = {id(result) for entry, result in kept if entry.reason}
    groups: dict[tuple[bool, str, str, str], list[Item]] = defaultdict(list)
    for item in sorted(items_of(built_ins, extras), key=lambda each: each.result.order):
        result = item.result
        if result.verdict.status in LIVING and id(result) not in equivalent:
            is_covered = result.verdict.status is not Status.NO_COVERAGE
            groups[is_covered, item.owner.target, result.mutant.file, result.identity.declaration].append(item)
    return [groups[key] for key in sorted(groups, key=lambda key: (key[0], -len(groups[key])))]
