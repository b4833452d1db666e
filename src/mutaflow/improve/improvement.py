"""One run of `improve`, from start to end: each target's rounds, then the patch and the report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from mutaflow.core import canaries
from mutaflow.core.target_model import model_of
from mutaflow.core.verdicts import turn_on
from mutaflow.extras.options import ExtrasOptions
from mutaflow.improve import exclusions, levels, patch, report, saved_state
from mutaflow.improve.exclusions import Exclusion
from mutaflow.improve.levels import BASIC, STANDARD, TargetAtLevel
from mutaflow.improve.measurement import Measurement
from mutaflow.improve.options import ImproveOptions
from mutaflow.improve.report import ImproveReport
from mutaflow.improve.rounds import Rounds
from mutaflow.improve.saved_state import AcceptedTests, FileProgress, SavedState
from mutaflow.llm.asking import Asker, asker_for
from mutaflow.model.config import Target
from mutaflow.model.errors import RunFailed, Untrusted, UsageError
from mutaflow.model.events import LevelChanged, Phase, PhaseBegan, Warned
from mutaflow.survivors.work_list import paths_named
from mutaflow.system.run import Run

_MOST_FAILURES_SHOWN = 5


@dataclass
class Improvement:
    run: Run
    options: ImproveOptions
    extras: Mapping[str, ExtrasOptions]
    """The options of each target's extras stage, by target."""
    smoke_first: bool
    accepted: AcceptedTests
    asker: Asker
    only_applies: bool
    """True if the user has been shown a patch, and asks for it. Nothing may be added to it then."""
    all_rounds: list[Rounds] = field(default_factory=list)
    """The rounds of each target, at each level that it was worked on at."""

    @classmethod
    def begun(
        cls,
        run: Run,
        options: ImproveOptions,
        extras: Mapping[str, ExtrasOptions],
        smoke_first: bool,
    ) -> "Improvement":
        """Takes up what earlier runs left."""
        state = saved_state.load(run)
        asker = asker_for(options.llm, run.root)
        if options.discard:
            state = SavedState(basic_only=state.basic_only, declined=state.declined)
        a_patch_waits = state.offered and not patch.is_applied(run.root, state.patched)
        only_applies = a_patch_waits and options.apply and not options.retry
        accepted = AcceptedTests(run, state)
        return cls(run, options, extras, smoke_first, accepted, asker, only_applies)

    @property
    def _state(self) -> SavedState:
        return self.accepted.state

    def require_ready(self) -> None:
        """Refuses at once a run that cannot succeed. Saved tests are proven again without a key."""
        if self.options.apply:
            patch.require_unchanged(self.run.root, self._state.patched)
        if not self.only_applies:
            self.options.require_provider()
            if not any(self._state.tests.values()):
                self.asker.require_ready()

    def suggestions(self, targets: Sequence[Target], *, declined_too: bool) -> list[Exclusion]:
        """The files and calls that may not be worth testing."""
        if self.only_applies and not declined_too:
            return []
        suggested = []
        for at_level, _ in self._at_own_levels(targets):
            suggested += exclusions.suggested(at_level.measure(self.run))
        declined = () if declined_too else self._state.declined
        return [exclusion for exclusion in suggested if exclusion.id not in declined]

    def decline(self, suggestions: Sequence[Exclusion]) -> None:
        """Remembers that the user said no to these."""
        self._state.declined |= {exclusion.id for exclusion in suggestions}
        self.accepted.save()

    def perform(self, targets: Sequence[Target]) -> ImproveReport:
        """Does all the work. The caller shows the report, and then calls `require_answers`."""
        if not targets:
            what = "pipeline.yaml has no targets, so there is nothing to improve"
            raise UsageError(what, "Add one.")
        (self.run.root / report.FILE).unlink(missing_ok=True)
        self._state.offered = self.only_applies
        if self.only_applies:
            self.run.emit(PhaseBegan(Phase.APPLYING_NEW_TESTS))

        for at_level, files in self._at_own_levels(targets):
            with turn_on(self.run, at_level.target):
                self._improve_target(at_level, files)
        for rounds in self.all_rounds:
            rounds.finish()
        return self._write_results()

    def require_answers(self) -> None:
        """Raises if the provider failed for some file, which a later run should ask about."""
        failures = []
        for rounds in self.all_rounds:
            failures += [f"{file}: {why}" for file, why in rounds.unanswered.items()]
        if failures:
            remedy = "Run the command again: proven tests are kept."
            raise RunFailed("the provider gave no answer", remedy, failures[:_MOST_FAILURES_SHOWN])

    def _at_own_levels(
        self,
        targets: Sequence[Target],
    ) -> list[tuple[TargetAtLevel, frozenset[str]]]:
        """The targets that have work, each with the files to ask about.

        A file that has saved tests is measured too, even if no path names it.
        """
        sources = {target.name: model_of(self.run, target).layout.sources for target in targets}
        all_sources = frozenset(file for files in sources.values() for file in files)
        named = paths_named(self.run.tree, self.options.paths, all_sources)
        if self.only_applies:
            named = frozenset()

        chosen = []
        for target in targets:
            wanted = named | self._files_with_saved_tests(target.name)
            files = wanted.intersection(sources[target.name])
            at_level = levels.at_own_level(self.run, target, files, self.extras.get(target.name))
            if files or self._files_with_saved_tests(at_level.name_at_other_level):
                chosen.append((at_level, files & named))
                if self.smoke_first:
                    canaries.before_a_run(self.run, target)
        return chosen

    def _improve_target(self, at_level: TargetAtLevel, files: frozenset[str]) -> None:
        initial = at_level.measure(self.run)
        if not initial.test_files:
            if initial.living:
                why = "its runner names no test's file, so no kill could be traced to a test"
                self.run.emit(Warned(f"{at_level.name} is left out: {why}"))
            return
        rounds = self._perform_rounds(at_level, initial, files, earlier_level={})
        if at_level.level:
            self._go_on_at_other_level(rounds)

    def _go_on_at_other_level(self, done: Rounds) -> None:
        own, files = done.at_level, self._files_for_other_level(done)
        if not files:
            return
        other = own.at_other_level(files)
        self.run.emit(LevelChanged(own.name, other.level, tuple(sorted(files))))
        try:
            initial = other.measure(self.run)
        except Untrusted as error:
            self.run.emit(Warned(f"{own.name} stays at level {own.level}: {error.what}"))
            self._state.basic_only |= files
            return

        if other.level == STANDARD and (broken := levels.mostly_compile_errors(initial)):
            self.run.emit(LevelChanged(own.name, BASIC, tuple(sorted(broken)), is_forced=True))
            self._state.basic_only |= broken
            files -= broken
        self._perform_rounds(other, initial, done.files & files, earlier_level=done.progress)

    def _files_for_other_level(self, done: Rounds) -> frozenset[str]:
        """The files to work on at the other level too.

        After Basic, those that still have survivors and rounds left go on to Standard. After a
        higher level, those whose mutants mostly did not compile go back to Basic.
        """
        if done.at_level.level == BASIC:
            exhausted = done.exhausted() - self._state.basic_only
            limit = self.options.rounds
            files = frozenset(file for file in exhausted if done.progress[file].rounds < limit)
        else:
            files = done.files & levels.mostly_compile_errors(done.initial)
        saved = self._files_with_saved_tests(done.at_level.name_at_other_level)
        return files | saved.intersection(done.initial.target_model.layout.sources)

    def _perform_rounds(
        self,
        at_level: TargetAtLevel,
        initial: Measurement,
        files: frozenset[str],
        earlier_level: Mapping[str, FileProgress],
    ) -> Rounds:
        rounds = Rounds(at_level, initial, files, self.accepted, self.asker, self.options)
        self.all_rounds.append(rounds)
        rounds.resume()
        rounds.perform(earlier_level)
        return rounds

    def _files_with_saved_tests(self, target_name: str) -> set[str]:
        return {test.proposal.subject for test in self._state.tests.get(target_name, ())}

    def _write_results(self) -> ImproveReport:
        """Writes the patch and the report, and with `--apply` the user's test files."""
        accepted, state = self.accepted, self._state
        state.offered = bool(accepted.tests) and not self.options.apply
        accepted.save_with_patch()

        result = report.report_of(self.all_rounds, accepted, self.asker.spending)
        if self.options.apply:
            patch.apply(self.run, accepted.files, state.patched)
            # The tests of a target that was left out are not in the patch, and were paid for.
            applied = {rounds.at_level.name for rounds in self.all_rounds}
            state.tests = {name: tests for name, tests in state.tests.items() if name not in applied}
            state.patched = {}
            accepted.save()
        report.write(self.run, result)
        return result
