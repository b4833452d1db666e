"""`merge`: from the parts' files to a ledger that has every verdict, or to a refusal that keeps the sound ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mutaflow.ci.parts import part, plan, receipt, roll_call
from mutaflow.ci.parts.joining import joined
from mutaflow.ci.parts.part import Part, Share
from mutaflow.core import canaries
from mutaflow.core.verdicts import TargetVerdicts, verdicts_of
from mutaflow.model.config import Target
from mutaflow.model.errors import RunFailed, Untrusted
from mutaflow.model.events import Warned
from mutaflow.system.run import Run


@dataclass(frozen=True)
class Merged:
    parts: int
    tested: int
    """How many mutants the parts tested."""


def merge(run: Run, targets: Sequence[Target], places: Sequence[Path]) -> Merged:
    places = places or [run.root / part.FOLDER]
    receipt.drop(run)
    arrived, damaged = _read(places)
    if not arrived and not damaged:
        _require_that_none_is_due(run, targets, places)
    needed = {place for found in arrived.values() for place in found.label.needed}
    if needed and run.tree.remember_as_needed(needed):
        run.refresh()
    roll = roll_call.call(arrived, part.inputs_of(run, targets))
    for note in roll.notes:
        run.emit(Warned(note))
    for target in targets:
        if shares := [each.shares[target.name] for each in roll.usable if target.name in each.shares]:
            _enter(verdicts_of(run, target), shares)
    _require_all_parts([*damaged, *roll.faults], roll.unfinished)
    for target in targets:
        _require_all_verdicts(verdicts_of(run, target))
    parts, tested = len(roll.usable), sum(len(share.tested) for each in roll.usable for share in each.shares.values())
    receipt.write(run, parts, tested)
    return Merged(parts, tested)


def _read(places: Sequence[Path]) -> tuple[dict[str, Part], list[str]]:
    """The parts by the names of their files, and a line for each file that is none."""
    files = [file for place in places for file in ([place] if place.is_file() else sorted(place.rglob(part.PATTERN)))]
    arrived, damaged = {}, []
    for file in dict.fromkeys(file.resolve() for file in files):
        try:
            arrived[str(file)] = part.read(file)
        except ValueError as error:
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
            f"every part is missing: there is no {part.PATTERN} in {' or '.join(map(str, places))}",
            f"Run `mutaflow mutate --part K/N` for each K, and name the folders that hold what each wrote to "
            f"{part.FOLDER}.",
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
