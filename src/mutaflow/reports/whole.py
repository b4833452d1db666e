"""The reports on the whole project."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from mutaflow.core.baseline import reasons_key
from mutaflow.model.config import Target
from mutaflow.model.results import SliceResult
from mutaflow.model.scores import count, headline, raw_and_adjusted
from mutaflow.model.text import Line
from mutaflow.reports import digests, excluded, outputs, page
from mutaflow.reports.encoding import encode
from mutaflow.reports.table import by_file
from mutaflow.system.run import Run


def publish(run: Run, slices: Sequence[SliceResult], targets: Sequence[Target], equivalent: int) -> list[Line]:
    """Writes the four files, and gives the table and the scores. The first target lends its engine's viewer."""
    script, totals = page.viewer(run, targets[0]), count(slices)
    outputs.write(run, outputs.MERGED_JSON, encode(slices, {"partial": False, **totals.scores}))
    outputs.write(run, outputs.MERGED_HTML, page.page(run.root / outputs.MERGED_JSON, script, headline(totals)))
    outputs.write(run, outputs.AGGREGATE, digests.aggregate(slices))
    outputs.write(run, outputs.SUMMARY, digests.summary(slices, equivalent, datetime.now(UTC), excluded.of(targets)))
    return [Line(f"\n{by_file(slices)}\n"), *excluded.lines(excluded.of(targets)), *scores(run)]


def scores(run: Run) -> Iterator[Line]:
    """Those of the published reports, from the smallest of them."""
    totals, html = digests.totals_of((run.root / outputs.AGGREGATE).read_bytes()), run.root / outputs.MERGED_HTML
    yield Line(headline(totals), totals.scores)
    if reasons_key(run.root) and (equivalent := digests.equivalent_of((run.root / outputs.SUMMARY).read_bytes())):
        yield Line(
            raw_and_adjusted(totals, equivalent), {**totals.scores, "adjusted_score": totals.adjusted(equivalent)}
        )
    yield Line(f"Report: {html}", {"report": str(html)})
