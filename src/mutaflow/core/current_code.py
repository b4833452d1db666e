"""The current text of the files, for what marks alone cannot tell. A file is read on first need."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, cached_property
from typing import NamedTuple

from mutaflow.core.baseline import BaselineEntry
from mutaflow.core.edits import Rewording, declared_in
from mutaflow.core.marks import MarkedFile, hash_of, kind_of, unit_of
from mutaflow.core.matching import Marked
from mutaflow.core.statements import Statement
from mutaflow.model.mutants import LIVING
from mutaflow.model.results import Result
from mutaflow.model.text import Span
from mutaflow.system.files import digest

_MOST_CALLS = 5
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)


class FileMarks(NamedTuple):
    """What marks take from one file alone. Working it out is most of the gate's time."""

    key: str
    """A hash of the file's text and of its mutants."""
    marks: list[str]
    """The mark of each mutant, without its callers."""
    calls: list[tuple[str, str]]
    """For each call, the `Mark.unit` of the function that is called and of the one around it."""


KnownMarks = dict[str, FileMarks]
"""By file. An entry that is absent or out of date is worked out and put in."""


class CurrentCode:
    """A `matching.Code`."""

    def __init__(
        self,
        sources: Mapping[str, str],
        results: Iterable[Result],
        source_of: Callable[[str], str | None],
        known: KnownMarks,
    ) -> None:
        """`sources` are the files of the `results`, and `source_of` gives any other."""
        self._sources = sources
        self._results = results
        self._known = known
        self._marks_in = cache(self._find_marks)
        self._source_of = source_of
        self.file = cache(self._read)
        self._tested_in = cache(self._find_tested)
        self._words_in = cache(self._find_words)
        self._callers = cache(self._find_callers)

    def marked(self) -> dict[int, Marked]:
        """Each result as a current mutant, by its `id`."""
        found = {}
        for path, results in self._results_by_file.items():
            for result, mark in zip(results, self._marks_in(path).marks, strict=True):
                whole, identity = mark + self._callers(path, unit_of(mark)), result.identity
                survives = result.verdict.status in LIVING
                found[id(result)] = Marked(
                    path, identity.declaration, whole, identity.original, survives, result.mutant
                )
        return found

    def callers_of(self, unit: str) -> set[tuple[str, str]]:
        """The file and the `Mark.unit` of each function that calls the one with this `Mark.unit`."""
        return set(self._calls.get(unit, ()))

    def was_edited(self, entry: Marked, mutant: Marked, *, crosses_a_call: bool) -> bool:
        file = self.file(mutant.file)
        rewording = Rewording(entry.original, mutant.original, file.code)
        if crosses_a_call and rewording.is_a_substitution():
            return False
        if rewording.names_a_part(self._definitions_of):
            return False
        statement = self.statement_of(mutant)
        if spelt_out := rewording.without_new_variables(statement):
            return not spelt_out.is_a_rename(statement, self._files_declaring)
        if entry.mark.shape != mutant.mark.shape:
            return not rewording.spells_out_a_name()
        return not rewording.is_a_rename(statement, self._files_declaring)

    def span_of(self, current: Marked) -> Span:
        assert current.mutant
        return self.file(current.file).span(current.mutant)

    def statement_of(self, current: Marked) -> Statement:
        file = self.file(current.file)
        if current.mutant:
            return file.statement_of(current.mutant)
        return next(iter(file.statements_like(current.encoded)), file.code.all[-1])

    def stands_untested(self, known: Marked) -> bool:
        statements = self.file(known.file).statements_like(known.encoded)
        kind = kind_of(known.encoded)
        # The hash of a short statement takes in its header, where the mutant may be.
        spots = ({(statement, kind), (statement.parent, kind)} for statement in statements)
        return any(either.isdisjoint(self._tested_in(known.file)) for either in spots)

    def holds_the_words_of(self, entry: BaselineEntry) -> bool:
        """Whether the original of an entry that has no mark is still in its file."""
        whole_words = re.sub(r"\w*\.\.\.$", "", entry.original)  # a long original is cut short
        return _words(whole_words) in self._words_in(entry.file)

    def _text_of(self, path: str) -> str:
        return self._sources.get(path) or self._source_of(path) or ""

    def _read(self, path: str) -> MarkedFile:
        return MarkedFile(self._text_of(path))

    def _find_tested(self, path: str) -> set[tuple[Statement, str]]:
        """Each statement of a file, with each kind of mutant that was tested in it."""
        file, marked = (
            self.file(path),
            zip(self._results_by_file.get(path, ()), self._marks_in(path).marks, strict=True),
        )
        return {(file.statement_of(result.mutant), kind_of(mark)) for result, mark in marked}

    def _find_marks(self, path: str) -> FileMarks:
        results = self._results_by_file.get(path, ())
        key = digest(" ".join([self._text_of(path), *(result.identity.id for result in results)]))
        if path not in self._known or self._known[path].key != key:
            file = self.file(path)
            callers = file.code.callers.items()
            calls = [(hash_of(called), hash_of(caller)) for called, around in callers for caller in around]
            self._known[path] = FileMarks(key, [file.mark(result.mutant) for result in results], calls)
        return self._known[path]

    def _find_callers(self, path: str, unit: str) -> str:
        """A mark's `callers`: those in all files, or else those in its own, if they are few."""
        everywhere = self._calls.get(unit, [])
        for calls in (everywhere, [call for call in everywhere if call[0] == path]):
            if len(calls) <= _MOST_CALLS:
                return "".join(sorted(caller for _, caller in calls))
        return ""

    @cached_property
    def _calls(self) -> Mapping[str, list[tuple[str, str]]]:
        """For each `Mark.unit`, the file and the `Mark.unit` around each call of it."""
        calls: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for path in self._sources:
            for called, caller in self._marks_in(path).calls:
                calls[called].append((path, caller))
        return calls

    def _definitions_of(self, name: str) -> Iterator[list[str]]:
        for path, source in self._sources.items():
            if name in source:
                code = self.file(path).code
                yield from map(code.tokens_in, code.declarations.get(name, ()))

    def _find_words(self, path: str) -> str:
        text = self._text_of(path)
        return f"{_words(text)}\n{_words(_COMMENT.sub(' ', text))}"

    def _files_declaring(self, name: str) -> set[str]:
        return {path for path, names in self._declared.items() if name in names}

    @cached_property
    def _declared(self) -> Mapping[str, set[str]]:
        return {path: declared_in(self.file(path).code.tokens) for path in self._sources}

    @cached_property
    def _results_by_file(self) -> Mapping[str, list[Result]]:
        by_file = defaultdict(list)
        for result in self._results:
            by_file[result.mutant.file].append(result)
        return by_file


def _words(code: str) -> str:
    """The code with one space around each word and sign, and without what a formatter changes."""
    words = re.findall(r"\w+|[^\s;,()'\"]", code)
    return f" {' '.join(words)} "
