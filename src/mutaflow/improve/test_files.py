"""The files that new tests go into, and how a test is written into one.

A test may go into one of the project's test files, or into a new file beside one. It takes the
file's indentation, line endings and BOM. Nothing is ever removed from a file, and nothing here
writes to disk.
"""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from mutaflow.core.target_model import TargetModel
from mutaflow.improve import protocol
from mutaflow.improve.protocol import (
    Candidate,
    CodeLine,
    Fault,
    Import,
    InsertionPoint,
    Reason,
    TestFile,
)
from mutaflow.model.text import BOM, Position, Span, Text
from mutaflow.syntax.tree import Parsed, Syntax
from mutaflow.system.tree import PatchedTree

_PUNCTUATION_IN_NAMES = "._- "
_PATH_LIMIT = 200


@dataclass
class TestFiles:
    """The files of one target that a test may go into."""

    target_model: TargetModel
    """The model of the user's own tree, with no new test in it."""
    existing: Sequence[str]
    """The paths of the target's test files. There is at least one."""
    opened: dict[str, TestFile] = field(default_factory=dict)

    def fault_of(self, path: str) -> Fault | None:
        """Why no test may go into this file, if there is a reason."""
        advice = f"tests go into a file such as {self.existing[0]}, or one beside it"
        if path in self.target_model.tree.files:
            if path not in self.existing:
                return Fault(Reason.EDITS_SOURCE, f"{path} is no test file; {advice}")
            if not self._is_utf8(path):
                return Fault(Reason.MISPLACED, f"{path} is not UTF-8; name a new file")
        elif not self._is_free(path) or not self.neighbour(path):
            return Fault(Reason.MISPLACED, advice)
        elif self._would_be_source(path):
            return Fault(Reason.EDITS_SOURCE, f"{path} would count as source; {advice}")
        return None

    def neighbour(self, path: str) -> str:
        """The test file whose manner this one takes, or "" if there is none.

        That is the file itself if it exists. Otherwise it is the closest one with the same suffix,
        in its folder or above.
        """
        suffix = posixpath.splitext(path)[1]
        near = [file for file in self.existing if file.endswith(suffix) and _is_below(path, file)]
        return max(near, key=lambda file: (file == path, file.count("/")), default="")

    def open(self, paths: Iterable[str]) -> None:
        """Reads these files into `opened`. None of them may have a fault."""
        tree, language = self.target_model.tree, self.target_model.engine.test_writing()
        paths = sorted(set(paths) - self.opened.keys())
        examples = {path: self.target_model.text(self.neighbour(path)) for path in paths}
        newlines = {path: _newline_of(example) for path, example in examples.items()}

        parsed = self._parse(examples)
        empty_files = {}
        for path in paths:
            if path not in tree.files:
                empty = language.empty_file(parsed[path], path)
                empty_files[path] = Text(empty.replace("\r\n", "\n").replace("\n", newlines[path]))
        parsed |= self._parse(empty_files)

        for path in paths:
            text = parsed[path].text
            needs_a_bom = tree.read(self.neighbour(path)).startswith(BOM.encode())
            bom = BOM.encode() if needs_a_bom and not text.value.startswith(BOM) else b""
            structure = language.structure_of(parsed[path], examples[path])
            self.opened[path] = TestFile(path, bom, text, newlines[path], structure)

    def _parse(self, texts: Mapping[str, Text]) -> dict[str, Parsed]:
        pairs = [(self.neighbour(path), text) for path, text in texts.items()]
        return dict(zip(texts, protocol.parse(self.target_model, pairs), strict=True))

    def _is_utf8(self, path: str) -> bool:
        text = self.target_model.text(path).value
        return self.target_model.tree.read(path) in (text.encode(), (BOM + text).encode())

    def _is_free(self, path: str) -> bool:
        """Whether a path is plain, leads through no file, and is not taken in any letter case."""
        tree, parts = self.target_model.tree, path.split("/")
        if len(path) >= _PATH_LIMIT or not all(map(_is_plain_name, parts)):
            return False
        taken = {file.casefold() for file in tree.files}
        prefixes = ("/".join(parts[:depth]).casefold() for depth in range(1, len(parts) + 1))
        return taken.isdisjoint(prefixes) and not (tree.root / path).exists()

    def _would_be_source(self, path: str) -> bool:
        model = self.target_model
        with_the_file = PatchedTree(model.tree, {path: b""})
        return path in model.engine.likely_sources(with_the_file, model.target)


