"""Results -> JSON in the standard mutation-testing report schema. Our own facts go under `mutaflow` keys.

The text is made a file at a time, and a list of covering tests only once, as reports reach hundreds of megabytes.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count
from json.encoder import encode_basestring_ascii as quote

from mutaflow.model.mutants import Test
from mutaflow.model.results import Result, SliceResult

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
