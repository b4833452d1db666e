"""The verdicts of a target's extras, by the ledger, rule and guards of the built-in mutants."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cached_property

from mutaflow.core import canaries
from mutaflow.core.impact import take_snapshot
from mutaflow.core.ledger import Ledger
from mutaflow.core.reach import reach_hashes
from mutaflow.core.scope import Scope
from mutaflow.core.snapshot import TargetState
from mutaflow.core.target_model import TargetModel, model_of
from mutaflow.core.verdicts import TargetVerdicts
from mutaflow.extras import discovery
from mutaflow.extras.discovery import DiscoveredExtras, replayed
from mutaflow.extras.options import ExtrasOptions, Heuristics
from mutaflow.extras.protocol import Extra
from mutaflow.extras.session import PROBE, session, without_carriers
from mutaflow.languages.protocol import Session
from mutaflow.model.config import Target
from mutaflow.model.errors import UsageError
from mutaflow.model.events import MutantsProposed
from mutaflow.model.mutants import LLM_PREFIX, Discovery, Mutant
from mutaflow.model.results import PreviewedExtra, SliceResult
from mutaflow.system import globs
from mutaflow.system.files import digest
from mutaflow.system.run import Run, until_refresh


@dataclass(frozen=True)
class _ExtrasModel(TargetModel):
    """The target, with its extras in place of the engine's own mutants."""

    discovered: DiscoveredExtras = field(kw_only=True)

    def session(self, run: Run) -> AbstractContextManager[Session]:
        return session(run, self.discovered)

    def copies_layout(self, mutant: Mutant) -> bool:
        """A model's text is its own."""
        return not mutant.mutator.startswith(LLM_PREFIX)

    @cached_property
    def state(self) -> TargetState:
        """The set of extras counts as code, not as context: a new proposal leaves the others' verdicts standing."""
        plain = self.discovered.target_model.state
        return replace(plain, code={**plain.code, "<extras>": self.discovered.key})

    @cached_property
    def reach(self) -> Sequence[str]:
        """A replacement may name what the original does not, so the edges of the carriers count too."""
        own = {(node.file, node.name): node.hash for node in self.program.nodes if node.file}
        nodes = self.program.rewritten(self.discovered.carried.texts).nodes
        hashes = reach_hashes([node._replace(hash=own.get((node.file or "", node.name), node.hash)) for node in nodes])
        carried = {(node.file, node.name): each for node, each in zip(nodes, hashes, strict=True) if node.file}
        return [
            digest(plain + carried.get((node.file or "", node.name), ""))[:20]
            for node, plain in zip(self.program.nodes, self.discovered.target_model.reach, strict=True)
        ]


@dataclass(frozen=True)
class ExtrasVerdicts:
    discovered: DiscoveredExtras
    verdicts: TargetVerdicts

    def result(self, scope: Scope) -> SliceResult:
        """Tests what is missing in `scope`."""
        verdicts = self.verdicts
        if not verdicts.snapshot and not self.discovered.carried.switches:
            verdicts.snapshot = take_snapshot(verdicts.target_model, Discovery(without_carriers(self.discovered), {}))
            verdicts.ledger.save(verdicts.snapshot)
        found = verdicts.result(verdicts.target_model.target.name, scope)
        return replace(found, results=tuple(each for each in found.results if each.mutant.mutator != PROBE))


def ledger_of(run: Run, target: Target) -> Ledger:
    return Ledger(run, f"{target.name}/extras")


def extras_of(
    run: Run, target: Target, options: ExtrasOptions, proposals: Sequence[Extra] | None = None
) -> ExtrasVerdicts:
    """Without `proposals`, those on disk are replayed."""
    if proposals is None:
        proposals = _replayed(run, target, options)
    return _extras(run, target, options.heuristics, tuple(proposals))


@until_refresh
def _replayed(run: Run, target: Target, options: ExtrasOptions) -> Sequence[Extra]:
    plain = model_of(run, target)
    return replayed(run, plain, plain.state.sources, options)


@until_refresh
def _extras(run: Run, target: Target, heuristics: Heuristics, proposals: tuple[Extra, ...]) -> ExtrasVerdicts:
    plain = model_of(run, target)
    discovered = DiscoveredExtras(run, plain, heuristics, proposals)
    model = _ExtrasModel(plain.tree, target, plain.engine, plain.layout, plain.program, discovered=discovered)
    return ExtrasVerdicts(discovered, TargetVerdicts(run, model, ledger_of(run, target)))


# What the extras stage does for one target.


_TOKENS_A_MUTANT = 6
"""Roughly, for built-in mutants. Engines tell a long run by its tokens."""


@dataclass(frozen=True)
class TestedExtras:
    __test__ = False  # keeps pytest from collecting it

    result: SliceResult
    cost_usd: float


@dataclass(frozen=True)
class ExtrasRun:
    run: Run
    target: Target
    options: ExtrasOptions
    files: Sequence[str]

    def perform(self, *, smoke_first: bool) -> TestedExtras:
        extras, cost_usd = self._extras(dry_run=False)
        if smoke_first and not extras.verdicts.snapshot:
            count = sum(each.file in self.files for each in extras.discovered.carried.switches)
            canaries.before_a_run(self.run, self.target, count * _TOKENS_A_MUTANT)
        return TestedExtras(extras.result(Scope(frozenset(self.files))), cost_usd)

    def preview(self) -> list[PreviewedExtra]:
        discovered = self._extras(dry_run=True)[0].discovered
        text = discovered.target_model.text
        return [
            PreviewedExtra(discovered.mutant(extra), text(extra.file).cut(extra.span), discovered.settled.get(extra))
            for extra in discovered.extras
            if extra.file in self.files
        ]

    def _extras(self, *, dry_run: bool) -> tuple[ExtrasVerdicts, float]:
        proposed = discovery.asked(self.run, model_of(self.run, self.target), self.files, self.options, dry_run=dry_run)
        if proposed.lines:
            self.run.emit(MutantsProposed(self.target.name, tuple(proposed.lines)))
        return extras_of(self.run, self.target, self.options, proposed.extras), proposed.cost_usd


def chosen_files(run: Run, targets: Sequence[Target], mutate: str) -> Mapping[str, Sequence[str]]:
    """Each target's sources that `--mutate` selects. It must select some, in one target or another."""
    patterns = _split(mutate)
    files = {each.name: globs.chosen(model_of(run, each).state.sources, patterns, ()) for each in targets}
    if patterns and not any(files.values()):
        raise UsageError(
            f'--mutate "{mutate}" selects none of the files that the targets mutate',
            "Globs start at the folder of pipeline.yaml, and are case-sensitive.",
        )
    return files


def _split(patterns: str) -> list[str]:
    """At each comma that is not between braces."""
    found: list[str] = []
    for piece in patterns.split(","):
        found.append(f"{found.pop()},{piece}" if found and found[-1].count("{") > found[-1].count("}") else piece)
    return [each.strip() for each in found if each.strip()]
