"""Which survivors a reviewer should see first, and each as a finding."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

from mutaflow.model.mutants import LIVING, Status
from mutaflow.model.results import Result, SliceResult
from mutaflow.model.text import BOM, Location, Position, Span, Text
from mutaflow.reports.findings import Finding
from mutaflow.reports.survivors import missed_by, short_id
from mutaflow.system.printable import one_line

_AROUND = 70
_LONGEST_NAME = 200


def ranked(survivors: Iterable[Result]) -> list[Result]:
    """Each function gets its turn before any gets a second, and each line before any does.

    Within a turn, logic comes before the wording of a string, and what tests ran and missed before what none runs.
    """
    on_line: Counter[tuple[str, int]] = Counter()
    in_function: Counter[tuple[str, str]] = Counter()
    turns = []
    for result in sorted(survivors, key=lambda each: (_dullness(each), each.order)):
        file = result.mutant.file
        line, function = (file, result.mutant.location.start.line), (file, result.identity.declaration)
        turns.append(((on_line[line], in_function[function]), result))
        in_function[function] += not on_line[line]
        on_line[line] += 1
    return [result for _, result in sorted(turns, key=lambda turn: turn[0])]


def _dullness(result: Result) -> tuple[bool, bool]:
    return result.mutant.mutator.startswith("String"), result.verdict.status is Status.NO_COVERAGE


class Survivors:
    """Tells the survivors of some slices. By object, as two targets can hold equal results for one file."""

    def __init__(self, slices: Sequence[SliceResult]) -> None:
        self._owners = {id(result): s for s in slices for result in s.results if result.verdict.status in LIVING}
        self._text = lru_cache(maxsize=64)(Text)

    def id_of(self, result: Result) -> str:
        return short_id(self._owners[id(result)].target, (result.mutant.file, result.identity.id))

    def finding(self, result: Result) -> Finding:
        owner, mutant, identity = self._owners[id(result)], result.mutant, result.identity
        before, after = _around(self._text(owner.sources[mutant.file]), mutant.location)
        covered = result.verdict.status is not Status.NO_COVERAGE
        names, more = missed_by(result, owner.tests) if covered else ([], 0)
        return Finding(
            id=self.id_of(result),
            file=one_line(mutant.file),
            location=mutant.location,
            declaration=clipped(identity.declaration),
            mutator=clipped(mutant.mutator),
            before=one_line(before),
            original=clipped(identity.original),
            replacement=clipped(identity.replacement),
            after=one_line(after),
            tests=tuple(map(clipped, names)),
            more_tests=more,
            covered=covered,
        )


def clipped(text: str) -> str:
    line = one_line(text)
    return line if len(line) <= _LONGEST_NAME else f"{line[:_LONGEST_NAME]}..."


def _around(text: Text, location: Location) -> tuple[str, str]:
    start, end = (Position(min(line, text.line_count), column) for line, column in location)
    before = text.cut(Span(text.offset(Position(start.line, 1)), text.offset(start))).lstrip(BOM).lstrip()
    after = "".join(text.cut(Span(text.offset(end), text.offset(end) + _AROUND + 1)).splitlines()[:1]).rstrip()
    return (
        before if len(before) <= _AROUND else f"...{before[-_AROUND:]}",
        after if len(after) <= _AROUND else f"{after[:_AROUND]}...",
    )
