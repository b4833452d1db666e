"""`improve` from start to end: each target's tiers in turn, then the patch and the report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from mutaflow.core import canaries
from mutaflow.core.target_model import model_of
from mutaflow.core.verdicts import turn_on
from mutaflow.extras.options import ExtrasOptions
from mutaflow.improve import exclusions, levels, patch, report, saved_state
from mutaflow.improve.exclusions import Exclusion
from mutaflow.improve.levels import TargetAtLevel
from mutaflow.improve.measurement import Measurement
from mutaflow.improve.options import ImproveOptions
from mutaflow.improve.rounds import Rounds
from mutaflow.improve.saved_state import AcceptedTests, FileProgress
from mutaflow.llm.asking import Asker, asker_for
from mutaflow.model.config import Target
from mutaflow.model.errors import RunFailed, Untrusted, UsageError
from mutaflow.model.events import LevelChanged, Phase, PhaseBegan, Warned
from mutaflow.survivors.work_list import paths_named
from mutaflow.system.run import Run


@dataclass
class Improvement:
    run: Run
    options: ImproveOptions
    extras: Mapping[str, ExtrasOptions]
    """By target."""
    smoke_first: bool
    harvest: AcceptedTests
    asker: Asker
    only_applies: bool
    """The user has been shown a patch, and asks for it: nothing may be added to it."""
    loops: list[Rounds] = field(default_factory=list)

    @classmethod
    def begun(
        cls, run: Run, options: ImproveOptions, extras: Mapping[str, ExtrasOptions], smoke_first: bool
    ) -> "Improvement":
        known, asker = saved_state.load(run), asker_for(options.llm, run.root)
        if options.discard:
            known = saved_state.SavedState(flooded=known.flooded, declined=known.declined)
        waits = known.offered and not patch.is_applied(run.root, known.patched)
        only_applies = waits and options.apply and not options.retry
        return cls(run, options, extras, smoke_first, AcceptedTests(run, known), asker, only_applies)

    def require_ready(self) -> None:
        """Refuses at once what cannot succeed. Tests that wait are proven again without a key."""
        known = self.harvest.memory
        if self.options.apply:
            patch.require_unchanged(self.run.root, known.patched)
        if not self.only_applies:
            self.options.require_provider()
            if not any(known.tests.values()):
                self.asker.require_ready()

    def own_tiers(self, targets: Sequence[Target]) -> list[tuple[TargetAtLevel, frozenset[str]]]:
        """Each with the files that were named. Files that have tests waiting are measured too."""
        sources = {each.name: frozenset(model_of(self.run, each).layout.sources) for each in targets}
        named = paths_named(self.run.tree, self.options.paths, frozenset[str]().union(*sources.values()))
        if self.only_applies:
            named = frozenset()
        found = []
        for target in targets:
            files = sources[target.name] & (named | self._waiting(target.name))
            tier = levels.own_tier(self.run, target, files, self.extras.get(target.name))
            if files or self._waiting(levels.other_name(tier)):
                found.append((tier, files & named))
                if self.smoke_first:
                    canaries.before_a_run(self.run, target)
        return found

    def suggestions(self, targets: Sequence[Target], *, declined_too: bool) -> list[Exclusion]:
        if self.only_applies and not declined_too:
            return []
        declined = () if declined_too else self.harvest.memory.declined
        views = (tier.view(self.run) for tier, _ in self.own_tiers(targets))
        found = (exclusion for view in views for exclusion in exclusions.suggested(view))
        return [exclusion for exclusion in found if exclusion.id not in declined]

    def decline(self, suggestions: Sequence[Exclusion]) -> None:
        self.harvest.memory.declined |= {exclusion.id for exclusion in suggestions}
        self.harvest.save()

    def perform(self, targets: Sequence[Target]) -> report.ImproveReport:
        """Show the outcome, and then call `require_answers`."""
        if not targets:
            raise UsageError("pipeline.yaml has no targets, so there is nothing to improve", "Add one.")
        (self.run.root / report.FILE).unlink(missing_ok=True)
        self.harvest.memory.offered = self.only_applies
        if self.only_applies:
            self.run.emit(PhaseBegan(Phase.APPLYING_NEW_TESTS))
        for tier, files in self.own_tiers(targets):
            with turn_on(self.run, tier.target):
                self._improve(tier, files)
        for loop in self.loops:
            loop.settle()
        return self._finish()

    def _improve(self, tier: TargetAtLevel, files: frozenset[str]) -> None:
        first = tier.view(self.run)
        if not first.test_files:
            if first.living:
                why = "its runner names no test's file, so no kill could be traced to a test"
                self.run.emit(Warned(f"{tier.name} is left out: {why}"))
            return
        own = self._work(tier, first, files, {})
        if tier.level:
            self._other_tier(own)

    def _other_tier(self, own: Rounds) -> None:
        """Standard for files that still have survivors at Basic; Basic for those that a higher level floods."""
        tier, flooded = own.tier, self.harvest.memory.flooded
        if tier.level == levels.BASIC:
            wanted = frozenset(it for it in own.exhausted() - flooded if own.progress[it].rounds < self.options.rounds)
        else:
            wanted = own.files & levels.flooded(own.first)
        wanted |= self._waiting(levels.other_name(tier)) & set(own.first.target_model.layout.sources)
        if not wanted:
            return
        other = levels.other_tier(tier, wanted)
        self.run.emit(LevelChanged(tier.name, other.level, tuple(sorted(wanted))))
        try:
            first = other.view(self.run)
        except Untrusted as refusal:
            self.run.emit(Warned(f"{tier.name} stays at level {tier.level}: {refusal.what}"))
            flooded |= wanted
            return
        if other.level == levels.STANDARD and (lost := levels.flooded(first)):
            self.run.emit(LevelChanged(tier.name, levels.BASIC, tuple(sorted(lost)), is_forced=True))
            flooded |= lost
            wanted -= lost
        self._work(other, first, own.files & wanted, own.progress)

    def _work(
        self, tier: TargetAtLevel, first: Measurement, files: frozenset[str], spent: Mapping[str, FileProgress]
    ) -> Rounds:
        loop = Rounds(tier, first, files, self.harvest, self.asker, self.options)
        self.loops.append(loop)
        loop.resume()
        loop.work(spent)
        return loop

    def _waiting(self, tier: str) -> set[str]:
        return {each.proposal.subject for each in self.harvest.memory.tests.get(tier, ())}

    def _finish(self) -> report.ImproveReport:
        harvest, known = self.harvest, self.harvest.memory
        known.tests = {loop.tier.name: known.tests[loop.tier.name] for loop in self.loops}
        known.offered = bool(harvest.tests) and not self.options.apply
        harvest.publish()
        result = report.outcome_of(self.loops, harvest, self.asker.spending)
        if self.options.apply:
            patch.apply(self.run, harvest.files, known.patched)
            known.tests, known.patched = {}, {}
            harvest.save()
        report.write(self.run, result)
        return result

    def require_answers(self) -> None:
        """Raises if the provider failed for some file, which a later run should ask about."""
        if failures := [f"{file}: {why}" for loop in self.loops for file, why in loop.unanswered.items()]:
            raise RunFailed(
                "the provider gave no answer", "Run the command again: proven tests are kept.", failures[:5]
            )
