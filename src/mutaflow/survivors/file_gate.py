"""The gate of `verify PATH...`, which tests and judges some files alone."""

from collections.abc import Mapping, Sequence

from mutaflow.core import baseline, canaries
from mutaflow.core.partial_gate import PartialGate, judge
from mutaflow.core.target_model import model_of
from mutaflow.extras.options import ExtrasOptions
from mutaflow.languages import engine_for
from mutaflow.model.config import Target
from mutaflow.survivors.work_list import MutantSet, paths_named
from mutaflow.system.run import Run


def gate_files(
    run: Run,
    targets: Sequence[Target],
    extras: Mapping[str, ExtrasOptions],
    paths: Sequence[str],
    *,
    smoke_first: bool,
) -> PartialGate:
    """`extras` has the options of each target whose extras are gated. No model is asked for more."""
    accepted = baseline.require(run.root)
    sources = {target: engine_for(target.engine).layout(run, target).sources for target in targets}
    files = paths_named(run.tree, paths, {file for own in sources.values() for file in own})

    tested, extra_results = {}, []
    for target in targets:
        if not (own := files.intersection(sources[target])):
            continue
        if smoke_first:
            code = model_of(run, target).program.files
            canaries.before_a_run(run, target, sum(len(code[file].starts) for file in own))
        tested[target] = MutantSet(run, target).result(own)
        if options := extras.get(target.name):
            extra_results.append(MutantSet(run, target, options).result(own))
    results, judged = list(tested.values()), judge(run, accepted, tested, extra_results)
    covers = ", ".join(paths)
    return PartialGate(covers, results, extra_results, judged, has_baseline=True, only_files=sorted(files))
