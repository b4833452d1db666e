"""Reads the values of `--part` and `--time-budget`. Every run loads this, so keep it light."""

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from mutaflow.model.errors import UsageError

MOST_PARTS = 256
"""The size of GitHub's largest matrix."""
PART_HELP = "K/N: test one of N shares of the mutants, for `mutaflow merge` to join."
_UNITS = {"s": 1, "m": 60, "h": 3600}


class PartNumber(NamedTuple):
    """Which part this is, and of how many."""

    own: int
    of: int

    def __str__(self) -> str:
        return f"{self.own}/{self.of}"


def part_among(flags: Mapping[str, object]) -> PartNumber | None:
    if flags.get("part") is None:
        return None
    text = str(flags["part"])
    with suppress(ValueError):
        own, of = map(int, text.split("/"))
        if 1 <= own <= of <= MOST_PARTS:
            return PartNumber(own, of)
    remedy = f"Write K/N, such as 2/4: K runs from 1 to N, and N up to {MOST_PARTS}."
    raise UsageError(f'--part is "{text}"', remedy)


def seconds_in(text: str) -> float:
    digits, unit = (text[:-1], _UNITS[text[-1]]) if text[-1:] in _UNITS else (text, 1)
    with suppress(ValueError):
        if 0 < (seconds := float(digits) * unit) < math.inf:
            return seconds
    remedy = "Write a time above 0, such as 90s, 50m or 1.5h."
    raise UsageError(f'--time-budget is "{text}"', remedy)
