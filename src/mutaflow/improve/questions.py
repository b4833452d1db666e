"""What a model is asked about one file, and what its answer says."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from pathlib import PurePosixPath

import msgspec

from mutaflow.improve.measurement import Measurement
from mutaflow.improve.protocol import ProposedTest, Rejection
from mutaflow.llm.prompts import closed, list_of, rendered
from mutaflow.llm.protocol import Question
from mutaflow.model.program import Node
from mutaflow.model.text import BOM, Span
from mutaflow.survivors.work_list import WorkItem

# The files that a model is shown beside a source file: its nearest tests, and the code that both use.


_MOST_TESTS = 2


def nearest_tests(view: Measurement, file: str) -> list[str]:
    """First one that is named after it, then those that run most of it, then those whose paths are most like its."""
    stem = _stem(file)
    runners = view.runners_by_file(each for each in view.items.values() if each.result.mutant.file == file)

    def closeness(test: str) -> tuple[bool, int, float]:
        named = _stem(test).removesuffix("s").removesuffix("test").removesuffix("spec").rstrip("_-") == stem
        return named, runners[test], SequenceMatcher(None, file, test).ratio()

    return sorted(view.test_files, key=closeness, reverse=True)[:_MOST_TESTS]


def used_by(view: Measurement, items: Sequence[WorkItem], tests: Sequence[str]) -> list[str]:
    """Other files whose declarations the mutants or those tests name, the closest first."""
    target_model, nodes = view.target_model, view.target_model.program.nodes
    starts = [target_model.node_called[each.result.mutant.file, each.result.identity.declaration] for each in items]
    starts += [number for number, node in enumerate(nodes) if node.file in tests[:1]]
    left_out = {*view.test_files, *(each.result.mutant.file for each in items), *target_model.tree.git_ignored}
    return list(dict.fromkeys(file for file in _outwards(nodes, starts) if file not in left_out))


def declarations_of(view: Measurement, items: Sequence[WorkItem]) -> list[Span]:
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


MOST_TESTS = 30
_MAX_TOKENS = 8000
_MOST_SOURCE, _MOST_TEST, _MOST_USED, _MOST_CHANGE = 30_000, 12_000, 16_000, 600
"""Characters."""
_MOST_PATHS = 40


_TEXT = {"type": "string"}
SCHEMA = closed(
    tests=list_of(closed(file=_TEXT, suite=_TEXT, imports=list_of(_TEXT), code=_TEXT)),
    equivalent=list_of(closed(id=_TEXT, reason=_TEXT)),
)


class _Test(msgspec.Struct):
    file: str
    suite: str
    imports: list[str]
    code: str


class _Equivalent(msgspec.Struct):
    id: str
    reason: str


class _Answer(msgspec.Struct):
    tests: list[_Test]
    equivalent: list[_Equivalent]


def question(view: Measurement, file: str, items: Sequence[WorkItem], feedback: Sequence[Rejection]) -> Question:
    tests = nearest_tests(view, file)
    prompt = rendered(
        "improve/prompt.j2",
        file=file,
        source=_source(view, file, items),
        mutants=[(each, _original(view, each), each.result.mutant.replacement[:_MOST_CHANGE]) for each in items],
        tests=[(each, _cut(_text(view, each), _MOST_TEST)) for each in tests],
        other_tests=[each for each in view.test_files if each not in tests][:_MOST_PATHS],
        used=list(_within(view, used_by(view, items, tests))),
        feedback=feedback,
    )
    return Question(
        rendered("improve/system.j2", language=view.target_model.engine.LANGUAGE), prompt, SCHEMA, _MAX_TOKENS
    )


def read(
    value: Mapping[str, object], file: str, shown: Sequence[WorkItem]
) -> tuple[list[ProposedTest], dict[str, str]]:
    """The tests; and the reasons, by id, for thinking that a mutant is equivalent."""
    answer, ids = msgspec.convert(value, _Answer), {each.id for each in shown}
    proposals = [
        ProposedTest(file, _path(each.file), each.suite, tuple(map(_lines, each.imports)), _lines(each.code).strip())
        for each in answer.tests[:MOST_TESTS]
    ]
    reasons = {each.id: " ".join(each.reason.split())[:300] for each in answer.equivalent if each.id in ids}
    return list(dict.fromkeys(proposals)), reasons


def _path(given: str) -> str:
    return posixpath.normpath(given.strip().replace("\\", "/"))


def _lines(code: str) -> str:
    """With no other line break than the one that is later turned into the file's own."""
    return "\n".join(code.splitlines())


def _text(view: Measurement, file: str) -> str:
    return _lines(view.target_model.text(file).value.removeprefix(BOM))


def _source(view: Measurement, file: str, items: Sequence[WorkItem]) -> str:
    """With line numbers. Of a long file, only the start and the declarations that hold the mutants."""
    text = view.target_model.text(file)
    numbers: Sequence[int] = range(1, text.line_count + 1)
    if len(text) > _MOST_SOURCE:
        held = (text.location(span) for span in declarations_of(view, items))
        own = (each.result.mutant.location.start.line for each in items)
        numbers = sorted({*numbers[:30], *own, *(n for start, end in held for n in range(start.line, end.line + 1))})
    return _cut("\n".join(f"{n:4} {text.line(n).removeprefix(BOM)}".rstrip() for n in numbers), 2 * _MOST_SOURCE)


def _original(view: Measurement, item: WorkItem) -> str:
    text = view.target_model.text(item.result.mutant.file)
    return _cut(_lines(text.cut(text.span(item.result.mutant.location))), _MOST_CHANGE)


def _within(view: Measurement, files: Sequence[str]) -> Iterator[tuple[str, str]]:
    room = _MOST_USED
    for file in files:
        if (size := view.target_model.tree.size(file)) <= room:
            room -= size
            yield file, _text(view, file)


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}\n... (cut short)"
