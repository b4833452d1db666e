"""Footprints that stay packed while they are compared and renumbered.

Unpacked, those of a large target take hundreds of megabytes, and seconds to pack again.
"""

import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from mutaflow.model.footprints import Footprint, Units

_RAW_AND_SMALL = -9
"""For zlib: a window of 512 bytes, and no header."""
_EMPTY_REGION = bytes(128)


class Block(NamedTuple):
    """Units that follow each other both before and now, by the number of the first."""

    before: int
    now: int
    length: int


@dataclass(frozen=True, eq=False)
class Renumbering:
    """An edit leaves most units in their order, so a few shifts renumber a whole footprint."""

    blocks: tuple[Block, ...]

    @classmethod
    def between(cls, before: Units, now: Units) -> "Renumbering":
        numbers = {name: number for number, name in enumerate(now)}
        blocks: list[Block] = []
        for old, name in enumerate(before):
            if (new := numbers.get(name)) is None:
                continue
            last = blocks[-1] if blocks else None
            if last and (old, new) == (last.before + last.length, last.now + last.length):
                blocks[-1] = Block(last.before, last.now, last.length + 1)
            else:
                blocks.append(Block(old, new, 1))
        return cls(tuple(blocks))

    def applied_to(self, old: int) -> int:
        """A `Footprint.code` in the new numbers, less the units that have gone."""
        code = 0
        for before, now, length in self.blocks:
            code |= (old >> before & (1 << length) - 1) << now
        return code

    def backwards(self) -> "Renumbering":
        return Renumbering(tuple(Block(now, before, length) for before, now, length in self.blocks))

    def then(self, later: "Renumbering") -> "Renumbering":
        return Renumbering(tuple(self._overlaps_with(later)))

    def _overlaps_with(self, later: "Renumbering") -> Iterator[Block]:
        for first in self.blocks:
            for second in later.blocks:
                start = max(first.now, second.before)
                end = min(first.now + first.length, second.before + second.length)
                if start < end:
                    yield Block(first.before + start - first.now, second.now + start - second.before, end - start)


class PackedFootprint(Footprint):
    __slots__ = ("regions", "renumbering", "text")
    text: str
    regions: int
    """Those of the packed bits. With them, most footprints are seen to miss an edit and stay packed."""
    renumbering: Renumbering | None
    """What has become of the numbers since the bits were packed."""

    def __init__(self, text: str, regions: int, renumbering: Renumbering | None, reads: frozenset[str]) -> None:
        object.__setattr__(self, "text", text)
        object.__setattr__(self, "regions", regions)
        object.__setattr__(self, "renumbering", renumbering)
        object.__setattr__(self, "reads", reads)

    @classmethod
    def of(cls, footprint: Footprint) -> "PackedFootprint":
        if isinstance(footprint, PackedFootprint):
            return footprint
        return cls(packed(footprint.code), regions_of(footprint.code), None, footprint.reads)

    @property
    def code(self) -> int:
        code = unpacked(self.text)
        return self.renumbering.applied_to(code) if self.renumbering else code


@lru_cache(64)
def packed(code: int) -> str:
    """The bits of a footprint as text. Most are zero, and the others lie close together."""
    # With zlib's usual window and tables, setting up would take twenty times as long as this.
    packer = zlib.compressobj(wbits=_RAW_AND_SMALL, memLevel=1, strategy=zlib.Z_RLE)
    return b64encode(packer.compress(_bytes_of(code)) + packer.flush()).decode()


@lru_cache(64)
def unpacked(text: str) -> int:
    return int.from_bytes(zlib.decompress(b64decode(text), _RAW_AND_SMALL), "little")


def regions_of(code: int) -> int:
    """A bit for each stretch of neighbouring units of which one may be in a `Footprint.code`."""
    data = _bytes_of(code)
    starts = range(0, len(data), len(_EMPTY_REGION))
    return sum(1 << number for number, start in enumerate(starts) if not data.startswith(_EMPTY_REGION, start))


def _bytes_of(code: int) -> bytes:
    return code.to_bytes(code.bit_length() // 8 + 1, "little")
