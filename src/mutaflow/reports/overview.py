"""overview.html and findings.json. They rest on the baseline and the gate, so the last stage of a run writes them."""

from collections.abc import Sequence
from dataclasses import asdict

from mutaflow.core.baseline import Baseline, load
from mutaflow.core.gate import Comparison, compare_once
from mutaflow.model.config import Slice
from mutaflow.model.errors import UsageError
from mutaflow.model.results import SliceResult
from mutaflow.model.scores import count
from mutaflow.model.text import Line
from mutaflow.reports import extras, findings, outputs
from mutaflow.reports.findings import Findings, GateOutcome
from mutaflow.reports.json_report import read_scored
from mutaflow.system.files import digest_of, digest_of_files
from mutaflow.system.run import BASELINE, Run

MAX_FINDINGS = 1000


def refresh(run: Run, slices: Sequence[Slice], extras_of: Sequence[str], gate: GateOutcome | None = None) -> list[Line]:
    """Leaves them alone if they hold: they are removed whenever a slice's report is written."""
    known = findings.load(run.root)
    if known and known.stamp == _stamp(run, extras_of, gate) and (run.root / outputs.OVERVIEW).is_file():
        outputs.mark_current(run, outputs.OVERVIEW, outputs.FINDINGS)
        return _path_of_page(run)
    if not slices:
        return []
    results, more, baseline = read_scored(run, slices), extras.read(run, extras_of), _usable_baseline(run)
    comparison = compare_once(run, baseline or Baseline(), results + more)
    return write(run, results, more, comparison, gate, baseline is not None)


def write(
    run: Run,
    results: Sequence[SliceResult],
    extra_results: Sequence[SliceResult],
    comparison: Comparison,
    gate: GateOutcome | None,
    has_baseline: bool = True,
) -> list[Line]:
    from mutaflow.reports.findings import FindingMaker, ranked
    from mutaflow.reports.overview_page import render

    survivors = FindingMaker([*results, *extra_results])
    found = Findings(
        version=findings.VERSION,
        stamp=_stamp(run, [each.target for each in extra_results], gate),
        totals=dict(count(results).by_status),
        extras=dict(count(extra_results).by_status),
        gate=gate,
        has_baseline=has_baseline,
        new=tuple(map(survivors.finding, ranked(comparison.new)[:MAX_FINDINGS])),
        new_ids=tuple(map(survivors.id_of, comparison.new)),
        accepted_ids=tuple(survivors.id_of(result) for _, result in comparison.kept),
        killed=len(comparison.killed),
    )
    outputs.withdraw_review(run)
    outputs.write(run, outputs.OVERVIEW, render(run, found, results, survivors))
    outputs.write(run, outputs.FINDINGS, findings.render(found))
    return _path_of_page(run)


def _usable_baseline(run: Run) -> Baseline | None:
    """Refusing one that cannot be read is for `baseline` and `verify`."""
    try:
        return load(run.root)
    except UsageError:
        return None


def _stamp(run: Run, extras_of: Sequence[str], gate: GateOutcome | None) -> str:
    files = (run.root / path for path in (BASELINE, *map(outputs.extras_path, extras_of)))
    return digest_of([digest_of_files(files), gate and asdict(gate)])


def _path_of_page(run: Run) -> list[Line]:
    return [Line(f"Overview: {run.root / outputs.OVERVIEW}", {"overview": str(run.root / outputs.OVERVIEW)})]
