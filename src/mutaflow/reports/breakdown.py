"""The table of verdicts by file."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from mutaflow.model.mutants import Status
from mutaflow.model.results import Result, SliceResult
from mutaflow.model.scores import Counts, count_by_file, percent
from mutaflow.model.text import counted

MAX_FILES = 40

_ALWAYS = (Status.KILLED, Status.SURVIVED, Status.NO_COVERAGE, Status.TIMEOUT)


def by_file(slices: Sequence[SliceResult], total_label: str = "All files") -> str:
    """The table of these slices. A file with a member that no mutant could test is marked, and the member is named."""
    lost = untestable(slices)
    marked = {member.file for member in lost}
    files = {f"{file} *" if file in marked else file: counts for file, counts in count_by_file(slices).items()}
    lines = [table(files, total_label)]
    if lost:
        lines.append(f"* Not fully tested, as no mutant compiles in {counted(len(lost), 'member')}:")
        lines += (f"    {member.file}:{member.first} {member.declaration}".rstrip() for member in lost[:MAX_FILES])
    if lost[MAX_FILES:]:
        lines.append(f"    and {len(lost) - MAX_FILES} more")
    return "\n".join(lines)


def table(files: Mapping[str, Counts], total_label: str = "All files", heading: str = "File") -> str:
    """Past MAX_FILES, only the files with the most survivors get a row of their own."""
    worst = sorted(files, key=lambda file: (-files[file].survivors, file))
    shown, others = (worst, []) if len(worst) <= MAX_FILES + 1 else (worst[:MAX_FILES], worst[MAX_FILES:])
    rows = [(file, files[file]) for file in sorted(shown)]
    if others:
        rows.append((f"{len(others)} more files", _sum(files[file] for file in others)))
    total = _sum(files.values())
    statuses = [status for status in Status if status in _ALWAYS or total[status]]
    cells = [[heading, "Honest", "Stryker", *statuses]] + [
        [label, percent(counts.honest), percent(counts.stryker), *(str(counts[status]) for status in statuses)]
        for label, counts in [*rows, (total_label, total)]
    ]
    head, *body, foot = _aligned(cells)
    return "\n".join([head, "-" * len(head), *body, "-" * len(head), foot])


def _aligned(cells: list[list[str]]) -> list[str]:
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    return ["  ".join([label.ljust(first), *map(str.rjust, numbers, widths)]) for label, *numbers in cells]


def _sum(parts: Iterable[Counts]) -> Counts:
    total: Counter[Status] = Counter()
    for part in parts:
        total.update(part.by_status)
    return Counts(total)


# Where the tests are thinnest: functions that they do not run, and files in which most survives.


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
