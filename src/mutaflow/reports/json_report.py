"""The JSON report, in the standard mutation-testing report schema.

`mutate` writes one for each slice, and the later stages read their results from those. The merged
report, the partial one and those on extras have the same form. Our own facts go under `mutaflow`
keys, so that a report can be read back without loss.

Reports reach hundreds of megabytes. So the text is made a file at a time, and each list of
covering tests is made, and kept in memory, only once.
"""

import itertools
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from json.encoder import encode_basestring_ascii as quote
from typing import Any

from mutaflow.core.gate import require_a_score
from mutaflow.model.config import Slice
from mutaflow.model.errors import Untrusted
from mutaflow.model.mutants import Coverage, Mutant, Status, Test, Verdict
from mutaflow.model.results import Identity, NamedFunction, Result, SliceResult
from mutaflow.model.text import Location, Position
from mutaflow.reports import outputs
from mutaflow.system import lock
from mutaflow.system.run import Run, until_refresh

Json = dict[str, Any]

_FORMAT = 1
"""The version of what the `mutaflow` keys hold."""
_NO_FILE = ""
"""The key of the tests whose file is not known, as in StrykerJS's reports."""


# The reports of slices


def write_slice(run: Run, result: SliceResult) -> None:
    outputs.withdraw_review(run)
    outputs.write(run, outputs.slice_path(result.name), encode_slice(result))
    _known_slices(run)[result.name] = result


def read_slice(run: Run, name: str) -> SliceResult:
    """A slice's result. Its file is parsed at most once a run, and not if the run wrote it."""
    known, path = _known_slices(run), outputs.slice_path(name)
    with lock.for_threads(run.root / path):
        if name not in known:
            known[name] = read_report(run, path, f'slice "{name}"', "mutate")
    return known[name]


def read_scored(run: Run, slices: Iterable[Slice]) -> list[SliceResult]:
    """The results of these slices. It raises Untrusted unless they have a score."""
    results = [read_slice(run, part.name) for part in slices]
    require_a_score(results)
    return results


def read_report(run: Run, path: str, owner: str, stage: str) -> SliceResult:
    """The result in a file that `stage` writes. `owner` is what an error calls its subject."""
    try:
        return decode((run.root / path).read_bytes())
    except FileNotFoundError:
        raise Untrusted(
            f"{owner} has no report: {path} is missing",
            f"Make this stage need the `{stage}` stage in pipeline.yaml, and run the command again.",
        ) from None
    except ValueError as error:
        remedy = "Delete it, and run the command again."
        raise Untrusted(f"{path} cannot be read: {error}", remedy) from None


@until_refresh
def _known_slices(run: Run) -> dict[str, SliceResult]:
    return {}


# Writing


def encode_slice(result: SliceResult) -> Iterator[str]:
    """The pieces of a report that `decode` can read back."""
    about = {
        "slice": result.name,
        "target": result.target,
        "tool": result.tool,
        "language": result.language,
        "functions": result.functions,
    }
    return encode([result], about)


def encode(slices: Sequence[SliceResult], about: Mapping[str, object]) -> Iterator[str]:
    """The pieces of one report on these slices, with `about` under its `mutaflow` key.

    Equal results give equal text, whatever their order or slicing.
    """
    ids = _number_the_tests(slices)
    head = {
        "schemaVersion": "2",
        "thresholds": {"high": 80, "low": 60},
        "mutaflow": {"format": _FORMAT, **about},
    }
    yield json.dumps(head, separators=(",", ":")).removesuffix("}") + ',"files":{'
    yield from _encode_files(slices, ids)
    yield f'\n}},"testFiles":{_encode_test_files(ids.values())}}}\n'


class _TestIds:
    """The report's ids for one target's tests."""

    def __init__(self, tests: Mapping[str, Test], numbers: Iterator[int]) -> None:
        self.tests = {str(next(numbers)): tests[key] for key in sorted(tests)}
        self._quoted = {test.key: f'"{id}"' for id, test in self.tests.items()}
        self.of = cache(self._list)
        self.covering = cache(lambda keys: self._list(sorted(keys)))

    def _list(self, keys: Iterable[str]) -> str:
        """The JSON list of these tests' ids. A key that names no test is left out."""
        return f"[{','.join(filter(None, map(self._quoted.get, keys)))}]"


def _number_the_tests(slices: Sequence[SliceResult]) -> dict[str, _TestIds]:
    by_target: dict[str, dict[str, Test]] = defaultdict(dict)
    for part in slices:
        by_target[part.target].update(part.tests)
    numbers = itertools.count()
    return {target: _TestIds(by_target[target], numbers) for target in sorted(by_target)}


def _encode_files(slices: Sequence[SliceResult], ids: Mapping[str, _TestIds]) -> Iterator[str]:
    """An entry for each file. If two targets mutate a file, its entry holds the mutants of both."""
    owners: dict[str, list[SliceResult]] = defaultdict(list)
    for part in sorted(slices, key=lambda part: part.target):
        for file in part.by_file:
            owners[file].append(part)

    numbers = itertools.count()
    for index, file in enumerate(sorted(owners)):
        members = [(result, part) for part in owners[file] for result in part.by_file[file]]
        if owners[file][1:]:
            members.sort(key=lambda member: member[0].order)
        _, owner = members[0]
        mutants = [_encode_mutant(next(numbers), result, ids[part.target]) for result, part in members]
        yield (
            f'{"," if index else ""}\n{quote(file)}:{{"language":{quote(owner.language)},'
            f'"source":{quote(owner.sources[file])},"mutants":[{",".join(mutants)}]}}'
        )


