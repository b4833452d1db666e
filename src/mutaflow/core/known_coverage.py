"""Which tests' coverage need not be taken again, because they run nothing that was edited."""

from collections.abc import Sequence

from mutaflow.core.impact import take_snapshot
from mutaflow.core.prediction import Prediction
from mutaflow.core.snapshot import Snapshot
from mutaflow.core.target_model import TargetModel
from mutaflow.languages.protocol import Recalled
from mutaflow.model.mutants import DiscoveredMutant, Discovery, Status


def recalled(target_model: TargetModel, past: Snapshot, mutants: Sequence[DiscoveredMutant]) -> Recalled:
    """`mutants` are today's. Nothing is recalled if a test might reach an edit in a way that only a run would show."""
    prediction = Prediction(target_model, past)
    if prediction.unlisted or not prediction.edited <= _accounted_for(prediction):
        return Recalled()
    coverage = {}
    for record in take_snapshot(target_model, Discovery(tuple(mutants), {}), past).records:
        earlier = prediction.rule.earlier(record.key)
        if earlier and earlier.status is not Status.COMPILE_ERROR:
            coverage[record.mutant.id] = earlier.coverage
        elif (
            record.status is not Status.COMPILE_ERROR
            and target_model.node_called[record.mutant.file, record.identity.declaration] not in prediction.edited
        ):
            return Recalled()
    return Recalled(prediction.rule.unaffected, coverage)


def _accounted_for(prediction: Prediction) -> set[int]:
    """The declarations whose callers we know: the tests' own, and those where mutants recorded each test that came."""
    program, placed = prediction.target_model.program, prediction.placed
    files = {program.nodes[root].file for test in prediction.past.tests.values() for root in program.roots(test)}
    own = {node for node in prediction.edited_tests if program.nodes[node].file in files}
    watched = {node for node, record in placed if record.status not in (Status.COMPILE_ERROR, Status.IGNORED)}
    return (own | watched) - {node for node, record in placed if record.coverage.every_test}
