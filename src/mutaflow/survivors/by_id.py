"""The mutants whose ids a person has pasted into `check` or `accept`.

They are found without starting an engine, and then only they are tested.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from mutaflow.core.baseline import Baseline
from mutaflow.core.snapshot import Key, Snapshot
from mutaflow.model.errors import UsageError, did_you_mean
from mutaflow.model.mutants import Status
from mutaflow.reports.survivors import short_id
from mutaflow.survivors.work_list import MutantSet, WorkItem

_WHERE_IDS_COME_FROM = (
    "`mutaflow survivors` lists the current ids; one changes when its code is edited, renamed or moved."
)


@dataclass(frozen=True)
class CheckedMutant:
    """What has become of the mutant with this id in the working tree."""

    id: str
    file: str
    item: WorkItem | None
    """The mutant with its verdict, or None if it no longer exists."""

    @property
    def status(self) -> Status | None:
        return self.item.status if self.item else None


@dataclass(frozen=True)
class _KnownMutant:
    """A mutant that a ledger or the baseline lists. Its code may have changed since."""

    mutant_set: MutantSet
    key: Key

    @property
    def id(self) -> str:
        return short_id(self.mutant_set.target.name, self.key)

    @property
    def file(self) -> str:
        return self.key[0]

    @property
    def identity(self) -> str:
        """The longer id that a baseline's entry has. Copies of the same code share it."""
        return self.key[1]


def check_mutants(
    ids: Sequence[str],
    mutant_sets: Sequence[MutantSet],
    accepted: Baseline | None,
) -> list[CheckedMutant]:
    """Tests the mutants with these ids, in one session for each set."""
    mutants = _mutants_named(ids, mutant_sets, accepted or Baseline())
    checked = []
    for mutant_set in mutant_sets:
        if own := [mutant for mutant in mutants if mutant.mutant_set is mutant_set]:
            items = mutant_set.check([mutant.key for mutant in own])
            for mutant in own:
                checked.append(CheckedMutant(mutant.id, mutant.file, items.get(mutant.key)))
    return checked


# From ids to mutants


def _mutants_named(
    ids: Sequence[str],
    mutant_sets: Sequence[MutantSet],
    accepted: Baseline,
) -> list[_KnownMutant]:
    """The mutants with these ids. An identity will do as an id, if only one mutant has it."""
    wanted = list(dict.fromkeys(name.strip().lower() for name in ids))
    by_name: dict[str, dict[str, _KnownMutant]] = {}
    for mutants in _known_mutants(mutant_sets, accepted):
        for mutant in mutants:
            short = mutant.id
            for name in (short, mutant.identity):
                by_name.setdefault(name, {}).setdefault(short, mutant)
        if by_name.keys() >= set(wanted):
            break

    if unknown := [name for name in wanted if name not in by_name]:
        raise _no_such_ids(unknown, list(by_name))
    named: dict[str, _KnownMutant] = {}
    for name in wanted:
        if len(by_name[name]) > 1:
            places = [f"{twin.id}  {twin.file}" for twin in by_name[name].values()]
            what = f'several mutants have the identity "{name}"'
            raise UsageError(what, "Name one by its own id.", places)
        named |= by_name[name]
    return list(named.values())


def _known_mutants(
    mutant_sets: Sequence[MutantSet],
    accepted: Baseline,
) -> Iterator[list[_KnownMutant]]:
    """The mutants in each place that lists any, with the cheapest place first.

    The places are the last run, other states of the tree, and the baseline. A new clone has only
    the last.
    """
    newest = []
    for mutant_set in mutant_sets:
        newest += _listed_in(mutant_set.ledger.newest(), mutant_set)
    yield newest

    for mutant_set in mutant_sets:
        verdicts = mutant_set.verdicts
        snapshots = [verdicts.snapshot, *verdicts.ledger.closest(verdicts.target_model)]
        yield [mutant for snapshot in snapshots for mutant in _listed_in(snapshot, mutant_set)]

    for mutant_set in mutant_sets:
        sources = set(mutant_set.verdicts.target_model.layout.sources)
        yield [
            _KnownMutant(mutant_set, (entry.file, entry.id))
            for entry in accepted.entries
            if entry.file in sources and entry.is_extra == mutant_set.is_extra
        ]


def _listed_in(snapshot: Snapshot | None, mutant_set: MutantSet) -> list[_KnownMutant]:
    records = snapshot.records if snapshot else []
    return [_KnownMutant(mutant_set, record.key) for record in records]


def _no_such_ids(ids: Sequence[str], known: Sequence[str]) -> UsageError:
    first = ids[0]
    longer = [name for name in known if len(first) > 3 and name.startswith(first)]
    hint = did_you_mean(first, longer[:1], cutoff=0) or did_you_mean(first, known, cutoff=0.8)
    quoted = " or ".join(f'"{name}"' for name in ids)
    return UsageError(f"no mutant has the id {quoted}", f"{hint} {_WHERE_IDS_COME_FROM}".lstrip())
