"""Where lines fit into a file, and how it indents them."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from mutaflow.improve import protocol
from mutaflow.improve.measurement import Measurement
from mutaflow.improve.protocol import Candidate, CodeLine, Fault, Import, InsertionPoint, Reason, TestFile
from mutaflow.model.text import BOM, Position, Span, Text
from mutaflow.syntax.tree import Parsed, Syntax
from mutaflow.system.tree import PatchedTree


def indent_at(text: Text, offset: int) -> str:
    return _indent(text.line(text.position(offset).line).removeprefix(BOM))


def unit_of(text: Text, default: str) -> str:
    """The commonest step from one line's indentation to the next one's."""
    indents = [_indent(line) for line in text.value.splitlines() if line.strip() and line.lstrip()[0] != "*"]
    steps = Counter(after[len(before) :] for before, after in pairwise(indents) if len(after) > len(before))
    return steps.most_common(1)[0][0] if steps else default


def end_of_block(text: Text, brace: Syntax, last: Syntax | None, unit: str) -> InsertionPoint:
    """Before a block's closing brace, and after its `last` member."""
    outer, start = indent_at(text, brace.start), _line_start(text, brace.start)
    if text.cut(Span(start, brace.start)).strip():
        return InsertionPoint(brace.start, outer + unit, "\n", outer)
    return InsertionPoint(start, indent_at(text, last.start) if last else outer + unit, "\n" if last else "")


def end_of_file(text: Text) -> InsertionPoint:
    ended = "" if text.value.endswith("\n") else "\n"
    return InsertionPoint(len(text), "", f"{ended}\n" if text.value.strip(BOM) else "")


def for_imports(text: Text, last_import: Syntax | None, first_other: Syntax | None) -> InsertionPoint:
    if not last_import and not first_other and text.value.strip(BOM):
        return InsertionPoint(len(text), before="\n")
    if not last_import:
        return InsertionPoint(_line_start(text, first_other.start) if first_other else len(text), after="\n")
    line, indent = text.position(last_import.end).line, indent_at(text, last_import.start)
    if line == text.line_count or (first_other and text.position(first_other.start).line == line):
        return InsertionPoint(last_import.end, indent, "\n")
    return InsertionPoint(text.offset(Position(line + 1, 1)), indent)


