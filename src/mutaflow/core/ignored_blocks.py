"""Tries the block removals that Stryker.NET ignores, where their survivors could be folded.

Stryker.NET ignores the removal of a block that holds other mutants. So its verdicts cannot show
that a function's whole body can go. Once no mutant in such a block is detected, the removal is
tested too. It stays Ignored, and no part of any score: only its reason says what was found.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing

from mutaflow.core.snapshot import Key, Record, Snapshot
from mutaflow.languages.protocol import VerdictStream
from mutaflow.model.mutants import (
    BLOCK_COVERED,
    BLOCK_IS_CHECKED,
    BLOCK_IS_UNCHECKED,
    LIVING,
    MutantRun,
    Status,
    Verdict,
)
from mutaflow.model.text import Location

_SAY_NOTHING = (Status.IGNORED, Status.COMPILE_ERROR)


def tried_blocks(
    records: Collection[Record],
    fresh: Collection[Key],
    previous: Sequence[Snapshot],
    test: Callable[[Sequence[MutantRun]], VerdictStream],
) -> Iterator[tuple[Key, Record]]:
    """The blocks that are worth trying, each with its new reason.

    A block keeps its previous reason unless one of its survivors is `fresh`, which is to say that
    it was tested in this run.
    """
    waiting = {}
    for block, survivors in _undetected_blocks(records):
        is_unaffected = not any(survivor.key in fresh for survivor in survivors)
        if is_unaffected and (known := _previous_verdict(block, previous)):
            yield block.key, block.with_verdict(known)
        else:
            waiting[block.mutant] = block
    if not waiting:
        return
    requests = [MutantRun(block.mutant, block.coverage) for block in waiting.values()]
    with closing(test(requests)) as verdicts:
        for mutant, verdict in verdicts:
            reason = BLOCK_IS_UNCHECKED if verdict.status is Status.SURVIVED else BLOCK_IS_CHECKED
            block = waiting[mutant]
            yield block.key, block.with_verdict(Verdict(Status.IGNORED, reason=reason))


def _undetected_blocks(records: Collection[Record]) -> list[tuple[Record, list[Record]]]:
    """The ignored blocks that a test runs, and in which all mutants survive. Each comes with those."""
    blocks = [record for record in records if _is_ignored_block(record) and record.coverage]
    telling = _by_file(record for record in records if record.status not in _SAY_NOTHING) if blocks else {}
    found = []
    for block in blocks:
        inside = _inside(block.mutant.location, telling.get(block.mutant.file, []))
        if inside and all(record.status in LIVING for record in inside):
            found.append((block, inside))
    return found


def _is_ignored_block(record: Record) -> bool:
    return record.verdict is not None and record.verdict.reason == BLOCK_COVERED


def _by_file(records: Iterable[Record]) -> Mapping[str, list[Record]]:
    by_file = defaultdict(list)
    for record in sorted(records, key=lambda record: record.mutant.location):
        by_file[record.mutant.file].append(record)
    return by_file


def _inside(block: Location, in_order: Sequence[Record]) -> list[Record]:
    first, last = (bisect_left(in_order, edge, key=lambda record: record.mutant.location.start) for edge in block)
    return [record for record in in_order[first:last] if record.mutant.location.end <= block.end]


def _previous_verdict(block: Record, previous: Sequence[Snapshot]) -> Verdict | None:
    for snapshot in previous:
        for record in snapshot.by_file.get(block.mutant.file, ()):
            was_tried = record.verdict and record.verdict.reason in (BLOCK_IS_CHECKED, BLOCK_IS_UNCHECKED)
            if was_tried and record.key == block.key:
                return record.verdict
    return None
