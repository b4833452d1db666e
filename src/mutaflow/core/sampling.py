"""Seeded samples of mutants, and the order in which mutants are tested.

A mutant's place in the draw is a hash of the seed and its key. So a sample does not depend on the
machine or on the ledger, and a larger one holds every smaller one.
"""

import heapq
from collections.abc import Iterable, Sequence, Set

from mutaflow.core.duration import OPENING_SAMPLE
from mutaflow.core.snapshot import Key, Record, Snapshot
from mutaflow.system.files import digest

_FEWEST_FOR_AN_OPENING = 5 * OPENING_SAMPLE


def sample(records: Iterable[Record], size: int, seed: int) -> list[Record]:
    def place(record: Record) -> str:
        return digest("\0".join((str(seed), *record.key)))

    return heapq.nsmallest(size, records, key=place)


def sample_first(records: Sequence[Record]) -> Sequence[Record]:
    """The order in which to test mutants: if they are many, a sample of them opens the run.

    They tell how long the run will take. The first files in source order may be far slower or quicker than the rest.
    """
    if len(records) < _FEWEST_FOR_AN_OPENING:
        return records
    opening = {record.key for record in sample(records, OPENING_SAMPLE, seed=0)}
    return sorted(records, key=lambda record: record.key not in opening)


def edited_since(earlier: Snapshot, current: Snapshot) -> set[Key]:
    """The mutants of the declarations that are new, or have other tokens than before."""
    edited = set[Key]()
    for file, records in current.by_file.items():
        before, now = earlier.declarations.get(file, {}), current.declarations.get(file, {})
        if before != now:
            names = {name for name, _ in before.items() ^ now.items()}
            edited.update(record.key for record in records if record.identity.declaration in names)
    return edited


def edited_first(records: Sequence[Record], edits: Sequence[Set[Key]]) -> Sequence[Record]:
    """Puts the mutants of each edit before those of the next, since a person is waiting for them."""
    return sorted(records, key=lambda record: [record.key not in edited for edited in edits])