def lines_of(fragment: Parsed, text: Text, span: Span) -> tuple[CodeLine, ...]:
    """A test's lines, each with its depth. `text` is the fragment's, perhaps with a longer name for the test."""
    lines = text.cut(span).split("\n")
    first = fragment.text.position(span.start).line
    within = (fragment.text.location(token.span) for token in fragment.tokens)
    in_strings = {number - first for start, end in within for number in range(start.line + 1, end.line + 1)}
    widths = {
        number: len(_indent(line).expandtabs(4))
        for number, line in enumerate(lines)
        if number and number not in in_strings and line.strip()
    }
    base = min(widths.values(), default=0)
    step = min((width - base for width in widths.values() if width > base), default=1)
    return tuple(
        CodeLine(None, line)
        if number in in_strings
        else CodeLine((widths.get(number, base) - base) // step, line.lstrip())
        for number, line in enumerate(lines)
    )


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def _line_start(text: Text, offset: int) -> int:
    start = text.offset(Position(text.position(offset).line, 1))
    return start or int(text.value.startswith(BOM))


# The files that a test may go into: the project's test files, and new ones beside them.


_NAME_SIGNS = "._- "


@dataclass
class TestFiles:
    view: Measurement
    """Of the user's own tree."""
    opened: dict[str, TestFile] = field(default_factory=dict)

    def fault_of(self, path: str) -> Fault | None:
        target_model, where = (
            self.view.target_model,
            f"tests go into a file such as {self.view.test_files[0]}, or one beside it",
        )
        if path in target_model.tree.files:
            if path not in self.view.test_files:
                return Fault(Reason.EDITS_SOURCE, f"{path} is no test file; {where}")
            return None if self._is_utf8(path) else Fault(Reason.MISPLACED, f"{path} is not UTF-8; name a new file")
        if not self._is_free(path) or not self.neighbour(path):
            return Fault(Reason.MISPLACED, where)
        if path in target_model.engine.likely_sources(PatchedTree(target_model.tree, {path: b""}), target_model.target):
            return Fault(Reason.EDITS_SOURCE, f"{path} would count as source; {where}")
        return None

    def neighbour(self, path: str) -> str:
        """The file itself if it exists; else the closest test file of its kind, in its folder or above."""
        kind = posixpath.splitext(path)[1]
        near = [each for each in self.view.test_files if each.endswith(kind) and _is_below(path, each)]
        return max(near, key=lambda each: (each == path, each.count("/")), default="")

    def open(self, paths: Iterable[str]) -> None:
        """None of them may have a fault."""
        target_model, dialect = self.view.target_model, self.view.target_model.engine.test_writing()
        models = {path: self.neighbour(path) for path in sorted(set(paths) - self.opened.keys())}
        newlines = {path: _newline(target_model.text(model)) for path, model in models.items()}

        def parsed_as_their_models(texts: Mapping[str, Text]) -> dict[str, Parsed]:
            found = protocol.parse(target_model, [(models[path], text) for path, text in texts.items()])
            return dict(zip(texts, found, strict=True))

        parsed = parsed_as_their_models({path: target_model.text(model) for path, model in models.items()})
        frames = {path: dialect.frame(parsed[path], path) for path in models if path not in target_model.tree.files}
        parsed |= parsed_as_their_models(
            {path: Text(frame.replace("\r\n", "\n").replace("\n", newlines[path])) for path, frame in frames.items()}
        )
        for path, model in models.items():
            text, host = parsed[path].text, dialect.host(parsed[path], target_model.text(model))
            has_bom = target_model.tree.read(model).startswith(BOM.encode()) and not text.value.startswith(BOM)
            self.opened[path] = TestFile(path, BOM.encode() if has_bom else b"", text, newlines[path], host)

    def _is_utf8(self, path: str) -> bool:
        target_model = self.view.target_model
        return target_model.tree.read(path) in [(bom + target_model.text(path).value).encode() for bom in ("", BOM)]

    def _is_free(self, path: str) -> bool:
        """A plain name that nothing on disk has, in any case, and that leads through no file."""
        tree, parts = self.view.target_model.tree, [part for part in path.split("/") if part != ".."]
        is_plain = all(part[:1].isalnum() or part[:1] == "_" for part in parts) and all(
            each.isalnum() or each in _NAME_SIGNS for each in "".join(parts)
        )
        taken = {each.casefold() for each in tree.files}
        folders = ("/".join(path.split("/")[:depth]).casefold() for depth in range(1, path.count("/") + 2))
        return is_plain and len(path) < 200 and taken.isdisjoint(folders) and not (tree.root / path).exists()


def _is_below(path: str, neighbour: str) -> bool:
    folder = posixpath.dirname(neighbour)
    return path.startswith(f"{folder}/") if folder else not path.startswith("../")


def _newline(text: Text) -> str:
    return "\r\n" if 2 * text.value.count("\r\n") > text.value.count("\n") else "\n"


# Puts candidates into their files. It only ever adds.


_Owners = tuple[Candidate, ...]
_Line = tuple[str, _Owners]


@dataclass(frozen=True)
class EditedFiles:
    files: Mapping[str, bytes]
    owners: Mapping[tuple[str, int], _Owners]
    """The candidates that brought each new line, by file and number."""


def written(candidates: Sequence[Candidate]) -> EditedFiles:
    by_path: dict[str, list[Candidate]] = defaultdict(list)
    for candidate in candidates:
        by_path[candidate.file.path].append(candidate)
    files, owners = {}, {}
    for path, own in sorted(by_path.items()):
        pieces, line = list(_pieces(own[0].file, own)), 1
        for text, whose in pieces:
            if whose:
                owners[path, line] = whose
            line += text.count("\n")
        files[path] = own[0].file.bom + "".join(text for text, _ in pieces).encode()
    return EditedFiles(files, owners)


def _pieces(file: TestFile, candidates: Sequence[Candidate]) -> Iterator[_Line]:
    host, done = file.host, 0
    additions = [(host.imports, _imports(host.imports, candidates))]
    for suite, place in host.suites.items():
        additions.append((place, list(_tests(place, host.unit, [each for each in candidates if each.suite == suite]))))
    for place, lines in sorted((each for each in additions if each[1]), key=lambda each: each[0].offset):
        yield file.text.cut(Span(done, place.offset)), ()
        for text, owners in [(place.before, ()), *lines, (place.after, ())]:
            yield text.replace("\n", file.newline), owners
        done = place.offset
    yield file.text.cut(Span(done, len(file.text))), ()


def _imports(place: InsertionPoint, candidates: Sequence[Candidate]) -> list[_Line]:
    """A name is imported once, from where the first to need it says."""
    first: dict[str, Import] = {}
    for each in (each for candidate in candidates for each in candidate.imports):
        first.setdefault(each.name, each)
    lines: dict[tuple[str, str], list[Import]] = defaultdict(list)
    for each in first.values():
        lines[(each.before, each.after) if each.before else (each.name, "")].append(each)
    return [
        (
            f"{place.indent}{group[0].before}{', '.join(each.text for each in group)}{group[0].after}\n",
            tuple(each for each in candidates if set(group) & set(each.imports)),
        )
        for group in lines.values()
    ]


def _tests(place: InsertionPoint, unit: str, candidates: Sequence[Candidate]) -> Iterator[_Line]:
    for number, candidate in enumerate(candidates):
        if number:
            yield "\n", ()
        for depth, text in candidate.lines:
            indent = place.indent + unit * depth if depth is not None and text else ""
            yield f"{indent}{text}\n", (candidate,)
