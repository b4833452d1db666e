"""Which stored answers belong to which of today's functions."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from mutaflow.extras.llm_mutants.fragments import Fragments
from mutaflow.extras.llm_mutants.functions import Function, SourceFile
from mutaflow.extras.llm_mutants.store import ProposedEdit, StoredAnswer


@dataclass(frozen=True)
class MatchedAnswers:
    proposals: Mapping[Function, Sequence[ProposedEdit]]
    answered: frozenset[Function]
    """Those that need no call. An answer to an older prompt is replayed, and its function is still asked about."""
    other_models: frozenset[str]
    """Those whose answers would have fitted."""


def replay(
    files: Sequence[SourceFile], entries: Sequence[StoredAnswer], model: str, question: str, fragments: Fragments
) -> MatchedAnswers:
    by_fingerprint: dict[str, list[StoredAnswer]] = defaultdict(list)
    for entry in entries:
        by_fingerprint[entry.fingerprint].append(entry)
    fitting = [(unit, entry) for file in files for unit in file.units for entry in by_fingerprint[unit.fingerprint]]
    own = [(unit, entry) for unit, entry in fitting if entry.model == model]
    imported = list(_imported(files, by_fingerprint[""], fragments))
    proposals: dict[Function, list[ProposedEdit]] = defaultdict(list)
    for function, entry in (*imported, *own):
        proposals[function] += entry.proposals
    answered = [*(unit for unit, entry in own if entry.question == question), *(each for each, _ in imported)]
    return MatchedAnswers(
        dict(proposals), frozenset(answered), frozenset(entry.model for _, entry in fitting) - {model}
    )


def _imported(
    files: Sequence[SourceFile], entries: Sequence[StoredAnswer], fragments: Fragments
) -> Iterator[tuple[Function, StoredAnswer]]:
    """The plug-in's fingerprints are not ours, so an entry goes to the function that still holds most of it."""
    by_path = {file.path: file for file in files}
    placed = [(by_path[entry.file], entry) for entry in entries if entry.file in by_path]
    fragments.learn((file, each.original) for file, entry in placed for each in entry.proposals)
    for file, entry in placed:
        if function := _best_fit(file, entry, fragments):
            yield function, entry


def _best_fit(file: SourceFile, entry: StoredAnswer, fragments: Fragments) -> Function | None:
    readings = (fragments.of(file, each.original).expression for each in entry.proposals)
    sought = {each.code.shape for each in readings if each}

    def is_namesake(function: Function) -> bool:
        return bool(entry.function) and function.name == entry.function

    def fit(function: Function) -> tuple[bool, int, int]:
        return is_namesake(function), len(sought & function.shapes), -len(function.shapes)

    functions = file.functions.values()
    holding = [
        each for each in functions if 2 * len(sought & each.shapes) > len(sought) or (not sought and is_namesake(each))
    ]
    return max(holding, key=fit, default=None)
