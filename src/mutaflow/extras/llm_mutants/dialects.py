"""What the tier needs of a language. `Engine.llm_mutants` gives it."""

from dataclasses import dataclass
from typing import Protocol

from mutaflow.extras.llm_mutants.code import Code, Form
from mutaflow.model.text import Text
from mutaflow.syntax.tree import Syntax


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
