"""Where coverage may lack a test, going by the code: it credits a memo only to the test that fills it.

The policy does not need this, as it settles a survivor with whole assemblies. Reuse does: it must test a survivor
again once a test changes that only reads the memo.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cache

from mutaflow.languages.dotnet.report import Entry
from mutaflow.model.closure import closure
from mutaflow.model.mutants import Coverage, Test
from mutaflow.model.program import Program


def widened(
    program: Program, tests: Iterable[Test], entries: Sequence[Entry], coverage: Sequence[Coverage]
) -> list[Coverage]:
    """Each entry's coverage; every test counts where one could call the mutant's code and was not seen to."""
    beyond = cache(_Callers(program, tests).beyond)
    return [
        replace(each, every_test=True)
        if each.tests and beyond(program.node_at(entry.mutant.file, entry.span), each.tests)
        else each
        for entry, each in zip(entries, coverage, strict=True)
    ]


def behind(program: Program, entries: Sequence[Entry], memos: Collection[int]) -> set[int]:
    """The ids of the mutants in all the code that these mutants' declarations may call."""
    nodes = {int(entry.mutant.id): program.node_at(entry.mutant.file, entry.span) for entry in entries}
    called = closure((nodes[each] for each in memos if each in nodes), lambda node: program.nodes[node].uses)
    return {mutant for mutant, node in nodes.items() if node in called}


class _Callers:
    """Which tests could call a declaration, going by the code."""

    def __init__(self, program: Program, tests: Iterable[Test]) -> None:
        self._users: dict[int, list[int]] = defaultdict(list)
        for index, node in enumerate(program.nodes):
            for used in node.uses:
                self._users[used].append(index)
        # The rows of a theory share their roots, and an edit affects them together.
        self._roots = {test.key: frozenset(program.roots(test)) for test in tests}
        self._rooted: dict[int, set[frozenset[int]]] = defaultdict(set)
        for roots in set(self._roots.values()):
            for root in roots:
                self._rooted[root].add(roots)

    def beyond(self, node: int, covering: Collection[str]) -> bool:
        """Whether some test could call the declaration, and yet is not among those that cover it."""
        known = {self._roots[key] for key in covering}
        reached, pending = {node}, [node]
        while pending:
            current = pending.pop()
            if not known.issuperset(self._rooted.get(current, ())):
                return True
            unseen = [user for user in self._users.get(current, ()) if user not in reached]
            reached.update(unseen)
            pending += unseen
        return False
