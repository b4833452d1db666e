"""`merge`: from the parts' files to a ledger that has every verdict, or to a refusal that keeps the sound ones."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from statistics import fmean

from mutaflow.ci.parts import plan
from mutaflow.ci.parts.flags import PartNumber
from mutaflow.ci.parts.part import FOLDER, PATTERN, Inputs, Part, Share, inputs_of, read
from mutaflow.core import canaries, target_model
from mutaflow.core.snapshot import Key, Pace, Record, Snapshot
from mutaflow.core.verdicts import TargetVerdicts, verdicts_of
from mutaflow.model.config import Target
from mutaflow.model.errors import RunFailed, Untrusted
from mutaflow.model.events import Warned
from mutaflow.reports.last_run import PartStatistics
from mutaflow.reports.outputs import PART_STATISTICS
from mutaflow.system import services, store
from mutaflow.system.files import read_record, write_atomically
from mutaflow.system.run import Run

# Whether the parts that arrived are exactly one finished run of each, over today's sources.


_MOST_NAMED = 3


@dataclass
class PartCheck:
    usable: list[Part] = field(default_factory=list)
    """At most one of each number. Their verdicts are worth keeping, whatever is wrong with the others."""
    faults: list[str] = field(default_factory=list)
    unfinished: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def call(arrived: Mapping[str, Part], today: Inputs) -> PartCheck:
    """`arrived` is keyed by the files' names."""
    roll, ours = PartCheck(), {}
    for name, part in arrived.items():
        if part.label.inputs == today:
            ours[name] = part
        else:
            roll.faults.append(
                f"part {part.label.number} is from another run: it had {_other(part.label.inputs, today)}: {name}"
            )
    if len({part.label.split for part in ours.values()}) > 1:
        roll.faults.append("the parts did not share the work out alike, as they had different plans or counts:")
        roll.faults += [
            f"  part {each.label.number}, split {each.label.split[:8]}: {name}" for name, each in ours.items()
        ]
        return roll
    copies: dict[PartNumber, dict[str, Part]] = defaultdict(dict)
    for name, part in ours.items():
        copies[part.label.number][name] = part
    count = next((number.of for number in copies), 0)
    for number in (PartNumber(own, count) for own in range(1, count + 1)):
        if number in copies:
            _choose(roll, number, copies[number])
        elif not any(part.label.number == number for part in arrived.values()):
            roll.faults.append(f"part {number} is missing")
    return roll


def _choose(roll: PartCheck, number: PartNumber, copies: Mapping[str, Part]) -> None:
    """Of two results, neither is believed: picking one would let retries of a flaky test pass the gate."""
    finished = {name: part for name, part in copies.items() if part.is_finished}
    if len({part.label.attempt for part in copies.values()}) < len(copies):
        roll.faults.append(f"part {number} is repeated: {', '.join(copies)}")
    elif len(finished) > 1:
        roll.faults.append(f"part {number} was retried after it had finished: {', '.join(finished)}")
    elif finished:
        roll.usable += finished.values()
        stopped = [name for name in copies if name not in finished]
        roll.notes += [f"part {number} was retried; the attempt that stopped early is left out: {x}" for x in stopped]
    else:
        roll.usable.append(max(copies.values(), key=lambda part: sum(len(x.tested) for x in part.shares.values())))
        roll.unfinished.append(f"part {number} stopped early: {', '.join(copies)}")


def _other(theirs: Inputs, today: Inputs) -> str:
    if theirs.keys() != today.keys():
        return f"other targets ({_listed(sorted(theirs.keys() ^ today.keys()))})"
    names = {name for target in today for name, _ in theirs[target].items() ^ today[target].items()}
    return f"other sources, options or tools ({_listed(sorted(names))})"


