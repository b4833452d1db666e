"""What the model is asked about one source file, and what its answer says.

The question shows the source, its survivors, the nearest tests, the code that those use, and the
tests that the last round rejected. The wording is in templates/improve/.
"""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from pathlib import PurePosixPath

import msgspec

from mutaflow.core.declarations import word_for_file, words_in, words_of_name
from mutaflow.core.target_model import TargetModel
from mutaflow.improve.measurement import Measurement
from mutaflow.improve.protocol import ProposedTest, Rejection
from mutaflow.llm.prompts import closed, list_of, rendered
from mutaflow.llm.protocol import Question
from mutaflow.model.program import Program
from mutaflow.model.text import BOM, Span
from mutaflow.survivors.work_list import WorkItem

_MAX_TOKENS = 8000
_MOST_PROPOSED_TESTS = 30
_MOST_TEST_FILES_SHOWN = 2
_MOST_TEST_FILES_NAMED = 40
_LINES_AT_THE_TOP = 30

# Limits in characters
_LONGEST_WHOLE_SOURCE = 30_000
_LONGEST_TEST_FILE = 12_000
_LONGEST_USED_CODE = 16_000
_LONGEST_CHANGE = 600
_LONGEST_REASON = 300

_TEXT = {"type": "string"}
SCHEMA = closed(
    tests=list_of(closed(file=_TEXT, suite=_TEXT, imports=list_of(_TEXT), code=_TEXT)),
    equivalent=list_of(closed(id=_TEXT, reason=_TEXT)),
)


class _AnsweredTest(msgspec.Struct):
    file: str
    suite: str
    imports: list[str]
    code: str


class _EquivalentMutant(msgspec.Struct):
    id: str
    reason: str


class _TestsAnswer(msgspec.Struct):
    tests: list[_AnsweredTest]
    equivalent: list[_EquivalentMutant]


def question(
    measurement: Measurement,
    file: str,
    items: Sequence[WorkItem],
    feedback: Sequence[Rejection],
) -> Question:
    """Asks for tests that kill these survivors of a source file."""
    target_model = measurement.target_model
    nearest = _nearest_test_files(measurement, file)
    others = [path for path in measurement.test_files if path not in nearest]
    prompt = rendered(
        "improve/prompt.j2",
        file=file,
        source=_numbered_source(measurement, file, items),
        mutants=[(item, *_change(target_model, item)) for item in items],
        tests=[(path, _cut(_text(target_model, path), _LONGEST_TEST_FILE)) for path in nearest],
        other_tests=others[:_MOST_TEST_FILES_NAMED],
        used=list(_texts_that_fit(target_model, _files_used_by(measurement, items, nearest))),
        feedback=feedback,
    )
    system = rendered("improve/system.j2", language=target_model.engine.LANGUAGE)
    return Question(system, prompt, SCHEMA, _MAX_TOKENS)


def read_answer(
    value: Mapping[str, object],
    file: str,
    shown: Sequence[WorkItem],
) -> tuple[list[ProposedTest], dict[str, str]]:
    """The proposed tests, and the model's reason for each shown mutant that it calls equivalent."""
    answer = msgspec.convert(value, _TestsAnswer)
    proposals = [
        ProposedTest(
            subject=file,
            file=posixpath.normpath(test.file.strip().replace("\\", "/")),
            suite=test.suite,
            imports=tuple(map(_with_plain_newlines, test.imports)),
            code=_with_plain_newlines(test.code).strip(),
        )
        for test in answer.tests[:_MOST_PROPOSED_TESTS]
    ]
    ids = {item.id for item in shown}
    reasons = {}
    for mutant in answer.equivalent:
        if mutant.id in ids:
            reasons[mutant.id] = " ".join(mutant.reason.split())[:_LONGEST_REASON]
    return list(dict.fromkeys(proposals)), reasons


# The source and its mutants


