"""The reports on extras: one for each target, which later stages read, and one of them all."""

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
from mutaflow.reports.json_report import about, encode, read_report
from mutaflow.system import lock
from mutaflow.system.files import digest_of, digest_of_files, remove, write_atomically
from mutaflow.system.run import Run, until_refresh

_MOST_LISTED = 100
_WIDTH = 80
_APART = "These are other mutants than Stryker's, so this score is not comparable with its."


def write(run: Run, result: SliceResult, cost_usd: float) -> None:
    outputs.write(run, outputs.extras_path(result.target), encode([result], about(result)))
    _reports(run).done[result.target] = result, cost_usd


def stand_by(run: Run, target: str) -> int:
    """Says that a target's report, though older than this run, is up to date. Gives the number of kept verdicts."""
    [result] = read(run, [target])
    outputs.mark_current(run, outputs.extras_path(target))
    _reports(run).done[target] = result, None
    return count([result]).of(REUSABLE)


def read(run: Run, targets: Iterable[str]) -> list[SliceResult]:
    done = _reports(run).done
    return [
        done[name][0] if name in done else read_report(run, outputs.extras_path(name), f'"extras:{name}"', "extras")
        for name in targets
    ]


def publish_when_complete(run: Run, targets: Sequence[Target], *, partial: bool, list_uncovered: bool) -> list[Line]:
    """Each task calls this. The last of them to finish writes the whole, and gets the lines to show."""
    reports = _reports(run)
    with lock.for_threads(run.root / outputs.EXTRAS_JSON):
        done = reports.done
        if not targets or any(each.name not in done for each in targets) or reports.is_published:
            return []
        reports.is_published = True
    results, costs = zip(*(done[each.name] for each in targets), strict=True)
    cost_usd, totals = sum(filter(None, costs)), count(results)
    is_news = any(cost is not None for cost in costs)
    if is_news or _stamp(run, targets, partial) != _last_stamp(run):
        _write_whole(run, results, targets, {"partial": partial, "cost_usd": round(cost_usd, 6), **totals.scores})
        write_atomically(run.state / "extras-report", _stamp(run, targets, partial))
    outputs.mark_current(run, *outputs.EXTRAS)
    lines: list[Line] = []
    html = run.root / outputs.EXTRAS_HTML
    if is_news and totals.by_status:
        lines += _survivors(survivors(results), list_uncovered)
        lines.append(Line(f"\n{table(_count_by_operator(results), 'All extras', 'Operator')}\n"))
    score = f"{headline(totals, partial)} Cost of this run: ${cost_usd:.4f}."
    lines.append(Line(score, {"cost_usd": cost_usd, **totals.scores}))
    if totals.by_status:
        lines.append(Line(f"Report on extras: {html}", {"report": str(html)}))
    return lines


def preview(target: str, found: Sequence[PreviewedExtra]) -> Iterator[Line]:
    for extra in found:
        mutant, verdict = extra.mutant, extra.settled
        note = f"  ({verdict.status}: {one_line(verdict.reason)})" if verdict else ""
        yield Line(line(mutant.place, mutant.mutator, extra.original, mutant.replacement) + note)
    by_operator = Counter(extra.mutant.mutator for extra in found)
    kinds = ", ".join(f"{number} {name}" for name, number in sorted(by_operator.items()))
    yield Line(f"{target}: {counted(len(found), 'extra')}{kinds and ': '}{kinds}. Dry run: no test was run.")


def headline(counts: Counts, partial: bool = False) -> str:
    name = "Extras (partial)" if partial else "Extras"
    if not counts.scored:
        return f"{name}: no score, as none was killed, survived or went uncovered."
    return (
        f"{name}: honest score {percent(counts.honest)} ({counts[Status.KILLED]} of {counts.scored} killed). {_APART}"
    )


def line(place: str, operator: str, original: str, replacement: str) -> str:
    return f"{place}: {operator}  {one_line(original)}  ->  {one_line(replacement)}"


def one_line(text: str) -> str:
    words = " ".join(text.split())
    return words if len(words) <= _WIDTH else f"{words[: _WIDTH - 3]}..."


def _write_whole(
    run: Run, results: Sequence[SliceResult], targets: Sequence[Target], facts: Mapping[str, object]
) -> None:
    outputs.write(run, outputs.EXTRAS_JSON, encode(results, {"extras": True, **facts}))
    totals = count(results)
    if not totals.by_status:
        remove(run.root / outputs.EXTRAS_HTML)
        return
    warning = "Partial: only the extras of some files or targets." if facts["partial"] else ""
    html = html_report.render(
        run.root / outputs.EXTRAS_JSON, html_report.viewer(run, targets[0]), headline(totals), warning
    )
    outputs.write(run, outputs.EXTRAS_HTML, html)


def _survivors(living: Sequence[Result], list_uncovered: bool) -> Iterator[Line]:
    listed = [each for each in living if list_uncovered or each.verdict.status is Status.SURVIVED][:_MOST_LISTED]
    for each in listed:
        file, (row, column) = each.mutant.file, each.mutant.location.start
        where = f"{file}:{row}:{column}: {each.verdict.status}"
        text = line(where, each.mutant.mutator, each.identity.original, each.identity.replacement)
        yield Line(text, {"file": file, "line": row, "column": column})
    if len(living) > len(listed):
        further = counted(len(living) - len(listed), "further survivor")
        yield Line(f"The report has {further}, such as any that no test runs.")


def _count_by_operator(results: Iterable[SliceResult]) -> dict[str, Counts]:
    found: dict[str, Counter[Status]] = defaultdict(Counter)
    for result in (result for each in results for result in each.results):
        found[result.mutant.mutator][result.verdict.status] += 1
    return {operator: Counts(statuses) for operator, statuses in found.items()}


def _stamp(run: Run, targets: Sequence[Target], partial: bool) -> str:
    """Of the whole report, and of what it was made from."""
    files = [run.root / path for path in (*outputs.EXTRAS, *(outputs.extras_path(each.name) for each in targets))]
    return digest_of([partial, digest_of_files(files)])


def _last_stamp(run: Run) -> str:
    file = run.state / "extras-report"
    return file.read_text("ascii", "replace") if file.exists() else ""


@dataclass
class _ExtrasReports:
    done: dict[str, tuple[SliceResult, float | None]] = field(default_factory=dict)
    """Each finished target's result, with what it cost if its task ran."""
    is_published: bool = False


@until_refresh
def _reports(run: Run) -> _ExtrasReports:
    return _ExtrasReports()
