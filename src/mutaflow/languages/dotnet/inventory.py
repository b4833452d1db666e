"""Turns the dry runs of a target's test assemblies into what the rest needs: its inventory, and the policy's suite."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

from mutaflow.languages.dotnet.runners.dry_run import Findings
from mutaflow.languages.runner import Group, Isolation, Suite, key_of
from mutaflow.model.limits import Limit
from mutaflow.model.mutants import Coverage, DiscoveredMutant, Discovery, Test


def inventory_of(
    mutants: Sequence[DiscoveredMutant],
    findings: Mapping[str, Findings],
    behind: Callable[[Collection[int]], Collection[int]] = frozenset,
) -> Discovery:
    """`findings` are by assembly. `behind` takes the mutants in memos, and gives those in all that they may call."""
    tests: dict[str, Test] = {}
    reaching: dict[int, set[str]] = defaultdict(set)
    for assembly, found in findings.items():
        for name, result in found.tests.items():
            test = Test(key_of(assembly, name), name, group=key_of(assembly, result.class_name))
            tests[test.key] = test
            for mutant in result.reached:
                reaching[mutant].add(test.key)
    once = frozenset[int]().union(*(found.once for found in findings.values()))
    static = frozenset[int]().union(*(found.static for found in findings.values()))
    if memos := once - static:
        # What a memo calls may run on every lookup too, and then all passes show the same.
        fillers = set[str]().union(*(reaching[mutant] for mutant in memos))
        once |= {mutant for mutant in behind(memos) if not fillers.isdisjoint(reaching[mutant])}

    def covered(listed: DiscoveredMutant) -> DiscoveredMutant:
        mutant, known = int(listed.mutant.id), listed.coverage
        is_static = known.static or mutant in static
        every_test = known.every_test or is_static or mutant in once
        return replace(listed, coverage=Coverage(frozenset(reaching[mutant]), every_test, is_static))

    return Discovery(tuple(map(covered, mutants)), tests)


def suite_of(findings: Mapping[str, Findings], hosted: Collection[str], limit: Limit) -> Suite:
    """`hosted` are the assemblies that run in the warm host."""
    groups, outside = [], defaultdict[str, frozenset[str]](frozenset)
    for assembly, found in findings.items():
        classes = found.classes
        for name, tests in classes.items():
            seconds = sum(found.tests[test].seconds for test in tests)
            reloads = assembly in hosted and name not in found.not_reloading
            keys = tuple(key_of(assembly, test) for test in tests)
            groups.append(Group(key_of(assembly, name), keys, assembly, seconds, reloads))
        for mutant in found.once:
            outside[str(mutant)] |= {key_of(assembly, name) for name in found.reached_by.get(mutant, classes)}
    isolations = frozenset(Isolation if hosted else [Isolation.NEW_PROCESS])
    writes_files = any(found.writes_files for found in findings.values())
    return Suite(groups, isolations, dict(outside), writes_files, limit)
