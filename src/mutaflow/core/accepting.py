"""The three ways in which a baseline changes: `baseline`, `baseline --prune` and `accept`.

Each takes the comparison of some results with the baseline, and gives the next baseline.
Entries take their notes along, under whatever name their code now has.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from mutaflow.core.baseline import EQUIVALENT, Baseline, BaselineEntry
from mutaflow.core.gate import Comparison
from mutaflow.core.recognition import Pair, Recognition
from mutaflow.model.results import Result, SliceResult

Notes = Mapping[str, object]


def without_doubles(united: Baseline, slices: Sequence[SliceResult]) -> Baseline:
    """Joins the entries that the sides of a merge conflict have for one mutant, under two names.

    One branch may have renamed a function while the other wrote a reason in it. The entry that is
    left over would lose that reason, or else accept a copy.
    """

    def by_result(entries: Sequence[BaselineEntry]) -> dict[int, BaselineEntry]:
        given = set(map(id, entries))  # the pairs also hold derived entries
        pairs = Recognition(replace(united, entries=tuple(entries)), slices).pairs
        return {id(result): entry for entry, result in pairs if id(entry) in given}

    entries = {id(entry): entry for entry in united.entries}
    for side in filter(None, united.one_sided):
        own = {id(entry): entries[id(entry)] for entry in side}
        keys = {id(entry): key for key, entry in entries.items()}
        others = by_result([entry for key, entry in entries.items() if key not in own])
        for result, entry in by_result(list(own.values())).items():
            if twin := others.get(result):
                entries[keys[id(twin)]] = twin.joined_with(entries.pop(keys[id(entry)]))
    return replace(united, entries=tuple(entries.values()), one_sided=())


def with_all(comparison: Comparison) -> tuple[Comparison, Baseline]:
    """Accepts every survivor. The comparison that it gives back says what was added and dropped."""
    renamed = _renamed_in_version_1(comparison)
    moved = {id(side) for pair in renamed for side in pair}
    comparison = replace(
        comparison,
        kept=[*comparison.kept, *renamed],
        new=[result for result in comparison.new if id(result) not in moved],
        gone=[entry for entry in comparison.gone if id(entry) not in moved],
    )
    noted = [(entry.notes, result) for entry, result in comparison.kept]
    noted += [({}, result) for result in comparison.new]
    pairs = [(_entry(comparison, result, notes), result) for notes, result in noted]
    return comparison, _holding(comparison, pairs, comparison.unseen)


def pruned(comparison: Comparison) -> tuple[Comparison, Baseline]:
    """Accepts what was accepted and still survives, so that the gate's verdict stays the same.

    An entry with notes also stays while a new survivor resembles it, for a person to decide.
    """
    resemblances = filter(None, map(comparison.resemblance, comparison.new))
    resembled = {id(resemblance.entry) for resemblance in resemblances}
    undecided = {id(entry): entry for entry in comparison.gone if entry.notes and id(entry) in resembled}
    gone = [entry for entry in comparison.gone if id(entry) not in undecided]
    pairs = [
        (replace(_entry(comparison, result, entry.notes), is_derived=entry.is_derived), result)
        for entry, result in comparison.kept
    ]
    staying = [*comparison.unseen, *undecided.values()]
    return replace(comparison, gone=gone), _holding(comparison, pairs, staying)


def with_notes(comparison: Comparison, noted: Sequence[tuple[Result, Notes]]) -> Baseline:
    """Accepts these survivors with these notes, beside any others they have. No other entry changes."""
    recognition = comparison.recognition
    entry_of = {id(result): entry for entry, result in comparison.kept}
    added, replaced = [], set()
    for result, notes in noted:
        if old := entry_of.get(id(result)):
            replaced.add(id(old))
            notes = {**{key: note for key, note in old.notes.items() if key != EQUIVALENT}, **notes}
        added.append((_entry(comparison, result, notes), result))

    others = (entry for entry in recognition.baseline.entries if id(entry) not in replaced)
    return replace(
        recognition.baseline,
        entries=(*others, *(entry for entry, _ in added)),
        look_alikes=tuple(recognition.look_alikes_after(added)),
    )


def _entry(comparison: Comparison, result: Result, notes: Notes) -> BaselineEntry:
    return BaselineEntry.of(result, notes, comparison.recognition.mark_of(result))


def _holding(comparison: Comparison, pairs: Sequence[Pair], others: Sequence[BaselineEntry]) -> Baseline:
    recognition = comparison.recognition
    entries = (*(entry for entry, _ in pairs), *others)
    look_alikes = recognition.look_alikes_of(entries, (result for _, result in pairs))
    return replace(recognition.baseline, entries=entries, look_alikes=tuple(look_alikes))


def _renamed_in_version_1(comparison: Comparison) -> list[Pair]:
    """The entries with notes and no mark, each with the only new survivor that reads like it.

    That is too little for the gate to go by. But where every survivor is accepted anyway, it saves
    the notes.
    """

    def reading(entry: BaselineEntry) -> tuple[str, ...]:
        return entry.file, entry.mutator, entry.original, entry.replacement

    gone = [entry for entry in comparison.gone if not entry.mark]
    new = [(reading(BaselineEntry.of(result, {})), result) for result in comparison.new]
    counts = Counter([*map(reading, gone), *(key for key, _ in new)])
    by_reading = {key: result for key, result in new if counts[key] == 2}
    noted = (entry for entry in gone if entry.notes and reading(entry) in by_reading)
    return [(entry, by_reading[reading(entry)]) for entry in noted]
