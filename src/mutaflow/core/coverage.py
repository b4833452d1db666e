"""What two clean runs of the same tests show about state, by the mutants that each test reached."""

from collections.abc import Mapping, Set
from typing import TypeVar

Id = TypeVar("Id")


def unsteady(
    first: Mapping[str, Set[Id]],
    second: Mapping[str, Set[Id]],
) -> dict[str, frozenset[Id]]:
    """The tests that reached other mutants the second time, each with the mutants that differ.

    If the second run had another order or went on in the same state, those lie behind a memo.
    If it came after a reload, state has outlived the reload.
    A test that did not run both times is left out.
    """
    ran_twice = first.keys() & second.keys()
    differences = {test: frozenset(first[test] ^ second[test]) for test in ran_twice}
    return {test: mutants for test, mutants in differences.items() if mutants}
