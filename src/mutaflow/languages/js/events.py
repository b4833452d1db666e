"""What the plug-ins tell us, parsed into types."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mutaflow.model.mutants import Coverage, Listed, Mutant, Status, Test, Verdict
from mutaflow.model.text import Location, Position

Event = Mapping[str, Any]
FAILED, SKIPPED = 1, 2
"""Values of a test's `status`."""
_LONGEST_REASON = 1000
_SLOW_MS = 500


@dataclass(frozen=True)
class Plan:
    """The dry run's findings."""

    mutants: tuple[Listed, ...]
    tests: Mapping[str, Test]
    """Those that ran."""
    keys: Mapping[str, tuple[str, ...]]
    """The tests behind each of Stryker's ids. Jest and Mocha give one id to equal names in several files."""
    files: Mapping[str, str]
    """Test files that loaded, even if all their tests were skipped, each with the id of one of those."""
    second_failures: tuple[str, ...] = ()
    """What went wrong when the tests ran once more."""
    fillers: frozenset[str] = frozenset()
    """Tests that reached code in the first run and not in the second, as one that fills a memo does."""
    unrelated_failures: tuple[str, ...] = ()
    """Tests that fail, but that import none of the mutated files."""
    began: float = 0.0
    """When the tests started, by the clock."""
    slow: frozenset[str] = frozenset()
    """Tests that take longer than a new thread does."""


def parse_plan(events: Mapping[str, Event], relative: Callable[[str], str], separator: str = " ") -> Plan:
    """`events` holds the latest of each kind. `separator` is what the runner puts between titles."""
    tests: dict[str, Test] = {}
    keys: dict[str, tuple[str, ...]] = {}
    files = {raw["fileName"]: raw["id"] for raw in events["tests"]["tests"] if raw.get("fileName")}
    names = {file: relative(file) for file in files.keys() | {raw["fileName"] for raw in events["plan"]["mutants"]}}
    for raw in events["tests"]["tests"]:
        test = _test(raw, names, separator)
        if raw["status"] != SKIPPED and test.key not in tests:
            tests[test.key] = test
            keys[raw["id"]] = (*keys.get(raw["id"], ()), test.key)
    repeat = events.get("repeat", {})
    return Plan(
        tuple(_listed(raw, names, keys) for raw in events["plan"]["mutants"]),
        tests,
        keys,
        {names[file]: test for file, test in files.items()},
        _failures(repeat),
        frozenset(_keys(_fillers(repeat), keys)),
        _failures(events.get("unrelated", {})),
        events.get("began", {}).get("time", 0) / 1000,
        frozenset(_keys((raw["id"] for raw in events["tests"]["tests"] if raw["timeSpentMs"] > _SLOW_MS), keys)),
    )


def parse_verdict(event: Event, plan: Plan, seconds: float, root: Path) -> Verdict:
    """Paths in the reason are made relative to `root`."""
    status, reason = Status(event["status"]), event.get("statusReason") or ""
    return Verdict(
        status,
        tuple(dict.fromkeys(_keys(event.get("killedBy") or (), plan.keys))),
        reason.replace(f"{root}{os.sep}", "")[:_LONGEST_REASON],
        seconds,
        event.get("testsCompleted"),
        confirmed=status is Status.TIMEOUT and reason.startswith("Hit limit reached"),
    )


def _test(raw: Event, names: Mapping[str, str], separator: str) -> Test:
    file, name = names.get(raw.get("fileName", "")), raw["name"].replace(separator, " ")
    start = raw.get("startPosition")
    return Test(f"{file}#{name}" if file else name, name, file, start["line"] + 1 if start else None)


def _listed(raw: Event, names: Mapping[str, str], keys: Mapping[str, Sequence[str]]) -> Listed:
    start, end = (Position(at["line"] + 1, at["column"] + 1) for at in map(raw["location"].get, ("start", "end")))
    mutant = Mutant(raw["id"], names[raw["fileName"]], Location(start, end), raw["mutatorName"], raw["replacement"])
    settled = Verdict(Status(raw["status"]), reason=raw.get("statusReason") or "") if raw.get("status") else None
    tests = frozenset(_keys(raw.get("coveredBy") or (), keys))
    return Listed(mutant, Coverage(tests, not (raw["filtered"] or settled), bool(raw.get("static"))), settled)


def _keys(ids: Iterable[str], keys: Mapping[str, Sequence[str]]) -> Iterable[str]:
    return (key for each in ids for key in keys.get(each, ()))


def _failures(run: Event) -> tuple[str, ...]:
    failed = [f"{raw['name']}: {raw['failureMessage']}" for raw in run.get("tests", ()) if raw["status"] == FAILED]
    return tuple(each.partition("\n")[0] for each in (*failed, run.get("errorMessage")) if each)


def _fillers(repeat: Event) -> list[str]:
    """Meaningful where both runs share their modules and add to one count, as under Mocha."""
    first, both = ((repeat.get(key) or {}).get("perTest", {}) for key in ("first", "mutantCoverage"))
    return [test for test, hits in first.items() if hits.items() & both.get(test, {}).items()]
