"""All that extras need of a language.

`Engine.extras` gives an `ExtrasLanguage`, and `Engine.llm_mutants` an `LlmLanguage`. Each is a
plain module in the language's `extras` package.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from mutaflow.core.target_model import TargetModel
from mutaflow.model.text import Span, Text
from mutaflow.syntax.disable_comments import DisableDirective
from mutaflow.syntax.tree import Parsed, Syntax
from mutaflow.system.run import Run

if TYPE_CHECKING:
    from mutaflow.extras.llm_mutants.code import Code, Form, Reading


@dataclass(frozen=True, slots=True)
class Extra:
    """One mutant in the user's own text. `replacement` takes the place of `span`, a whole node."""

    file: str
    span: Span
    replacement: str
    operator: str
    """A heuristic's name, or a category such as `LlmNumber`."""


@dataclass(frozen=True)
class Injection:
    """Source files with extras injected, ready for an `ExtrasJob`.

    Each extra either has a switch or is dropped.
    """

    texts: Mapping[str, Text]
    """The new text of each file that got an extra."""
    switches: Mapping[Extra, Span]
    """Where each extra's `false` stands in its file's new text."""
    dropped: Mapping[Extra, str]
    """Why each of the others could not be injected, such as the compiler's message."""


class ExtrasLanguage(Protocol):
    """Finds a language's heuristic mutants, and injects any extra into its code."""

    OPERATORS: tuple[str, ...]
    """The names of its heuristics."""

    def parse(self, model: TargetModel, texts: Sequence[tuple[str, Text]], /) -> Sequence[Syntax]:
        """The tree of each (path, text), from one process. A text with an error gives ABSENT."""

    def find_heuristics(
        self,
        run: Run,
        model: TargetModel,
        files: Sequence[str],
        operators: Collection[str],
        /,
    ) -> Sequence[Extra]:
        """The extras that these operators make in these files, in source order and each once."""

    def disable_directives(self, parsed: Parsed) -> Sequence[DisableDirective]:
        """What a file's comments switch off and on again, in source order."""

    def ignored_calls(self, parsed: Parsed, names: Sequence[str]) -> Iterable[tuple[Span, str]]:
        """The calls that `Exclusions.calls` names, each with the name that matches it.

        It is called only if the engine gives any such names.
        """

    def inject(self, run: Run, model: TargetModel, extras: Sequence[Extra], /) -> Injection:
        """Writes extras into their files. Each may replace any expression or statement.

        With every switch off, the new texts behave as the user's do.
        """


@dataclass(frozen=True)
class FilterLists:
    """The names and the syntax by which a language's proposals are filtered."""

    allowed_syntax: frozenset[str]
    """The parser's kinds that a replacement may bring in.

    Names, literals, operators, members and calls need not be listed.
    """
    safe_globals: frozenset[str]
    """Names that are in scope everywhere, and harmless."""
    safe_members: frozenset[str]
    """Members of the standard library that only compute."""
    dangerous_names: frozenset[str]
    """Names that lead to processes, files, the network, reflection or eval."""
    dangerous_modules: frozenset[str]
    """Packages whose every export is dangerous."""
    barred_members: frozenset[str]
    """Members that harmless code has too, but that no replacement may bring in."""
    index_reads_members: bool
    """Whether `a[b]` can reach a member by its name."""
    operator_swaps: frozenset[tuple[str, ...]]
    """The (old, new) operators that the engine's own mutants exchange."""
    method_swaps: frozenset[tuple[str, ...]]
    """The (old, new) methods that the engine's own mutants exchange."""


def words(text: str) -> frozenset[str]:
    """Reads a list that is written `one two three`."""
    return frozenset(text.split())


def swaps(text: str) -> frozenset[tuple[str, ...]]:
    """Reads a list that is written `old new, old new`."""
    return frozenset(tuple(pair.split()) for pair in text.split(","))


class LlmLanguage(Protocol):
    """Reads a language's code, so that a model's proposals can be placed and filtered."""

    NAME: str
    """The language's name in the prompt. It is part of the key of every stored answer."""
    FILTER_LISTS: FilterLists
    OTHER_READINGS: Sequence[Reading]
    """What `read` would give under each other version of the parser whose trees differ.

    An answer that was stored under one version is then found under the others.
    """

    def read(self, text: Text, node: Syntax) -> Form:
        """Normalises one of the parser's nodes. The result is part of every fingerprint."""

    def surroundings(self, file: Code) -> tuple[str, str]:
        """The text to put before and after a piece of this file's functions, so that it parses."""

    def module_of(self, declaration: Code) -> str | None:
        """The package or path that a declaration imports from, or None if it is no import."""

    def is_built_in(self, parent: Code, old: Code, new: Code) -> bool:
        """Whether the engine itself puts `new` in the place of `old`, a part of `parent`.

        The mutants that every engine makes are filtered out before this is asked.
        """
