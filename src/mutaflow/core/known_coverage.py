"""Coverage reuse: which tests a dry run may leave out, because they run nothing that was edited."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from mutaflow.core.affected_tests import edited_tests
from mutaflow.core.changes import Changes
from mutaflow.core.listing import take_snapshot
from mutaflow.core.snapshot import Snapshot
from mutaflow.core.target_model import TargetModel
from mutaflow.languages.protocol import KnownCoverage, Recorder
from mutaflow.languages.runner import OUTSIDE_TESTS
from mutaflow.model.footprints import Footprint, Units
from mutaflow.model.mutants import DiscoveredMutant, Discovery, Status


@dataclass(frozen=True)
class KeptDryRun:
    """What is known of the current dry run from the previous one."""

    known: KnownCoverage = field(default_factory=KnownCoverage)
    clean: dict[str, Footprint] = field(default_factory=dict)
    """The footprints of the known tests and of their set-up, in the current numbers."""

    def completed(self, discovery: Discovery) -> Discovery:
        """The discovery, with the footprints of the tests that its dry run left out."""
        if self.known.tests.intersection(discovery.tests) <= discovery.clean.keys():
            return discovery
        outside = self.clean[OUTSIDE_TESTS] | discovery.clean.get(OUTSIDE_TESTS, Footprint())
        return replace(discovery, clean={**self.clean, **discovery.clean, OUTSIDE_TESTS: outside})


def kept_dry_run(
    model: TargetModel,
    previous: Snapshot,
    mutants: Sequence[DiscoveredMutant],
    recorder: Recorder,
) -> KeptDryRun:
    """Nothing is kept if a test might reach an edit in a way that only a run would show."""
    before, state = previous.recording, model.state
    if not before or _has_additions(before.units, recorder.units):
        return KeptDryRun()  # any test may come to run an addition
    if (previous.state.sources, previous.state.build_inputs) != (state.sources, state.build_inputs):
        return KeptDryRun()
    changes = Changes(before.units, recorder.units, model.reads.stale(previous.reads, recorder))
    outside = before.clean.get(OUTSIDE_TESTS, Footprint())
    if not changes.spare(before.shared | outside):
        return KeptDryRun()

    earlier = {(record.mutant.file, record.site): record for record in previous.records}
    coverage = {}
    for record in take_snapshot(model, Discovery(tuple(mutants), {}), previous=previous).records:
        if same := earlier.pop((record.mutant.file, record.site), None):
            if same.status is Status.COMPILE_ERROR and record.status is not Status.COMPILE_ERROR:
                return KeptDryRun()  # any test may run it, and none was watched for that
            coverage[record.mutant.id] = same.coverage
    if any(record.coverage.every_test for record in earlier.values()):
        return KeptDryRun()  # edited code ran once for all, so its result reaches tests unseen

    tests = previous.tests.keys() - edited_tests(previous.tests, before, changes)
    names = before.clean.keys() & {*tests, *(previous.tests[key].group for key in tests)}
    clean = {name: changes.renumbered(before.clean[name]) for name in names}
    clean[OUTSIDE_TESTS] = changes.renumbered(outside)
    return KeptDryRun(KnownCoverage(frozenset(tests), coverage), clean)


def _has_additions(before: Units, now: Units) -> bool:
    """Whether a unit is new or has a new member. So a scan may find old code that has got an interface."""
    return any(name not in before or not {*unit.members} <= {*before[name].members} for name, unit in now.items())