def _numbered_source(measurement: Measurement, file: str, items: Sequence[WorkItem]) -> str:
    """A file with line numbers. Of a long one, only the top and the mutants' declarations."""
    text = measurement.target_model.text(file)
    numbers: Sequence[int] = range(1, text.line_count + 1)
    if len(text) > _LONGEST_WHOLE_SOURCE:
        chosen = set(numbers[:_LINES_AT_THE_TOP])
        for item in items:
            chosen.add(item.result.mutant.location.start.line)
            if spans := measurement.target_model.program.spans(measurement.node_of(item)):
                start, end = text.location(Span(spans[0].start, spans[-1].end))
                chosen.update(range(start.line, end.line + 1))
        numbers = sorted(chosen)
    lines = (f"{number:4} {text.line(number).removeprefix(BOM)}".rstrip() for number in numbers)
    return _cut("\n".join(lines), 2 * _LONGEST_WHOLE_SOURCE)


def _change(target_model: TargetModel, item: WorkItem) -> tuple[str, str]:
    """A mutant's original code and its replacement."""
    mutant, text = item.result.mutant, target_model.text(item.file)
    original = _with_plain_newlines(text.cut(text.span(mutant.location)))
    return _cut(original, _LONGEST_CHANGE), mutant.replacement[:_LONGEST_CHANGE]


# The files that are shown beside it


def _nearest_test_files(measurement: Measurement, file: str) -> list[str]:
    """The test files to show with a source file.

    One that is named after it comes first, then those with the most tests that run it, and then
    those whose paths are most like its own.
    """
    covering_tests = measurement.covering_test_files(file)

    def closeness(test_file: str) -> tuple[bool, int, float]:
        subject = _stem(test_file).removesuffix("s").removesuffix("test").removesuffix("spec")
        is_named_after_it = subject.rstrip("_-") == _stem(file)
        similarity = SequenceMatcher(None, file, test_file).ratio()
        return is_named_after_it, covering_tests[test_file], similarity

    return sorted(measurement.test_files, key=closeness, reverse=True)[:_MOST_TEST_FILES_SHOWN]


def _stem(path: str) -> str:
    return PurePosixPath(path).name.partition(".")[0].lower()


def _files_used_by(
    measurement: Measurement,
    items: Sequence[WorkItem],
    nearest_tests: Sequence[str],
) -> list[str]:
    """The other files that may help to write a test, the closest first.

    Those are the files that the mutants' code names, and then those that the nearest test file
    names. The sources that the mutants' tests run come last.
    """
    model = measurement.target_model
    texts: list[str] = []
    for item in items:
        spans = model.program.spans(measurement.node_of(item))
        texts += map(model.text(item.file).cut, spans)
    own_files = list(dict.fromkeys(item.file for item in items))
    texts += [model.text(file).value for file in (*own_files, *nearest_tests[:1])]
    named = files_named_by("\n".join(texts), model.program)

    run = Counter(item.file for item in measurement.run_with(items))
    found = dict.fromkeys([*named, *(file for file, _ in run.most_common())])
    left_out = {*own_files, *measurement.test_files, *model.tree.git_ignored}
    return [file for file in found if file not in left_out]


def files_named_by(code: str, program: Program) -> list[str]:
    """The files that declare a name in some code, in the order in which it comes to them.

    Many files declare a member or a variable of one name. So such a name counts only if the code
    also spells the name of its file.
    """
    words = dict.fromkeys(words_in(code))
    declaring = defaultdict(list)
    names = [(node.file, words_of_name(node.name)) for node in program.nodes]
    declared = set(names)
    for number, (file, name) in enumerate(names):
        if not name or name[-1] not in words or not program.spans(number):
            continue
        is_a_member = len(name) > 1 and (file, name[:-1]) in declared
        is_a_type = name[-1][0].isupper() and not is_a_member
        if is_a_type or word_for_file(file) in words:
            declaring[name[-1]].append(file)
    return list(dict.fromkeys(file for word in words for file in declaring.get(word, ())))


def _texts_that_fit(target_model: TargetModel, files: Sequence[str]) -> Iterator[tuple[str, str]]:
    room = _LONGEST_USED_CODE
    for file in files:
        if (size := target_model.tree.size(file)) <= room:
            room -= size
            yield file, _text(target_model, file)


def _text(target_model: TargetModel, file: str) -> str:
    return _with_plain_newlines(target_model.text(file).value.removeprefix(BOM))


def _with_plain_newlines(code: str) -> str:
    """The code with every kind of line break as a line feed. A test later gets its file's own."""
    return "\n".join(code.splitlines())


def _cut(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[:longest]}\n... (cut short)"
