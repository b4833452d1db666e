"""Mutant discovery for extras: which ones a target has now, and which of them can be tested.

Heuristics and stored proposals give the extras. Those that the user has switched off are Ignored.
The language injects the rest, and one that it cannot inject is a CompileError.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from mutaflow.core.identity import Identities, anchor_of
from mutaflow.core.target_model import TargetModel, model_of
from mutaflow.extras.disabling import disabled_by_name, in_ignored_calls
from mutaflow.extras.options import ExtrasOptions, Heuristics
from mutaflow.extras.protocol import Extra, Injection
from mutaflow.languages.protocol import Exclusions
from mutaflow.model.config import Target
from mutaflow.model.mutants import Mutant, Status, Verdict
from mutaflow.system.files import digest_of
from mutaflow.system.run import Run, until_refresh


@dataclass(frozen=True)
class DiscoveredExtras:
    """A target's extras. Each property is worked out on first use, as most runs need only `key`."""

    run: Run
    model: TargetModel
    heuristics: Heuristics
    llm_mutants: Sequence[Extra]

    @cached_property
    def key(self) -> str:
        """A hash that, with the target's state, decides which extras there are.

        Comments and layout do not change it.
        """
        llm_mutants = list(self._llm_mutants_by_tokens())
        return digest_of([self.heuristics.enabled, self.heuristics.operators, llm_mutants])

    @cached_property
    def extras(self) -> Sequence[Extra]:
        """Every extra within the ranges that the target mutates, in source order."""
        heuristic = heuristic_mutants(self.run, self.model.target, self.heuristics)
        distinct = dict.fromkeys([*heuristic, *self.llm_mutants])
        selected = (extra for extra in distinct if self.exclusions.selects(extra.file, extra.span))
        return sorted(selected, key=_source_order)

    @cached_property
    def exclusions(self) -> Exclusions:
        return self.model.engine.exclusions(self.run, self.model.target)

    @cached_property
    def injection(self) -> Injection:
        """The sources, with every extra injected that is not switched off."""
        enabled = [extra for extra in self.extras if extra not in self._disabled]
        if not enabled:
            return Injection({}, {}, {})
        return self.model.engine.extras().inject(self.run, self.model, enabled)

    @cached_property
    def settled(self) -> Mapping[Extra, Verdict]:
        """The verdicts of the extras that are not injected, and so need no test."""
        verdicts = {}
        for extra, reason in self._disabled.items():
            verdicts[extra] = Verdict(Status.IGNORED, reason=reason)
        for extra, reason in self.injection.dropped.items():
            verdicts[extra] = Verdict(Status.COMPILE_ERROR, reason=reason)
        return verdicts

    def mutant(self, extra: Extra) -> Mutant:
        """An extra as the core and the reports know it. It has no id of the engine's."""
        location = self.model.text(extra.file).location(extra.span)
        return Mutant("", extra.file, location, extra.operator, extra.replacement)

    @cached_property
    def _disabled(self) -> Mapping[Extra, str]:
        by_name = disabled_by_name(self.model, self.extras, self.exclusions.mutators)
        return in_ignored_calls(self.model, self.extras, self.exclusions.calls) | by_name

    def _llm_mutants_by_tokens(self) -> Iterator[object]:
        """Describes each LLM mutant without its offsets, which a comment would move."""
        in_order = sorted(self.llm_mutants, key=_source_order)
        for file, extras in groupby(in_order, lambda extra: extra.file):
            code = self.model.program.files[file]
            identities = Identities(self.model.text(file), code)
            for extra in extras:
                anchor = anchor_of(code, extra.span)
                identity = identities.next("", extra.operator, extra.span, anchor, extra.replacement)
                yield file, anchor, identity.id


def _source_order(extra: Extra) -> tuple[object, ...]:
    return extra.file, extra.span, extra.operator, extra.replacement


@until_refresh
def heuristic_mutants(run: Run, target: Target, chosen: Heuristics) -> Sequence[Extra]:
    """The extras that the chosen heuristics make in all of a target's sources."""
    model = model_of(run, target)
    language = model.engine.extras()
    wanted = chosen.operators or language.OPERATORS
    operators = [name for name in language.OPERATORS if name in wanted]
    if not chosen.enabled or not operators:
        return ()
    return language.find_heuristics(run, model, model.state.sources, operators)


class LlmMutants(NamedTuple):
    """The extras that a model's proposals give."""

    extras: Sequence[Extra] = ()
    """They include the ones that the user has switched off."""
    summary: Sequence[str] = ()
    """Lines for people, on what was stored, asked, paid and dropped."""
    cost_usd: float = 0.0


def ask_for_llm_mutants(
    run: Run,
    model: TargetModel,
    files: Sequence[str],
    options: ExtrasOptions,
    *,
    dry_run: bool,
) -> LlmMutants:
    """Asks a model about the new functions in `files`.

    The result also holds the stored mutants of all other sources, so that the ledger stays whole.
    """
    asked = _llm_mutants(run, model, files, options, dry_run=dry_run)
    other_files = sorted(set(model.state.sources).difference(files))
    others = stored_llm_mutants(run, model, other_files, options)
    return asked._replace(extras=[*asked.extras, *others])


def stored_llm_mutants(
    run: Run,
    model: TargetModel,
    files: Sequence[str],
    options: ExtrasOptions,
) -> Sequence[Extra]:
    """The extras that mutation-proposals/ gives for these files. No model is asked."""
    return _llm_mutants(run, model, files, options.frozen, dry_run=False).extras


def _llm_mutants(
    run: Run,
    model: TargetModel,
    files: Sequence[str],
    options: ExtrasOptions,
    *,
    dry_run: bool,
) -> LlmMutants:
    """While LLM mutants are off, none of their code is loaded."""
    if not options.llm or not files:
        return LlmMutants()
    from mutaflow.extras.llm_mutants.proposing import propose

    heuristic = heuristic_mutants(run, model.target, options.heuristics)
    return propose(run, model, files, options.llm, heuristic, dry_run=dry_run)
