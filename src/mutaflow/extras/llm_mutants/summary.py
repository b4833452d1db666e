"""What the tier tells people."""

from collections.abc import Iterator, Mapping, Sequence

from mutaflow.extras.llm_mutants.alignment import Drop
from mutaflow.extras.llm_mutants.buying import Generation
from mutaflow.extras.llm_mutants.functions import Function
from mutaflow.extras.llm_mutants.options import LlmMutantOptions
from mutaflow.extras.llm_mutants.replay import MatchedAnswers
from mutaflow.extras.llm_mutants.store import FOLDER
from mutaflow.extras.llm_mutants.targeting import expected_value
from mutaflow.model.text import counted


def lines(
    target: str, stored: MatchedAnswers, asking: Sequence[str], kept: int, dropped: Mapping[Drop, int]
) -> Iterator[str]:
    total = kept + sum(dropped.values())
    yield f"{target}: {counted(kept, 'LLM mutant')} from {counted(total, 'proposal')}"
    if dropped:
        yield f"  dropped: {', '.join(f'{dropped[each]} {each}' for each in Drop if each in dropped)}"
    yield f"  replayed {counted(len(stored.proposals), 'function')} from {FOLDER}/, free"
    if stored.other_models:
        yield f"  not used: the answers of {', '.join(sorted(stored.other_models))}, as `model` names another"
    yield from (f"  {line}" for line in asking)


def frozen(waiting: Sequence[Function]) -> list[str]:
    return [f"frozen: no answer is stored for {counted(len(waiting), 'function')}"] if waiting else []


def dry_run(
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
