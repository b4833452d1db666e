"""What extras need of a language. `Engine.extras` gives it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from mutaflow.core.target_model import TargetModel
from mutaflow.extras.llm_mutants.code import Code, Form
from mutaflow.model.text import Span, Text
from mutaflow.syntax.disable_comments import DisableDirective
from mutaflow.syntax.tree import Parsed, Syntax
from mutaflow.system.run import Run


@dataclass(frozen=True, slots=True)
class Extra:
    """One mutant, in the user's own text: `replacement` in the place of `span`, which is a whole node."""

    file: str
    span: Span
    replacement: str
    operator: str
    """A heuristic's name, or a category such as `LlmNumber`."""


@dataclass(frozen=True)
class Injection:
    """Extras written as carriers, ready for an `ExtrasJob`. Each extra is either switched or dropped."""

    texts: Mapping[str, Text]
    switches: Mapping[Extra, Span]
    """Where each one's `false` stands in its file's new text."""
    dropped: Mapping[Extra, str]
    """Why each of the others has no carrier, such as the compiler's message."""


class LlmMutants(NamedTuple):
    """What the LLM tier gives."""

    extras: Sequence[Extra] = ()
    """`Stryker disable` comments are not applied to them yet."""
    lines: Sequence[str] = ()
    """For people: what was replayed, asked, paid and dropped."""
    cost_usd: float = 0.0


class ExtrasLanguage(Protocol):
    OPERATORS: tuple[str, ...]
    """The names of its heuristics."""

    def parse(self, target_model: TargetModel, texts: Sequence[tuple[str, Text]]) -> Sequence[Syntax]:
        """The tree of each (path, text), in one process. One that does not parse gives ABSENT."""

    def find_heuristics(
        self, run: Run, target_model: TargetModel, files: Sequence[str], names: Collection[str]
    ) -> Sequence[Extra]:
        """Those of the operators named, in source order, with no duplicates."""

    def disable_directives(self, parsed: Parsed) -> Sequence[DisableDirective]:
        """Those of its `Stryker disable` and `Stryker restore` comments, in source order."""

    def ignored_calls(self, parsed: Parsed, names: Sequence[str]) -> Iterable[tuple[Span, str]]:
        """The calls that `Exclusions.calls` names, each with its name. Needed only if the engine gives any."""

    def inject(self, run: Run, target_model: TargetModel, extras: Sequence[Extra]) -> Injection:
        """With every switch off, the texts behave as the user's do. Takes any expression or statement."""


# What the tier needs of a language. `Engine.llm_mutants` gives it.


@dataclass(frozen=True)
class Vocabulary:
    forms: frozenset[str]
    """The parser's kinds that a replacement may bring in, besides names, literals, operators, members and calls."""
    globals: frozenset[str]
    """Names that are in reach everywhere, and harmless."""
    members: frozenset[str]
    """Those of the standard library that only compute."""
    powerful: frozenset[str]
    """Names that lead to processes, files, the network, reflection or eval."""
    powerful_modules: frozenset[str]
    barred: frozenset[str]
    """Members that harmless code has too, but that no replacement may bring in."""
    index_reads_members: bool
    """Whether `a[b]` can reach a member by its name."""
    operator_swaps: frozenset[tuple[str, ...]]
    method_swaps: frozenset[tuple[str, ...]]
    """Both are what the engine does itself, as (old, new)."""


class LlmLanguage(Protocol):
    NAME: str
    """As the model is told it."""
    VOCABULARY: Vocabulary

    def read(self, text: Text, node: Syntax) -> Form: ...

    def surroundings(self, file: Code) -> tuple[str, str]:
        """The text before and after a statement, in which any piece of this file's functions parses."""

    def module_of(self, declaration: Code) -> str | None:
        """The package or path that it imports from, if it is an import."""

    def is_built_in(self, holder: Code, old: Code, new: Code) -> bool:
        """Whether the engine itself puts `new` in the place of `old`, which is a part of `holder`."""


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def swaps(text: str) -> frozenset[tuple[str, ...]]:
    """From `old new, old new`."""
    return frozenset(tuple(pair.split()) for pair in text.split(","))
