"""What extras need of a language. `Engine.extras` gives it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from mutaflow.core.target_model import TargetModel
from mutaflow.extras.orders import DisableDirective
from mutaflow.model.text import Span, Text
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

    def disable_directives(self, parsed: Parsed) -> Iterable[DisableDirective]:
        """Those of its `Stryker disable` and `Stryker restore` comments, in source order."""

    def ignored_calls(self, parsed: Parsed, names: Sequence[str]) -> Iterable[tuple[Span, str]]:
        """The calls that `Exclusions.calls` names, each with its name. Needed only if the engine gives any."""

    def inject(self, run: Run, target_model: TargetModel, extras: Sequence[Extra]) -> Injection:
        """With every switch off, the texts behave as the user's do. Takes any expression or statement."""
