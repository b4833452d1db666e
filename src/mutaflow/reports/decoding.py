"""A slice's report, as `encoding` wrote it -> results."""

import json
from collections.abc import Mapping
from functools import cache
from typing import Any

from mutaflow.model.mutants import Coverage, Mutant, Status, Test, Verdict
from mutaflow.model.results import Identity, Result, SliceResult
from mutaflow.model.text import Location, Position
from mutaflow.reports.encoding import FORMAT

Json = dict[str, Any]


def decode(data: bytes) -> SliceResult:
    """Raises ValueError for anything else."""
    try:
        return _slice(_parse(data))
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError("mutaflow did not write it") from error


def _parse(data: bytes) -> Any:
    """Equal lists of covering tests become one tuple as they are read: they are most of a large report."""
    seen: dict[tuple[str, ...], tuple[str, ...]] = {}

    def share(value: Json) -> Json:
        if "coveredBy" in value and "mutatorName" in value:
            ids = tuple(value["coveredBy"])
            value["coveredBy"] = seen.setdefault(ids, ids)
        return value

    return json.loads(data, object_hook=share)


def _slice(report: Json) -> SliceResult:
    about, files = report["mutaflow"], report["files"]
    if about["format"] != FORMAT:
        raise ValueError("another version of mutaflow wrote it")
    tests = {raw["id"]: _test(file, raw) for file, entry in report["testFiles"].items() for raw in entry["tests"]}

    @cache
    def coverage(ids: tuple[str, ...], every_test: bool, static: bool) -> Coverage:
        return Coverage(frozenset([tests[id].key for id in ids]), every_test, static)

    results = tuple(
        Result(
            _mutant(file, raw),
            _identity(raw["mutaflow"]),
            coverage(raw["coveredBy"], raw["mutaflow"]["everyTest"], raw["static"]),
            _verdict(raw, tests),
        )
        for file, entry in files.items()
        for raw in entry["mutants"]
    )
    sources = {file: entry["source"] for file, entry in files.items()}
    by_key = {test.key: test for test in tests.values()}
    return SliceResult(about["slice"], about["target"], about["tool"], about["language"], sources, results, by_key)


def _test(file: str, raw: Json) -> Test:
    return Test(raw["mutaflow"]["key"], raw["name"], file or None, raw["mutaflow"].get("line"))


def _mutant(file: str, raw: Json) -> Mutant:
    start, end = raw["location"]["start"], raw["location"]["end"]
    location = Location(Position(start["line"], start["column"]), Position(end["line"], end["column"]))
    return Mutant(raw["id"], file, location, raw["mutatorName"], raw["replacement"])


def _identity(ours: Json) -> Identity:
    return Identity(ours["identity"], ours["declaration"], ours["original"], ours["replacement"])


def _verdict(raw: Json, tests: Mapping[str, Test]) -> Verdict:
    return Verdict(
        Status(raw["status"]),
        killed_by=tuple([tests[id].key for id in raw["killedBy"]]),
        reason=raw.get("statusReason", ""),
        seconds=raw["duration"] / 1000,
        tests_run=raw.get("testsCompleted"),
    )
