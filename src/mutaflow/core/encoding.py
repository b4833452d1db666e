"""A snapshot as bytes, for the ledger, the journal and the files of parts.

It is one line of JSON, with all but the snapshot's state and reads, which stand in a file's head.
Mutants refer by number to coverages and footprints, since many share one.
Their fields stand in columns, which are quicker to write and to read than rows.
"""

import json
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from itertools import chain, groupby, repeat, starmap
from operator import attrgetter
from typing import Any, TypeVar

from mutaflow.core.packing import Block, PackedFootprint, Renumbering
from mutaflow.core.snapshot import Anchor, Pace, Record, Recording, Snapshot, TargetState
from mutaflow.model.footprints import Footprint, Unit
from mutaflow.model.mutants import Coverage, Mutant, Status, Test, Verdict
from mutaflow.model.results import Identity
from mutaflow.model.text import Location, Position

T = TypeVar("T", bound=Hashable)
Row = Sequence[Any]


class _Table(dict[T, int]):
    """Numbers each value that it is asked for."""

    def __missing__(self, value: T) -> int:
        self[value] = len(self)
        return self[value]


def encode(snapshot: Snapshot) -> bytes:
    coverages, reads, renumberings = _Table[Coverage](), _Table[frozenset[str]](), _Table[Renumbering | None]()
    footprints = _Table[tuple[str, int, int, int] | None]()

    def number_of(footprint: Footprint | None) -> int:
        if footprint is None:
            return footprints[None]
        packed = PackedFootprint.of(footprint)
        return footprints[packed.text, packed.regions, renumberings[packed.renumbering], reads[packed.reads]]

    records = snapshot.records
    mutants = [record.mutant for record in records]
    verdicts = [record.verdict for record in records if record.verdict]
    columns = {
        "files": [(file, len(list(own))) for file, own in groupby(mutant.file for mutant in mutants)],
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
        "renumberings": [each and each.blocks for each in renumberings],
        "sets_of_reads": [[read_numbers[read] for read in each] for each in reads],
        "reads": list(read_numbers),
    }
    return json.dumps(body, separators=(",", ":")).encode()


def decode(state: TargetState, reads: Mapping[str, str], data: bytes) -> Snapshot:
    body = json.loads(data)
    tests = [Test(*row) for row in body["tests"]]
    sets_of_reads = [frozenset(map(body["reads"].__getitem__, row)) for row in body["sets_of_reads"]]
    shifts = [None if rows is None else Renumbering(tuple(starmap(Block, rows))) for rows in body["renumberings"]]
    footprints = [
        row and PackedFootprint(row[0], row[1], shifts[row[2]], sets_of_reads[row[3]]) for row in body["footprints"]
    ]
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
    files = chain.from_iterable(repeat(file, count) for file, count in columns["files"])
    locations = _in_groups(Location, _in_groups(Position, iter(columns["locations"])))
    statuses, killers, reasons, tests_run, is_thrown = columns["verdicts"]
    untested, (sites, originals) = set(columns["untested"]), columns["records"]
    of_verdicts = (*columns["verdicts"], columns["milliseconds"], columns["footprints"])
    if set(map(len, of_verdicts)) != {len(sites) - len(untested)}:
        raise ValueError("its verdicts do not fit its mutants")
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
        hashed, needs, members, order, acts, state, file, line, writes, assigns, facts, is_marked = row
        needs, facts = tuple(map(names.__getitem__, needs)), tuple(map(tuple, facts))
        members, order, state, assigns = map(tuple, (members, order, state, assigns))
        return Unit(hashed, needs, members, order, acts, state, file, line, writes, assigns, facts, is_marked)

    return Recording(
        units=dict(zip(names, map(decode_unit, rows), strict=False)),  # a unit may need an absent one
        declarations=declarations,
        clean={name: whole(number) for name, number in clean.items()},
        shared=whole(shared),
        hides_memos=hides_memos,
    )
