"""Finds a JavaScript test's code from its titles. Its line is no help: it is out of date after any edit above it."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from mutaflow.languages.js.syntax.facts import Fact
from mutaflow.languages.js.syntax.modules import Modules
from mutaflow.model.mutants import Test
from mutaflow.model.program import closure
from mutaflow.syntax.graph import Graph

_ROOT_HOOKS = ("mochaHooks", "mochaGlobalSetup", "mochaGlobalTeardown")
_Pieces = list[str]
"""A title's known pieces. Anything may stand between two of them."""


class _Titles(NamedTuple):
    spelt_out: dict[str, list[int]]
    computed: list[tuple[_Pieces, int]]
    suites: list[tuple[_Pieces, int]]


class Roots:
    def __init__(self, graph: Graph, modules: Modules, isolated: bool) -> None:
        self._graph, self._modules, self._isolated = graph, modules, isolated
        self._titles = cache(self._read_titles)

    def roots(self, test: Test) -> Sequence[int]:
        """With every suite that it may lie in: a function called there may have declared it."""
        if test.file not in self._graph.of_file:
            return [self._graph.everything]
        nodes, titles, name = self._graph.of_file[test.file], self._titles(test.file), _spaced(f" {test.name} ")
        found = [*titles.spelt_out.get(name, ()), *(node for pieces, node in titles.computed if _fits(name, pieces))]
        return [nodes[0], *found, *(node for pieces, node in titles.suites if _fits(name, pieces))] if found else nodes

    def _read_titles(self, file: str) -> _Titles:
        titles, full = _Titles(defaultdict(list), [], []), dict[int, _Pieces]()
        for node in self._graph.of_file[file]:
            _, parent, _, declaration = self._graph.placed[node]
            *before, last = full.get(parent, [" "])
            title = declaration.get(Fact.TEST) or declaration.get(Fact.SUITE)
            first, *after = [*title[:-1], f"{title[-1]} "] if title else [""]
            full[node] = [*before, last + first, *after]
            pieces = [_spaced(piece) for piece in full[node]]
            if Fact.SUITE in declaration.facts:
                titles.suites.append(([*pieces, ""], node))
            elif title and len(pieces) > 1:
                titles.computed.append((pieces, node))
            elif title:
                titles.spelt_out[pieces[0]].append(node)
        return titles

    def ambient(self, tests: Iterable[Test], sources: Iterable[str]) -> Sequence[int]:
        graph = self._graph
        test_files = self._modules.test_files | {test.file for test in tests if test.file in graph.of_file}
        seen = {*closure(test_files, self._imported), *sources}
        found: list[int] = []
        for file, nodes in graph.of_file.items():
            if file not in seen or "__mocks__" in file.split("/"):
                found += (node for node in nodes if node == nodes[0] or graph.placed[node].declaration.extent)
                found += (node for node in nodes if self._is_a_local_export(node))
            elif self._sets_up(file) if file not in test_files else self._reaches_other_files(file):
                found.append(nodes[0])
            if not self._isolated:
                found += (node for node in nodes if graph.placed[node].declaration.name.endswith(_ROOT_HOOKS))
        return found

    def _is_a_local_export(self, node: int) -> bool:
        declaration = self._graph.placed[node].declaration
        return not declaration.extent and Fact.EXPORTS in declaration.facts and Fact.TAKES not in declaration.facts

    def _sets_up(self, file: str) -> bool:
        """A runner may load it for every test, though some also import it."""
        return Fact.SETS_UP in self._modules.head(file).facts or "setup" in posixpath.basename(file).lower()

    def _reaches_other_files(self, test_file: str) -> bool:
        return not self._isolated and Fact.ACTS in self._modules.head(test_file).facts

    def _imported(self, file: str) -> Iterator[str]:
        for declaration in self._graph.outlines[file].declarations:
            takes = declaration.get(Fact.TAKES)[:1]
            for specifier in (*takes, *declaration.get(Fact.LOADS), *declaration.get(Fact.REQUIRES)):
                origin = self._modules.resolve(file, specifier)
                yield from () if origin.outside else origin.files


def _spaced(piece: str) -> str:
    """Runners trim titles. So each word gets one space on either side, where the piece has any."""
    words = "  ".join(piece.split())
    return words and " " * piece[0].isspace() + words + " " * piece[-1].isspace()


def _fits(name: str, pieces: _Pieces) -> bool:
    first, *middle, last = pieces
    if not name.startswith(first):
        return False
    offset = len(first)
    for piece in middle:
        if (offset := name.find(piece, offset)) < 0:
            return False
        offset += len(piece)
    return name.endswith(last, offset)
