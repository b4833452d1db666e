"""Results by file and by function: the console's table, and the overview's lists of weak spots."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from mutaflow.model.mutants import Status
from mutaflow.model.results import Result, SliceResult
from mutaflow.model.scores import Counts, count_by_file, percent
from mutaflow.model.text import counted

MAX_FILES = 40

_ALWAYS_SHOWN = (Status.KILLED, Status.SURVIVED, Status.NO_COVERAGE)
"""Any other verdict gets a column only if it occurs."""


# The table


def table_by_file(slices: Sequence[SliceResult], total_label: str = "All files") -> str:
    """The table of these slices. A note below it names the functions that could not be tested."""
    untested = untestable(slices)
    marked = {function.file for function in untested}
    rows = {}
    for file, counts in count_by_file(slices).items():
        rows[f"{file} *" if file in marked else file] = counts

    lines = [table(rows, total_label)]
    if untested:
        members = counted(len(untested), "member")
        lines.append(f"* Not fully tested, as no mutant compiles in {members}:")
    for function in untested[:MAX_FILES]:
        lines.append(f"    {function.file}:{function.first_line} {function.name}".rstrip())
    if others := untested[MAX_FILES:]:
        lines.append(f"    and {len(others)} more")
    return "\n".join(lines)


def table(
    by_label: Mapping[str, Counts],
    total_label: str = "All files",
    heading: str = "File",
) -> str:
    """A row for each label, and one for their total.

    Stryker's score has a column only if it differs somewhere, and a figure only in those rows.
    """
    total = _sum(by_label.values())
    rows = [*_bounded(by_label), (total_label, total)]
    statuses = [status for status in Status if status in _ALWAYS_SHOWN or total[status]]
    has_strykers_score = any(counts.stryker_differs for _, counts in rows)

    cells = [[heading, "Honest score", *(["Stryker's"] if has_strykers_score else []), *statuses]]
    for label, counts in rows:
        scores = [percent(counts.honest)]
        if has_strykers_score:
            scores.append(percent(counts.stryker) if counts.stryker_differs else "")
        cells.append([label, *scores, *(str(counts[status]) for status in statuses)])
    head, *body, foot = _aligned(cells)
    rule = "-" * len(head)
    return "\n".join([head, rule, *body, rule, foot])


def _bounded(files: Mapping[str, Counts]) -> list[tuple[str, Counts]]:
    """The rows in order. Past MAX_FILES, one row sums the files with the fewest survivors."""
    if len(files) <= MAX_FILES + 1:
        return [(file, files[file]) for file in sorted(files)]
    worst_first = sorted(files, key=lambda file: (-files[file].survivors, file))
    shown, others = worst_first[:MAX_FILES], worst_first[MAX_FILES:]
    rest = f"{len(others)} more files", _sum(files[file] for file in others)
    return [*((file, files[file]) for file in sorted(shown)), rest]


def _aligned(cells: list[list[str]]) -> list[str]:
    label_width, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    lines = []
    for label, *numbers in cells:
        lines.append("  ".join([label.ljust(label_width), *map(str.rjust, numbers, widths)]))
    return lines


def _sum(parts: Iterable[Counts]) -> Counts:
    total: Counter[Status] = Counter()
    for part in parts:
        total.update(part.by_status)
    return Counts(total)


# Weak spots

_Function = tuple[str, str]
"""A file, and a function's name."""


@dataclass(frozen=True)
class WeakFunction:
    """A function with mutants that no test was run against."""

    file: str
    name: str
    first_line: int
    last_line: int
    mutants: int


@dataclass(frozen=True)
class WeakFile:
    file: str
    counts: Counts
    survivors: Sequence[Result]


def uncovered(survivors: Sequence[Result], name_of: Callable[[Result], str]) -> list[WeakFunction]:
    """The functions with mutants that no test runs, those with the most first."""
    results = (result for result in survivors if result.verdict.status is Status.NO_COVERAGE)
    return _weak_functions(_by_function(results, name_of).items())


def untestable(slices: Iterable[SliceResult]) -> list[WeakFunction]:
    """The functions whose mutants all fail to compile. No score says anything about them."""
    results = (result for part in slices for result in part.results)
    live = (result for result in results if result.verdict.status is not Status.IGNORED)
    groups = _by_function(live, lambda result: result.identity.declaration).items()
    return _weak_functions(group for group in groups if _none_compiles(group[1]))


def weakest(survivors: Sequence[Result], files: Mapping[str, Counts]) -> list[WeakFile]:
    """The files with survivors, by their number, which is what there is to gain, then by score."""
    by_file: dict[str, list[Result]] = defaultdict(list)
    for result in survivors:
        by_file[result.mutant.file].append(result)
    found = [WeakFile(file, files[file], results) for file, results in by_file.items()]
    return sorted(found, key=lambda weak: (-len(weak.survivors), weak.counts.honest, weak.file))


def _none_compiles(results: Iterable[Result]) -> bool:
    return all(result.verdict.status is Status.COMPILE_ERROR for result in results)


def _by_function(
    results: Iterable[Result],
    name_of: Callable[[Result], str],
) -> Mapping[_Function, Sequence[Result]]:
    groups: dict[_Function, list[Result]] = defaultdict(list)
    for result in results:
        groups[result.mutant.file, name_of(result)].append(result)
    return groups


def _weak_functions(groups: Iterable[tuple[_Function, Sequence[Result]]]) -> list[WeakFunction]:
    functions = [
        WeakFunction(
            file=file,
            name=name,
            first_line=min(result.mutant.location.start.line for result in results),
            last_line=max(result.mutant.location.end.line for result in results),
            mutants=len(results),
        )
        for (file, name), results in groups
    ]
    return sorted(functions, key=lambda weak: (-weak.mutants, weak.file, weak.first_line))
