"""The rounds of one tier: ask for tests, prove them, feed the failures back."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import islice

from mutaflow.core.baseline import load_both_sides
from mutaflow.improve import questions, saved_state
from mutaflow.improve.levels import TargetAtLevel
from mutaflow.improve.measurement import Measurement
from mutaflow.improve.options import ImproveOptions
from mutaflow.improve.proof import Proof, run_with
from mutaflow.improve.protocol import Candidate, ProposedTest, Rejection
from mutaflow.improve.saved_state import AcceptedTests, FileProgress, SavedTest
from mutaflow.improve.test_files import TestFiles
from mutaflow.improve.validation import admitted
from mutaflow.llm.asking import Asker
from mutaflow.model.events import NewTestKept, Phase, PhaseBegan, RoundBegan, Warned
from mutaflow.survivors.work_list import WorkItem
from mutaflow.system import cancellation, lock
from mutaflow.system.files import digest_of

_FILES_A_ROUND = 8


class Rounds:
    def __init__(
        self,
        tier: TargetAtLevel,
        first: Measurement,
        files: frozenset[str],
        harvest: AcceptedTests,
        asker: Asker,
        options: ImproveOptions,
    ) -> None:
        """`first` is of the user's own tree. `files` are those that it may ask about."""
        self.tier, self.files, self.first, self.now = tier, files, first, first
        self.progress = harvest.memory.progress.setdefault(tier.name, {})
        self.unanswered: dict[str, str] = {}
        """The files for which the provider failed, and how."""
        self._harvest, self._asker, self._options = harvest, asker, options
        self._shelf = TestFiles(first, harvest.test_files)
        baseline = load_both_sides(harvest.run.root)
        self._baseline = baseline and baseline.without({each.file for each in baseline.entries} - tier.files)
        self._state = first.target_model.state.key
        self._own: list[Candidate] = []

    @property
    def survivors(self) -> Mapping[str, Sequence[WorkItem]]:
        """By file, less those that the user has accepted with a reason."""
        return self.now.work(self._baseline)

    def resume(self) -> None:
        """Proves again, at no model's cost, what an earlier run left and the user's tree does not have yet."""
        saved = self._harvest.memory.tests.get(self.tier.name, [])
        self._shelf.open(each.proposal.file for each in saved if not self._shelf.fault_of(each.proposal.file))
        present = {(path, name) for path, file in self._shelf.opened.items() for name in file.host.names}
        saved = [each for each in saved if (each.proposal.file, each.name) not in present]
        if self._harvest.tests:
            self.now = self.tier.view(run_with(self._harvest.run, self._harvest.tests))
        if saved:
            self._harvest.run.emit(PhaseBegan(Phase.RESUMING_NEW_TESTS, self.tier.name, count=len(saved)))
        self._prove([each.proposal for each in saved], steady=all(each.steady_in == self._state for each in saved))
        self._harvest.publish()

    def work(self, spent: Mapping[str, FileProgress]) -> None:
        """`spent` is from the files' earlier tier, whose rounds count here too."""
        for file in self.files.intersection(self.survivors):
            known = self.progress.get(file, FileProgress())
            if self._options.retry or {*self._stamps(file)}.isdisjoint(known.stamps):
                known = FileProgress(rounds=spent.get(file, FileProgress()).rounds, feedback=known.feedback)
            self.progress[file] = replace(known, stamps=self._stamps(file))
        while (batch := dict(islice(self._due().items(), _FILES_A_ROUND))) and not self._asker.spending.stopped:
            self._round(batch)

    def _due(self) -> dict[str, list[WorkItem]]:
        """The mutants to ask about next."""
        wanted = {
            file: self.progress.get(file, FileProgress()).wanted(survivors, self.tier.comes_first, self._options)
            for file, survivors in self.survivors.items()
            if file in self.files and file not in self.unanswered
        }
        return {file: items for file, items in wanted.items() if items}

    def exhausted(self) -> frozenset[str]:
        """The files that still have survivors, and have gained all that they will in this tier."""
        return self.files.intersection(self.survivors).difference(self.unanswered, self._due())

    def settle(self) -> None:
        """Takes the verdicts with every tier's tests, which is what the user's tree will give once they are in it."""
        self.now = self.tier.view(run_with(self._harvest.run, self._harvest.tests))
        for file, known in self.progress.items():
            if file in self.files and self._stamps(file)[0] in known.stamps:
                self.progress[file] = replace(known, stamps=self._stamps(file))

    def _stamps(self, file: str) -> tuple[str, str]:
        """The user's tree is as it was, or all that the file depends on is. Another model deserves another try."""
        model = [self._options.llm.provider, self._options.llm.model]
        return digest_of([model, self._state]), digest_of([model, self.now.stamp(file)])

    def _round(self, batch: Mapping[str, Sequence[WorkItem]]) -> None:
        with ThreadPoolExecutor(self._options.llm.parallel) as pool:
            answers = dict(zip(batch, pool.map(cancellation.inheriting(self._ask), batch, batch.values()), strict=True))
        before = self.now
        rejections = self._prove([each for found in answers.values() for each in found or ()])
        killed = {id_ for each in self._own for id_ in self._harvest.kills[each]}
        gains = {each.result.mutant.file for id_, each in before.living.items() if id_ in killed}
        for file in (file for file, found in answers.items() if found is not None):
            basic, patience = self.tier.comes_first(batch[file][0]), self._options.patience
            done = self.progress[file].after(batch[file], basic=basic, gained=file in gains, patience=patience)
            self.progress[file] = replace(done, feedback=tuple(it for it in rejections if it.proposal.subject == file))
        self._harvest.publish()

    def _ask(self, file: str, items: Sequence[WorkItem]) -> list[ProposedTest] | None:
        """None if there was no answer, which says nothing about the file."""
        known = self.progress[file]
        self._harvest.run.emit(RoundBegan(file, known.rounds + 1, len(items)))
        answer = self._asker.ask(questions.question(self.now, file, items, known.feedback))
        if answer is None:
            return None
        if answer.value is None:
            self._harvest.run.emit(Warned(f"{file}: {answer.failure}"))
            if answer.reached:
                return []
            self.unanswered[file] = answer.failure
            return None
        proposals, equivalent = questions.read(answer.value, file, items)
        with lock.for_threads(self._harvest.run.root / saved_state.FILE):
            self.progress[file] = replace(known, equivalent={**known.equivalent, **equivalent})
            self._harvest.memory.tests[self.tier.name] += [SavedTest(each, "") for each in proposals]
            self._harvest.save()
        return proposals

    def _prove(self, proposals: Sequence[ProposedTest], *, steady: bool = False) -> list[Rejection]:
        harvest = self._harvest
        screened = list(admitted(self._shelf, proposals, harvest.tests))
        refused = [each for each in screened if isinstance(each, Rejection)]
        harvest.reject(refused)
        proof = Proof(harvest.run, self.tier, harvest.tests, self.now, self._options.clean_runs)
        proven, self.now = proof.proven([each for each in screened if isinstance(each, Candidate)], steady=steady)
        harvest.reject(proof.rejections)
        for each in proven:
            harvest.kills[each] = proof.kills[each]
            harvest.run.emit(NewTestKept(each.name, each.file.path, len(proof.kills[each])))
        self._own += proven
        harvest.memory.tests[self.tier.name] = [SavedTest(each.proposal, each.name, self._state) for each in self._own]
        return [*refused, *proof.rejections]
