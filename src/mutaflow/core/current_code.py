"""The current text of the files, for what marks alone cannot tell. A file is read on first need."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, cached_property

from mutaflow.core.baseline import BaselineEntry
from mutaflow.core.edits import Rewording, declared_in
from mutaflow.core.marks import MarkedFile, hash_of, kind_of, unit_of
from mutaflow.core.matching import Marked
from mutaflow.core.statements import Statement
from mutaflow.model.mutants import LIVING, Mutant
from mutaflow.model.results import Result
from mutaflow.model.text import Span

_MOST_CALLS = 5
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)


class CurrentCode:
    """A `matching.Code`."""

    def __init__(
        self,
        sources: Mapping[str, str],
        mutants: Iterable[Mutant],
        source_of: Callable[[str], str | None],
    ) -> None:
        """`sources` are the files of the tested `mutants`, and `source_of` gives any other."""
        self._sources = sources
        self._mutants = mutants
        self._source_of = source_of
        self.file = cache(self._read)
        self._tested_in = cache(self._find_tested)
        self._words_in = cache(self._find_words)
        self._callers = cache(self._find_callers)

    def marked(self, result: Result) -> Marked:
        mutant, identity = result.mutant, result.identity
        file = self.file(mutant.file)
        mark = file.mark(mutant)
        mark += self._callers(mutant.file, unit_of(mark))
        survives = result.verdict.status in LIVING
        return Marked(mutant.file, identity.declaration, mark, identity.original, survives, mutant)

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
        if entry.mark.shape != mutant.mark.shape:
            return not rewording.spells_out_a_name()
        return not rewording.is_a_rename(self.statement_of(mutant), self._files_declaring)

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
        file, mutants = self.file(path), self._mutants_by_file.get(path, ())
        return {(file.statement_of(mutant), kind_of(file.mark(mutant))) for mutant in mutants}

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
            for called, callers in self.file(path).code.callers.items():
                calls[hash_of(called)] += [(path, hash_of(caller)) for caller in callers]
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
    def _mutants_by_file(self) -> Mapping[str, list[Mutant]]:
        by_file = defaultdict(list)
        for mutant in self._mutants:
            by_file[mutant.file].append(mutant)
        return by_file


def _words(code: str) -> str:
    """The code with one space around each word and sign, and without what a formatter changes."""
    words = re.findall(r"\w+|[^\s;,()'\"]", code)
    return f" {' '.join(words)} "
