"""What the gates on a part of the project share: that of `changed --gate`, and of `verify PATH...`.

A partial gate fails on a new survivor alone. It has no `min_score`, as its score is no project's.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from mutaflow.core.baseline import Baseline
from mutaflow.core.gate import GateResult, compare
from mutaflow.languages import engine_for
from mutaflow.model.config import Target
from mutaflow.model.results import Result, SliceResult
from mutaflow.model.scores import count
from mutaflow.system import globs
from mutaflow.system.run import Run, until_refresh


@dataclass(frozen=True)
class PartialGate:
    """A partial gate's verdict, with the results that it judged."""

    covers: str
    """What was tested, in words that can follow "only"."""
    results: Sequence[SliceResult]
    extras: Sequence[SliceResult]
    judged: GateResult
    has_baseline: bool
    once_killed: Sequence[Result] = ()
    """The survivors that a changed or deleted test killed at the merge base."""
    warnings: Sequence[str] = ()
    """What it could not look at."""
    only_files: Sequence[str] = ()
    """The files to which it was narrowed, if it is a gate on files."""


def targets_touched_by(run: Run, targets: Sequence[Target], paths: frozenset[str]) -> list[Target]:
    """The targets to which one of these files may matter."""
    return [target for target in targets if paths and _is_touched(run, target, paths)]


@until_refresh
def _is_touched(run: Run, target: Target, paths: frozenset[str]) -> bool:
    is_named = globs.matching(paths, target.inputs)
    return bool(is_named) or engine_for(target.engine).may_depend_on(run, target, paths)


def judge(
    baseline: Baseline | None,
    files: Collection[str],
    results: Sequence[SliceResult],
    extras: Sequence[SliceResult] = (),
    around: Sequence[SliceResult] | None = None,
) -> GateResult:
    """Judges the survivors of some files. With no baseline, each of them is new.

    If `results` hold only some mutants of those files, `around` must hold them all. An entry that
    could not find its own mutant might excuse a copy of it.
    """
    accepted = baseline.without(baseline.existing.difference(files)) if baseline else Baseline()
    comparison = compare(accepted, [*(results if around is None else around), *extras])
    judged = {id(result) for part in (*results, *extras) for result in part.results}
    own = replace(
        comparison,
        new=[result for result in comparison.new if id(result) in judged],
        kept=[pair for pair in comparison.kept if id(pair[1]) in judged],
        unscored=[],
        gone=[],
    )
    return GateResult(own, count(results), min_score=0)
