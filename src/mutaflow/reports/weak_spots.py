"""Where the tests are thinnest: functions that they do not run, and files in which most survives."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from mutaflow.model.mutants import Status
from mutaflow.model.results import Result, SliceResult
from mutaflow.model.scores import Counts


@dataclass(frozen=True)
class Uncovered:
    file: str
    declaration: str
    first: int
    last: int
    """Lines."""
    mutants: int


@dataclass(frozen=True)
class WeakFile:
    file: str
    counts: Counts
    survivors: Sequence[Result]


def uncovered(survivors: Sequence[Result]) -> list[Uncovered]:
    """The functions with the most first."""
    return _listed(_by_function(result for result in survivors if result.verdict.status is Status.NO_COVERAGE))


def untestable(slices: Iterable[SliceResult]) -> list[Uncovered]:
    """The functions whose mutants all fail to compile. No score says anything about them."""
    results = (result for each in slices for result in each.results if result.verdict.status is not Status.IGNORED)
    return _listed(
        {
            function: own
            for function, own in _by_function(results).items()
            if all(result.verdict.status is Status.COMPILE_ERROR for result in own)
        }
    )


def _by_function(results: Iterable[Result]) -> dict[tuple[str, str], list[Result]]:
    functions: dict[tuple[str, str], list[Result]] = defaultdict(list)
    for result in results:
        functions[result.mutant.file, result.identity.declaration].append(result)
    return functions


def _listed(functions: Mapping[tuple[str, str], Sequence[Result]]) -> list[Uncovered]:
    found = [
        Uncovered(
            file,
            declaration,
            min(result.mutant.location.start.line for result in results),
            max(result.mutant.location.end.line for result in results),
            len(results),
        )
        for (file, declaration), results in functions.items()
    ]
    return sorted(found, key=lambda each: (-each.mutants, each.file, each.first))


def weakest(survivors: Sequence[Result], files: Mapping[str, Counts]) -> list[WeakFile]:
    """By the number of survivors, which is what there is to gain, and then by score."""
    by_file: dict[str, list[Result]] = defaultdict(list)
    for result in survivors:
        by_file[result.mutant.file].append(result)
    found = [WeakFile(file, files[file], results) for file, results in by_file.items()]
    return sorted(found, key=lambda each: (-len(each.survivors), each.counts.honest, each.file))
