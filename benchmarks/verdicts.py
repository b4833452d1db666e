"""Reads a standard mutation-testing report, and compares the verdicts of two."""

import json
from collections import Counter
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

UNTESTED = {"Ignored", "CompileError"}
"""The verdicts that are not compared. Stryker.NET lists these for files outside `mutate` too."""


class ReportPosition(NamedTuple):
    """A line and a column. Both count from 1, and the column is in UTF-16 units."""

    line: int
    column: int


@dataclass(frozen=True, order=True)
class ReportedMutant:
    file: str
    start: ReportPosition
    end: ReportPosition
    mutator: str
    replacement: str

    def contains(self, other: "ReportedMutant") -> bool:
        return self.file == other.file and self.start <= other.start and other.end <= self.end

    def __str__(self) -> str:
        place = f"{self.file}:{self.start.line}:{self.start.column}"
        return f"{place} {self.mutator} {self.replacement[:60]!r}"


@dataclass(frozen=True)
class Report:
    sources: dict[str, str]
    verdicts: tuple[tuple[ReportedMutant, str], ...]
    """Each mutant with its verdict. An engine can report the same mutant twice."""

    @property
    def scored(self) -> Counter[tuple[ReportedMutant, str]]:
        return Counter(pair for pair in self.verdicts if pair[1] not in UNTESTED)

    def one_line_down(self, file: str) -> "Report":
        """The verdicts to expect after a line was put at the top of `file`."""
        moved = tuple(
            (_one_line_down(mutant) if mutant.file == file else mutant, verdict) for mutant, verdict in self.verdicts
        )
        return replace(self, verdicts=moved)

    def with_timeouts_decided_by(self, patient: "Report") -> "Report":
        later = dict(patient.scored.keys())
        decided = tuple(
            (mutant, later.get(mutant, verdict) if verdict == "Timeout" else verdict)
            for mutant, verdict in self.verdicts
        )
        return replace(self, verdicts=decided)


def offset(source: str, position: ReportPosition) -> int:
    lines = source.split("\n")
    units_before = lines[position.line - 1].encode("utf-16-le")[: 2 * (position.column - 1)]
    line_start = sum(len(line) + 1 for line in lines[: position.line - 1])
    return line_start + len(units_before.decode("utf-16-le"))


@dataclass(frozen=True)
class Difference:
    """A mutant on which two reports differ. A verdict is None where a report has none for it."""

    mutant: ReportedMutant
    expected: str | None
    actual: str | None

    @property
    def involves_timeout(self) -> bool:
        """Whether timing may explain it. It never explains a missing mutant."""
        verdicts = (self.expected, self.actual)
        return "Timeout" in verdicts and None not in verdicts


def parse_report(document: bytes) -> Report:
    files = json.loads(document)["files"]
    rows = [(key, row) for key, file in files.items() for row in file["mutants"]]
    return Report(
        sources={key: file["source"] for key, file in files.items()},
        verdicts=tuple((_mutant(key, row), row["status"]) for key, row in rows),
    )


def with_relative_keys(document: bytes, root: Path) -> bytes:
    """The report with relative paths. Stryker.NET 5.1 writes absolute ones."""
    report = json.loads(document)
    for part in ("files", "testFiles"):
        files = report.get(part, {})
        report[part] = {_relative(Path(key), root): file for key, file in files.items()}
    return json.dumps(report).encode()


def differences(expected: Report, actual: Report) -> list[Difference]:
    """The mutants on which the reports differ.

    mutaflow tests the valid mutants that stock drops as CompileErrors. Those are not compared.
    """
    wanted = expected.scored
    dropped = {mutant for mutant, verdict in expected.verdicts if verdict == "CompileError"}
    dropped -= {mutant for mutant, _ in wanted}
    found = Counter(pair for pair in actual.scored.elements() if pair[0] not in dropped)
    only_wanted, only_found = _by_mutant(wanted - found), _by_mutant(found - wanted)
    return [
        Difference(mutant, one, other)
        for mutant in sorted(only_wanted.keys() | only_found.keys())
        for one, other in zip_longest(only_wanted.get(mutant, []), only_found.get(mutant, []))
    ]


def _by_mutant(pairs: Counter[tuple[ReportedMutant, str]]) -> dict[ReportedMutant, list[str]]:
    grouped: dict[ReportedMutant, list[str]] = {}
    for mutant, verdict in sorted(pairs.elements()):
        grouped.setdefault(mutant, []).append(verdict)
    return grouped


def _relative(path: Path, root: Path) -> str:
    return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()


def _mutant(file: str, row: dict[str, Any]) -> ReportedMutant:
    sides = row["location"]["start"], row["location"]["end"]
    start, end = (ReportPosition(side["line"], side["column"]) for side in sides)
    return ReportedMutant(file, start, end, row["mutatorName"], row.get("replacement", ""))


def _one_line_down(mutant: ReportedMutant) -> ReportedMutant:
    start, end = (ReportPosition(line + 1, column) for line, column in (mutant.start, mutant.end))
    return replace(mutant, start=start, end=end)
