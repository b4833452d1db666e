"""The report of `changed`, which is labelled partial wherever it shows, and kept apart from the whole ones."""

from collections.abc import Sequence

from mutaflow.model.config import Target
from mutaflow.model.results import SliceResult, survivors
from mutaflow.model.scores import count, headline
from mutaflow.model.text import Line
from mutaflow.reports import outputs, page
from mutaflow.reports.encoding import encode
from mutaflow.reports.survivors import described
from mutaflow.reports.table import by_file
from mutaflow.system.files import remove
from mutaflow.system.run import Run


def publish(run: Run, slices: Sequence[SliceResult], since: str, targets: Sequence[Target]) -> list[Line]:
    """`targets` holds those of the slices: one of them lends its engine's viewer."""
    totals, html = count(slices), run.root / outputs.PARTIAL_HTML
    outputs.write(run, outputs.PARTIAL_JSON, encode(slices, {"partial": True, "since": since, **totals.scores}))
    if not totals.by_status:
        remove(html)
        return [Line(f"Partial run: there are no mutants on the lines changed since {since}, so there is no score.")]
    warning = f"Partial: only mutants on lines changed since {since}. This is not the project's score."
    used = {each.target for each in slices if each.results}
    script = page.viewer(run, next(target for target in targets if target.name in used))
    outputs.write(
        run, outputs.PARTIAL_HTML, page.page(run.root / outputs.PARTIAL_JSON, script, headline(totals), warning)
    )
    partial = {"partial": True}
    return [
        Line(f"\n{warning}\n", partial),
        *described(survivors(slices), slices),
        Line(f"{by_file(slices, 'Changed lines (partial)')}\n", partial),
        Line(f"Partial result. {headline(totals)}", {**partial, **totals.scores}),
        Line(f"Partial report: {html}", {**partial, "report": str(html)}),
    ]
