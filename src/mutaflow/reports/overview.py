"""Writes overview.html and findings.json.

They rest on the baseline and the gate, so the last of `report`, `baseline` and `verify` in a run
writes them. The page itself is in `overview_page.py`, which a run with nothing changed never loads.
"""

from collections.abc import Sequence
from dataclasses import asdict, replace

from mutaflow.core import baseline
from mutaflow.core.baseline import Baseline
from mutaflow.core.gate import Comparison, compare_once
from mutaflow.model.config import Slice
from mutaflow.model.errors import UsageError
from mutaflow.model.results import SliceResult
from mutaflow.model.text import Line
from mutaflow.reports import extras, findings, outputs
from mutaflow.reports.findings import FindingMaker, GateOutcome
from mutaflow.reports.json_report import read_scored
from mutaflow.system.files import digest_of, digest_of_files
from mutaflow.system.run import BASELINE, Run


def refresh(
    run: Run,
    slices: Sequence[Slice],
    gated_extras: Sequence[str],
    gate: GateOutcome | None = None,
    warnings: tuple[str, ...] = (),
) -> list[Line]:
    """Writes the two files, unless they are up to date.

    The slices are no part of their cache key, since writing a slice's report removes them.
    """
    known = findings.load(run.root)
    is_current = known and known.stamp == _cache_key(run, gated_extras, gate, warnings)
    if is_current and (run.root / outputs.OVERVIEW).is_file():
        outputs.mark_current(run, outputs.OVERVIEW, outputs.FINDINGS)
        return _path_of_page(run)
    if not slices:
        return []
    results, extra_results = read_scored(run, slices), extras.read(run, gated_extras)
    accepted = _readable_baseline(run)
    comparison = compare_once(run, accepted or Baseline(), results + extra_results)
    return write(run, results, extra_results, comparison, gate, warnings, has_baseline=accepted is not None)


def write(
    run: Run,
    results: Sequence[SliceResult],
    extra_results: Sequence[SliceResult],
    comparison: Comparison,
    gate: GateOutcome | None,
    warnings: tuple[str, ...] = (),
    has_baseline: bool = True,
) -> list[Line]:
    from mutaflow.reports import overview_page

    maker = FindingMaker([*results, *extra_results])
    found = replace(
        maker.of_run(comparison, gate, results, extra_results),
        stamp=_cache_key(run, [result.target for result in extra_results], gate, warnings),
        warnings=warnings,
        has_baseline=has_baseline,
    )
    outputs.withdraw_review(run)
    outputs.write(run, outputs.OVERVIEW, overview_page.render(run, found, results, maker))
    outputs.write(run, outputs.FINDINGS, findings.render(found))
    return _path_of_page(run)


def _readable_baseline(run: Run) -> Baseline | None:
    """The baseline, or None. It is for `baseline` and `verify` to refuse an unreadable one."""
    try:
        return baseline.load(run.root)
    except UsageError:
        return None


def _cache_key(run: Run, gated_extras: Sequence[str], gate: GateOutcome | None, warnings: Sequence[str]) -> str:
    files = (run.root / path for path in (BASELINE, *map(outputs.extras_path, gated_extras)))
    return digest_of([digest_of_files(files), gate and asdict(gate), warnings])


def _path_of_page(run: Run) -> list[Line]:
    page = run.root / outputs.OVERVIEW
    return [Line(f"Overview: {page}", {"overview": str(page)})]
