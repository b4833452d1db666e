"""The proof: it runs a round's candidates, and keeps those that pass and kill a survivor.

The candidates are tried together, in a private copy of the tree, in two steps:

1. Every test runs several times with no mutant. A candidate must pass each time, and break nothing.
2. The engine tests the mutants that the candidates can reach. A candidate must kill a survivor.

If a step goes wrong and does not show which candidate caused that, the batch is bisected.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field

from mutaflow.core.verdicts import verdicts_of
from mutaflow.improve.levels import TargetAtLevel
from mutaflow.improve.measurement import Measurement
from mutaflow.improve.protocol import Candidate, Fault, Reason, Rejection
from mutaflow.improve.test_files import EditedFiles, with_tests
from mutaflow.model.errors import RunFailed, Untrusted
from mutaflow.model.events import Phase, PhaseBegan
from mutaflow.model.mutants import Status, Test
from mutaflow.model.results import CleanRun
from mutaflow.system import secrets
from mutaflow.system.run import Run
from mutaflow.system.tree import PatchedTree

_LEAST_SECONDS = 60
_START_UPS_ALLOWED = 3
_NOT_RUN = Fault(Reason.NOT_RUN, "the runner skips it or does not find it")
_KILLS_NOTHING = Fault(
    Reason.KILLS_NOTHING,
    "it passes with every mutant that the other tests leave alive",
)


@dataclass(frozen=True)
class BatchResult:
    """What one step found wrong with a batch of candidates."""

    faults: dict[Candidate, Fault] = field(default_factory=dict)
    unattributed: Fault | None = None
    """A fault of one or more candidates, with no sign of which."""
    others_passed: bool = False
    """True if the candidates without a fault are known to pass, and need no further try."""


_ProofStep = Callable[[Sequence[Candidate], Sequence[Candidate]], BatchResult]
"""Tries a batch. It is given the candidates that have passed this step, and then the batch."""
CandidateOf = Callable[[Test], Candidate | None]
"""Finds the candidate that a runner's test comes from. It gives None for any other test."""


def run_with(run: Run, candidates: Sequence[Candidate]) -> Run:
    """A run on the user's tree with these tests added.

    It shares the workspaces and the ledger, so only what the tests can change is tested again.
    """
    if not candidates:
        return run
    return run.over(PatchedTree(run.tree, with_tests(candidates).files))


