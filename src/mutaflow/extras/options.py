"""The `with:` of the extras stage."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING

from mutaflow.extras.languages import LANGUAGES, language_for
from mutaflow.model.errors import UsageError, did_you_mean

if TYPE_CHECKING:
    from mutaflow.extras.llm_mutants import options as tier


@dataclass(frozen=True)
class Heuristics:
    enabled: bool = True
    operators: tuple[str, ...] = ()
    """Empty for all of them."""
    skip_uncovered: bool = True
    """Whether the printed list of survivors leaves out those that no test runs. They count in the score either way."""


@dataclass(frozen=True)
class Options:
    heuristics: Heuristics = Heuristics()
    llm: tier.Options | None = None
    """None while the tier is off."""

    @property
    def frozen(self) -> Options:
        return replace(self, llm=self.llm and replace(self.llm, frozen=True))


def options_of(given: Mapping[str, object], where: str) -> Options:
    """`where` starts each error."""
    heuristics = _heuristics(given.get("heuristics") or {}, f"{where}: heuristics")
    if not given.get("llm"):
        return Options(heuristics)
    from mutaflow.extras.llm_mutants import options as tier

    llm = tier.options_of(given["llm"], f"{where}: llm")
    return Options(heuristics, llm if llm.enabled else None)


def _heuristics(given: object, where: str) -> Heuristics:
    if not isinstance(given, Mapping):
        raise UsageError(f"{where} must be a mapping", "Write it like {enabled: false}.")
    for key, value in given.items():
        _require_known(key, [each.name for each in fields(Heuristics)], f'{where}: "{key}" is not a setting')
        if key != "operators" and not isinstance(value, bool):
            raise UsageError(f"{where}: `{key}` must be true or false", "Correct the value.")
    operators = given.get("operators", [])
    if not isinstance(operators, list):
        raise UsageError(f"{where}: `operators` must be a list", "Write it like [NumberLiteralValue, AwaitDrop].")
    for name in operators:
        known = sorted({each for language in LANGUAGES for each in language_for(language).OPERATORS})
        _require_known(name, known, f'{where}: there is no operator "{name}"')
    return replace(Heuristics(**given), operators=tuple(sorted(set(operators))))


def _require_known(name: object, known: list[str], complaint: str) -> None:
    if name not in known:
        raise UsageError(complaint, did_you_mean(str(name), known) or f"Choose from: {', '.join(known)}.")
