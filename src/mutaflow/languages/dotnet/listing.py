"""From a report of some mutants to what a from-scratch run would say of all, before it tests any."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

from mutaflow.languages.dotnet.patterns import Scope, holds
from mutaflow.languages.dotnet.report import BLOCK_COVERED, UNSELECTED, Entry, Report
from mutaflow.languages.protocol import InjectedJob, Job
from mutaflow.model.mutants import Coverage, DiscoveredMutant, Mutant, Status, Verdict
from mutaflow.model.text import Location

_BLOCK = "Block removal mutation"
_BOOLEAN = "Boolean mutation"


def entries_of(report: Report, job: Job, scope: Scope) -> list[Entry]:
    """The job's mutants. One that only our own selection or the block filter ignored is left without a status."""
    files = set(job.files)
    entries = [entry for entry in report.entries if entry.mutant.file in files]
    if isinstance(job, InjectedJob):
        # Stryker's filters come after the compile, so our runners can still switch on what they removed.
        carriers = (entry for entry in entries if _is_carrier(entry, job))
        return [_opened(entry) if entry.reason.startswith("Removed by") else entry for entry in carriers]
    cut = set(filter(scope.cuts, files))

    def settled(entry: Entry) -> Entry:
        if entry.reason not in (UNSELECTED, BLOCK_COVERED):
            return entry
        if entry.mutant.file in cut and not scope.selects(entry.mutant.file, entry.span):
            return replace(entry, reason=UNSELECTED)
        return _opened(entry)

    return list(map(settled, entries))


def mutants_of(
    entries: Sequence[Entry], recovered: Collection[str], watched: Collection[int]
) -> list[DiscoveredMutant]:
    """The entries in their order, with the verdicts that need no test, and no coverage but what is known already.

    `recovered` are the dropped mutants that compile. Of those, only the `watched` ones record their coverage.
    """
    # A block keeps the status that stock Stryker gives it, whatever is recovered inside it.
    stock = filter_blocks(list(map(_listed, entries)))

    def revived(listed: DiscoveredMutant) -> DiscoveredMutant:
        is_unseen = int(listed.mutant.id) not in watched
        return DiscoveredMutant(listed.mutant, replace(listed.coverage, every_test=is_unseen))

    filtered = filter_blocks([revived(listed) if listed.mutant.id in recovered else listed for listed in stock])
    return [new if new.mutant.id in recovered else old for old, new in zip(stock, filtered, strict=True)]


def filter_blocks(mutants: Sequence[DiscoveredMutant]) -> Sequence[DiscoveredMutant]:
    """Stryker ignores a block that holds another mutant in play, whether or not a test covers that one."""
    in_play: dict[str, list[Location]] = defaultdict(list)
    for each in sorted((each for each in mutants if not each.settled), key=lambda each: each.mutant.location):
        in_play[each.mutant.file].append(each.mutant.location)

    def holds_another(block: Mutant) -> bool:
        start, end = block.location
        others = in_play[block.file]
        within = others[bisect_left(others, Location(start, start)) : bisect_left(others, Location(end, start))]
        return sum(other.end <= end for other in within) > 1

    covered = Verdict(Status.IGNORED, reason=BLOCK_COVERED)
    return [
        replace(each, settled=covered)
        if each.mutant.mutator == _BLOCK and not each.settled and holds_another(each.mutant)
        else each
        for each in mutants
    ]


def _listed(entry: Entry) -> DiscoveredMutant:
    is_settled = entry.status in (Status.IGNORED, Status.COMPILE_ERROR)
    verdict = Verdict(Status(entry.status), reason=entry.reason) if is_settled else None
    return DiscoveredMutant(entry.mutant, Coverage(static=entry.static), verdict)


def _is_carrier(entry: Entry, job: InjectedJob) -> bool:
    return entry.mutant.mutator == _BOOLEAN and holds(job.switches.get(entry.mutant.file, ()), entry.span)


def _opened(entry: Entry) -> Entry:
    return replace(entry, status="", reason="")