@dataclass
class Proof:
    run: Run
    at_level: TargetAtLevel
    accepted: Sequence[Candidate]
    """The tests that were proven earlier. They are in the tree for every try."""
    before: Measurement
    """The verdicts with the accepted tests."""
    clean_runs: int
    rejections: list[Rejection] = field(default_factory=list)
    kills: dict[Candidate, list[str]] = field(default_factory=dict)
    """The ids of the survivors that each candidate killed."""
    _measurements: dict[tuple[Candidate, ...], Measurement] = field(default_factory=dict)
    _failing_anyway: frozenset[Test] | None = None
    """The tests that fail with no candidate too. It is None until that is needed."""

    def prove(
        self,
        candidates: Sequence[Candidate],
        *,
        skip_clean_runs: bool = False,
    ) -> tuple[list[Candidate], Measurement]:
        """The candidates that pass both steps, and the verdicts with exactly those."""
        if not skip_clean_runs:
            candidates = self._passing(self._try_without_mutants, [], candidates)
        proven = self._passing(self._try_with_mutants, [], candidates)
        return proven, self._measurements[tuple(proven)] if proven else self.before

    def _passing(
        self,
        step: _ProofStep,
        passed: Sequence[Candidate],
        candidates: Sequence[Candidate],
    ) -> list[Candidate]:
        """The candidates that pass a step, beside those that have `passed`. It rejects the rest."""
        batch = list(candidates)
        while batch:
            result = step(passed, batch)
            if result.unattributed and len(batch) > 1:
                middle = len(batch) // 2
                first_half = self._passing(step, passed, batch[:middle])
                return first_half + self._passing(step, [*passed, *first_half], batch[middle:])

            faults = {batch[0]: result.unattributed} if result.unattributed else result.faults
            self.rejections += [test.rejected(faults[test]) for test in batch if test in faults]
            batch = [test for test in batch if test not in faults]
            if result.others_passed or not faults:
                break
        return batch

    # The first step

    def _try_without_mutants(
        self,
        passed: Sequence[Candidate],
        batch: Sequence[Candidate],
    ) -> BatchResult:
        self.run.emit(PhaseBegan(Phase.PROVING_NEW_TESTS, self.at_level.name, count=len(batch)))
        result = self._run_and_judge(passed, batch)
        if result.unattributed and self._failing_anyway is None:
            self._failing_anyway = self._control_run()
            if self._failing_anyway:
                return self._run_and_judge(passed, batch)
        return result

    def _run_and_judge(
        self,
        passed: Sequence[Candidate],
        batch: Sequence[Candidate],
    ) -> BatchResult:
        tests = [*self.accepted, *passed, *batch]
        edited, candidate_of = with_tests(tests), self._candidate_finder(tests)
        with closing(self._clean_runs(run_with(self.run, tests), self.clean_runs)) as runs:
            return judge_clean_runs(runs, batch, edited, candidate_of, self._failing_anyway or ())

    def _control_run(self) -> frozenset[Test]:
        """The tests that fail with no candidate. No candidate is rejected for breaking those."""
        runs = list(self._clean_runs(run_with(self.run, self.accepted), self.clean_runs))
        if not self.accepted and all(clean.passed for clean in runs):
            self._require_no_secret_needed()
        for clean in runs:
            if why := clean.unloadable or clean.aborted:
                name = self.at_level.name
                raise RunFailed(
                    f'the tests of "{name}" do not run to their end, even without a new one',
                    "Make them pass, and run the command again: proven tests are kept.",
                    why.splitlines(),
                )
        return frozenset(test for clean in runs for test, failure in clean.tests.items() if failure)

    def _require_no_secret_needed(self) -> None:
        """Raises if the user's tests fail without their secrets.

        A model's tests run in the same process, so no test gets a secret while they are proven.
        """
        names = sorted(secrets.masked_variables())
        if not names:
            return
        without_secrets = self.run.over(PatchedTree(self.run.tree, {}))
        runs = list(self._clean_runs(without_secrets, 1))
        if not all(clean.passed for clean in runs):
            raise RunFailed(
                f'the tests of "{self.at_level.name}" need a secret, which tests that a model wrote must not get',
                f"Unset {', '.join(names)} for this command, and let the tests use values of their own.",
            )

    def _clean_runs(self, run: Run, times: int) -> Generator[CleanRun, None, None]:
        """Runs every test. The limit is set by the engine's start-up, which runs them once."""
        target = self.at_level.target
        snapshot = verdicts_of(self.run, target).snapshot
        start_up = snapshot.pace.start_up if snapshot else 0
        seconds = _LEAST_SECONDS + _START_UPS_ALLOWED * start_up
        return self.before.target_model.engine.clean_runs(run, target, times, seconds)

    # The second step

    def _try_with_mutants(
        self,
        passed: Sequence[Candidate],
        batch: Sequence[Candidate],
    ) -> BatchResult:
        new = (*passed, *batch)
        tests = [*self.accepted, *new]
        try:
            after = self.at_level.measure(run_with(self.run, tests))
        except (RunFailed, Untrusted) as error:
            tree = self.run.tree  # an edit of the user's may be the cause, and no candidate
            tree.require_unchanged(self.before.target_model.inputs & tree.files.keys())
            detail = "\n".join([error.what, *error.evidence])
            return BatchResult(unattributed=Fault(Reason.STOPS_ENGINE, detail))

        self._measurements[new] = after
        self.kills |= _kills_by_candidate(self.before, after, new, self._candidate_finder(tests))
        return BatchResult({test: _KILLS_NOTHING for test in batch if not self.kills[test]})

    def _candidate_finder(self, candidates: Sequence[Candidate]) -> CandidateOf:
        match_score = self.before.target_model.engine.test_writing().match_score
        old_tests = {(test.file, test.name) for test in self.before.tests.values()}

        def candidate_of(test: Test) -> Candidate | None:
            best = max(candidates, key=lambda candidate: match_score(test, candidate))
            is_new = (test.file, test.name) not in old_tests
            return best if is_new and match_score(test, best) else None

        return candidate_of


