"""Coverage reuse: which tests a dry run may leave out, because they run nothing that was edited."""

from collections.abc import Sequence

from mutaflow.core.impact import node_of, take_snapshot
from mutaflow.core.prediction import Prediction
from mutaflow.core.snapshot import Snapshot
from mutaflow.core.target_model import TargetModel
from mutaflow.languages.protocol import KnownCoverage
from mutaflow.model.mutants import DiscoveredMutant, Discovery, Status

_NEVER_RUN = (Status.COMPILE_ERROR, Status.IGNORED)


def known_coverage(
    model: TargetModel,
    previous: Snapshot,
    mutants: Sequence[DiscoveredMutant],
) -> KnownCoverage:
    """The previous coverage of the current mutants.

    Nothing is known if a test might reach an edit in a way that only a run would show.
    """
    prediction = Prediction(model, previous)
    if prediction.unlisted:
        return KnownCoverage()
    if not prediction.edited <= _with_known_callers(prediction):
        return KnownCoverage()

    coverage = {}
    for record in take_snapshot(model, Discovery(tuple(mutants), {}), previous).records:
        earlier = prediction.rule.earlier(record.key)
        is_in_edited_code = node_of(model, record) in prediction.edited
        if earlier and earlier.status is not Status.COMPILE_ERROR:
            coverage[record.mutant.id] = earlier.coverage
        elif record.status is not Status.COMPILE_ERROR and not is_in_edited_code:
            return KnownCoverage()  # any test may run it, and none was watched for that
    return KnownCoverage(prediction.rule.unaffected, coverage)


def _with_known_callers(prediction: Prediction) -> set[int]:
    """The tests' own declarations, and those in which a mutant recorded each test that came."""
    program, placed = prediction.target_model.program, prediction.placed
    roots = (root for test in prediction.previous.tests.values() for root in program.roots(test))
    test_files = {program.nodes[root].file for root in roots}
    of_tests = {node for node in prediction.edited_tests if program.nodes[node].file in test_files}
    watched = {node for node, record in placed if record.status not in _NEVER_RUN}
    run_for_all = {node for node, record in placed if record.coverage.every_test}
    return (of_tests | watched) - run_for_all