def _encode_mutant(number: int, result: Result, ids: _TestIds) -> str:
    mutant, identity = result.mutant, result.identity
    coverage, verdict = result.coverage, result.verdict
    start, end = mutant.location
    reason = f'"statusReason":{quote(verdict.reason)},' if verdict.reason else ""
    tests_run = "" if verdict.tests_run is None else f'"testsCompleted":{verdict.tests_run},'
    return (
        f'\n{{"id":"{number}","mutatorName":{quote(mutant.mutator)},'
        f'"replacement":{quote(mutant.replacement)},'
        f'"location":{{"start":{{"line":{start.line},"column":{start.column}}},'
        f'"end":{{"line":{end.line},"column":{end.column}}}}},'
        f'"status":"{verdict.status}",{reason}{tests_run}'
        f'"duration":{round(verdict.seconds * 1000)},"static":{_encode_flag(coverage.static)},'
        f'"coveredBy":{ids.covering(coverage.tests)},"killedBy":{ids.of(verdict.killed_by)},'
        f'"mutaflow":{{"identity":{quote(identity.id)},"declaration":{quote(identity.declaration)},'
        f'"original":{quote(identity.original)},"replacement":{quote(identity.replacement)},'
        f'"everyTest":{_encode_flag(coverage.every_test)}}}}}'
    )


def _encode_flag(value: bool) -> str:
    return "true" if value else "false"


def _encode_test_files(targets: Iterable[_TestIds]) -> str:
    by_file: dict[str, list[str]] = defaultdict(list)
    for ids in targets:
        for id, test in ids.tests.items():
            by_file[test.file or _NO_FILE].append(_encode_test(id, test))
    entries = []
    for file in sorted(by_file):
        entries.append(f'\n{quote(file)}:{{"tests":[{",".join(by_file[file])}]}}')
    return f"{{{','.join(entries)}}}"


def _encode_test(id: str, test: Test) -> str:
    # The line is no `location`: without the test file's source, the viewer (3.9) hides such a test.
    line = f',"line":{test.line}' if test.line else ""
    return f'{{"id":"{id}","name":{quote(test.name)},"mutaflow":{{"key":{quote(test.key)}{line}}}}}'


# Reading


def decode(data: bytes) -> SliceResult:
    """The result that `encode_slice` wrote. It raises ValueError for anything else."""
    try:
        return _decode_slice(_parse(data))
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError("mutaflow did not write it") from error


def _parse(data: bytes) -> Any:
    """The JSON value, in which equal lists of covering tests are one tuple."""
    seen: dict[tuple[str, ...], tuple[str, ...]] = {}

    def share(value: Json) -> Json:
        if "coveredBy" in value and "mutatorName" in value:
            ids = tuple(value["coveredBy"])
            value["coveredBy"] = seen.setdefault(ids, ids)
        return value

    return json.loads(data, object_hook=share)


def _decode_slice(report: Json) -> SliceResult:
    about, files = report["mutaflow"], report["files"]
    if about["format"] != _FORMAT:
        raise ValueError("another version of mutaflow wrote it")
    tests, functions = {}, about.get("functions", {})
    for file, entry in report["testFiles"].items():
        for raw in entry["tests"]:
            tests[raw["id"]] = _decode_test(file, raw)

    @cache
    def coverage(ids: tuple[str, ...], every_test: bool, static: bool) -> Coverage:
        return Coverage(frozenset([tests[id].key for id in ids]), every_test, static)

    results = tuple(
        Result(
            _decode_mutant(file, raw),
            _decode_identity(raw["mutaflow"]),
            coverage(raw["coveredBy"], raw["mutaflow"]["everyTest"], raw["static"]),
            _decode_verdict(raw, tests),
        )
        for file, entry in files.items()
        for raw in entry["mutants"]
    )
    return SliceResult(
        name=about["slice"],
        target=about["target"],
        tool=about["tool"],
        language=about["language"],
        sources={file: entry["source"] for file, entry in files.items()},
        results=results,
        tests={test.key: test for test in tests.values()},
        functions={file: tuple(map(_decode_function, rows)) for file, rows in functions.items()},
    )


def _decode_function(row: Sequence[Any]) -> NamedFunction:
    (start, end), name, stands_alone = row
    return NamedFunction(Location(Position(*start), Position(*end)), name, stands_alone)


def _decode_test(file: str, raw: Json) -> Test:
    return Test(raw["mutaflow"]["key"], raw["name"], file or None, raw["mutaflow"].get("line"))


def _decode_mutant(file: str, raw: Json) -> Mutant:
    start, end = raw["location"]["start"], raw["location"]["end"]
    location = Location(
        Position(start["line"], start["column"]),
        Position(end["line"], end["column"]),
    )
    return Mutant(raw["id"], file, location, raw["mutatorName"], raw["replacement"])


def _decode_identity(ours: Json) -> Identity:
    return Identity(ours["identity"], ours["declaration"], ours["original"], ours["replacement"])


def _decode_verdict(raw: Json, tests: Mapping[str, Test]) -> Verdict:
    return Verdict(
        Status(raw["status"]),
        killed_by=tuple([tests[id].key for id in raw["killedBy"]]),
        reason=raw.get("statusReason", ""),
        seconds=raw["duration"] / 1000,
        tests_run=raw.get("testsCompleted"),
    )
