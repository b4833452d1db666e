"""Spares a slow test method the rows that cannot matter. Rows are skipped by name, so one that we never saw runs."""

from collections.abc import Iterable

from mutaflow.languages.dotnet.host.wire import Ran

_WORTH_SECONDS = 0.5
"""Choosing among rows has a cost of its own."""


def not_reaching(mutant: int, tests: Iterable[Ran]) -> tuple[int, ...]:
    skipped, needed = set[int](), set[int]()
    for ran in tests:
        if ran.seconds > _WORTH_SECONDS and mutant in ran.reached:
            for path in ran.paths:
                (needed if mutant in path.reached else skipped).update(path.rows)
    return tuple(skipped - needed)


def repeating_a_path(tests: Iterable[Ran]) -> tuple[int, ...]:
    """All but one of the rows that reach the same mutants."""
    paths = [path for ran in tests if ran.seconds > _WORTH_SECONDS for path in ran.paths]
    return tuple({row for path in paths for row in path.rows} - {path.rows[0] for path in paths})