def _is_plain_name(name: str) -> bool:
    if name == "..":
        return True
    starts_plainly = name[:1].isalnum() or name[:1] == "_"
    return starts_plainly and all(char.isalnum() or char in _PUNCTUATION_IN_NAMES for char in name)


def _is_below(path: str, neighbour: str) -> bool:
    folder = posixpath.dirname(neighbour)
    return path.startswith(f"{folder}/") if folder else not path.startswith("../")


def _newline_of(text: Text) -> str:
    """The line ending that most of its lines have."""
    return "\r\n" if 2 * text.value.count("\r\n") > text.value.count("\n") else "\n"


# Where lines fit into a file. A language builds its `FileStructure` from these.


def indent_step_of(text: Text, default: str) -> str:
    """The commonest step from one line's indentation to the next one's."""
    lines = [line for line in text.value.splitlines() if line.strip()]
    outside_comments = [line for line in lines if not line.lstrip().startswith("*")]
    steps = Counter(
        after[len(before) :]
        for before, after in pairwise(map(_indent_of, outside_comments))
        if len(after) > len(before)
    )
    return steps.most_common(1)[0][0] if steps else default


def end_of_block(text: Text, brace: Syntax, last: Syntax | None, step: str) -> InsertionPoint:
    """The point before a block's closing brace, and after its `last` member."""
    outer, line_start = _indent_at(text, brace.start), _line_start(text, brace.start)
    brace_shares_its_line = bool(text.cut(Span(line_start, brace.start)).strip())
    if brace_shares_its_line:
        return InsertionPoint(brace.start, outer + step, before="\n", after=outer)
    if last:
        return InsertionPoint(line_start, _indent_at(text, last.start), before="\n")
    return InsertionPoint(line_start, outer + step)


def end_of_file(text: Text) -> InsertionPoint:
    if not text.value.strip(BOM):
        return InsertionPoint(len(text))
    return InsertionPoint(len(text), before="\n" if text.value.endswith("\n") else "\n\n")


def end_of_imports(text: Text, last: Syntax | None, following: Syntax | None) -> InsertionPoint:
    """The point after a file's `last` import. `following` is the first thing that is no import."""
    if last:
        line, indent = text.position(last.end).line, _indent_at(text, last.start)
        if line == text.line_count or (following and text.position(following.start).line == line):
            return InsertionPoint(last.end, indent, before="\n")
        return InsertionPoint(text.offset(Position(line + 1, 1)), indent)
    if following:
        return InsertionPoint(_line_start(text, following.start), after="\n")
    if text.value.strip(BOM):
        return InsertionPoint(len(text), before="\n")
    return InsertionPoint(len(text), after="\n")


def _indent_at(text: Text, offset: int) -> str:
    return _indent_of(text.line(text.position(offset).line).removeprefix(BOM))


def _indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def _line_start(text: Text, offset: int) -> int:
    """The offset at which a line starts. The first line starts after the BOM."""
    start = text.offset(Position(text.position(offset).line, 1))
    return start or int(text.value.startswith(BOM))


# Writing tests into files


@dataclass(frozen=True)
class EditedFiles:
    """Test files with candidates in them."""

    files: Mapping[str, bytes]
    owners: Mapping[tuple[str, int], tuple[Candidate, ...]]
    """The candidates that brought each new line, by file and line number."""


