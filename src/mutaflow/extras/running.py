"""What the extras stage does for one target."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from mutaflow.core import canaries
from mutaflow.core.scope import Scope
from mutaflow.core.target_model import model_of
from mutaflow.extras import proposals
from mutaflow.extras.options import ExtrasOptions
from mutaflow.extras.verdicts import ExtrasVerdicts, extras_of
from mutaflow.model.config import Target
from mutaflow.model.errors import UsageError
from mutaflow.model.events import MutantsProposed
from mutaflow.model.results import PreviewedExtra, SliceResult
from mutaflow.system import globs
from mutaflow.system.run import Run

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
        proposed = proposals.asked(self.run, model_of(self.run, self.target), self.files, self.options, dry_run=dry_run)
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
