"""Stryker.NET's JSON report, parsed into types."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from mutaflow.model.mutants import Mutant, Test
from mutaflow.model.text import Location, Position, Span, Text

PENDING = "Pending"
UNSELECTED = "Removed by mutate filter"
BLOCK_COVERED = "Removed by block already covered filter"

_LINE_BREAKS = "\n\r\x85\u2028\u2029"


@dataclass(frozen=True, slots=True)
class Entry:
    """One mutant. Tests are named by Stryker's ids."""

    mutant: Mutant
    span: Span
    status: str
    reason: str
    static: bool
    covered_by: tuple[str, ...]
    killed_by: tuple[str, ...]


@dataclass(frozen=True)
class Report:
    entries: tuple[Entry, ...]
    files: frozenset[str]
    """Those that are reported in full."""
    stubs: frozenset[str]
    """Those that no pattern matched, whose mutants are left out."""
    tests: Mapping[str, Test]
    """By Stryker's id, where it found the test in a source file."""


def parse(data: bytes, relative: Callable[[str], str]) -> Report:
    """Raises ValueError, LookupError or TypeError for anything but a whole report."""
    content = json.loads(data)
    files = {relative(path): file for path, file in content["files"].items()}
    stubs = frozenset(path for path, file in files.items() if file["language"] == "none")
    entries = []
    for path, file in files.items():
        text = Text(file["source"], _LINE_BREAKS)
        entries += [_entry(path, text, mutant) for mutant in file["mutants"]]
    tests = {
        test["id"]: Test(test["id"], test["name"], relative(path), test["location"]["start"]["line"])
        for path, file in (content.get("testFiles") or {}).items()
        for test in file["tests"]
    }
    return Report(tuple(entries), frozenset(files) - stubs, stubs, tests)


def _entry(path: str, text: Text, raw: Mapping[str, Any]) -> Entry:
    location = Location(*(Position(**raw["location"][end]) for end in ("start", "end")))
    return Entry(
        Mutant(raw["id"], path, location, raw["mutatorName"], raw.get("replacement") or ""),
        text.span(location),
        raw["status"],
        raw.get("statusReason") or "",
        bool(raw.get("static")),
        tuple(raw.get("coveredBy") or ()),
        tuple(raw.get("killedBy") or ()),
    )
