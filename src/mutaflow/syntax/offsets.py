"""Token offsets, packed as text: most runs need those of a few files only."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import overload


def pack(offsets: Iterable[int]) -> str:
    return " ".join([str(after - before) for before, after in pairwise([0, *offsets])])


class Offsets(Sequence[int]):
    def __init__(self, packed: str) -> None:
        self._packed = packed

    @cached_property
    def _values(self) -> Sequence[int]:
        return array("i", accumulate(map(int, self._packed.split())))

    @overload
    def __getitem__(self, index: int) -> int: ...

    @overload
    def __getitem__(self, index: slice) -> Sequence[int]: ...

    def __getitem__(self, index: int | slice) -> int | Sequence[int]:
        return self._values[index]

    def __iter__(self) -> Iterator[int]:
        return iter(self._values)

    def __len__(self) -> int:
        return self._packed.count(" ") + 1 if self._packed else 0
