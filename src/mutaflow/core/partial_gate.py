"""What the gates on a part of the project share: that of `changed --gate`, and of `verify PATH...`.

A partial gate fails on a new survivor alone. It has no `min_score`, as its score is no project's.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from mutaflow.core.baseline import Baseline
from mutaflow.core.gate import GateResult, compare
from mutaflow.core.target_model import model_of
from mutaflow.core.verdicts import verdicts_of
from mutaflow.languages import engine_for
from mutaflow.model.config import Target
from mutaflow.model.mutants import Status, Verdict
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
    unheld: Sequence[str] = ()
    """The source files that no target holds. A gate on changes has only those that have changed."""


def targets_touched_by(run: Run, targets: Sequence[Target], paths: frozenset[str]) -> list[Target]:
    """The targets to which one of these files may matter."""
    return [target for target in targets if paths and _is_touched(run, target, paths)]


@until_refresh
def _is_touched(run: Run, target: Target, paths: frozenset[str]) -> bool:
    is_named = globs.matching(paths, target.inputs)
    return bool(is_named) or engine_for(target.engine).may_depend_on(run, target, paths)


def judge(
    run: Run,
    baseline: Baseline | None,
    tested: Mapping[Target, SliceResult],
    extras: Sequence[SliceResult] = (),
) -> GateResult:
    """Judges the survivors among some mutants of these targets. With no baseline, each is new.

    The targets' other mutants take part in the matching. So an entry follows its code out of a file
    that was not tested, and excuses no copy of code that is still there.
    """
    results = list(tested.values())
    accepted, around = Baseline(), results
    if baseline:
        around = [with_all_mutants(run, target, result) for target, result in tested.items()]
        seen = {file for target in tested for file in model_of(run, target).layout.sources}
        accepted = baseline.without(set(run.tree.files) - seen)
    comparison = compare(accepted, [*around, *extras])
    judged = {id(result) for part in (*results, *extras) for result in part.results}
    own = replace(
        comparison,
        new=[result for result in comparison.new if id(result) in judged],
        kept=[pair for pair in comparison.kept if id(pair[1]) in judged],
        unscored=[],
        gone=[],
    )
    return GateResult(own, count(results), min_score=0)


def with_all_mutants(run: Run, target: Target, result: SliceResult) -> SliceResult:
    """The result with all other known mutants of its target. An untested one passes for a survivor."""
    verdicts = verdicts_of(run, target)
    results = {(own.mutant.file, own.identity.id): own for own in result.results}
    for record in verdicts.snapshot.records if verdicts.snapshot else ():
        verdict = record.verdict or Verdict(Status.SURVIVED)
        results.setdefault(record.key, Result(record.mutant, record.identity, record.coverage, verdict))
    sources = {file: verdicts.target_model.text(file).value for file in {file for file, _ in results}}
    return replace(result, results=tuple(results.values()), sources=sources)
