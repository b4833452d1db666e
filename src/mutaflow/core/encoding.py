"""A snapshot as bytes, for the ledger, the journal and the files of parts.

It is one line of JSON, with all but the snapshot's state and reads, which stand in a file's head.
Mutants refer by number to coverages and footprints, since many share one.
Their fields stand in columns, which are quicker to write and to read than rows.
"""

import json
import zlib
from base64 import b64decode, b64encode
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, repeat
from operator import attrgetter
from typing import Any, TypeVar

from mutaflow.core.snapshot import Anchor, Pace, Record, Recording, Snapshot, TargetState
from mutaflow.model.footprints import Footprint, Unit, regions_of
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

    __slots__ = ("regions", "text")
    text: str
    regions: int

    def __init__(self, text: str, regions: int, reads: frozenset[str]) -> None:
        object.__setattr__(self, "text", text)
        object.__setattr__(self, "regions", regions)
        object.__setattr__(self, "reads", reads)

    @property
    def code(self) -> int:
        return unpacked(self.text)

    def may_lie_in(self, regions: int) -> bool:
        return bool(self.regions & regions)


def encode(snapshot: Snapshot) -> bytes:
    coverages = _Table[Coverage]()
    footprints, reads = _Table[tuple[str, int, int] | None](), _Table[frozenset[str]]()

    def number_of(footprint: Footprint | None) -> int:
        if footprint is None:
            return footprints[None]
        if isinstance(footprint, _Stored):
            return footprints[footprint.text, footprint.regions, reads[footprint.reads]]
        return footprints[packed(footprint.code), regions_of(footprint.code), reads[footprint.reads]]

    records = snapshot.records
    mutants = [record.mutant for record in records]
    verdicts = [record.verdict for record in records if record.verdict]
    columns = {
        "files": {file: len(own) for file, own in snapshot.by_file.items()},
        "locations": list(chain.from_iterable(chain.from_iterable(mutant.location for mutant in mutants))),
        "mutants": _columns(mutants, "mutator", "replacement"),
        "identities": _columns([record.identity for record in records], "id", "declaration", "original", "replacement"),
        "anchors": list(chain.from_iterable(record.anchor for record in records)),
        "records": _columns(records, "site", "original"),
        "coverages": [coverages[record.coverage] for record in records],
        "untested": [number for number, record in enumerate(records) if not record.verdict],
        "verdicts": _columns(verdicts, "status", "killed_by", "reason", "tests_run", "is_thrown"),
        "milliseconds": [round(verdict.seconds * 1000) for verdict in verdicts],
        "footprints": [number_of(verdict.footprint) for verdict in verdicts],
    }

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
        "columns": columns,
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
    footprints = [row and _Stored(row[0], row[1], sets_of_reads[row[2]]) for row in body["footprints"]]
    coverages = [
        Coverage(
            frozenset(tests[number].key for number in numbers),
            every_test,
            static,
            None if groups is None else frozenset(groups),
        )
        for numbers, every_test, static, groups in body["coverages"]
    ]

    return Snapshot(
        state=state,
        records=_decode_records(body["columns"], coverages, footprints),
        tests={test.key: test for test in tests},
        recording=body["recording"] and _decode_recording(body["recording"], footprints),
        reads=reads,
        test_tokens=body["test_tokens"],
        texts=body["texts"],
        declarations=body["declarations"],
        pace=Pace(*body["pace"]),
        left_out=tuple(body["left_out"]),
    )


def _columns(values: Sequence[object], *fields: str) -> list[Row]:
    return [list(map(attrgetter(field), values)) for field in fields]


def _decode_records(columns: Mapping[str, Any], coverages: Sequence[Coverage], footprints: Row) -> list[Record]:
    files = chain.from_iterable(repeat(file, count) for file, count in columns["files"].items())
    locations = _in_groups(Location, _in_groups(Position, iter(columns["locations"])))
    statuses, killers, reasons, tests_run, is_thrown = columns["verdicts"]
    verdicts = map(
        Verdict,
        map({status.value: status for status in Status}.__getitem__, statuses),
        map(tuple, killers),
        reasons,
        (count / 1000 for count in columns["milliseconds"]),
        tests_run,
        map(footprints.__getitem__, columns["footprints"]),
        is_thrown,
    )
    untested, (sites, originals) = set(columns["untested"]), columns["records"]
    rows = zip(
        map(Mutant, repeat(""), files, locations, *columns["mutants"]),
        map(Identity, *columns["identities"]),
        map(coverages.__getitem__, columns["coverages"]),
        sites,
        _in_groups(Anchor, iter(columns["anchors"])),
        originals,
        [None if number in untested else next(verdicts, None) for number in range(len(sites))],
        strict=True,
    )
    return list(map(Record._make, rows))


def _in_groups(kind: Any, values: Iterator[Any]) -> Iterator[Any]:
    """Named tuples of this kind, whose fields follow each other in `values`."""
    return map(tuple.__new__, repeat(kind), zip(*[values] * len(kind._fields), strict=True))


def encode_verdict(verdict: Verdict) -> Row:
    """All of a verdict but its footprint."""
    seconds = round(verdict.seconds, 3)
    return verdict.status, verdict.killed_by, verdict.reason, seconds, verdict.tests_run, verdict.is_thrown


def decode_verdict(row: Row, footprint: Footprint | None) -> Verdict:
    status, killers, reason, seconds, tests_run, is_thrown = row
    return Verdict(Status(status), tuple(killers), reason, seconds, tests_run, footprint, is_thrown)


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
