"""What the edit benchmark measured, and its forms for people and for programs."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from statistics import median

from benchmarks.verdicts import Difference

NOT_MEASURED = "-"


@dataclass(frozen=True)
class Timing:
    seconds: float
    differences: Sequence[Difference] | None
    """How its verdicts differ from the true ones. It is None if this run was not checked."""


@dataclass(frozen=True)
class RunRow:
    name: str
    ours: Timing
    tested: int
    reused: int
    stock_incremental: Timing | None = None


@dataclass(frozen=True)
class WatchRow:
    name: str
    ours: Timing
    """From the save to the round's end. Its verdicts are compared with those of `verify`."""
    first_verdict: float | None
    """The seconds from the save to the first verdict of a test run in an edited function."""
    tested: int


@dataclass(frozen=True)
class Results:
    project: str
    concurrency: int
    stock_full: Timing
    stock_testing_seconds: float | None
    our_testing_seconds: float | None
    cold: RunRow
    nothing_changed: RunRow
    comment_only: RunRow
    edits: Sequence[RunRow]
    under_watch: Sequence[WatchRow] = ()

    @property
    def rows(self) -> list[RunRow]:
        return [self.cold, self.nothing_changed, self.comment_only, *self.edits]

    @property
    def ratios(self) -> dict[str, float | None]:
        """mutaflow's time over stock's; None where it was not measured."""
        full = self.stock_full.seconds
        ours, theirs = self.our_testing_seconds, self.stock_testing_seconds
        edit_seconds = [row.ours.seconds for row in self.edits]
        rounds = [row.ours.seconds for row in self.under_watch]
        return {
            "cold": self.cold.ours.seconds / full,
            "nothing_changed": self.nothing_changed.ours.seconds / full,
            "comment_only": self.comment_only.ours.seconds / full,
            "median_edit": median(edit_seconds) / full if edit_seconds else None,
            "median_edit_under_watch": median(rounds) / full if rounds else None,
            "testing": ours / theirs if ours and theirs else None,
        }

    @property
    def wrong_verdicts(self) -> int:
        timings = [*(row.ours for row in self.rows), *(row.ours for row in self.under_watch)]
        found = (difference for timing in timings for difference in timing.differences or ())
        return sum(not difference.involves_timeout for difference in found)


def as_json(results: Results) -> str:
    summary = {"ratios": results.ratios, "wrong_verdicts": results.wrong_verdicts}
    return json.dumps({**summary, **asdict(results)}, indent=1) + "\n"


def as_markdown(results: Results) -> str:
    heading = f"## {results.project}, concurrency {results.concurrency}"
    stock = f"Stock's full run: {results.stock_full.seconds:.1f} s. Every ratio in the table is to that run."
    parts = [heading, stock, "\n".join(_table(results)), _testing(results), *_differences(results)]
    if results.under_watch:
        parts += _under_watch(results)
    return "\n\n".join(parts)


def _under_watch(results: Results) -> Iterator[str]:
    def first_verdict(rows: Sequence[WatchRow]) -> str:
        seconds = [row.first_verdict for row in rows if row.first_verdict is not None]
        return f"{median(seconds):.2f} s" if seconds else NOT_MEASURED

    rows, full = results.under_watch, results.stock_full.seconds
    header = ["Under `watch`", "Round", "First verdict", "Tested", "Differing from `verify`"]
    table = [header, ["---"] * len(header)]
    for row in rows:
        table.append([row.name, _time([row.ours], full), first_verdict([row]), str(row.tested), _count(row.ours)])
    table.append(["**Median edit**", _time([row.ours for row in rows], full), first_verdict(rows), "", ""])
    yield "\n".join(map(_line, table))
    differing = [_bullet(row.name, difference) for row in rows for difference in row.ours.differences or ()]
    yield _listing("Verdicts that differ under `watch`", differing)


def _table(results: Results) -> Iterator[str]:
    full = results.stock_full.seconds
    header = ["Run", "mutaflow", "Tested", "Reused", "Differing", "Stock incremental", "Differing"]
    yield _line(header)
    yield _line(["---"] * len(header))
    for row in results.rows:
        theirs = [row.stock_incremental] if row.stock_incremental else []
        ours = [_time([row.ours], full), str(row.tested), str(row.reused), _count(row.ours)]
        yield _line([row.name, *ours, _time(theirs, full), _count(row.stock_incremental)])
    if results.edits:
        theirs = [row.stock_incremental for row in results.edits if row.stock_incremental]
        our_time = _time([row.ours for row in results.edits], full)
        yield _line(["**Median edit**", our_time, "", "", "", _time(theirs, full), ""])


def _line(cells: Sequence[str]) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def _time(timings: Sequence[Timing], full: float) -> str:
    if not timings:
        return NOT_MEASURED
    seconds = median(timing.seconds for timing in timings)
    return f"{seconds:.2f} s ({seconds / full:.3f})"


def _count(timing: Timing | None) -> str:
    if timing is None or timing.differences is None:
        return NOT_MEASURED
    timeouts = sum(difference.involves_timeout for difference in timing.differences)
    missing = sum(difference.actual is None for difference in timing.differences)
    kinds = {"missing": missing, "by timeout": timeouts}
    apart = [f"{count} {kind}" for kind, count in kinds.items() if count]
    return " + ".join([str(len(timing.differences) - timeouts - missing), *apart])


def _testing(results: Results) -> str:
    ours, stock = results.our_testing_seconds, results.stock_testing_seconds
    our_text = "not reported" if ours is None else f"{ours:.1f} s"
    stock_text = "not reported" if stock is None else f"{stock:.1f} s"
    ratio = results.ratios["testing"]
    ratio_text = f" ({ratio:.3f})" if ratio else ""
    return f"Testing the mutants, start-up apart: stock {stock_text}, mutaflow {our_text}{ratio_text}."


def _differences(results: Results) -> Iterator[str]:
    checked = sum(row.ours.differences is not None for row in results.rows)
    yield f"mutaflow's verdicts were checked against stock's in {checked} of {len(results.rows)} runs."
    wrong: list[str] = []
    timed_out: list[str] = []
    for row in results.rows:
        for difference in row.ours.differences or ():
            lines = timed_out if difference.involves_timeout else wrong
            lines.append(_bullet(row.name, difference))
    yield _listing("Differing verdicts", wrong)
    yield _listing("Differences that involve a Timeout", timed_out)
    if (own := results.stock_full.differences) is not None:
        lines = [_bullet("Full run", difference) for difference in own]
        yield _listing("Stock's timed run against its own reference", lines)


def _bullet(run: str, difference: Difference) -> str:
    expected, actual = difference.expected or "no mutant", difference.actual or "no mutant"
    return f"- {run}: {difference.mutant}: expected {expected}, got {actual}"


def _listing(title: str, lines: Sequence[str]) -> str:
    return "\n".join([f"{title}: {len(lines)}", *lines])
