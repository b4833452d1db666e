"""The reports of slices, through which `mutate` hands its results to the later stages."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import count
from json.encoder import encode_basestring_ascii as quote
from typing import Any

from mutaflow.core.gate import require_a_score
from mutaflow.model.config import Slice
from mutaflow.model.errors import Untrusted
from mutaflow.model.mutants import Coverage, Mutant, Status, Test, Verdict
from mutaflow.model.results import Identity, Result, SliceResult
from mutaflow.model.text import Location, Position
from mutaflow.reports import outputs
from mutaflow.system import lock
from mutaflow.system.run import Run, until_refresh


def write_slice(run: Run, result: SliceResult) -> None:
    outputs.withdraw_review(run)
    outputs.write(run, outputs.slice_path(result.name), encode([result], about(result)))
    _known(run)[result.name] = result


def about(result: SliceResult) -> dict[str, str]:
    return {"slice": result.name, "target": result.target, "tool": result.tool, "language": result.language}


def read_slice(run: Run, name: str) -> SliceResult:
    """A file is parsed at most once a run, and not at all if the run wrote it."""
    known = _known(run)
    with lock.for_threads(run.root / outputs.slice_path(name)):
        if name not in known:
            known[name] = read_report(run, outputs.slice_path(name), f'slice "{name}"', "mutate")
    return known[name]


def read_scored(run: Run, slices: Iterable[Slice]) -> list[SliceResult]:
    """The results of these slices, refused unless there is a score to give."""
    results = [read_slice(run, each.name) for each in slices]
    require_a_score(results)
    return results


def read_report(run: Run, path: str, owner: str, writer: str) -> SliceResult:
    try:
        return decode((run.root / path).read_bytes())
    except FileNotFoundError:
        raise Untrusted(
            f"{owner} has no report: {path} is missing",
            f"Make this stage need the `{writer}` stage in pipeline.yaml, and run the command again.",
        ) from None
    except ValueError as error:
        raise Untrusted(f"{path} cannot be read: {error}", "Delete it, and run the command again.") from None


@until_refresh
def _known(run: Run) -> dict[str, SliceResult]:
    return {}


# Results -> JSON in the standard mutation-testing report schema. Our own facts go under `mutaflow` keys.
#
# The text is made a file at a time, and a list of covering tests only once, as reports reach hundreds of megabytes.


FORMAT = 1
"""The version of what the `mutaflow` keys hold."""
NO_FILE = ""
"""The key, as in StrykerJS's reports, of tests whose file is not known."""


class _TestIds:
    """The report's ids for one target's tests."""

    def __init__(self, tests: Mapping[str, Test], numbers: Iterator[int]) -> None:
        self.tests = {str(next(numbers)): tests[key] for key in sorted(tests)}
        self._quoted = {test.key: f'"{id}"' for id, test in self.tests.items()}
        self._lists: dict[frozenset[str], str] = {}

    def of(self, keys: Iterable[str]) -> str:
        return f"[{','.join(filter(None, map(self._quoted.get, keys)))}]"

    def covering(self, keys: frozenset[str]) -> str:
        if keys not in self._lists:
            self._lists[keys] = self.of(sorted(keys))
        return self._lists[keys]


def encode(slices: Sequence[SliceResult], about: Mapping[str, object]) -> Iterator[str]:
    """The pieces of one report on these slices. Equal results give equal text, whatever their order or slicing."""
    ids = _test_ids(slices)
    head = {"schemaVersion": "2", "thresholds": {"high": 80, "low": 60}, "mutaflow": {"format": FORMAT, **about}}
    yield json.dumps(head, separators=(",", ":")).removesuffix("}") + ',"files":{'
    yield from _files(slices, ids)
    yield f'\n}},"testFiles":{_test_files(ids.values())}}}\n'


def _test_ids(slices: Sequence[SliceResult]) -> dict[str, _TestIds]:
    tests: dict[str, dict[str, Test]] = defaultdict(dict)
    for each in slices:
        tests[each.target].update(each.tests)
    numbers = count()
    return {target: _TestIds(tests[target], numbers) for target in sorted(tests)}


def _files(slices: Sequence[SliceResult], ids: Mapping[str, _TestIds]) -> Iterator[str]:
    """Two targets may mutate one file: then its entry holds the mutants of both."""
    found: dict[str, list[tuple[Result, SliceResult]]] = defaultdict(list)
    for each in sorted(slices, key=lambda each: each.target):
        for result in each.results:
            found[result.mutant.file].append((result, each))
    numbers = count()
    for index, file in enumerate(sorted(found)):
        members = sorted(found[file], key=lambda member: member[0].order)
        owner = members[0][1]
        mutants = ",".join([_mutant(next(numbers), result, ids[each.target]) for result, each in members])
        yield (
            f'{"," if index else ""}\n{quote(file)}:{{"language":{quote(owner.language)},'
            f'"source":{quote(owner.sources[file])},"mutants":[{mutants}]}}'
        )


