"""The steps that give the LLM mutants of some files, and the summary that people read of them.

First every stored answer is used, which is free. Then a model is asked about the functions that
have none, unless the run is frozen or a dry run.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from mutaflow.core.target_model import TargetModel
from mutaflow.extras.disabling import disabled_by_name
from mutaflow.extras.discovery import LlmMutants
from mutaflow.extras.llm_mutants import store
from mutaflow.extras.llm_mutants.alignment import Drop, Fragments
from mutaflow.extras.llm_mutants.categories import CATEGORIES
from mutaflow.extras.llm_mutants.filtering import ProposalFilter
from mutaflow.extras.llm_mutants.functions import Function, SourceFile
from mutaflow.extras.llm_mutants.generation import (
    Generation,
    ProposalGenerator,
    capped,
    expected_value,
    question_about,
    question_key,
    ranked,
)
from mutaflow.extras.llm_mutants.options import LlmMutantOptions
from mutaflow.extras.protocol import Extra
from mutaflow.llm.asking import Asker, asker_for
from mutaflow.llm.settings import Settings
from mutaflow.model.errors import RunFailed
from mutaflow.model.events import Phase, Warned
from mutaflow.model.text import counted
from mutaflow.system.files import make_ignored_folder
from mutaflow.system.run import Run, until_refresh


@dataclass(frozen=True)
class _NewFunctions:
    """The functions that have no stored answer."""

    all: Sequence[Function]
    worth_asking: Sequence[Function]
    """The ones that are worth a call, best first."""
    chosen: Sequence[Function]
    """The ones among those that `functions_per_file` lets this run ask about."""


def propose(
    run: Run,
    model: TargetModel,
    files: Sequence[str],
    options: LlmMutantOptions,
    heuristic_mutants: Sequence[Extra],
    *,
    dry_run: bool,
) -> LlmMutants:
    """The LLM mutants of some files. A dry or frozen run needs no key, and writes nothing."""
    answers = store.read_all(run.root)
    sources = _read_sources(model, files)
    fragments = Fragments(partial(model.engine.extras().parse, model))
    key = question_key(model.engine.llm_mutants().NAME, options.proposals_per_function)

    stored = store.match(sources, answers, options.model, key, fragments)
    mutants = ProposalFilter(fragments, heuristic_mutants)
    mutants.add(stored.proposals)

    unanswered = [unit for source in sources for unit in source.units if unit not in stored.answered]
    worth_asking = ranked(_not_switched_off(run, model, unanswered), options)
    new = _NewFunctions(unanswered, worth_asking, capped(worth_asking, options))
    generation = Generation()
    if options.frozen:
        about_new = _frozen_lines(new)
    elif dry_run:
        about_new = _dry_run_lines(new, _most_usd(run, new.chosen, options), options)
    else:
        if new.chosen:
            generation = _generate(run, model.target.name, options, key, new, mutants)
        about_new = _generation_lines(new, generation, options)

    extras = sorted(mutants.extras, key=lambda extra: (extra.file, extra.span, extra.replacement))
    details = [*_dropped_lines(mutants.dropped), *_stored_lines(stored), *about_new]
    proposals = counted(len(extras) + mutants.dropped.total(), "proposal")
    headline = f"{model.target.name}: {counted(len(extras), 'LLM mutant')} from {proposals}"
    return LlmMutants(extras, [headline, *(f"  {line}" for line in details)], generation.cost_usd)


def _read_sources(model: TargetModel, files: Sequence[str]) -> list[SourceFile]:
    """The files that parse, as normalised code."""
    language = model.engine.llm_mutants()
    texts = [(path, model.text(path)) for path in sorted(files)]
    roots = model.engine.extras().parse(model, texts)
    return [
        SourceFile(path, text, root, language)  # markup and broken files have no root
        for (path, text), root in zip(texts, roots, strict=True)
        if root
    ]


def _not_switched_off(
    run: Run,
    model: TargetModel,
    functions: Sequence[Function],
) -> list[Function]:
    """Leaves out each function at whose start and end the user has switched off every category."""
    samples = {function: list(_sample_mutants(function)) for function in functions}
    all_samples = [extra for extras in samples.values() for extra in extras]
    excluded = model.engine.exclusions(run, model.target).mutators
    disabled = disabled_by_name(model, all_samples, excluded)
    return [
        function  # a model could give it a mutant that counts
        for function, extras in samples.items()
        if any(extra not in disabled for extra in extras)
    ]


def _sample_mutants(function: Function) -> Iterator[Extra]:
    """A made-up mutant of each category, at the first and at the last leaf of a function's body."""
    leaves = [code for code in function.code.parts[-1].walk() if not code.parts]
    for leaf in (leaves[0], leaves[-1]):
        for category in CATEGORIES:
            yield Extra(function.file.path, leaf.syntax.span, "", category)


