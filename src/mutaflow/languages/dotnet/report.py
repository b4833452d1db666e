"""Stryker.NET's JSON report, parsed into types."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from mutaflow.model.mutants import Mutant
from mutaflow.model.text import Location, Position, Span, Text

UNSELECTED = "Removed by mutate filter"
BLOCK_COVERED = "Removed by block already covered filter"

_LINE_BREAKS = "\n\r\x85\u2028\u2029"


@dataclass(frozen=True, slots=True)
class Entry:
    """One mutant."""

    mutant: Mutant
    span: Span
    status: str
    reason: str
    static: bool


@dataclass(frozen=True)
class Report:
    entries: tuple[Entry, ...]
    files: frozenset[str]
    """Those that are reported in full."""
    stubs: frozenset[str]
    """Those that no pattern matched, whose mutants are left out."""


def parse(data: bytes, relative: Callable[[str], str]) -> Report:
    """Raises ValueError, LookupError or TypeError for anything but a whole report."""
    content = json.loads(data)
    files = {relative(path): file for path, file in content["files"].items()}
    stubs = frozenset(path for path, file in files.items() if file["language"] == "none")
    entries = []
    for path, file in files.items():
        text = Text(file["source"], _LINE_BREAKS)
        entries += [_entry(path, text, mutant) for mutant in file["mutants"]]
    return Report(tuple(entries), frozenset(files) - stubs, stubs)


def _entry(path: str, text: Text, raw: Mapping[str, Any]) -> Entry:
    location = Location(*(Position(**raw["location"][end]) for end in ("start", "end")))
    return Entry(
        Mutant(raw["id"], path, location, raw["mutatorName"], raw.get("replacement") or ""),
        text.span(location),
        raw["status"],
        raw.get("statusReason") or "",
        bool(raw.get("static")),
    )
