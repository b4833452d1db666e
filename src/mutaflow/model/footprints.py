"""Footprints: what a run of tests executed and read. A verdict holds while those are unchanged.

A session splits all the code that the tests can run into units, and numbers them. A footprint has
one bit for each unit that ran, and a name for each other thing that was read.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

FILE = "file:"
"""The content of a file of the tree, by its path from pipeline.yaml. It may be absent."""
PLACE = "place:"
"""Whether a file or a folder lies at a path of the tree."""
FOLDER = "folder:"
"""The names in a folder of the tree."""
VARIABLE = "variable:"
"""The value of an environment variable. With `*` or `?` in its name, those of all that match."""
ENVIRONMENT = "environment"
"""The environment as a whole, which a run copied or searched.

Only the variables that the target's files mention count, since CI changes many others each time.
"""


class Unit(NamedTuple):
    """A function, a type, a module or an assembly, as the tests run it.

    Its name, which is its key in `Units`, is the same after edits elsewhere and in another folder.
    """

    hash: str
    needs: tuple[str, ...] = ()
    """The units whose change is a change of this one too, such as the types that it names."""
    members: tuple[str, ...] = ()
    """A hash of each of its members. To lose or change one is a change, and to gain one is none."""
    order: tuple[str, ...] = ()
    """Parts that may come and go, such as imports and tests. Only their order counts."""
    acts: bool = True
    """False for a module that only declares, so that to load it has no effect."""
    state: tuple[str, ...] = ()
    """The names of the memory that it uses and that outlives a test, such as static fields."""
    file: str = ""
    """The file of the tree that it comes from, if there is one."""
    line: int = 0
    """A line of its own in that file, if that is known. It serves explanations only."""
    writes: bool = False
    """Whether it is seen to change memory that outlives it, and that no `state` names."""
    assigns: tuple[str, ...] = ()
    """The part of its `state` to which it gives a new value. An initialiser gives none."""
    facts: tuple[tuple[str, str], ...] = ()
    """Names with a value each. They may come and go, and another value for one that stays is a change."""
    is_marked: bool = False
    """Whether a test framework may call it for an attribute that it has, as a test or a hook."""


Units = Mapping[str, Unit]
"""All units by their names. The nth has bit n in a footprint.

They keep their order from session to session, so that old footprints are quick to renumber.
"""


@dataclass(frozen=True, slots=True, eq=False)
class Footprint:
    code: int = 0
    """A bit for each unit that ran."""
    reads: frozenset[str] = frozenset()
    """All else that was read. A name that is not explained above is the language's own."""

    def __eq__(self, other: object) -> bool:
        """A stored footprint is of a class of its own, and equals the one that it was made from."""
        return isinstance(other, Footprint) and (self.code, self.reads) == (other.code, other.reads)

    def __hash__(self) -> int:
        return hash((self.code, self.reads))

    def __bool__(self) -> bool:
        return True  # an empty footprint is a record too, and None is the lack of one

    def __or__(self, other: "Footprint") -> "Footprint":
        reads = self.reads | other.reads if other.reads else self.reads
        return Footprint(self.code | other.code, reads)

    def __sub__(self, other: "Footprint") -> "Footprint":
        return Footprint(self.code & ~other.code, self.reads - other.reads)

    def meets(self, other: "Footprint") -> bool:
        return bool(self.code & other.code) or not self.reads.isdisjoint(other.reads)


NOTHING = Footprint()


def union(footprints: Iterable[Footprint]) -> Footprint:
    code, reads = 0, set[str]()
    for footprint in footprints:
        code |= footprint.code
        reads |= footprint.reads
    return Footprint(code, frozenset(reads))


def joined(footprints: Iterable[Footprint | None]) -> Footprint | None:
    """The footprint of several runs, or None if one of them was not recorded."""
    listed = list(footprints)
    return union(filter(None, listed)) if all(listed) else None


def bits_of(numbers: Iterable[int]) -> int:
    """The `Footprint.code` of the units with these numbers."""
    listed = list(numbers)
    packed = bytearray(max(listed, default=0) // 8 + 1)
    for number in listed:
        packed[number >> 3] |= 1 << (number & 7)
    return int.from_bytes(packed, "little")


def numbers_in(code: int) -> Iterator[int]:
    """The numbers of the units in a `Footprint.code`."""
    digits = f"{code:b}"[::-1]
    number = digits.find("1")
    while number >= 0:
        yield number
        number = digits.find("1", number + 1)
