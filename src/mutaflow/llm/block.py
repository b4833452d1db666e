"""A mapping from a stage's `with:`, read one checked value at a time."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from mutaflow.model.errors import UsageError, did_you_mean


@dataclass(frozen=True)
class Block:
    given: Mapping[str, object]
    where: str
    """Starts each error."""

    def wrong(self, key: str, wanted: str, remedy: str = "Correct the value.") -> UsageError:
        """The value is not repeated: it may be a key, pasted in the wrong place."""
        return UsageError(f"{self.where}: `{key}` must be {wanted}", remedy)

    def require_known(self, known: Sequence[str]) -> None:
        for key in map(str, self.given):
            if key not in known:
                raise UsageError(f'{self.where}: "{key}" is not a setting', _remedy_for(key, known))

    def flag(self, key: str, default: bool) -> bool:
        value = self.given.get(key, default)
        if not isinstance(value, bool):
            raise self.wrong(key, "true or false")
        return value

    def number(self, key: str, default: float, least: float) -> float:
        value = self.given.get(key, default)
        if isinstance(value, bool) or not isinstance(value, int | float) or not least <= value < math.inf:
            raise self.wrong(key, f"a number of at least {least:g}")
        return value

    def whole(self, key: str, default: int, least: int) -> int:
        value = self.given.get(key, default)
        if type(value) is not int or value < least:
            raise self.wrong(key, f"a whole number of at least {least}")
        return value


def without_nulls(given: Mapping[str, object]) -> dict[str, object]:
    """A key with no value stands for its default."""
    return {key: value for key, value in given.items() if value is not None}


def _remedy_for(unknown: str, known: Sequence[str]) -> str:
    if unknown.lower().endswith(("key", "token")):
        return "Keys are read from the environment only: take this one out of the file."
    return did_you_mean(unknown, known) or f"The settings are {', '.join(known)}."
