"""The tier's mutants for some files: first all that is stored, then what the budget buys."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from mutaflow.core.target_model import TargetModel
from mutaflow.extras.disabling import disabled_by_name
from mutaflow.extras.llm_mutants import generation, store
from mutaflow.extras.llm_mutants.alignment import Drop, Fragments
from mutaflow.extras.llm_mutants.categories import CATEGORIES
from mutaflow.extras.llm_mutants.filtering import ProposalFilter
from mutaflow.extras.llm_mutants.functions import Function, SourceFile
from mutaflow.extras.llm_mutants.generation import Generation, ProposalGenerator, expected_value
from mutaflow.extras.llm_mutants.options import LlmMutantOptions
from mutaflow.extras.llm_mutants.store import FOLDER, MatchedAnswers, replay
from mutaflow.extras.protocol import Extra, LlmMutants
from mutaflow.llm.asking import Asker, asker_for
from mutaflow.llm.settings import Settings
from mutaflow.model.errors import RunFailed
from mutaflow.model.events import Phase, Warned
from mutaflow.model.text import counted
from mutaflow.system.files import make_ignored_folder
from mutaflow.system.run import Run, until_refresh


def proposed(
    run: Run,
    target_model: TargetModel,
    files: Sequence[str],
    options: LlmMutantOptions,
    heuristics: Sequence[Extra],
    *,
    dry_run: bool,
) -> LlmMutants:
    """A dry run and a frozen one need no credentials, and write nothing."""
    entries = store.read_all(run.root)
    dialect = target_model.engine.llm_mutants()
    parse = partial(target_model.engine.extras().parse, target_model)
    texts = [(path, target_model.text(path)) for path in sorted(files)]
    sources = [SourceFile(*each, root, dialect) for each, root in zip(texts, parse(texts), strict=True) if root]
    fragments, question = Fragments(parse), generation.key_of(dialect.NAME, options.proposals_per_function)

    stored = replay(sources, entries, options.settings.model, question, fragments)
    vetting = ProposalFilter(fragments, heuristics)
    vetting.take(stored.proposals)

    unanswered = [unit for source in sources for unit in source.units if unit not in stored.answered]
    waiting = generation.ranked(_wanted(run, target_model, unanswered), options)
    chosen, purchase = generation.capped(waiting, options), Generation()
    if options.frozen:
        said = frozen(waiting)
    elif dry_run:
        asked = [generation.question_about(each, options.proposals_per_function) for each in chosen]
        said = _preview(chosen, waiting, _asker(run, options.settings).most_usd(asked) if asked else 0, options)
    else:
        purchase = (
            _bought(run, target_model.target.name, options, question, chosen, unanswered, vetting)
            if chosen
            else purchase
        )
        said = bought(purchase, chosen, waiting, options)

    extras = sorted(vetting.extras, key=lambda each: (each.file, each.span, each.replacement))
    lines = _summary(target_model.target.name, stored, said, len(extras), vetting.dropped)
    return LlmMutants(extras, list(lines), purchase.cost_usd)


@until_refresh
def _asker(run: Run, settings: Settings) -> Asker:
    """One budget for all the targets of a command."""
    return asker_for(settings, run.root)


def _bought(
    run: Run,
    target: str,
    options: LlmMutantOptions,
    question: str,
    chosen: Sequence[Function],
    unanswered: Sequence[Function],
    vetting: ProposalFilter,
) -> Generation:
    def count_mutants(entry: store.StoredAnswer) -> int:
        return vetting.take({each: entry.proposals for each in unanswered if each.fingerprint == entry.fingerprint})

    asker = _asker(run, options.settings)
    asker.require_ready()
    store.require_writable(run.root)
    save = partial(store.save, run.root, scratch=make_ignored_folder(run.state))
    with run.progress(Phase.ASKING_FOR_MUTANTS, target, len(chosen)) as finished:
        purchase = ProposalGenerator(asker, options, question, save, count_mutants).buy(chosen, finished)
    failures = [f"{function.place}: {answer.failure}" for function, answer in purchase.failures.items()]
    if asker.is_down or (failures and not any(each.reached for each in purchase.answers.values())):
        remedy = f"Any answer that came is kept in {store.FOLDER}/. Run again, or go on without more with `--frozen`."
        raise RunFailed(f"the provider {options.settings.provider} does not answer", remedy, failures[-3:])
    for failure in failures:
        run.emit(Warned(f"no proposals for {failure}"))
    return purchase


def _wanted(run: Run, target_model: TargetModel, functions: Sequence[Function]) -> list[Function]:
    """Nothing is paid for a function in which every category is switched off, at its start and at its end."""
    exclusions = target_model.engine.exclusions(run, target_model.target)
    trials = {each: list(_trials(each)) for each in functions}
    off = disabled_by_name(target_model, [extra for own in trials.values() for extra in own], exclusions.mutators)
    return [each for each, own in trials.items() if any(extra not in off for extra in own)]


def _trials(function: Function) -> Iterator[Extra]:
    spans = [each.syntax.span for each in function.code.parts[-1].walk() if not each.parts]
    return (Extra(function.file.path, span, "", name) for span in (spans[0], spans[-1]) for name in CATEGORIES)


# What the tier tells people.


def _summary(
    target: str, stored: MatchedAnswers, asking: Sequence[str], kept: int, dropped: Mapping[Drop, int]
) -> Iterator[str]:
    total = kept + sum(dropped.values())
    yield f"{target}: {counted(kept, 'LLM mutant')} from {counted(total, 'proposal')}"
    if dropped:
        yield f"  dropped: {', '.join(f'{dropped[each]} {each}' for each in Drop if each in dropped)}"
    yield f"  reused the proposals for {counted(len(stored.proposals), 'function')} from {FOLDER}/, free"
    if stored.other_models:
        yield f"  not used: the answers of {', '.join(sorted(stored.other_models))}, as `model` names another"
    yield from (f"  {line}" for line in asking)


def frozen(waiting: Sequence[Function]) -> list[str]:
    return [f"frozen: no answer is stored for {counted(len(waiting), 'function')}"] if waiting else []


def _preview(
    chosen: Sequence[Function], waiting: Sequence[Function], most_usd: float, options: LlmMutantOptions
) -> list[str]:
    return [
        f"would send {counted(len(chosen), 'function')} to {options.settings.model}, for ${most_usd:.4f} at most",
        *(f"  {each.place} (expected value {expected_value(each.code):g})" for each in chosen),
        *_held_back(len(waiting) - len(chosen), options),
    ]


def bought(
    purchase: Generation, chosen: Sequence[Function], waiting: Sequence[Function], options: LlmMutantOptions
) -> list[str]:
    asked, failed = len(purchase.answers), len(purchase.failures)
    line = f"asked {options.settings.model} about {counted(asked, 'function')}, for ${purchase.cost_usd:.4f}"
    stop = f"stopped with {counted(len(chosen) - asked, 'function')} left: {purchase.stopped}"
    return [
        line + (f"; {failed} gave no usable answer" if failed else ""),
        *([stop] if asked < len(chosen) else []),
        *_held_back(len(waiting) - len(chosen), options),
    ]


def _held_back(number: int, options: LlmMutantOptions) -> list[str]:
    limit = options.functions_per_file
    return [f"left for a later run by `functions_per_file` ({limit}): {counted(number, 'function')}"] if number else []
