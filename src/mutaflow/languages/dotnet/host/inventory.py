"""Turns the suites' surveys into the tests and coverage of an inventory."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from mutaflow.languages.dotnet.bench import Bench
from mutaflow.languages.dotnet.host.survey import Survey
from mutaflow.languages.dotnet.listing import filter_blocks
from mutaflow.model.mutants import Coverage, Inventory, Listed, Test


def key(suite: str, test: str) -> str:
    """A test is a method with all its rows, so its key does not depend on their values, number or order."""
    return f"{suite}:{test}"


def inventory(bench: Bench, surveys: Mapping[str, Survey]) -> Inventory:
    tests: dict[str, Test] = {}
    reaching: dict[int, set[str]] = defaultdict(set)
    for suite, survey in surveys.items():
        for name, ran in survey.tests.items():
            test = Test(key(suite, name), name)
            tests[test.key] = test
            for mutant in ran.reached:
                reaching[mutant].add(test.key)
    once = frozenset[int]().union(*(survey.once for survey in surveys.values()))
    static = frozenset[int]().union(*(survey.static for survey in surveys.values()))
    if memos := once - static:
        # What a memo calls may run on every lookup too, and then both passes show the same.
        fillers = set[str]().union(*(reaching[mutant] for mutant in memos))
        once |= {mutant for mutant in bench.behind(memos) if not fillers.isdisjoint(reaching[mutant])}

    def covered(listed: Listed) -> Listed:
        mutant, flagged = int(listed.mutant.id), listed.coverage.static
        coverage = Coverage(frozenset(reaching[mutant]), flagged or mutant in once, flagged or mutant in static)
        return replace(listed, coverage=coverage)

    return Inventory(tuple(filter_blocks([covered(listed) for listed in bench.mutants])), tests)
