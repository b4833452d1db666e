"""The rounds for one target at one mutation level: ask for tests, prove them, feed failures back.

A round takes up to eight source files. The work on a file ends when it has no survivor, when its
rounds are used up, or when a round kills nothing. It starts again only if something that the file
depends on changes.
"""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from mutaflow.core.baseline import load_both_sides
from mutaflow.improve import questions, saved_state
from mutaflow.improve.levels import TargetAtLevel
from mutaflow.improve.measurement import Measurement
from mutaflow.improve.options import ImproveOptions
from mutaflow.improve.proof import Proof, run_with
from mutaflow.improve.protocol import Candidate, ProposedTest, Rejection
from mutaflow.improve.saved_state import AcceptedTests, FileProgress, SavedTest
from mutaflow.improve.test_files import TestFiles
from mutaflow.improve.validation import validate
from mutaflow.llm.asking import Asker
from mutaflow.model.events import NewTestKept, Phase, PhaseBegan, RoundBegan, Warned
from mutaflow.survivors.work_list import WorkItem
from mutaflow.system import cancellation, lock
from mutaflow.system.files import digest_of

_FILES_A_ROUND = 8


class _ProgressKeys(NamedTuple):
    """The cache keys of a file's progress. Both name the model, as another deserves another try."""

    of_the_tree: str
    """This one holds while the user's tree is as it was."""
    of_the_file: str
    """This one holds while all that the file depends on is, with the accepted tests in place."""