class _Chunk(NamedTuple):
    """A stretch of an edited file, with the candidates that brought it."""

    text: str
    owners: tuple[Candidate, ...] = ()


def code_lines(code: str, fragment: Parsed, start: int) -> tuple[CodeLine, ...]:
    """A test's lines, each with its depth. The test begins at offset `start` of the fragment."""
    first_line = fragment.text.position(start).line
    in_strings: set[int] = set()
    for token in fragment.tokens:
        opening, closing = fragment.text.location(token.span)
        in_strings.update(range(opening.line + 1 - first_line, closing.line + 1 - first_line))

    lines = code.split("\n")
    widths = {
        number: len(_indent_of(line).expandtabs(4))
        for number, line in enumerate(lines)
        if number and number not in in_strings and line.strip()
    }
    base = min(widths.values(), default=0)
    step = min((width - base for width in widths.values() if width > base), default=1)

    def code_line(number: int, line: str) -> CodeLine:
        if number in in_strings:
            return CodeLine(None, line)
        return CodeLine((widths.get(number, base) - base) // step, line.lstrip())

    return tuple(code_line(number, line) for number, line in enumerate(lines))


def with_tests(candidates: Sequence[Candidate]) -> EditedFiles:
    """The candidates' files, with the candidates and their imports added."""
    by_path: dict[str, list[Candidate]] = defaultdict(list)
    for candidate in candidates:
        by_path[candidate.file.path].append(candidate)

    files, owners = {}, {}
    for path, tests in sorted(by_path.items()):
        file = tests[0].file
        chunks = list(_chunks(file, tests))
        files[path] = file.bom + "".join(chunk.text for chunk in chunks).encode()
        line = 1
        for chunk in chunks:
            if chunk.owners:
                owners[path, line] = chunk.owners
            line += chunk.text.count("\n")
    return EditedFiles(files, owners)


def _chunks(file: TestFile, candidates: Sequence[Candidate]) -> Iterator[_Chunk]:
    """The whole edited file, from top to bottom."""
    structure = file.structure
    additions = [(structure.imports, list(_import_lines(structure.imports, candidates)))]
    for suite, point in structure.suites.items():
        tests = [candidate for candidate in candidates if candidate.suite == suite]
        additions.append((point, list(_test_lines(point, structure.indent_step, tests))))

    copied = 0
    for point, lines in sorted(additions, key=lambda addition: addition[0].offset):
        if lines:
            yield _Chunk(file.text.cut(Span(copied, point.offset)))
            for text, owners in [_Chunk(point.before), *lines, _Chunk(point.after)]:
                yield _Chunk(text.replace("\n", file.newline), owners)
            copied = point.offset
    yield _Chunk(file.text.cut(Span(copied, len(file.text))))


def _import_lines(point: InsertionPoint, candidates: Sequence[Candidate]) -> Iterator[_Chunk]:
    """The candidates' imports. A name is imported once, from where the first to need it says."""
    by_name: dict[str, Import] = {}
    for candidate in candidates:
        for needed in candidate.imports:
            by_name.setdefault(needed.name, needed)

    by_line: dict[tuple[str, str], list[Import]] = defaultdict(list)
    for needed in by_name.values():
        line = (needed.before, needed.after) if needed.before else (needed.name, "")
        by_line[line].append(needed)

    for imports in by_line.values():
        names = ", ".join(needed.text for needed in imports)
        owners = tuple(test for test in candidates if set(imports) & set(test.imports))
        yield _Chunk(f"{point.indent}{imports[0].before}{names}{imports[0].after}\n", owners)


def _test_lines(point: InsertionPoint, step: str, tests: Sequence[Candidate]) -> Iterator[_Chunk]:
    for number, test in enumerate(tests):
        if number:
            yield _Chunk("\n")
        for depth, text in test.lines:
            indent = point.indent + step * depth if depth is not None and text else ""
            yield _Chunk(f"{indent}{text}\n", (test,))
