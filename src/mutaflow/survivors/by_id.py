"""From the ids that a person pasted to mutants, and to their verdicts on the working tree."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from mutaflow.core import baseline, gate
from mutaflow.core.baseline import Baseline
from mutaflow.core.snapshot import Key, Snapshot
from mutaflow.model.errors import UsageError, did_you_mean
from mutaflow.model.mutants import LIVING, Status
from mutaflow.model.scores import Counts, count
from mutaflow.reports.survivors import short_id
from mutaflow.survivors.work_list import MutantSet, WorkItem
from mutaflow.system.run import Run

_WHERE_FROM = "`mutaflow survivors` lists today's ids; one changes when its code is edited, renamed or moved."


@dataclass(frozen=True)
class Named:
    pool: MutantSet
    key: Key

    @property
    def id(self) -> str:
        return short_id(self.pool.target.name, self.key)


@dataclass(frozen=True)
class CheckedMutant:
    id: str
    file: str
    item: WorkItem | None
    """It is None if the mutant no longer exists."""

    @property
    def status(self) -> Status | None:
        return self.item.result.verdict.status if self.item else None


def named(ids: Sequence[str], mutant_sets: Sequence[MutantSet], baseline: Baseline | None) -> list[Named]:
    """Starts no engine. The longer id of a baseline's entry will do too, if only one mutant has it."""
    wanted = list(dict.fromkeys(each.strip().lower() for each in ids))
    known: dict[str, dict[str, Named]] = {}
    for mutants in _ever_further(mutant_sets, baseline or Baseline()):
        for each in mutants:
            short = each.id
            known.setdefault(short, {}).setdefault(short, each)
            known.setdefault(each.key[1], {}).setdefault(short, each)
        if known.keys() >= set(wanted):
            break
    if unknown := [each for each in wanted if each not in known]:
        raise _unknown(unknown, list(known))
    for name in wanted:
        if len(known[name]) > 1:
            places = [f"{twin.id}  {twin.key[0]}" for twin in known[name].values()]
            raise UsageError(f'several mutants have the identity "{name}"', "Name one by its own id.", places)
    return list({found.id: found for each in wanted for found in known[each].values()}.values())


def check_mutants(
    ids: Sequence[str], mutant_sets: Sequence[MutantSet], baseline: Baseline | None
) -> list[CheckedMutant]:
    """Tests the mutants with these ids, in one session for each pool."""
    mutants, results = named(ids, mutant_sets, baseline), []
    for pool in mutant_sets:
        if own := [mutant for mutant in mutants if mutant.pool is pool]:
            found = pool.check([mutant.key for mutant in own])
            results += [CheckedMutant(mutant.id, mutant.key[0], found.get(mutant.key)) for mutant in own]
    return results


def _ever_further(mutant_sets: Sequence[MutantSet], baseline: Baseline) -> Iterator[list[Named]]:
    """Where to look, cheapest first: the last run, other states of the tree, and what a clone with no ledger has."""
    yield [each for pool in mutant_sets for each in _listed(pool, pool.ledger.newest())]
    for pool in mutant_sets:
        verdicts = pool.verdicts
        pasts = [verdicts.snapshot, *verdicts.ledger.closest(verdicts.target_model.state)]
        yield [each for past in pasts for each in _listed(pool, past)]
    for pool in mutant_sets:
        sources = set(pool.verdicts.target_model.layout.sources)
        own = (each for each in baseline.entries if each.file in sources and each.is_extra == pool.is_extra)
        yield [Named(pool, (each.file, each.id)) for each in own]


def _listed(pool: MutantSet, snapshot: Snapshot | None) -> list[Named]:
    return [Named(pool, record.key) for record in snapshot.records] if snapshot else []


def _unknown(ids: Sequence[str], known: Sequence[str]) -> UsageError:
    longer = [each for each in known if len(ids[0]) > 3 and each.startswith(ids[0])]
    hint = did_you_mean(ids[0], longer[:1], cutoff=0) or did_you_mean(ids[0], known, cutoff=0.8)
    quoted = " or ".join(f'"{each}"' for each in ids)
    return UsageError(f"no mutant has the id {quoted}", f"{hint} {_WHERE_FROM}".lstrip())


# Records survivors in the baseline as equivalent: no test can kill them, for a reason.


@dataclass(frozen=True)
class Acceptance:
    items: Sequence[WorkItem]
    replaced_reasons: Sequence[str]
    is_changed: bool
    is_new_file: bool
    counts: Counts | None
    """The whole project's verdicts, if the ledger has them all."""
    equivalent: int


def accept(run: Run, mutant_sets: Sequence[MutantSet], ids: Sequence[str], reason: str) -> Acceptance:
    items = list(map(_survivor, check_mutants(ids, mutant_sets, baseline.load(run.root))))

    old = baseline.load(run.root)  # it may have been edited while the mutants were tested
    new = old or Baseline()
    for item in items:
        new = gate.accepted(new, item.result, reason, is_extra=item.is_extra)
    is_changed = baseline.save(run.root, new)

    reasons = {(entry.id, entry.reason) for entry in new.entries}
    had_a_reason = [entry for entry in old.entries if entry.reason] if old else []
    replaced = [entry.reason for entry in had_a_reason if (entry.id, entry.reason) not in reasons]

    known = [pool.verdicts.known_result() for pool in mutant_sets if not pool.is_extra]
    results = [result for result in known if result]
    if len(results) < len(known):
        return Acceptance(items, replaced, is_changed, not old, None, 0)
    equivalent = gate.compare(new, results).equivalent_in(results)
    return Acceptance(items, replaced, is_changed, not old, count(results), equivalent)


def _survivor(mutant: CheckedMutant) -> WorkItem:
    if mutant.item and mutant.status in LIVING:
        return mutant.item
    now = "its code changed, or is no longer mutated"
    if mutant.status:
        now = f"its verdict is {mutant.status}"
    remedy = "Nothing was accepted. See `mutaflow survivors`."
    raise UsageError(f"{mutant.id} is no survivor: {now}", remedy)
