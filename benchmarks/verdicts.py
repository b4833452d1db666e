"""Reading a standard mutation-testing report, and comparing the verdicts of two."""

import json
from collections import Counter
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

UNTESTED = {"Ignored", "CompileError"}
"""Left out of a comparison: Stryker.NET lists these for files outside `mutate` too."""


class Position(NamedTuple):
    """Both count from 1; the column is in UTF-16 units."""

    line: int
    column: int


@dataclass(frozen=True, order=True)
class Mutant:
    file: str
    start: Position
    end: Position
    mutator: str
    replacement: str

    def contains(self, other: "Mutant") -> bool:
        return self.file == other.file and self.start <= other.start and other.end <= self.end

    def __str__(self) -> str:
        return f"{self.file}:{self.start.line}:{self.start.column} {self.mutator} {self.replacement[:60]!r}"


@dataclass(frozen=True)
class Report:
    sources: dict[str, str]
    verdicts: tuple[tuple[Mutant, str], ...]
    """Pairs and not a mapping: an engine can report the same mutant twice."""

    @property
    def scored(self) -> Counter[tuple[Mutant, str]]:
        return Counter(pair for pair in self.verdicts if pair[1] not in UNTESTED)

    def one_line_down(self, file: str) -> "Report":
        """The verdicts to expect after a line was put at the top of `file`."""
        moved = tuple((_one_line_down(mutant) if mutant.file == file else mutant, v) for mutant, v in self.verdicts)
        return replace(self, verdicts=moved)

    def with_timeouts_decided_by(self, patient: "Report") -> "Report":
        later = dict(patient.scored.keys())
        decided = tuple((mutant, later.get(mutant, v) if v == "Timeout" else v) for mutant, v in self.verdicts)
        return replace(self, verdicts=decided)


def offset(source: str, position: Position) -> int:
    lines = source.split("\n")
    units_before = lines[position.line - 1].encode("utf-16-le")[: 2 * (position.column - 1)]
    return sum(len(line) + 1 for line in lines[: position.line - 1]) + len(units_before.decode("utf-16-le"))


@dataclass(frozen=True)
class Difference:
    """A verdict is None where that side lacks the mutant, or left it untested."""

    mutant: Mutant
    expected: str | None
    actual: str | None

    @property
    def involves_timeout(self) -> bool:
        """A missing mutant is never down to timing, whatever the other side says."""
        verdicts = (self.expected, self.actual)
        return "Timeout" in verdicts and None not in verdicts


def parse_report(document: bytes) -> Report:
    files = json.loads(document)["files"]
    return Report(
        sources={key: file["source"] for key, file in files.items()},
        verdicts=tuple((_mutant(key, row), row["status"]) for key, file in files.items() for row in file["mutants"]),
    )


def with_relative_keys(document: bytes, root: Path) -> bytes:
    """Stryker.NET 5.1 names files by their absolute paths, which differ from copy to copy."""
    report = json.loads(document)
    for part in ("files", "testFiles"):
        report[part] = {_relative(Path(key), root): file for key, file in report.get(part, {}).items()}
    return json.dumps(report).encode()


def differences(expected: Report, actual: Report) -> list[Difference]:
    """mutaflow tests the valid mutants that stock drops as CompileErrors, and stock has no verdict to compare."""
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


def _by_mutant(pairs: Counter[tuple[Mutant, str]]) -> dict[Mutant, list[str]]:
    grouped: dict[Mutant, list[str]] = {}
    for mutant, verdict in sorted(pairs.elements()):
        grouped.setdefault(mutant, []).append(verdict)
    return grouped


def _relative(path: Path, root: Path) -> str:
    return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()


def _mutant(file: str, row: dict[str, Any]) -> Mutant:
    start, end = (Position(row["location"][side]["line"], row["location"][side]["column"]) for side in ("start", "end"))
    return Mutant(file, start, end, row["mutatorName"], row.get("replacement", ""))


def _one_line_down(mutant: Mutant) -> Mutant:
    start, end = (Position(line + 1, column) for line, column in (mutant.start, mutant.end))
    return replace(mutant, start=start, end=end)
