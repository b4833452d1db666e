"""`mutate --part K/N`: tests one part's share of each target, and writes the part's file.

The verdicts come through the ledger and the guards, as in any run. The file is written at the start
and after each target, so the merge can tell a part that stopped early from one that is missing.
"""

import threading
import uuid
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field

from mutaflow.ci.parts import merging, part, plan
from mutaflow.ci.parts.flags import PartNumber
from mutaflow.ci.parts.part import Part, PartLabel, Share
from mutaflow.ci.parts.split import Split, split
from mutaflow.core import canaries
from mutaflow.core.scope import Scope
from mutaflow.core.time_budget import OutOfTime
from mutaflow.core.verdicts import TargetVerdicts, turn_on, verdicts_of
from mutaflow.model.config import Target
from mutaflow.model.events import PartFinished
from mutaflow.model.mutants import TESTED
from mutaflow.reports import outputs
from mutaflow.system.files import digest_of
from mutaflow.system.run import Run, until_refresh


@dataclass
class RunningPart:
    run: Run
    label: PartLabel
    splits: Mapping[str, Split]
    """The split of each target that this part has a share of."""
    _shares: dict[str, Share] = field(default_factory=dict)
    _saving: threading.Lock = field(default_factory=threading.Lock)

    def mutate(self, target: Target) -> None:
        """Tests this part's share of a target. The first of its slices to ask does all the work."""
        with turn_on(self.run, target):
            share = self._shares.get(target.name)
            if target.name not in self.splits or (share and share.is_finished):
                return
            verdicts = verdicts_of(self.run, target)
            scope = self._scope(verdicts)
            try:
                verdicts.result(target.name, scope)
            except OutOfTime:
                self._add_share(verdicts, scope)
                raise
            self._add_share(verdicts, scope)

    def save(self) -> None:
        so_far, number = Part(self.label, self._shares), self.label.number
        part.write(self.run.root, so_far)
        if so_far.is_finished:
            path = part.path_of(self.run.root, number)
            self.run.emit(PartFinished(str(number), path, bool(self.splits)))

    def _scope(self, verdicts: TargetVerdicts) -> Scope:
        files = frozenset(verdicts.target_model.layout.sources)
        target_split = self.splits[verdicts.target_model.target.name]
        if len(target_split.portions) == 1:
            return Scope(files)
        own = self.label.number.own
        return Scope(files, choose=lambda snapshot: target_split.keys_of(own, snapshot.records))

    def _add_share(self, verdicts: TargetVerdicts, scope: Scope) -> None:
        if not verdicts.snapshot:
            return
        records = verdicts.snapshot.records
        own = list(filter(scope.among(verdicts.snapshot).wants, records))
        tested = [record for record in own if record.status in TESTED]
        share = Share(
            snapshot=verdicts.snapshot,
            own=frozenset(record.key for record in own),
            tested=frozenset(record.key for record in tested if verdicts.was_reached_now(record)),
            smoke_passed=canaries.has_passed(self.run, verdicts.target_model),
        )
        with self._saving:
            self._shares[verdicts.target_model.target.name] = share
            self.save()


@until_refresh
def running_part(run: Run, targets: tuple[Target, ...], number: PartNumber) -> RunningPart:
    """The part that this run is. The first call works out its share, and writes its file."""
    works = plan.works_to_share(run, targets)
    splits = {
        target_split.work.target: target_split
        for target_split in split(works, number.of)
        if number.own in target_split.portions
    }
    label = PartLabel(
        number=number,
        split=digest_of([number.of, [asdict(work) for work in works]]),
        attempt=uuid.uuid4().hex,
        inputs=part.inputs_of(run, targets),
        due=tuple(splits),
        needed=tuple(run.tree.needed_places),
    )
    started = RunningPart(run, label, splits)
    started.save()
    return started


@until_refresh
def remove_old_outputs(run: Run, number: PartNumber) -> None:
    """Deletes the reports and parts that could pass for this run's. The other parts of N stay."""
    outputs.discard(run)
    merging.drop_statistics(run)
    others = [PartNumber(own, number.of) for own in range(1, number.of + 1) if own != number.own]
    kept = {part.path_of(run.root, other) for other in others}
    for path in set((run.root / part.FOLDER).glob(part.PATTERN)) - kept:
        path.unlink()
