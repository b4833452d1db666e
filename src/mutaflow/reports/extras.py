"""The reports on extras: one for each target, which later stages read, and one that merges them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from mutaflow.model.config import Target
from mutaflow.model.mutants import REUSABLE, Status
from mutaflow.model.results import PreviewedExtra, Result, SliceResult, survivors
from mutaflow.model.scores import Counts, count, percent
from mutaflow.model.text import Line, counted
from mutaflow.reports import html_report, outputs
from mutaflow.reports.breakdown import table
from mutaflow.reports.json_report import encode, encode_slice, read_report
from mutaflow.system import lock, store
from mutaflow.system.files import digest_of, digest_of_files, remove
from mutaflow.system.run import Run, until_refresh

_MOST_LISTED = 100
_WIDTH = 80


@dataclass
class _Progress:
    """How far this run's extras have come."""

    results: dict[str, SliceResult] = field(default_factory=dict)
    """The result of each finished target."""
    costs: dict[str, float] = field(default_factory=dict)
    """The dollars spent on each target whose task ran, and was not skipped."""
    is_published: bool = False


@until_refresh
def _progress(run: Run) -> _Progress:
    return _Progress()


# One target's report


def write(run: Run, result: SliceResult, cost_usd: float) -> None:
    outputs.write(run, outputs.extras_path(result.target), encode_slice(result))
    _progress(run).costs[result.target] = cost_usd
    _progress(run).results[result.target] = result


def mark_current(run: Run, target: str) -> int:
    """Says that a target's report is up to date, and gives the number of verdicts that it keeps."""
    [result] = read(run, [target])
    outputs.mark_current(run, outputs.extras_path(target))
    _progress(run).results[target] = result
    return count([result]).of(REUSABLE)


def read(run: Run, targets: Iterable[str]) -> list[SliceResult]:
    def result_of(target: str) -> SliceResult:
        known, path = _progress(run).results.get(target), outputs.extras_path(target)
        return known or read_report(run, path, f'"extras:{target}"', "extras")

    return list(map(result_of, targets))


# The merged report


def publish_when_complete(
    run: Run,
    targets: Sequence[Target],
    *,
    partial: bool,
    list_uncovered: bool,
) -> list[Line]:
    """Writes the merged report once every target has finished, and gives the lines to show.

    Each task calls this, and all but the last get no lines.
    """
    progress, names = _progress(run), [target.name for target in targets]
    with lock.for_threads(run.root / outputs.EXTRAS_JSON):
        is_complete = bool(names) and all(name in progress.results for name in names)
        if not is_complete or progress.is_published:
            return []
        progress.is_published = True

    results = [progress.results[name] for name in names]
    totals, cost_usd = count(results), sum(progress.costs.get(name, 0) for name in names)
    has_run = any(name in progress.costs for name in names)
    if has_run or _cache_key(run, names, partial) != _last_cache_key(run).load():
        about = {"partial": partial, "cost_usd": round(cost_usd, 6), **totals.scores}
        _write_merged(run, results, targets[0], about)
        _last_cache_key(run).save(_cache_key(run, names, partial))
    outputs.mark_current(run, *outputs.EXTRAS)

    lines: list[Line] = []
    if has_run and totals.by_status:
        lines += _survivor_lines(survivors(results), list_uncovered)
        lines.append(Line(f"\n{table(_count_by_operator(results), 'All extras', 'Operator')}\n"))
    score = f"{headline(totals, partial)} Cost of this run: ${cost_usd:.4f}."
    lines.append(Line(score, {"cost_usd": cost_usd, **totals.scores}))
    if totals.by_status:
        html = run.root / outputs.EXTRAS_HTML
        lines.append(Line(f"Report on extras: {html}", {"report": str(html)}))
    return lines


def _write_merged(
    run: Run,
    results: Sequence[SliceResult],
    any_target: Target,
    about: Mapping[str, object],
) -> None:
    outputs.write(run, outputs.EXTRAS_JSON, encode(results, {"extras": True, **about}))
    totals = count(results)
    if not totals.by_status:
        remove(run.root / outputs.EXTRAS_HTML)
        return
    warning = "Partial: only the extras of some files or targets." if about["partial"] else ""
    report, script = run.root / outputs.EXTRAS_JSON, html_report.viewer(run, any_target)
    html = html_report.render(report, script, headline(totals), totals, warning)
    outputs.write(run, outputs.EXTRAS_HTML, html)


def _cache_key(run: Run, targets: Sequence[str], partial: bool) -> str:
    """A hash of the merged report, and of what it was made from."""
    paths = (*outputs.EXTRAS, *map(outputs.extras_path, targets))
    return digest_of([partial, digest_of_files(run.root / path for path in paths)])


def _last_cache_key(run: Run) -> store.CachedRecord[str]:
    return store.CachedRecord(run.state / "extras-report", str)


# The lines to show


def headline(counts: Counts, partial: bool = False) -> str:
    name = "Extras (partial)" if partial else "Extras"
    if not counts.scored:
        return f"{name}: no score, as none was killed, survived or went uncovered."
    killed = f"{counts[Status.KILLED]} of {counts.scored} killed"
    return (
        f"{name}: honest score {percent(counts.honest)} ({killed}). "
        "These are other mutants than Stryker's, so the two scores are not comparable."
    )


def preview(target: str, extras: Sequence[PreviewedExtra]) -> Iterator[Line]:
    """The lines of `extras --dry-run`."""
    for extra in extras:
        mutant, verdict = extra.mutant, extra.settled
        note = f"  ({verdict.status}: {_shortened(verdict.reason)})" if verdict else ""
        yield Line(_line(mutant.place, mutant.mutator, extra.original, mutant.replacement) + note)
    by_operator = Counter(extra.mutant.mutator for extra in extras)
    kinds = ", ".join(f"{number} {name}" for name, number in sorted(by_operator.items()))
    found = f"{counted(len(extras), 'extra')}{kinds and ': '}{kinds}"
    yield Line(f"{target}: {found}. Dry run: no test was run.")


def _survivor_lines(living: Sequence[Result], list_uncovered: bool) -> Iterator[Line]:
    covered = [result for result in living if result.verdict.status is Status.SURVIVED]
    listed = (living if list_uncovered else covered)[:_MOST_LISTED]
    for result in listed:
        mutant, identity = result.mutant, result.identity
        line, column = mutant.location.start
        place = f"{mutant.file}:{line}:{column}: {result.verdict.status}"
        text = _line(place, mutant.mutator, identity.original, identity.replacement)
        yield Line(text, {"file": mutant.file, "line": line, "column": column})
    if len(living) > len(listed):
        further = counted(len(living) - len(listed), "further survivor")
        yield Line(f"The report has {further}, such as any that no test runs.")


def _count_by_operator(slices: Iterable[SliceResult]) -> dict[str, Counts]:
    statuses: dict[str, Counter[Status]] = defaultdict(Counter)
    for part in slices:
        for result in part.results:
            statuses[result.mutant.mutator][result.verdict.status] += 1
    return {operator: Counts(counts) for operator, counts in statuses.items()}


def _line(place: str, operator: str, original: str, replacement: str) -> str:
    return f"{place}: {operator}  {_shortened(original)}  ->  {_shortened(replacement)}"


def _shortened(text: str) -> str:
    words = " ".join(text.split())
    return words if len(words) <= _WIDTH else f"{words[: _WIDTH - 3]}..."
