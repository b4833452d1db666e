"""Tries a round's candidates all at once, in a private copy of the tree, and keeps those that stand every test."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field

from mutaflow.core.verdicts import verdicts_of
from mutaflow.improve.levels import TargetAtLevel
from mutaflow.improve.measurement import Measurement
from mutaflow.improve.protocol import Candidate, Fault, Reason, Rejection
from mutaflow.improve.test_files import EditedFiles, written
from mutaflow.model.errors import RunFailed, Untrusted
from mutaflow.model.events import Phase, PhaseBegan
from mutaflow.model.mutants import Status, Test
from mutaflow.model.results import CleanRun
from mutaflow.system import secrets
from mutaflow.system.run import Run
from mutaflow.system.tree import PatchedTree

# Whose fault it is when runs with candidates go wrong, and which candidate killed what. Pure decisions.


Owner = Callable[[Test], Candidate | None]


@dataclass(frozen=True)
class BatchResult:
    own: dict[Candidate, Fault] = field(default_factory=dict)
    unowned: Fault | None = None
    """What one or more of the candidates did, with no sign of which."""
    final: bool = False
    """The candidates that it does not name are known to be sound."""


def for_clean_runs(
    runs: Iterable[CleanRun], new: Sequence[Candidate], text: EditedFiles, owner: Owner, excused: Collection[Test] = ()
) -> BatchResult:
    """Asks for no more runs than it needs. The tests that are `excused` fail without any candidate too."""
    outcomes: dict[Candidate, list[str]] = defaultdict(list)
    for run in runs:
        if own := _not_compiling(run, new, text):
            return BatchResult(own)
        if run.unloadable or run.aborted:
            return BatchResult(unowned=_cut_short(run))
        failures: dict[Candidate, str] = {}
        for test, failure in run.tests.items():
            if (candidate := owner(test)) and candidate in new:
                failures[candidate] = failures.get(candidate) or failure
            elif failure and test not in excused:
                return BatchResult(unowned=Fault(Reason.BREAKS_OTHERS, f"{test.name}: {failure}"))
        for candidate, failure in failures.items():
            outcomes[candidate].append(failure)
    failed = {each: _failing(said) for each, said in outcomes.items() if any(said)}
    if missing := [each for each in new if each not in outcomes]:
        # Beside a failure, a runner may pass over a file that did not load.
        return BatchResult(
            failed or dict.fromkeys(missing, Fault(Reason.NOT_RUN, "the runner skips it or does not find it"))
        )
    return BatchResult(failed, final=True)


def kills(
    before: Measurement, after: Measurement, new: Sequence[Candidate], owner: Owner
) -> dict[Candidate, list[str]]:
    """The ids of the survivors that each one killed. Where several killed one, it counts for the first."""
    found: dict[Candidate, list[str]] = {each: [] for each in new}
    for item in (after.items[id_] for id_ in before.living if id_ in after.items):
        verdict, tests = item.result.verdict, item.owner.tests
        killers = [owner(tests[key]) for key in verdict.killed_by if key in tests and verdict.status is Status.KILLED]
        if first := next((each for each in new if each in killers), None):
            found[first].append(item.id)
    return found


def _not_compiling(run: CleanRun, new: Sequence[Candidate], text: EditedFiles) -> dict[Candidate, Fault]:
    """Where the tests can run all the same, an error that the user's own lines have too is no fault."""
    usual = {each.message for each in run.errors if not run.unloadable and (each.file, each.line) not in text.owners}
    messages: dict[Candidate, list[str]] = defaultdict(list)
    for error in (each for each in run.errors if each.message not in usual):
        for candidate in set(text.owners.get((error.file, error.line), ())).intersection(new):
            messages[candidate].append(error.message)
    return {each: Fault(Reason.DOES_NOT_COMPILE, "\n".join(said)) for each, said in messages.items()}


def _cut_short(run: CleanRun) -> Fault:
    return Fault(Reason.DOES_NOT_COMPILE, run.unloadable) if run.unloadable else Fault(Reason.FAILS, run.aborted)


def _failing(said: Sequence[str]) -> Fault:
    failures = list(filter(None, said))
    if len(failures) == len(said):
        return Fault(Reason.FAILS, failures[0])
    return Fault(Reason.FLAKES, f"it failed in {len(failures)} of {len(said)} runs: {failures[0]}")


_LEAST_SECONDS = 60
_SLACK = 3
_Judge = Callable[[Sequence[Candidate], Sequence[Candidate]], BatchResult]
"""Given the candidates that are taken as sound, and those on trial."""


def run_with(run: Run, candidates: Sequence[Candidate]) -> Run:
    """It shares the user's workspaces and ledger, so that only what the candidates can change is tested."""
    return run.over(PatchedTree(run.tree, written(candidates).files)) if candidates else run