@until_refresh
def _shared_asker(run: Run, settings: Settings) -> Asker:
    """The one asker, and so the one budget, for all the targets of a command."""
    return asker_for(settings, run.root)


def _most_usd(run: Run, functions: Sequence[Function], options: LlmMutantOptions) -> float:
    """The most that asking about these functions could cost."""
    if not functions:
        return 0
    questions = [question_about(function, options.proposals_per_function) for function in functions]
    return _shared_asker(run, options.settings).most_usd(questions)


def _generate(
    run: Run,
    target: str,
    options: LlmMutantOptions,
    key: str,
    new: _NewFunctions,
    mutants: ProposalFilter,
) -> Generation:
    """Asks about the chosen functions, stores the answers, and adds their mutants to `mutants`."""

    def add_mutants(answer: store.StoredAnswer) -> int:
        equal = [function for function in new.all if function.fingerprint == answer.fingerprint]
        return mutants.add(dict.fromkeys(equal, answer.proposals))

    asker = _shared_asker(run, options.settings)
    asker.require_ready()
    store.require_writable(run.root)
    save = partial(store.save, run.root, scratch=make_ignored_folder(run.state))
    generator = ProposalGenerator(asker, options, key, save, add_mutants)
    with run.progress(Phase.ASKING_FOR_MUTANTS, target, len(new.chosen)) as finished:
        generation = generator.generate(new.chosen, finished)

    failed = generation.failures
    failures = [f"{function.place}: {answer.failure}" for function, answer in failed.items()]
    was_reached = any(answer.reached for answer in generation.answers.values())
    if asker.is_down or (failures and not was_reached):
        raise RunFailed(
            f"the provider {options.provider} does not answer",
            f"Any answer that came is kept in {store.FOLDER}/. Run again, or go on without more with `--frozen`.",
            failures[-3:],
        )
    for failure in failures:
        run.emit(Warned(f"no proposals for {failure}"))
    return generation


# The summary


def _dropped_lines(dropped: Mapping[Drop, int]) -> Iterator[str]:
    if dropped:
        yield "dropped: " + ", ".join(f"{dropped[drop]} {drop}" for drop in Drop if drop in dropped)


def _stored_lines(stored: store.MatchedAnswers) -> Iterator[str]:
    functions = counted(len(stored.proposals), "function")
    yield f"reused the proposals for {functions} from {store.FOLDER}/, free"
    if stored.other_models:
        models = ", ".join(sorted(stored.other_models))
        yield f"not used: the answers of {models}, as `model` names another"


def _frozen_lines(new: _NewFunctions) -> Iterator[str]:
    if new.worth_asking:
        yield f"frozen: no answer is stored for {counted(len(new.worth_asking), 'function')}"


def _dry_run_lines(new: _NewFunctions, most_usd: float, options: LlmMutantOptions) -> Iterator[str]:
    functions = counted(len(new.chosen), "function")
    yield f"would send {functions} to {options.model}, for ${most_usd:.4f} at most"
    for function in new.chosen:
        yield f"  {function.place} (expected value {expected_value(function.code):g})"
    yield from _held_back_lines(new, options)


def _generation_lines(
    new: _NewFunctions,
    generation: Generation,
    options: LlmMutantOptions,
) -> Iterator[str]:
    asked, failed = len(generation.answers), len(generation.failures)
    line = f"asked {options.model} about {counted(asked, 'function')}, for ${generation.cost_usd:.4f}"
    yield f"{line}; {failed} gave no usable answer" if failed else line
    if left := len(new.chosen) - asked:
        yield f"stopped with {counted(left, 'function')} left: {generation.stopped}"
    yield from _held_back_lines(new, options)


def _held_back_lines(new: _NewFunctions, options: LlmMutantOptions) -> Iterator[str]:
    if held_back := len(new.worth_asking) - len(new.chosen):
        limit = f"`functions_per_file` ({options.functions_per_file})"
        yield f"left for a later run by {limit}: {counted(held_back, 'function')}"
