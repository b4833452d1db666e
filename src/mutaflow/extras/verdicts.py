"""The verdicts of a target's extras, and the steps of the extras stage.

Extras go through the same ledger, impact rule and guards as built-in mutants. For that, the core
is given a model of the target in which they take the place of the engine's own.
"""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cached_property

from mutaflow.core import canaries
from mutaflow.core.ledger import Ledger
from mutaflow.core.listing import take_snapshot
from mutaflow.core.scope import Scope
from mutaflow.core.snapshot import TargetState
from mutaflow.core.target_model import TargetModel, model_of
from mutaflow.core.verdicts import TargetVerdicts
from mutaflow.extras.discovery import DiscoveredExtras, ask_for_llm_mutants, stored_llm_mutants
from mutaflow.extras.options import ExtrasOptions, Heuristics
from mutaflow.extras.protocol import Extra
from mutaflow.extras.session import extras_session, settled_mutants
from mutaflow.languages.protocol import Session
from mutaflow.model.config import Target
from mutaflow.model.errors import UsageError
from mutaflow.model.events import MutantsProposed
from mutaflow.model.mutants import LLM_PREFIX, Discovery, Mutant
from mutaflow.model.results import PreviewedExtra, SliceResult
from mutaflow.system import globs
from mutaflow.system.run import Run, until_refresh

_TOKENS_PER_MUTANT = 6
"""The tokens of source for one built-in mutant, roughly. Engines tell a long run by tokens."""


@dataclass(frozen=True)
class _ExtrasModel(TargetModel):
    """The target, with its extras in place of the engine's own mutants."""

    discovered: DiscoveredExtras = field(kw_only=True)

    def session(self, run: Run) -> AbstractContextManager[Session]:
        return extras_session(run, self.discovered)

    def copies_layout(self, mutant: Mutant) -> bool:
        """A heuristic builds its replacement from the user's text. An LLM writes its own."""
        return not mutant.mutator.startswith(LLM_PREFIX)

    @cached_property
    def state(self) -> TargetState:
        """The target's state, with the set of extras as one more piece of code.

        If that set counted as context, one new proposal would drop the verdicts of all others.
        """
        plain = self.discovered.model.state
        return replace(plain, code={**plain.code, "<extras>": self.discovered.key})


@dataclass(frozen=True)
class ExtrasVerdicts:
    """A target's extras, with the verdicts that are known of them."""

    discovered: DiscoveredExtras
    verdicts: TargetVerdicts

    def result(self, scope: Scope) -> SliceResult:
        """The verdicts in `scope`. It tests the extras that have none."""
        verdicts = self.verdicts
        if not verdicts.snapshot and not self.discovered.injection.switches:
            # Nothing is injected, so no engine needs to start.
            discovery = Discovery(settled_mutants(self.discovered), {})
            verdicts.snapshot = take_snapshot(verdicts.target_model, discovery)
            verdicts.ledger.save(verdicts.snapshot, verdicts.target_model)
        return verdicts.result(verdicts.target_model.target.name, scope)


def ledger_of(run: Run, target: Target) -> Ledger:
    return Ledger(run, f"{target.name}/extras")


def extras_of(
    run: Run,
    target: Target,
    options: ExtrasOptions,
    llm_mutants: Sequence[Extra] | None = None,
) -> ExtrasVerdicts:
    """A target's extras. Unless LLM mutants are given, they come from mutation-proposals/."""
    if llm_mutants is None:
        llm_mutants = _stored_llm_mutants(run, target, options)
    return _extras_of(run, target, options.heuristics, tuple(llm_mutants))


@until_refresh
def _stored_llm_mutants(run: Run, target: Target, options: ExtrasOptions) -> Sequence[Extra]:
    model = model_of(run, target)
    return stored_llm_mutants(run, model, model.state.sources, options)


@until_refresh
def _extras_of(
    run: Run,
    target: Target,
    heuristics: Heuristics,
    llm_mutants: tuple[Extra, ...],
) -> ExtrasVerdicts:
    plain = model_of(run, target)
    discovered = DiscoveredExtras(run, plain, heuristics, llm_mutants)
    model = _ExtrasModel(
        plain.tree,
        target,
        plain.engine,
        plain.layout,
        plain.program,
        discovered=discovered,
    )
    return ExtrasVerdicts(discovered, TargetVerdicts(run, model, ledger_of(run, target)))


# The extras stage


@dataclass(frozen=True)
class TestedExtras:
    """The verdicts of one target's extras, and what a model was paid for new ones."""

    __test__ = False  # keeps pytest from collecting it

    result: SliceResult
    cost_usd: float


@dataclass(frozen=True)
class ExtrasRun:
    """What the extras stage does for some files of one target."""

    run: Run
    target: Target
    options: ExtrasOptions
    files: Sequence[str]

    def perform(self, *, smoke_first: bool) -> TestedExtras:
        """Asks a model about new functions, if that is on, and tests the extras."""
        extras, cost_usd = self._discover(dry_run=False)
        if smoke_first and not extras.verdicts.snapshot:
            count = sum(extra.file in self.files for extra in extras.discovered.injection.switches)
            canaries.before_a_run(self.run, self.target, count * _TOKENS_PER_MUTANT)
        return TestedExtras(extras.result(Scope(frozenset(self.files))), cost_usd)

    def preview(self) -> list[PreviewedExtra]:
        """Lists the extras. It runs no test, and asks no model."""
        extras, _ = self._discover(dry_run=True)
        discovered = extras.discovered
        previews = []
        for extra in discovered.extras:
            if extra.file in self.files:
                original = discovered.model.text(extra.file).cut(extra.span)
                verdict = discovered.settled.get(extra)
                previews.append(PreviewedExtra(discovered.mutant(extra), original, verdict))
        return previews

    def _discover(self, *, dry_run: bool) -> tuple[ExtrasVerdicts, float]:
        """The target's extras, and the cost of asking for them."""
        model = model_of(self.run, self.target)
        llm = ask_for_llm_mutants(self.run, model, self.files, self.options, dry_run=dry_run)
        if llm.summary:
            self.run.emit(MutantsProposed(self.target.name, tuple(llm.summary)))
        return extras_of(self.run, self.target, self.options, llm.extras), llm.cost_usd


def chosen_files(run: Run, targets: Sequence[Target], mutate: str) -> Mapping[str, Sequence[str]]:
    """By target, the sources that `--mutate` selects. It must select some in at least one."""
    patterns = _split_globs(mutate)
    files = {}
    for target in targets:
        files[target.name] = globs.chosen(model_of(run, target).state.sources, patterns, ())
    if patterns and not any(files.values()):
        raise UsageError(
            f'--mutate "{mutate}" selects none of the files that the targets mutate',
            "Globs start at the folder of pipeline.yaml, and are case-sensitive.",
        )
    return files


def _split_globs(joined: str) -> list[str]:
    """Splits a list of globs at each comma that is not between braces."""
    patterns: list[str] = []
    for piece in joined.split(","):
        is_in_braces = bool(patterns) and patterns[-1].count("{") > patterns[-1].count("}")
        if is_in_braces:
            patterns[-1] += f",{piece}"
        else:
            patterns.append(piece)
    return [pattern.strip() for pattern in patterns if pattern.strip()]
