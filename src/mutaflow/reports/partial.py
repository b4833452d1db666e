"""The reports on a part of the project: those of `changed`, and of `verify PATH...`.

They are labelled partial wherever they show, and kept apart from the whole project's reports.
A partial gate writes findings.json too, so `publish` and `comment` show it as they do any gate.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from mutaflow.core.partial_gate import PartialGate
from mutaflow.model.config import Target
from mutaflow.model.errors import GateFailed
from mutaflow.model.results import SliceResult, survivors
from mutaflow.model.scores import count, headline
from mutaflow.model.text import Line, counted
from mutaflow.reports import findings, html_report, outputs, unheld
from mutaflow.reports.breakdown import table_by_file
from mutaflow.reports.findings import FindingMaker, Findings, GateOutcome
from mutaflow.reports.json_report import encode
from mutaflow.reports.survivors import described, how_to_accept
from mutaflow.system.files import remove
from mutaflow.system.run import Run

_PARTIAL = {"partial": True}


def publish_changed(
    run: Run,
    slices: Sequence[SliceResult],
    since: str,
    targets: Sequence[Target],
) -> list[Line]:
    """Writes the report of `changed` with no gate, and gives its survivors, table and score."""
    covers = f"the lines changed since {since}"
    if not _write_report(run, slices, targets, {"since": since}, covers):
        return [Line(f"Partial run: there are no mutants on {covers}, so there is no score.")]
    return [
        Line(f"\n{_warning(covers)}\n", _PARTIAL),
        *described(survivors(slices), slices),
        *_table_and_score(run, slices, "Changed lines (partial)"),
    ]


def publish_gate(
    run: Run,
    gate: PartialGate,
    targets: Sequence[Target],
    about: Mapping[str, object],
) -> Iterator[Line]:
    """Writes a partial gate's report and findings, and gives its lines.

    After the last line, it raises GateFailed if the gate has failed.
    """
    outputs.withdraw_review(run)
    outputs.write(run, outputs.FINDINGS, findings.render(findings_of(gate)))
    if _write_report(run, gate.results, targets, about, gate.covers):
        yield Line(f"\n{_warning(gate.covers)}\n", _PARTIAL)
        yield from _table_and_score(run, gate.results, "These files (partial)")
    else:
        yield Line(f"Partial run: there are no mutants to judge in {gate.covers}.", _PARTIAL)
    yield from _new_survivors(gate)

    comparison, failures = gate.judged.comparison, gate.judged.failures
    if failures:
        what = f"the partial gate failed: {', and '.join(failures)}"
        raise GateFailed(what, " ".join(failures.values()))
    accepted = f", {len(comparison.kept)} accepted" if gate.has_baseline else ""
    yield Line(f"The partial gate passed: no new survivor in {gate.covers}{accepted}.", _PARTIAL)


def _new_survivors(gate: PartialGate) -> Iterator[Line]:
    slices, once_killed = [*gate.results, *gate.extras], set(map(id, gate.once_killed))
    new, resemblance = gate.judged.comparison.new, gate.judged.comparison.resemblance
    if lost := [result for result in new if id(result) in once_killed]:
        which = "This was" if len(lost) == 1 else "These were"
        why = "killed at the merge base, and a test that ran that code has since changed or gone"
        yield Line(f"\n{counted(len(lost), 'new survivor')}. {which} {why}.\n")
        yield from described(lost, slices, resemblance)
    if others := [result for result in new if id(result) not in once_killed]:
        changes = "this change" if len(others) == 1 else "each of these changes"
        what = f"the tests still pass with {changes} to your code"
        yield Line(f"\n{counted(len(others), 'new survivor')}: {what}.\n")
        yield from described(others, slices, resemblance)
    yield from how_to_accept(new, slices)


def findings_of(gate: PartialGate) -> Findings:
    maker = FindingMaker([*gate.results, *gate.extras], gate.once_killed)
    outcome = GateOutcome(failures=tuple(gate.judged.failures))
    return replace(
        maker.of_run(gate.judged.comparison, outcome, gate.results, gate.extras),
        has_baseline=gate.has_baseline,
        partial=findings.clipped(gate.covers),
        warnings=(*gate.warnings, *unheld.warnings(gate.unheld)),
        only_files=tuple(gate.only_files),
    )


def _write_report(
    run: Run,
    slices: Sequence[SliceResult],
    targets: Sequence[Target],
    about: Mapping[str, object],
    covers: str,
) -> bool:
    """Writes the JSON report, and the page if there is any mutant to show. It says if there is."""
    totals, page = count(slices), run.root / outputs.PARTIAL_HTML
    outputs.write(run, outputs.PARTIAL_JSON, encode(slices, {**_PARTIAL, **about, **totals.scores}))
    if not totals.by_status:
        remove(page)
        return False
    tested = {part.target for part in slices if part.results}
    script = html_report.viewer(run, next(target for target in targets if target.name in tested))
    report = run.root / outputs.PARTIAL_JSON
    html = html_report.render(report, script, headline(totals), totals, _warning(covers))
    outputs.write(run, outputs.PARTIAL_HTML, html)
    return True


def _table_and_score(run: Run, slices: Sequence[SliceResult], label: str) -> list[Line]:
    totals, page = count(slices), run.root / outputs.PARTIAL_HTML
    return [
        Line(f"{table_by_file(slices, label)}\n", _PARTIAL),
        Line(f"Partial result. {headline(totals)}", {**_PARTIAL, **totals.scores}),
        Line(f"Partial report: {page}", {**_PARTIAL, "report": str(page)}),
    ]


def _warning(covers: str) -> str:
    return f"Partial: only the mutants of {covers}. This is not the project's score."