def _listed(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")


# The parts' shares of one target, as the snapshot that one machine would have reached.


def joined(target: str, shares: Sequence[Share], known: Snapshot | None) -> Snapshot:
    """An owner's verdict comes first. `known` is what this machine's ledger has of the same state."""
    first, snapshots = shares[0].snapshot, [share.snapshot for share in shares]
    keys = {each.key for each in first.records}
    if any({each.key for each in other.records} != keys for other in snapshots):
        raise Untrusted(
            f'the parts listed different mutants of "{target}" from the same sources',
            "Give every part the same kind of machine, with the same tools.",
        )
    snapshots += [known] if known else []
    best: dict[Key, Record] = {each.key: each for other in snapshots for each in other.records if each.verdict}
    for share in shares:
        best |= {each.key: each for each in share.snapshot.records if each.verdict and each.key in share.own}
    tests = {key: test for other in snapshots for key, test in other.tests.items()}
    return replace(
        first,
        records=[best.get(each.key, each) for each in first.records],
        tests=tests,
        fingerprints={key: _fingerprint(key, snapshots) for key in tests},
        test_tokens={key: token for other in snapshots for key, token in other.test_tokens.items()},
        pace=_pace(shares),
    )


def _fingerprint(test: str, snapshots: Sequence[Snapshot]) -> str:
    """A test that ran other code on another machine gets none, so that no later run counts it as unaffected."""
    found = {each.fingerprints.get(test, "") for each in snapshots}
    return found.pop() if len(found) == 1 else ""


def _pace(shares: Sequence[Share]) -> Pace:
    paces, counts = [share.snapshot.pace for share in shares], [len(share.tested) for share in shares]
    return Pace(
        fmean(each.start_up for each in paces), fmean([x.mutant for x in paces], counts if any(counts) else None)
    )


# How much the parts tested, which the commands after the merge see only as reused.


def write_statistics(run: Run, parts: int, tested: int) -> None:
    receipt = PartStatistics(services.build(), target_model.tree_key(run), parts, tested)
    write_atomically(run.root / PART_STATISTICS, json.dumps(asdict(receipt)) + "\n")


def drop_statistics(run: Run) -> None:
    (run.root / PART_STATISTICS).unlink(missing_ok=True)


def drop_outdated_statistics(run: Run) -> None:
    receipt = read_record(run.root / PART_STATISTICS, PartStatistics)
    if receipt and receipt.files != target_model.tree_key(run):
        drop_statistics(run)


@dataclass(frozen=True)
class Merged:
    parts: int
    tested: int
    """How many mutants the parts tested."""


def merge(run: Run, targets: Sequence[Target], places: Sequence[Path]) -> Merged:
    places = places or [run.root / FOLDER]
    drop_statistics(run)
    arrived, damaged = _read(places)
    if not arrived and not damaged:
        _require_that_none_is_due(run, targets, places)
    needed = {place for found in arrived.values() for place in found.label.needed}
    if needed and run.tree.remember_as_needed(needed):
        run.refresh()
    roll = call(arrived, inputs_of(run, targets))
    for note in roll.notes:
        run.emit(Warned(note))
    for target in targets:
        if shares := [each.shares[target.name] for each in roll.usable if target.name in each.shares]:
            _enter(verdicts_of(run, target), shares)
    _require_all_parts([*damaged, *roll.faults], roll.unfinished)
    for target in targets:
        _require_all_verdicts(verdicts_of(run, target))
    parts, tested = len(roll.usable), sum(len(share.tested) for each in roll.usable for share in each.shares.values())
    write_statistics(run, parts, tested)
    return Merged(parts, tested)


def _read(places: Sequence[Path]) -> tuple[dict[str, Part], list[str]]:
    """The parts by the names of their files, and a line for each file that is none."""
    files = [file for place in places for file in ([place] if place.is_file() else sorted(place.rglob(PATTERN)))]
    arrived, damaged = {}, []
    for file in dict.fromkeys(file.resolve() for file in files):
        try:
            if found := read(file):
                arrived[str(file)] = found
        except store.Unreadable as error:
            damaged.append(f"{file} cannot be read as a part: {error}")
    return arrived, damaged


def _enter(verdicts: TargetVerdicts, shares: Sequence[Share]) -> None:
    """The guards look again, since a pattern in the whole may be too faint in each part."""
    run, target_model = verdicts.run, verdicts.target_model
    snapshot = joined(target_model.target.name, shares, verdicts.snapshot)
    verdicts.adopt(snapshot, {key for each in shares for key in each.tested})
    if any(each.smoke_passed for each in shares):
        canaries.remember_as_passed(run, target_model)


def _require_that_none_is_due(run: Run, targets: Sequence[Target], places: Sequence[Path]) -> None:
    planned = plan.todays(run, targets)
    if not planned or planned.parts:
        raise Untrusted(
            f"every part is missing: there is no {PATTERN} in {' or '.join(map(str, places))}",
            f"Run `mutaflow mutate --part K/N` for each K, and name the folders that hold what each wrote to {FOLDER}.",
        )


def _require_all_parts(faults: Sequence[str], unfinished: Sequence[str]) -> None:
    if faults:
        raise Untrusted(
            "the parts do not add up to one whole run, so there is no result",
            "Merge exactly one run of each part, made from this commit with the same plan and tools. If a part "
            "failed, its own log says why.",
            [*faults, *unfinished],
        )
    if unfinished:
        raise RunFailed(
            "not every part finished, so there is no result",
            "Their logs say why. The verdicts so far are in the ledger, and the next run goes on from them.",
            unfinished,
        )


def _require_all_verdicts(verdicts: TargetVerdicts) -> None:
    if not verdicts.snapshot or not all(each.verdict for each in verdicts.snapshot.records):
        raise Untrusted(
            f'neither the parts nor the ledger have all the verdicts of "{verdicts.target_model.target.name}"',
            "The plan counted on the ledger of the machine that made it: copy .mutaflow/ from there, or plan again.",
        )
