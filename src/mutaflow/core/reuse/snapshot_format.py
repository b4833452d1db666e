"""A snapshot as two lines of JSON: its state, which is read alone to choose among snapshots, and the rest."""

import json
from collections.abc import Sequence
from typing import Any

from mutaflow.core.reuse.snapshot import Anchor, Pace, Record, Snapshot, State
from mutaflow.model.mutants import Coverage, Mutant, Status, Test, Verdict
from mutaflow.model.results import Identity
from mutaflow.model.text import Location, Position

VERSION = 2


def encode(snapshot: Snapshot, saved: float) -> bytes:
    state = snapshot.state
    head = {"version": VERSION, "saved": saved, "context": state.context, "code": state.code, "sources": state.sources}
    numbers = {key: number for number, key in enumerate(snapshot.tests)}
    coverages: dict[Coverage, int] = {}
    verdicts: dict[Verdict | None, int] = {}
    files: dict[str, list[object]] = {}
    for mutant, identity, coverage, reach, anchor, original, verdict in snapshot.records:
        files.setdefault(mutant.file, []).append(
            (
                *(*mutant.location.start, *mutant.location.end, mutant.mutator, mutant.replacement),
                *(identity.id, identity.declaration, identity.original, identity.replacement),
                *(*anchor, reach, original),
                *(coverages.setdefault(coverage, len(coverages)), verdicts.setdefault(verdict, len(verdicts))),
            )
        )
    body = {
        "tests": [(test.key, test.name, test.file, test.line, test.group) for test in snapshot.tests.values()],
        "fingerprints": snapshot.fingerprints,
        "test_tokens": snapshot.test_tokens,
        "texts": snapshot.texts,
        "declarations": snapshot.declarations,
        "pace": snapshot.pace,
        "coverages": [([numbers[key] for key in each.tests], each.every_test, each.static) for each in coverages],
        "verdicts": [verdict and encode_verdict(verdict) for verdict in verdicts],
        "files": files,
    }
    return "\n".join(json.dumps(part, separators=(",", ":")) for part in (head, body)).encode()


def decode_head(line: bytes) -> tuple[State, float]:
    head = json.loads(line)
    if head["version"] != VERSION:
        raise ValueError(f"it has format version {head['version']}, and this release reads {VERSION}")
    return State(dict(head["context"]), dict(head["code"]), tuple(head["sources"])), float(head["saved"])


def decode(data: bytes) -> Snapshot:
    head, _, rest = data.partition(b"\n")
    state, _ = decode_head(head)
    body = json.loads(rest)
    tests = [Test(*row) for row in body["tests"]]
    coverages = [Coverage(frozenset(tests[n].key for n in row[0]), row[1], row[2]) for row in body["coverages"]]
    verdicts = [row and decode_verdict(row) for row in body["verdicts"]]
    records = [
        Record(
            Mutant("", file, Location(Position(row[0], row[1]), Position(row[2], row[3])), row[4], row[5]),
            Identity(*row[6:10]),
            coverages[row[16]],
            row[14],
            Anchor(*row[10:14]),
            row[15],
            verdicts[row[17]],
        )
        for file, rows in body["files"].items()
        for row in rows
    ]
    return Snapshot(
        state=state,
        records=records,
        tests={test.key: test for test in tests},
        fingerprints=body["fingerprints"],
        test_tokens=body["test_tokens"],
        texts=body["texts"],
        declarations=body["declarations"],
        pace=Pace(*body["pace"]),
    )


def encode_verdict(verdict: Verdict) -> Sequence[object]:
    seconds = round(verdict.seconds, 3)
    return verdict.status, verdict.killed_by, verdict.reason, seconds, verdict.tests_run


def decode_verdict(row: Sequence[Any]) -> Verdict:
    return Verdict(Status(row[0]), tuple(row[1]), *row[2:])
