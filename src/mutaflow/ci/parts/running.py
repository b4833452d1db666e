"""Running one part: its share of each target goes through the ledger and the guards, and then into its file."""

import threading
import uuid
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import partial

from mutaflow.ci.parts import merging, part, plan
from mutaflow.ci.parts.flags import PartNumber
from mutaflow.ci.parts.part import Part, PartLabel, Share
from mutaflow.ci.parts.split import Split, split
from mutaflow.core import canaries
from mutaflow.core.scope import Scope
from mutaflow.core.target_model import TargetModel
from mutaflow.core.verdicts import OutOfTime, TargetVerdicts, turn_on, verdicts_of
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
    """Of the targets that it has a share of."""
    _shares: dict[str, Share] = field(default_factory=dict)
    _saving: threading.Lock = field(default_factory=threading.Lock)

    def mutate(self, target: Target) -> None:
        """The first of a target's slices does the work of all."""
        with turn_on(self.run, target):
            share = self._shares.get(target.name)
            if target.name in self.splits and (not share or share.lacking):
                self._mutate(verdicts_of(self.run, target))

    def save(self) -> None:
        done, number = Part(self.label, self._shares), self.label.number
        part.write(self.run.root, done)
        if done.is_finished:
            self.run.emit(PartFinished(str(number), part.path_of(self.run.root, number), bool(self.splits)))

    def _mutate(self, verdicts: TargetVerdicts) -> None:
        name = verdicts.target_model.target.name
        scope = _scope(verdicts.target_model, self.splits[name], self.label.number.own)
        try:
            verdicts.result(name, scope)
        except OutOfTime:
            self._add(verdicts, scope)
            raise
        self._add(verdicts, scope)

    def _add(self, verdicts: TargetVerdicts, scope: Scope) -> None:
        if not verdicts.snapshot:
            return
        records, target_model = verdicts.snapshot.records, verdicts.target_model
        own = list(filter(scope.among(records).wants, records))
        tested = frozenset(each.key for each in own if each.status in TESTED and verdicts.was_reached_now(each))
        share = Share(
            verdicts.snapshot, frozenset(each.key for each in own), tested, canaries.has_passed(self.run, target_model)
        )
        with self._saving:
            self._shares[target_model.target.name] = share
            self.save()


@until_refresh
def running_part(run: Run, targets: tuple[Target, ...], number: PartNumber) -> RunningPart:
    works = plan.works_to_share(run, targets)
    splits = {each.work.target: each for each in split(works, number.of) if number.own in each.portions}
    shared = digest_of([number.of, [asdict(work) for work in works]])
    inputs, needed = part.inputs_of(run, targets), tuple(run.tree.needed_places)
    label = PartLabel(number, shared, uuid.uuid4().hex, inputs, tuple(splits), needed)
    started = RunningPart(run, label, splits)
    started.save()
    return started


@until_refresh
def remove_old_outputs(run: Run, number: PartNumber) -> None:
    """No older report may pass for this part's result, and no older part for this one or its fellows."""
    outputs.discard(run)
    merging.drop_statistics(run)
    fellows = {
        part.path_of(run.root, PartNumber(own, number.of)) for own in range(1, number.of + 1) if own != number.own
    }
    for path in set((run.root / part.FOLDER).glob(part.PATTERN)) - fellows:
        path.unlink()


def _scope(target_model: TargetModel, shared: Split, own: int) -> Scope:
    files = frozenset(target_model.layout.sources)
    if len(shared.portions) == 1:
        return Scope(files)
    return Scope(files, choose=partial(shared.keys_of, own))
