"""Seeded samples of mutants.

A mutant's place in the draw is a hash of the seed and its key. So a sample does not depend on the
machine or on the ledger, and a larger one holds every smaller one.
"""

import heapq
from collections.abc import Iterable, Sequence

from mutaflow.core.duration import OPENING_SAMPLE
from mutaflow.core.snapshot import Record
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
