"""A target's extras as it is now. Each part is worked out when it is first needed, as most runs need none."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from mutaflow.core.identity import Identities, anchor_of
from mutaflow.core.target_model import TargetModel, model_of
from mutaflow.extras.disabling import disabled_by_name, in_ignored_calls
from mutaflow.extras.options import ExtrasOptions, Heuristics
from mutaflow.extras.protocol import Extra, ExtrasLanguage, Injection, LlmMutants
from mutaflow.languages.protocol import Exclusions
from mutaflow.model.config import Target
from mutaflow.model.mutants import Mutant, Status, Verdict
from mutaflow.system.files import digest_of
from mutaflow.system.run import Run, until_refresh


@dataclass(frozen=True)
class DiscoveredExtras:
    run: Run
    target_model: TargetModel
    heuristics: Heuristics
    proposals: Sequence[Extra]

    @cached_property
    def key(self) -> str:
        """With the target's state, it decides which extras there are. Comments and layout do not change it."""
        return digest_of([self.heuristics.enabled, self.heuristics.operators, list(self._proposals_by_tokens())])

    @cached_property
    def extras(self) -> Sequence[Extra]:
        found = dict.fromkeys([*heuristics_of(self.run, self.target_model.target, self.heuristics), *self.proposals])
        return sorted((each for each in found if self.exclusions.selects(each.file, each.span)), key=_order)

    @cached_property
    def exclusions(self) -> Exclusions:
        return self.target_model.engine.exclusions(self.run, self.target_model.target)

    @cached_property
    def carried(self) -> Injection:
        wanted = [each for each in self.extras if each not in self._disabled]
        return self._language.inject(self.run, self.target_model, wanted) if wanted else Injection({}, {}, {})

    @cached_property
    def settled(self) -> Mapping[Extra, Verdict]:
        """The verdicts of those that have no carrier."""
        kinds = ((Status.IGNORED, self._disabled), (Status.COMPILE_ERROR, self.carried.dropped))
        return {each: Verdict(status, reason=why) for status, reasons in kinds for each, why in reasons.items()}

    def mutant(self, extra: Extra) -> Mutant:
        location = self.target_model.text(extra.file).location(extra.span)
        return Mutant("", extra.file, location, extra.operator, extra.replacement)

    @property
    def _language(self) -> ExtrasLanguage:
        return self.target_model.engine.extras()

    @cached_property
    def _disabled(self) -> Mapping[Extra, str]:
        commented = disabled_by_name(self.target_model, self.extras, self.exclusions.mutators)
        return in_ignored_calls(self.target_model, self.extras, self.exclusions.calls) | commented

    def _proposals_by_tokens(self) -> Iterator[object]:
        for file, own in groupby(sorted(self.proposals, key=_order), lambda each: each.file):
            code = self.target_model.program.files[file]
            identities = Identities(self.target_model.text(file), code)
            for each in own:
                anchor = anchor_of(code, each.span)
                yield file, anchor, identities.next("", each.operator, each.span, anchor, each.replacement).id


@until_refresh
def heuristics_of(run: Run, target: Target, chosen: Heuristics) -> Sequence[Extra]:
    target_model = model_of(run, target)
    language = target_model.engine.extras()
    names = [each for each in language.OPERATORS if chosen.enabled and each in (chosen.operators or [each])]
    return language.find_heuristics(run, target_model, target_model.state.sources, names) if names else ()


def _order(extra: Extra) -> tuple[object, ...]:
    return extra.file, extra.span, extra.operator, extra.replacement


# The LLM tier, as the runner sees it. While it is off, none of it is loaded.


def asked(
    run: Run, target_model: TargetModel, files: Sequence[str], options: ExtrasOptions, *, dry_run: bool
) -> LlmMutants:
    """Those of all sources, so that the ledger stays whole, though a model is asked only about `files`."""
    own = _of(run, target_model, files, options, dry_run=dry_run)
    others = replayed(run, target_model, sorted(set(target_model.state.sources).difference(files)), options)
    return own._replace(extras=[*own.extras, *others])


def replayed(run: Run, target_model: TargetModel, files: Sequence[str], options: ExtrasOptions) -> Sequence[Extra]:
    return _of(run, target_model, files, options.frozen, dry_run=False).extras


def _of(
    run: Run, target_model: TargetModel, files: Sequence[str], options: ExtrasOptions, *, dry_run: bool
) -> LlmMutants:
    if not options.llm or not files:
        return LlmMutants()
    from mutaflow.extras.llm_mutants.proposing import proposed

    return proposed(
        run,
        target_model,
        files,
        options.llm,
        heuristics_of(run, target_model.target, options.heuristics),
        dry_run=dry_run,
    )