# Reading the results. These functions start nothing.


def judge_clean_runs(
    runs: Iterable[CleanRun],
    batch: Sequence[Candidate],
    edited: EditedFiles,
    candidate_of: CandidateOf,
    failing_anyway: Collection[Test],
) -> BatchResult:
    """The faults that runs with no mutant show. It takes no more runs than it needs."""
    outcomes: dict[Candidate, list[str]] = defaultdict(list)  # a failure, or "", for each run
    for run in runs:
        if faults := _compile_errors(run, batch, edited):
            return BatchResult(faults)
        if run.unloadable:
            return BatchResult(unattributed=Fault(Reason.DOES_NOT_COMPILE, run.unloadable))
        if run.aborted:
            return BatchResult(unattributed=Fault(Reason.FAILS, run.aborted))

        first_failures: dict[Candidate, str] = {}  # a candidate with a table is several tests
        for test, failure in run.tests.items():
            if (candidate := candidate_of(test)) and candidate in batch:
                first_failures[candidate] = first_failures.get(candidate) or failure
            elif failure and test not in failing_anyway:
                broken = Fault(Reason.BREAKS_OTHERS, f"{test.name}: {failure}")
                return BatchResult(unattributed=broken)
        for candidate, failure in first_failures.items():
            outcomes[candidate].append(failure)

    failed = {test: _fails_or_flakes(seen) for test, seen in outcomes.items() if any(seen)}
    if missing := [test for test in batch if test not in outcomes]:
        # Beside a failure, a runner may pass over a file that did not load.
        return BatchResult(failed or dict.fromkeys(missing, _NOT_RUN))
    return BatchResult(failed, others_passed=True)


def _compile_errors(
    run: CleanRun,
    batch: Sequence[Candidate],
    edited: EditedFiles,
) -> dict[Candidate, Fault]:
    """The compiler's errors in each candidate's lines.

    If the tests can run all the same, an error that the user's own lines have too is no fault.
    """
    in_old_lines = [error for error in run.errors if (error.file, error.line) not in edited.owners]
    tolerated = set() if run.unloadable else {error.message for error in in_old_lines}
    messages: dict[Candidate, list[str]] = defaultdict(list)
    for error in run.errors:
        if error.message not in tolerated:
            owners = edited.owners.get((error.file, error.line), ())
            for candidate in set(owners).intersection(batch):
                messages[candidate].append(error.message)
    details = {candidate: "\n".join(lines) for candidate, lines in messages.items()}
    return {test: Fault(Reason.DOES_NOT_COMPILE, detail) for test, detail in details.items()}


def _fails_or_flakes(outcomes: Sequence[str]) -> Fault:
    failures = [outcome for outcome in outcomes if outcome]
    if len(failures) == len(outcomes):
        return Fault(Reason.FAILS, failures[0])
    detail = f"it failed in {len(failures)} of {len(outcomes)} runs: {failures[0]}"
    return Fault(Reason.FLAKES, detail)


def _kills_by_candidate(
    before: Measurement,
    after: Measurement,
    candidates: Sequence[Candidate],
    candidate_of: CandidateOf,
) -> dict[Candidate, list[str]]:
    """The ids of the survivors that each candidate killed. A shared kill counts for the first."""
    kills: dict[Candidate, list[str]] = {candidate: [] for candidate in candidates}
    for mutant_id in before.living:
        item = after.items.get(mutant_id)
        if not item or item.status is not Status.KILLED:
            continue
        tests, killed_by = item.owner.tests, item.result.verdict.killed_by
        killers = [candidate_of(tests[key]) for key in killed_by if key in tests]
        if first := next((candidate for candidate in candidates if candidate in killers), None):
            kills[first].append(mutant_id)
    return kills
