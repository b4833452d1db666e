"""The reports on the whole project."""

from collections.abc import Sequence
from datetime import UTC, datetime

from mutaflow.core.baseline import reasons_stamp
from mutaflow.model.config import Target
from mutaflow.model.results import SliceResult
from mutaflow.model.scores import count, headline, raw_and_adjusted
from mutaflow.reports import digests, excluded, outputs, page
from mutaflow.reports.encoding import encode
from mutaflow.reports.table import by_file
from mutaflow.system.console import show
from mutaflow.system.run import Run


def publish(run: Run, slices: Sequence[SliceResult], targets: Sequence[Target], equivalent: int) -> None:
    """Writes the four files, and prints the table and the scores. The first target lends its engine's viewer."""
    script, totals = page.viewer(run, targets[0]), count(slices)
    outputs.write(run, outputs.MERGED_JSON, encode(slices, {"partial": False, **totals.scores}))
    outputs.write(run, outputs.MERGED_HTML, page.page(run.root / outputs.MERGED_JSON, script, headline(totals)))
    outputs.write(run, outputs.AGGREGATE, digests.aggregate(slices))
    outputs.write(run, outputs.SUMMARY, digests.summary(slices, equivalent, datetime.now(UTC), excluded.of(targets)))
    show(f"\n{by_file(slices)}\n")
    excluded.tell(excluded.of(targets))
    show_scores(run)


def show_scores(run: Run) -> None:
    """Those of the published reports, from the smallest of them."""
    totals, html = digests.totals_of((run.root / outputs.AGGREGATE).read_bytes()), run.root / outputs.MERGED_HTML
    show(headline(totals), **totals.scores)
    if reasons_stamp(run.root) and (equivalent := digests.equivalent_of((run.root / outputs.SUMMARY).read_bytes())):
        show(raw_and_adjusted(totals, equivalent), **totals.scores, adjusted_score=totals.adjusted(equivalent))
    show(f"Report: {html}", report=str(html))