def _mutant(number: int, result: Result, ids: _TestIds) -> str:
    mutant, identity, coverage, verdict = result.mutant, result.identity, result.coverage, result.verdict
    start, end = mutant.location
    return (
        f'\n{{"id":"{number}","mutatorName":{quote(mutant.mutator)},"replacement":{quote(mutant.replacement)},'
        f'"location":{{"start":{{"line":{start.line},"column":{start.column}}},'
        f'"end":{{"line":{end.line},"column":{end.column}}}}},"status":"{verdict.status}",'
        + (f'"statusReason":{quote(verdict.reason)},' if verdict.reason else "")
        + (f'"testsCompleted":{verdict.tests_run},' if verdict.tests_run is not None else "")
        + f'"duration":{round(verdict.seconds * 1000)},"static":{_flag(coverage.static)},'
        f'"coveredBy":{ids.covering(coverage.tests)},"killedBy":{ids.of(verdict.killed_by)},'
        f'"mutaflow":{{"identity":{quote(identity.id)},"declaration":{quote(identity.declaration)},'
        f'"original":{quote(identity.original)},"replacement":{quote(identity.replacement)},'
        f'"everyTest":{_flag(coverage.every_test)}}}}}'
    )


def _flag(value: bool) -> str:
    return "true" if value else "false"


def _test_files(targets: Iterable[_TestIds]) -> str:
    files: dict[str, list[str]] = defaultdict(list)
    for ids in targets:
        for id, test in ids.tests.items():
            files[test.file or NO_FILE].append(_test(id, test))
    entries = (f'\n{quote(file)}:{{"tests":[{",".join(files[file])}]}}' for file in sorted(files))
    return f"{{{','.join(entries)}}}"


def _test(id: str, test: Test) -> str:
    # Not a `location`: without the test file's source, the viewer (3.9) hides a test that has one.
    line = f',"line":{test.line}' if test.line else ""
    return f'{{"id":"{id}","name":{quote(test.name)},"mutaflow":{{"key":{quote(test.key)}{line}}}}}'


# A slice's report, as `encoding` wrote it -> results.


Json = dict[str, Any]


def decode(data: bytes) -> SliceResult:
    """Raises ValueError for anything else."""
    try:
        return _read_slice(_parse(data))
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


def _read_slice(report: Json) -> SliceResult:
    about, files = report["mutaflow"], report["files"]
    if about["format"] != FORMAT:
        raise ValueError("another version of mutaflow wrote it")
    tests = {raw["id"]: _read_test(file, raw) for file, entry in report["testFiles"].items() for raw in entry["tests"]}

    @cache
    def coverage(ids: tuple[str, ...], every_test: bool, static: bool) -> Coverage:
        return Coverage(frozenset([tests[id].key for id in ids]), every_test, static)

    results = tuple(
        Result(
            _read_mutant(file, raw),
            _read_identity(raw["mutaflow"]),
            coverage(raw["coveredBy"], raw["mutaflow"]["everyTest"], raw["static"]),
            _read_verdict(raw, tests),
        )
        for file, entry in files.items()
        for raw in entry["mutants"]
    )
    sources = {file: entry["source"] for file, entry in files.items()}
    by_key = {test.key: test for test in tests.values()}
    return SliceResult(about["slice"], about["target"], about["tool"], about["language"], sources, results, by_key)


def _read_test(file: str, raw: Json) -> Test:
    return Test(raw["mutaflow"]["key"], raw["name"], file or None, raw["mutaflow"].get("line"))


def _read_mutant(file: str, raw: Json) -> Mutant:
    start, end = raw["location"]["start"], raw["location"]["end"]
    location = Location(Position(start["line"], start["column"]), Position(end["line"], end["column"]))
    return Mutant(raw["id"], file, location, raw["mutatorName"], raw["replacement"])


def _read_identity(ours: Json) -> Identity:
    return Identity(ours["identity"], ours["declaration"], ours["original"], ours["replacement"])


def _read_verdict(raw: Json, tests: Mapping[str, Test]) -> Verdict:
    return Verdict(
        Status(raw["status"]),
        killed_by=tuple([tests[id].key for id in raw["killedBy"]]),
        reason=raw.get("statusReason", ""),
        seconds=raw["duration"] / 1000,
        tests_run=raw.get("testsCompleted"),
    )
