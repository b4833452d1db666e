"""`merge`: joins the parts' files in the ledger, so that it has every verdict.

The parts must be exactly one finished run of each, over the current sources, options and tools.
Otherwise there is no result, though the verdicts of the sound parts are kept for the next run.
"""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from statistics import fmean

from mutaflow.ci.parts import plan
from mutaflow.ci.parts.flags import PartNumber
from mutaflow.ci.parts.part import FOLDER, PATTERN, Inputs, Part, Share, inputs_of, read
from mutaflow.core import canaries
from mutaflow.core.changes import Changes
from mutaflow.core.reads import described, is_a_variable
from mutaflow.core.snapshot import Key, Pace, Record, Snapshot
from mutaflow.core.target_model import tree_key
from mutaflow.core.verdicts import TargetVerdicts, verdicts_of
from mutaflow.model.config import Target
from mutaflow.model.errors import RunFailed, Untrusted
from mutaflow.model.events import Warned
from mutaflow.model.footprints import union
from mutaflow.model.text import first_few
from mutaflow.reports.last_run import PartStatistics
from mutaflow.reports.outputs import PART_STATISTICS
from mutaflow.system import services, store
from mutaflow.system.files import read_json, write_atomically
from mutaflow.system.run import Run

_MOST_NAMED = 3


@dataclass(frozen=True)
class Merged:
    parts: int
    tested: int
    """How many mutants the parts tested."""


def merge(run: Run, targets: Sequence[Target], places: Sequence[Path]) -> Merged:
    """Merges the parts in these files and folders, or else those in the output folder."""
    places = places or [run.root / FOLDER]
    drop_statistics(run)
    arrived, damaged = _read_parts(places)
    if not arrived and not damaged:
        _require_that_none_is_due(run, targets, places)

    needed = {place for part in arrived.values() for place in part.label.needed}
    if needed and run.tree.remember_as_needed(needed):
        run.refresh()
    check = check_parts(arrived, inputs_of(run, targets))
    for warning in check.warnings:
        run.emit(Warned(warning))

    for target in targets:
        shares = [part.shares[target.name] for part in check.usable if target.name in part.shares]
        if shares:
            _enter_in_ledger(verdicts_of(run, target), shares)
    _require_all_parts([*damaged, *check.faults], check.unfinished)
    for target in targets:
        _require_all_verdicts(verdicts_of(run, target))

    merged = Merged(len(check.usable), sum(part.tested for part in check.usable))
    _write_statistics(run, merged)
    return merged


def _read_parts(places: Sequence[Path]) -> tuple[dict[str, Part], list[str]]:
    """The parts by the names of their files, and a line for each file that is damaged."""
    files = []
    for place in places:
        files += [place] if place.is_file() else sorted(place.rglob(PATTERN))
    arrived, damaged = {}, []
    for file in dict.fromkeys(file.resolve() for file in files):
        try:
            if part := read(file):
                arrived[str(file)] = part
        except store.Unreadable as error:
            damaged.append(f"{file} cannot be read as a part: {error}")
    return arrived, damaged


def _require_that_none_is_due(run: Run, targets: Sequence[Target], places: Sequence[Path]) -> None:
    planned = plan.current(run, targets)
    if not planned or planned.parts:
        raise Untrusted(
            f"every part is missing: there is no {PATTERN} in {' or '.join(map(str, places))}",
            f"Run `mutaflow mutate --part K/N` for each K, and name the folders that hold what each wrote to {FOLDER}.",
        )


def _require_all_parts(faults: Sequence[str], unfinished: Sequence[str]) -> None:
    if faults:
        raise Untrusted(
            "the parts do not add up to one whole run, so there is no result",
            "Merge exactly one run of each part, made from this commit with the same plan and "
            "tools. If a part failed, its own log says why.",
            [*faults, *unfinished],
        )
    if unfinished:
        remedy = "The verdicts so far are in the ledger, and the next run goes on from them."
        what = "not every part finished, so there is no result"
        raise RunFailed(what, f"Their logs say why. {remedy}", unfinished)


