"""Finds a .NET test's code from its name. Its line is no help: it is out of date after any edit above it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial

from mutaflow.languages.dotnet.syntax.facts import Fact
from mutaflow.languages.dotnet.syntax.types import Types
from mutaflow.model.mutants import Test
from mutaflow.syntax.graph import Graph, Placed


class Roots:
    def __init__(self, graph: Graph, types: Types) -> None:
        self._types = types
        self._titled: dict[str, list[int]] = defaultdict(list)
        """By display name, and by the method's name alone."""
        self._ambient = [placed.node for placed in graph.placed if Fact.AMBIENT in placed.declaration.facts]
        self._ambient += graph.opaque
        every_test: list[int] = []
        for placed in filter(_may_be_a_test, graph.placed):
            owner = types.name_of(placed.parent)
            classes = graph.junction(("heirs", owner), f"heirs of {owner}", partial(types.parts_of_heirs, owner))
            every_test += (placed.node, classes)
            for title in (*placed.declaration.get(Fact.TEST), *placed.declaration.get(Fact.MEMBER)):
                self._titled[_without_row(title)] += (placed.node, classes)
        self._every_test = graph.junction("tests", "<every test>", lambda: every_test or [graph.everything])

    def roots(self, test: Test) -> Sequence[int]:
        name = _without_row(test.name)
        path = ".".join(part.partition("`")[0] for part in name.partition("<")[0].replace("+", ".").split("."))
        owner, _, method = path.rpartition(".")
        if path in self._types.qualified:  # a fixture with arguments: `Class(1).Method`
            owner, method = path, ""
        if parts := self._types.qualified.get(owner):
            simple = owner.rpartition(".")[2]
            tests = (placed.node for placed in self._types.all_members(simple) if _may_be_a_test(placed))
            return [*parts, *(self._types.find(simple, method) or tests), *self._titled.get(name, ())]
        return self._titled.get(name) or [self._every_test]

    def ambient(self, tests: Iterable[Test], sources: Iterable[str]) -> Sequence[int]:
        return self._ambient


def _may_be_a_test(placed: Placed) -> bool:
    return Fact.TEST in placed.declaration.facts or Fact.ATTRIBUTED in placed.declaration.facts


def _without_row(name: str) -> str:
    return name.partition("(")[0].strip()
