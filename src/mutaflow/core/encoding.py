"""A snapshot as bytes, for the ledger, the journal and the files of parts.

It is one line of JSON, with all but the snapshot's state and reads, which stand in a file's head.
Mutants refer by number to coverages and footprints, since many share one.
"""

import json
import zlib
from base64 import b64decode, b64encode
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeVar

from mutaflow.core.snapshot import Anchor, Pace, Record, Recording, Snapshot, TargetState
from mutaflow.model.footprints import Footprint, Unit
from mutaflow.model.mutants import Coverage, Mutant, Status, Test, Verdict
from mutaflow.model.results import Identity
from mutaflow.model.text import Location, Position

T = TypeVar("T", bound=Hashable)
Row = Sequence[Any]

_RAW_AND_SMALL = -9
"""For zlib: a window of 512 bytes, and no header."""


class _Table(dict[T, int]):
    """Numbers each value that it is asked for."""

    def __missing__(self, value: T) -> int:
        self[value] = len(self)
        return self[value]


class _Stored(Footprint):
    """A footprint that stays packed. Unpacked, those of a large target take hundreds of megabytes."""

    __slots__ = ("text",)
    text: str

    def __init__(self, text: str, reads: frozenset[str]) -> None:
        object.__setattr__(self, "text", text)
        object.__setattr__(self, "reads", reads)

    @property
    def code(self) -> int:
        return unpacked(self.text)


def encode(snapshot: Snapshot) -> bytes:
    coverages = _Table[Coverage]()
    footprints, reads = _Table[tuple[str, int] | None](), _Table[frozenset[str]]()

    def number_of(footprint: Footprint | None) -> int:
        if footprint is None:
            return footprints[None]
        text = footprint.text if isinstance(footprint, _Stored) else packed(footprint.code)
        return footprints[text, reads[footprint.reads]]

    files: dict[str, list[Row]] = {}
    for mutant, identity, coverage, site, anchor, original, verdict in snapshot.records:
        row = (
            *(*mutant.location.start, *mutant.location.end, mutant.mutator, mutant.replacement),
            *(identity.id, identity.declaration, identity.original, identity.replacement),
            *(*anchor, site, original, coverages[coverage]),
            *((number_of(verdict.footprint), *encode_verdict(verdict)) if verdict else ()),
        )
        files.setdefault(mutant.file, []).append(row)

    test_numbers = {key: number for number, key in enumerate(snapshot.tests)}
    read_numbers = _Table[str]()

    def encode_coverage(coverage: Coverage) -> Row:
        groups = None if coverage.groups is None else sorted(coverage.groups)
        tests = [test_numbers[key] for key in coverage.tests]
        return tests, coverage.every_test, coverage.static, groups

    tests, recording = snapshot.tests.values(), snapshot.recording
    # Each table is filled by the lines above its own.
    body = {
        "tests": [(test.key, test.name, test.file, test.line, test.group) for test in tests],
        "test_tokens": snapshot.test_tokens,
        "texts": snapshot.texts,
        "declarations": snapshot.declarations,
        "pace": snapshot.pace,
        "left_out": snapshot.left_out,
        "files": files,
        "coverages": list(map(encode_coverage, coverages)),
        "recording": recording and _encode_recording(recording, number_of),
        "footprints": list(footprints),
        "sets_of_reads": [[read_numbers[read] for read in each] for each in reads],
        "reads": list(read_numbers),
    }
    return json.dumps(body, separators=(",", ":")).encode()


def decode(state: TargetState, reads: Mapping[str, str], data: bytes) -> Snapshot:
    body = json.loads(data)
    tests = [Test(*row) for row in body["tests"]]
    sets_of_reads = [frozenset(map(body["reads"].__getitem__, row)) for row in body["sets_of_reads"]]
    footprints = [row and _Stored(row[0], sets_of_reads[row[1]]) for row in body["footprints"]]
    coverages = [
        Coverage(
            frozenset(tests[number].key for number in numbers),
            every_test,
            static,
            None if groups is None else frozenset(groups),
        )
        for numbers, every_test, static, groups in body["coverages"]
    ]

    def decode_record(file: str, row: Row) -> Record:
        location = Location(Position(row[0], row[1]), Position(row[2], row[3]))
        mutant = Mutant("", file, location, row[4], row[5])
        identity, anchor = Identity(*row[6:10]), Anchor(*row[10:14])
        site, original, coverage = row[14], row[15], coverages[row[16]]
        verdict = decode_verdict(row[18:], footprints[row[17]]) if row[17:] else None
        return Record(mutant, identity, coverage, site, anchor, original, verdict)

    return Snapshot(
        state=state,
        records=[decode_record(file, row) for file, rows in body["files"].items() for row in rows],
        tests={test.key: test for test in tests},
        recording=body["recording"] and _decode_recording(body["recording"], footprints),
        reads=reads,
        test_tokens=body["test_tokens"],
        texts=body["texts"],
        declarations=body["declarations"],
        pace=Pace(*body["pace"]),
        left_out=tuple(body.get("left_out", ())),
    )


def encode_verdict(verdict: Verdict) -> Row:
    """All of a verdict but its footprint."""
    seconds = round(verdict.seconds, 3)
    row = verdict.status, verdict.killed_by, verdict.reason, seconds, verdict.tests_run
    return (*row, True) if verdict.is_thrown else row


def decode_verdict(row: Row, footprint: Footprint | None) -> Verdict:
    status, killers, reason, seconds, tests_run, *is_thrown = row
    return Verdict(Status(status), tuple(killers), reason, seconds, tests_run, footprint, any(is_thrown))


@lru_cache(64)
def packed(code: int) -> str:
    """The bits of a footprint as text. Most are zero, and the others lie close together."""
    data = code.to_bytes(code.bit_length() // 8 + 1, "little")
    # With zlib's usual window and tables, setting up would take twenty times as long as this.
    packer = zlib.compressobj(wbits=_RAW_AND_SMALL, memLevel=1, strategy=zlib.Z_RLE)
    return b64encode(packer.compress(data) + packer.flush()).decode()


@lru_cache(64)
def unpacked(text: str) -> int:
    return int.from_bytes(zlib.decompress(b64decode(text), _RAW_AND_SMALL), "little")


def _encode_recording(recording: Recording, number_of: Callable[[Footprint], int]) -> Row:
    names = _Table[str]((name, number) for number, name in enumerate(recording.units))
    units = [(unit.hash, [names[name] for name in unit.needs], *unit[2:]) for unit in recording.units.values()]
    clean = {name: number_of(footprint) for name, footprint in recording.clean.items()}
    shared = number_of(recording.shared)
    return list(names), units, recording.declarations, clean, shared, recording.hides_memos


def _decode_recording(row: Row, footprints: Sequence[Any]) -> Recording:
    names, rows, declarations, clean, shared, hides_memos = row

    def whole(number: int) -> Footprint:
        return Footprint(footprints[number].code, footprints[number].reads)

    def decode_unit(row: Row) -> Unit:
        hashed, needs, members, order, acts, state, file, line, writes, assigns, facts = row
        needs, facts = tuple(map(names.__getitem__, needs)), tuple(map(tuple, facts))
        return Unit(
            hashed, needs, tuple(members), tuple(order), acts, tuple(state), file, line, writes, tuple(assigns), facts
        )

    return Recording(
        units=dict(zip(names, map(decode_unit, rows), strict=False)),  # a unit may need an absent one
        declarations=declarations,
        clean={name: whole(number) for name, number in clean.items()},
        shared=whole(shared),
        hides_memos=hides_memos,
    )