def _require_all_verdicts(verdicts: TargetVerdicts) -> None:
    if not verdicts.snapshot or not all(record.verdict for record in verdicts.snapshot.records):
        name = verdicts.target_model.target.name
        remedy = "copy .mutaflow/ from there, or plan again"
        raise Untrusted(
            f'neither the parts nor the ledger have all the verdicts of "{name}"',
            f"The plan counted on the ledger of the machine that made it: {remedy}.",
        )


# The part check


@dataclass
class PartCheck:
    """Whether the parts that arrived make one whole run."""

    usable: list[Part] = field(default_factory=list)
    """The parts whose verdicts are kept, whatever is wrong with others. No two share a number."""
    faults: list[str] = field(default_factory=list)
    """A line for each part that is missing, repeated or of another run."""
    unfinished: list[str] = field(default_factory=list)
    """A line for each part that stopped early."""
    warnings: list[str] = field(default_factory=list)


def check_parts(arrived: Mapping[str, Part], current: Inputs) -> PartCheck:
    """Checks the parts, which are given by the names of their files, against the current inputs."""
    check, ours = PartCheck(), {}
    for file, part in arrived.items():
        if part.label.inputs == current:
            ours[file] = part
        else:
            what = f"part {part.label.number} is from another run"
            check.faults.append(f"{what}: it had {_difference(part.label.inputs, current)}: {file}")

    if len({part.label.split for part in ours.values()}) > 1:
        cause = "they had different plans or counts"
        check.faults.append(f"the parts did not share the work out alike, as {cause}:")
        for file, part in ours.items():
            check.faults.append(f"  part {part.label.number}, split {part.label.split[:8]}: {file}")
        return check

    attempts: dict[PartNumber, dict[str, Part]] = defaultdict(dict)
    for file, part in ours.items():
        attempts[part.label.number][file] = part
    count = next((number.of for number in attempts), 0)
    for own in range(1, count + 1):
        number = PartNumber(own, count)
        if number in attempts:
            _choose_attempt(check, number, attempts[number])
        elif not any(part.label.number == number for part in arrived.values()):
            check.faults.append(f"part {number} is missing")
    return check


def _choose_attempt(check: PartCheck, number: PartNumber, attempts: Mapping[str, Part]) -> None:
    """Picks the file that counts for a part.

    Of two finished attempts, neither does: retries of a flaky test could then pass the gate.
    """
    finished = [file for file, part in attempts.items() if part.is_finished]
    if len({part.label.attempt for part in attempts.values()}) < len(attempts):
        check.faults.append(f"part {number} is repeated: {', '.join(attempts)}")
    elif len(finished) > 1:
        files = ", ".join(finished)
        check.faults.append(f"part {number} was retried after it had finished: {files}")
    elif finished:
        check.usable.append(attempts[finished[0]])
        retried = f"part {number} was retried; the attempt that stopped early is left out"
        check.warnings += [f"{retried}: {file}" for file in attempts if file not in finished]
    else:
        check.usable.append(max(attempts.values(), key=lambda part: part.tested))
        check.unfinished.append(f"part {number} stopped early: {', '.join(attempts)}")


def _difference(theirs: Inputs, current: Inputs) -> str:
    if theirs.keys() != current.keys():
        return f"other targets ({_first_few(theirs.keys() ^ current.keys())})"
    names: set[str] = set()
    for target, hashes in current.items():
        names.update(name for name, _ in theirs[target].items() ^ hashes.items())
    return f"other sources, options or tools ({_first_few(names)})"


def _first_few(names: set[str]) -> str:
    return first_few(sorted(names), _MOST_NAMED)


# Joining a target's shares