@dataclass
class Proof:
    run: Run
    tier: TargetAtLevel
    kept: Sequence[Candidate]
    before: Measurement
    """With the kept ones."""
    clean_runs: int
    rejections: list[Rejection] = field(default_factory=list)
    kills: dict[Candidate, list[str]] = field(default_factory=dict)
    _views: dict[tuple[Candidate, ...], Measurement] = field(default_factory=dict)
    _excused: frozenset[Test] | None = None

    def proven(self, candidates: Sequence[Candidate], *, steady: bool = False) -> tuple[list[Candidate], Measurement]:
        """Those that stand, and the verdicts with exactly those. `steady` ones have had their clean runs."""
        sound = list(candidates) if steady else self._sifted(self._run_clean, [], candidates)
        proven = self._sifted(self._run_mutants, [], sound)
        return proven, self._views[tuple(proven)] if proven else self.before

    def _sifted(self, judge: _Judge, sound: Sequence[Candidate], candidates: Sequence[Candidate]) -> list[Candidate]:
        """Drops those that the judge names, and halves the rest to find one that it cannot name."""
        left = list(candidates)
        while left:
            found = judge(sound, left)
            if found.unowned and len(left) > 1:
                first = self._sifted(judge, sound, left[: len(left) // 2])
                return first + self._sifted(judge, [*sound, *first], left[len(left) // 2 :])
            faults = {left[0]: found.unowned} if found.unowned else found.own
            self.rejections += [each.rejected(faults[each]) for each in left if each in faults]
            left = [each for each in left if each not in faults]
            if found.final or not faults:
                break
        return left

    def _run_clean(self, sound: Sequence[Candidate], new: Sequence[Candidate]) -> BatchResult:
        self.run.emit(PhaseBegan(Phase.PROVING_NEW_TESTS, self.tier.name, count=len(new)))
        found = self._blame(sound, new)
        if found.unowned and self._excused is None:
            self._excused = self._failing_anyway()
            return self._blame(sound, new) if self._excused else found
        return found

    def _blame(self, sound: Sequence[Candidate], new: Sequence[Candidate]) -> BatchResult:
        every, target = [*self.kept, *sound, *new], self.tier.target
        engine, run = self.before.target_model.engine, run_with(self.run, every)
        with closing(engine.clean_runs(run, target, self.clean_runs, self._seconds)) as runs:
            return for_clean_runs(runs, new, written(every), self._owner(every), self._excused or ())

    def _failing_anyway(self) -> frozenset[Test]:
        """Before any candidate is blamed for the others, they must pass without it."""
        engine, name = self.before.target_model.engine, self.tier.name
        runs = list(engine.clean_runs(run_with(self.run, self.kept), self.tier.target, self.clean_runs, self._seconds))
        if not self.kept and all(clean.passed for clean in runs):
            self._require_no_secret_needed()
        if why := next(filter(None, (each.unloadable or each.aborted for each in runs)), ""):
            what = f'the tests of "{name}" do not run to their end, even without a new one'
            raise RunFailed(what, "Make them pass, and run the command again: proven tests are kept.", why.splitlines())
        return frozenset(test for each in runs for test, failure in each.tests.items() if failure)

    def _require_no_secret_needed(self) -> None:
        """A model's tests run in the same process as the user's, so neither gets a secret while they are proven."""
        if not (names := sorted(secrets.masked_variables())):
            return
        run, engine = self.run.over(PatchedTree(self.run.tree, {})), self.before.target_model.engine
        if not all(clean.passed for clean in list(engine.clean_runs(run, self.tier.target, 1, self._seconds))):
            raise RunFailed(
                f'the tests of "{self.tier.name}" need a secret, which tests that a model wrote must not get',
                f"Unset {', '.join(names)} for this command, and let the tests use values of their own.",
            )

    def _run_mutants(self, sound: Sequence[Candidate], new: Sequence[Candidate]) -> BatchResult:
        every = [*self.kept, *sound, *new]
        try:
            after = self._views[*sound, *new] = self.tier.view(run_with(self.run, every))
        except (RunFailed, Untrusted) as refusal:
            self.run.tree.require_unchanged(self.before.target_model.inputs & self.run.tree.files.keys())
            return BatchResult(unowned=Fault(Reason.STOPS_ENGINE, "\n".join([refusal.what, *refusal.evidence])))
        self.kills |= kills(self.before, after, [*sound, *new], self._owner(every))
        idle = Fault(Reason.KILLS_NOTHING, "it passes with every mutant that the other tests leave alive")
        return BatchResult({each: idle for each in new if not self.kills[each]})

    def _owner(self, candidates: Sequence[Candidate]) -> Owner:
        likeness = self.before.target_model.engine.test_writing().likeness
        known = {(each.file, each.name) for each in self.before.tests.values()}

        def owner(test: Test) -> Candidate | None:
            likest = max(candidates, key=lambda each: likeness(test, each))
            return likest if likeness(test, likest) and (test.file, test.name) not in known else None

        return owner

    @property
    def _seconds(self) -> float:
        """For one run of every test. An engine's start-up includes one."""
        snapshot = verdicts_of(self.run, self.tier.target).snapshot
        return _LEAST_SECONDS + _SLACK * (snapshot.pace.start_up if snapshot else 0)
