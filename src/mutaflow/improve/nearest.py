"""The files that a model is shown beside a source file: its nearest tests, and the code that both use."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import PurePosixPath

from mutaflow.improve.view import View
from mutaflow.improve.worklist import Item
from mutaflow.model.program import Node
from mutaflow.model.text import Span

_MOST_TESTS = 2


def nearest_tests(view: View, file: str) -> list[str]:
    """First one that is named after it, then those that run most of it, then those whose paths are most like its."""
    stem = _stem(file)
    runners = view.runners_by_file(each for each in view.items.values() if each.result.mutant.file == file)

    def closeness(test: str) -> tuple[bool, int, float]:
        named = _stem(test).removesuffix("s").removesuffix("test").removesuffix("spec").rstrip("_-") == stem
        return named, runners[test], SequenceMatcher(None, file, test).ratio()

    return sorted(view.test_files, key=closeness, reverse=True)[:_MOST_TESTS]


def used_by(view: View, items: Sequence[Item], tests: Sequence[str]) -> list[str]:
    """Other files whose declarations the mutants or those tests name, the closest first."""
    target_model, nodes = view.target_model, view.target_model.program.nodes
    starts = [target_model.node_called[each.result.mutant.file, each.result.identity.declaration] for each in items]
    starts += [number for number, node in enumerate(nodes) if node.file in tests[:1]]
    left_out = {*view.test_files, *(each.result.mutant.file for each in items), *target_model.tree.git_ignored}
    return list(dict.fromkeys(file for file in _outwards(nodes, starts) if file not in left_out))


def declarations_of(view: View, items: Sequence[Item]) -> list[Span]:
    program, named = view.target_model.program, view.target_model.node_called
    found = (program.spans(named[each.result.mutant.file, each.result.identity.declaration]) for each in items)
    return sorted({Span(spans[0].start, spans[-1].end) for spans in found if spans})


def _outwards(nodes: Sequence[Node], starts: Sequence[int]) -> Iterator[str]:
    seen, queue = set(starts), list(starts)
    for number in queue:
        if file := nodes[number].file:
            yield file
        new = [each for each in nodes[number].uses if each not in seen]
        seen.update(new)
        queue += new


def _stem(path: str) -> str:
    return PurePosixPath(path).name.partition(".")[0].lower()