def _enter_in_ledger(verdicts: TargetVerdicts, shares: Sequence[Share]) -> None:
    """Stores the joined shares. The guards look again: a pattern may be too faint in each part."""
    model = verdicts.target_model
    snapshot = _joined(model.target.name, shares, verdicts.snapshot)
    stale = {described(read) for read in model.reads.stale(snapshot.reads) if not is_a_variable(read)}
    if stale:
        raise Untrusted(
            f'the parts of "{model.target.name}" read other files than are here ({_first_few(stale)})',
            "Merge exactly one run of each part, made from this commit.",
        )
    # The job that merges runs no test, so it need not have the variables that the parts had.
    own_variables = model.reads.hashes(filter(is_a_variable, snapshot.reads))
    snapshot = replace(snapshot, reads={**snapshot.reads, **own_variables})
    verdicts.adopt(snapshot, {key for share in shares for key in share.tested})
    if any(share.smoke_passed for share in shares):
        canaries.remember_as_passed(verdicts.run, verdicts.target_model)


def _joined(target: str, shares: Sequence[Share], known: Snapshot | None) -> Snapshot:
    """The snapshot that one machine would have reached.

    `known` is what this machine's ledger has of the same state. The verdict of the part that owns a
    mutant comes before any other.
    """
    snapshots = [share.snapshot for share in shares]
    if len({frozenset(record.key for record in snapshot.records) for snapshot in snapshots}) > 1:
        raise Untrusted(
            f'the parts listed different mutants of "{target}" from the same sources',
            "Give every part the same kind of machine, with the same tools.",
        )
    if known:
        snapshots.append(known)

    first = snapshots[0]
    snapshots = [_in_the_numbers_of(first, snapshot) for snapshot in snapshots]
    decided: dict[Key, Record] = {}
    for snapshot in snapshots:
        decided |= {record.key: record for record in snapshot.records if record.verdict}
    for share, snapshot in zip(shares, snapshots, strict=False):
        own = (record for record in snapshot.records if record.key in share.own)
        decided |= {record.key: record for record in own if record.verdict}

    recordings = [snapshot.recording for snapshot in snapshots if snapshot.recording]
    shared = union(recording.shared for recording in recordings)
    is_recorded = first.recording and len(recordings) == len(snapshots)
    return replace(
        first,
        records=[decided.get(record.key, record) for record in first.records],
        tests={key: test for snapshot in snapshots for key, test in snapshot.tests.items()},
        recording=replace(recordings[0], shared=shared) if is_recorded else None,
        reads={read: hashed for snapshot in snapshots for read, hashed in snapshot.reads.items()},
        test_tokens={key: token for snapshot in snapshots for key, token in snapshot.test_tokens.items()},
        pace=_mean_pace(shares),
    )


def _in_the_numbers_of(first: Snapshot, snapshot: Snapshot) -> Snapshot:
    """A footprint is lost if it holds a unit that the two machines built differently."""
    if not (first.recording and snapshot.recording):
        return snapshot
    changes = Changes(snapshot.recording.units, first.recording.units)

    def renumbered(record: Record) -> Record:
        if not record.verdict:
            return record
        footprint = changes.carried(record.verdict.footprint)
        return record.with_verdict(replace(record.verdict, footprint=footprint))

    shared = changes.carried(snapshot.recording.shared)
    recording = replace(first.recording, shared=shared) if shared else None
    return replace(snapshot, records=list(map(renumbered, snapshot.records)), recording=recording)


def _mean_pace(shares: Sequence[Share]) -> Pace:
    paces = [share.snapshot.pace for share in shares]
    weights = [len(share.tested) for share in shares]
    return Pace(
        start_up=fmean(pace.start_up for pace in paces),
        mutant=fmean([pace.mutant for pace in paces], weights if any(weights) else None),
    )


# The part statistics. Without them, a run after the merge would report every verdict as reused.


def _write_statistics(run: Run, merged: Merged) -> None:
    statistics = PartStatistics(services.build(), tree_key(run), merged.parts, merged.tested)
    write_atomically(run.root / PART_STATISTICS, json.dumps(asdict(statistics)) + "\n")


def drop_statistics(run: Run) -> None:
    (run.root / PART_STATISTICS).unlink(missing_ok=True)


def drop_outdated_statistics(run: Run) -> None:
    """Deletes the statistics if a file has changed since the merge."""
    statistics = read_json(run.root / PART_STATISTICS, PartStatistics)
    if statistics and statistics.files != tree_key(run):
        drop_statistics(run)
