"""The `with:` of the extras stage."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Annotated

from msgspec import structs

from mutaflow.languages import ENGINES, engine_for
from mutaflow.model.validation import Keys, Node, check, convert, described

if TYPE_CHECKING:
    from mutaflow.extras.llm_mutants.options import LlmMutantOptions


class Heuristics(Keys, frozen=True):
    """Which of the built-in extra operators are used."""

    enabled: bool = True
    operators: Annotated[
        tuple[str, ...],
        described(
            "The names to use; by default, all.",
            remedy="Write it like [NumberLiteralValue, AwaitDrop].",
        ),
    ] = ()
    skip_uncovered: Annotated[
        bool,
        described("The printed list leaves out survivors that no test runs. They count in the score either way."),
    ] = True


@dataclass(frozen=True)
class ExtrasOptions:
    """The checked `with:` of the extras stage."""

    heuristics: Heuristics = field(default_factory=Heuristics)
    llm: LlmMutantOptions | None = None
    """None while LLM mutants are off."""

    @property
    def frozen(self) -> ExtrasOptions:
        """The same options, as `--frozen` changes them."""
        return replace(self, llm=self.llm and structs.replace(self.llm, frozen=True))


def options_of(given: Mapping[str, object], where: str) -> ExtrasOptions:
    """Checks a `with:`. `where` starts an error about a block that is not one of pipeline.yaml."""
    heuristics = _heuristics(Node.of(given.get("heuristics") or {}, where, "heuristics"))
    if not given.get("llm"):
        return ExtrasOptions(heuristics)
    from mutaflow.extras.llm_mutants.options import LlmMutantOptions
    from mutaflow.llm.settings import settings_of

    llm = settings_of(given["llm"], where, LlmMutantOptions)
    return ExtrasOptions(heuristics, llm if llm.enabled else None)


def _heuristics(block: Node) -> Heuristics:
    """Checks a `heuristics:` block. An operator of any language may be named."""
    block = check(block, Heuristics)
    heuristics = convert(block, Heuristics)
    if heuristics.operators:
        languages = [engine_for(engine).extras() for engine in ENGINES]
        known = sorted({name for language in languages for name in language.OPERATORS})
        for operator in block.mapping()["operators"].items():
            operator.choice(known)
    return structs.replace(heuristics, operators=tuple(sorted(set(heuristics.operators))))
