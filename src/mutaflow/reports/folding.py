"""Folding: survivors that have one cause are reported as one, under a name that a person knows.

If a block can be emptied and no test fails, the survivors in it tell nothing more. So they are
folded under the outermost such block. If that is a function's whole body, the function is
**run but never checked**. Code that no test runs is folded in the same way.

Folding changes only what people read. Scores, the gate and the standard report keep every mutant.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from mutaflow.model.mutants import BLOCK_COVERED, BLOCK_IS_UNCHECKED, LIVING, Status
from mutaflow.model.results import Result, SliceResult
from mutaflow.model.text import Location

_EMPTYING_MUTATORS = ("BlockStatement", "ArrowFunction", "Block removal mutation")
_REMARKS = {
    (True, True): "Run but never checked: its whole body can go, and no test fails",
    (True, False): "Never run: no test calls this function",
    (False, True): "This whole block can go, and no test fails",
    (False, False): "No test runs this block",
}
"""What a fold means, by whether its block is a function's body, and whether a test runs it."""
_MAY_NOT_BE_RUN = "Never checked: its whole body can go, and no test fails"
"""The remark on a body where coverage does not show whether a test calls it."""
_BARE_ROUTE = re.compile(r"^[A-Z]+ /($|[:{*])")
"""A route that starts with no fixed word. Its prefix is probably given in another file."""


@dataclass(frozen=True)
class Fold:
    """One thing to read: a survivor by itself, or a block with the survivors in it."""

    shown: Result
    """The survivor, or the block's removal. That may be an ignored or an accepted mutant."""
    owner: SliceResult
    survivors: Sequence[Result]
    """All that it stands for, in source order. `shown` comes first if it is one of them."""
    remark: str = ""
    """What the block's removal shows. It is empty for a survivor by itself."""

    @property
    def name(self) -> str:
        return name_of(self.shown, self.owner)

    @property
    def folded(self) -> list[Result]:
        return [survivor for survivor in self.survivors if survivor is not self.shown]


def name_of(result: Result, owner: SliceResult) -> str:
    """The name of a survivor's function for people. Ids rest on `identity.declaration` instead."""
    declaration, mutant = result.identity.declaration, result.mutant
    functions = reversed(owner.functions.get(mutant.file, ()))
    innermost = next((found for found in functions if _holds(found.body, mutant.location)), None)
    if not innermost or not innermost.name:
        return declaration
    is_at_the_top = not declaration or declaration.startswith("<")
    if innermost.stands_alone and _BARE_ROUTE.search(innermost.name):
        return f"{innermost.name} in {mutant.file if is_at_the_top else declaration}"
    if innermost.stands_alone or is_at_the_top:
        return innermost.name
    return f"{innermost.name} in {declaration}"


def is_run(result: Result) -> bool:
    """Whether a test runs a survivor, or a block that was ignored."""
    status = result.verdict.status
    return bool(result.coverage) if status is Status.IGNORED else status is not Status.NO_COVERAGE


class Folder:
    """Folds the survivors of some slices."""

    def __init__(self, slices: Sequence[SliceResult]) -> None:
        # Results are keyed as objects, because two targets can hold equal ones for one file.
        self._owners: dict[int, SliceResult] = {}
        blocks: dict[tuple[str, str], list[Result]] = defaultdict(list)
        for part in slices:
            for result in part.results:
                is_block = _is_a_needless_block(result)
                if is_block:
                    blocks[part.target, result.mutant.file].append(result)
                if is_block or result.verdict.status in LIVING:
                    self._owners[id(result)] = part
        self._blocks = {place: _outermost(found) for place, found in blocks.items()}

    def owner_of(self, survivor: Result) -> SliceResult:
        return self._owners[id(survivor)]

    def name_of(self, survivor: Result) -> str:
        return name_of(survivor, self.owner_of(survivor))

    def folds(self, survivors: Iterable[Result]) -> list[Fold]:
        """These survivors, folded, in source order."""
        groups: dict[int, tuple[Result, list[Result]]] = {}
        for survivor in sorted(survivors, key=lambda result: result.order):
            head = self._block_around(survivor) or survivor
            groups.setdefault(id(head), (head, []))[1].append(survivor)
        return [self._fold(head, members) for head, members in groups.values()]

    def _block_around(self, survivor: Result) -> Result | None:
        location = survivor.mutant.location
        blocks = self._blocks.get((self.owner_of(survivor).target, survivor.mutant.file), [])
        index = bisect_right(blocks, location.start, key=lambda block: block.mutant.location.start)
        nearest = blocks[index - 1] if index else None
        return nearest if nearest and _holds(nearest.mutant.location, location) else None

    def _fold(self, head: Result, members: list[Result]) -> Fold:
        owner, mutant = self.owner_of(head), head.mutant
        bodies = (function.body for function in owner.functions.get(mutant.file, ()))
        is_body = _is_a_needless_block(head) and mutant.location in bodies
        if len(members) == 1 and not (is_body and is_run(head)):
            return Fold(members[0], self.owner_of(members[0]), members)
        members.sort(key=lambda member: member is not head)
        return Fold(head, owner, members, _remark(head, members, is_body))


def _remark(block: Result, members: Sequence[Result], is_body: bool) -> str:
    if not (is_body and is_run(block)):
        return _REMARKS[is_body, is_run(block)]
    coverage = block.coverage
    if coverage.every_test and not (coverage.tests or coverage.static):
        return _MAY_NOT_BE_RUN
    if block.mutant.mutator != "ArrowFunction":
        return _REMARKS[True, True]
    # This mutant is reached where the function is made. Only those inside show whether it is called.
    inside = [member for member in members if member is not block]
    return _REMARKS[True, any(map(is_run, inside))] if inside else _MAY_NOT_BE_RUN


def _is_a_needless_block(result: Result) -> bool:
    """Whether a mutant empties a block, and no test fails for that."""
    if result.mutant.mutator not in _EMPTYING_MUTATORS:
        return False
    verdict = result.verdict
    is_never_run = verdict.reason == BLOCK_COVERED and not result.coverage
    return verdict.status in LIVING or verdict.reason == BLOCK_IS_UNCHECKED or is_never_run


def _outermost(blocks: Iterable[Result]) -> list[Result]:
    """The blocks that lie in no other, in source order."""
    longest_first = sorted(blocks, key=lambda block: block.mutant.location.end, reverse=True)
    kept: list[Result] = []
    for block in sorted(longest_first, key=lambda block: block.mutant.location.start):
        if not kept or not _holds(kept[-1].mutant.location, block.mutant.location):
            kept.append(block)
    return kept


def _holds(outer: Location, inner: Location) -> bool:
    return outer.start <= inner.start and inner.end <= outer.end