class Rounds:
    def __init__(
        self,
        at_level: TargetAtLevel,
        initial: Measurement,
        files: frozenset[str],
        accepted: AcceptedTests,
        asker: Asker,
        options: ImproveOptions,
    ) -> None:
        self.at_level = at_level
        self.files = files
        """The source files that it may ask about."""
        self.initial = initial
        """The verdicts in the user's own tree."""
        self.current = initial
        """The verdicts with the accepted tests."""
        self.progress = accepted.state.progress.setdefault(at_level.name, {})
        self.unanswered: dict[str, str] = {}
        """The files for which the provider failed, each with its error."""

        self._run = accepted.run
        self._accepted = accepted
        self._asker = asker
        self._options = options
        self._test_files = TestFiles(initial.target_model, initial.test_files, accepted.test_files)
        self._state_key = initial.target_model.state.key
        self._own_tests: list[Candidate] = []
        """The accepted tests that these rounds proved."""

        baseline = load_both_sides(self._run.root)
        if baseline:
            baseline = baseline.without({entry.file for entry in baseline.entries} - at_level.files)
        self._baseline = baseline

    @property
    def survivors(self) -> Mapping[str, Sequence[WorkItem]]:
        """The survivors by file, less those that the user has accepted with a reason."""
        return self.current.survivors_by_file(self._baseline)

    def resume(self) -> None:
        """Proves again the saved tests that the user's tree still lacks. It asks no model."""
        saved = self._saved_tests_to_prove()
        if self._accepted.tests:
            self._measure_with_accepted_tests()
        if saved:
            began = PhaseBegan(Phase.RESUMING_NEW_TESTS, self.at_level.name, count=len(saved))
            self._run.emit(began)
        have_passed = all(test.passed_in == self._state_key for test in saved)
        self._prove([test.proposal for test in saved], skip_clean_runs=have_passed)
        self._accepted.save_with_patch()

    def perform(self, earlier_level: Mapping[str, FileProgress]) -> None:
        """Runs rounds until no file is due or the budget is spent.

        The rounds that a file has had at an earlier level count towards its limit here.
        """
        for file in self.files.intersection(self.survivors):
            progress, keys = self.progress.get(file, FileProgress()), self._keys(file)
            if self._options.retry or set(keys).isdisjoint(progress.cache_keys):
                rounds = earlier_level.get(file, FileProgress()).rounds
                progress = FileProgress(rounds=rounds, feedback=progress.feedback)
            self.progress[file] = replace(progress, cache_keys=tuple(keys))

        while not self._asker.spending.stopped and (due := self._due()):
            self._round(dict(islice(due.items(), _FILES_A_ROUND)))

    def exhausted(self) -> frozenset[str]:
        """The files that still have survivors, and will not be asked about again at this level."""
        return self.files.intersection(self.survivors).difference(self.unanswered, self._due())

    def finish(self) -> None:
        """Takes the verdicts with every target's new tests, as the patched tree will give them."""
        self._measure_with_accepted_tests()
        for file, progress in self.progress.items():
            if file in self.files and (keys := self._keys(file)).of_the_tree in progress.cache_keys:
                self.progress[file] = replace(progress, cache_keys=tuple(keys))

    def _round(self, shown: Mapping[str, Sequence[WorkItem]]) -> None:
        """Asks about each file's survivors side by side, and proves all the answers together."""
        with ThreadPoolExecutor(self._options.llm.parallel) as threads:
            results = threads.map(cancellation.inheriting(self._ask), shown, shown.values())
            answers = dict(zip(shown, results, strict=True))
        answered = {file: tests for file, tests in answers.items() if tests is not None}

        living = self.current.living
        rejections = self._prove([test for proposals in answered.values() for test in proposals])
        killed = {mutant for test in self._own_tests for mutant in self._accepted.kills[test]}
        improved_files = {living[mutant].file for mutant in killed if mutant in living}

        for file in answered:
            progress = self.progress[file].after_round(
                shown[file],
                were_basic=self.at_level.comes_first(shown[file][0]),
                killed_any=file in improved_files,
                patience=self._options.patience,
            )
            feedback = tuple(test for test in rejections if test.proposal.subject == file)
            self.progress[file] = replace(progress, feedback=feedback)
        self._accepted.save_with_patch()

    def _ask(self, file: str, items: Sequence[WorkItem]) -> list[ProposedTest] | None:
        """The model's tests for a file. It is None if no answer came, which counts as no round."""
        progress = self.progress[file]
        self._run.emit(RoundBegan(file, progress.rounds + 1, len(items)))
        answer = self._asker.ask(questions.question(self.current, file, items, progress.feedback))
        if answer is None:
            return None
        if answer.value is None:
            self._run.emit(Warned(f"{file}: {answer.failure}"))
            if answer.reached:
                return []
            self.unanswered[file] = answer.failure
            return None

        proposals, equivalent = questions.read_answer(answer.value, file, items)
        paid_for = [SavedTest(proposal, name="") for proposal in proposals]
        equivalent = {**progress.equivalent, **equivalent}
        with lock.for_threads(self._run.root / saved_state.FILE):
            self.progress[file] = replace(progress, equivalent=equivalent)
            self._accepted.state.tests[self.at_level.name] += paid_for
            self._accepted.save()
        return proposals

    def _prove(
        self,
        proposals: Sequence[ProposedTest],
        *,
        skip_clean_runs: bool = False,
    ) -> list[Rejection]:
        """Validates and proves these tests. It accepts those that pass, and returns the others."""
        accepted = self._accepted
        validated = list(validate(self._test_files, proposals, accepted.tests))
        candidates = [test for test in validated if isinstance(test, Candidate)]
        invalid = [test for test in validated if isinstance(test, Rejection)]
        accepted.reject(invalid)

        clean_runs = self._options.clean_runs
        proof = Proof(self._run, self.at_level, accepted.tests, self.current, clean_runs)
        proven, self.current = proof.prove(candidates, skip_clean_runs=skip_clean_runs)
        accepted.reject(proof.rejections)

        for test in proven:
            accepted.kills[test] = proof.kills[test]
            self._run.emit(NewTestKept(test.name, test.file.path, len(proof.kills[test])))
        self._own_tests += proven
        accepted.state.tests[self.at_level.name] = [
            SavedTest(test.proposal, test.name, self._state_key) for test in self._own_tests
        ]
        return [*invalid, *proof.rejections]

    def _due(self) -> dict[str, list[WorkItem]]:
        """The survivors to ask about next, by file."""
        due = {}
        for file, survivors in self.survivors.items():
            if file in self.files and file not in self.unanswered:
                progress = self.progress.get(file, FileProgress())
                items = progress.next_mutants(survivors, self.at_level.comes_first, self._options)
                if items:
                    due[file] = items
        return due

    def _saved_tests_to_prove(self) -> list[SavedTest]:
        """The saved tests, less those whose names their files have by now."""
        saved = self._accepted.state.tests.get(self.at_level.name, [])
        paths = [test.proposal.file for test in saved]
        self._test_files.open(path for path in paths if not self._test_files.fault_of(path))
        files = self._test_files.opened.values()
        present = {(file.path, name) for file in files for name in file.structure.names}
        return [test for test in saved if (test.proposal.file, test.name) not in present]

    def _measure_with_accepted_tests(self) -> None:
        self.current = self.at_level.measure(run_with(self._run, self._accepted.tests))

    def _keys(self, file: str) -> _ProgressKeys:
        model = [self._options.llm.provider, self._options.llm.model]
        return _ProgressKeys(
            of_the_tree=digest_of([model, self._state_key]),
            of_the_file=digest_of([model, self.current.cache_key(file)]),
        )
