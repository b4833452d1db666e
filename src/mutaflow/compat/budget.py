"""How the old slice runner shared workers out."""

from collections.abc import Callable
from typing import NamedTuple

from mutaflow.model.errors import UsageError


class Hints(NamedTuple):
    """None is `auto`."""

    total: int | None = None
    parallel: int | None = None
    per_slice: int | None = None


class Budget(NamedTuple):
    parallel: int
    per_slice: int


def share(hints: Hints, slices: int, cores: int, force: bool, warn: Callable[[str], None]) -> Budget:
    """Slices get workers first, and the rest is each one's concurrency."""
    total = hints.total or max(2, cores // 2)
    parallel = hints.parallel or max(1, min(slices, total // (hints.per_slice or 1)))
    per_slice = hints.per_slice or max(1, total // min(parallel, slices))
    excesses = []
    if hints.total and total > (most := max(1, cores - 1)):
        remedy = f"Ask for at most {most}, leave the flag out (`auto` is never refused), or add --force."
        excesses.append((f"--total-workers {total} leaves none of the {cores} cores free", remedy))
    if (asked := (hints.parallel or 1) * (hints.per_slice or 1)) > total:
        excess = f"--parallel-slices times --per-slice-concurrency is {asked}, above the total of {total} workers"
        excesses.append((excess, "Ask for fewer, or add --force."))
    for excess, remedy in excesses:
        if not force:
            raise UsageError(excess, remedy)
        warn(excess)
    return Budget(min(parallel, slices), per_slice)
