"""Edits that people make, with the mutants that Stryker.NET and StrykerJS made before and after.

`recorded/edits/LANGUAGE.txt` has the code. Beside it, a row for each file has its mutants: their
locations, declarations, mutators, replacements and statuses. Each that the engine would run is
given as Killed, and the tests choose which of those survive.

In an edit that is headed `verdicts`, the mutants survive on the lines that end in a comment.
"""

import json
import random
import re
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
from core.mutated import identified, stored

from mutaflow.core import accepting
from mutaflow.core.baseline import Baseline
from mutaflow.core.gate import compare
from mutaflow.model.mutants import Mutant, Status, Verdict
from mutaflow.model.text import Location, Position

RECORDED = Path(__file__).parent / "recorded/edits"


@dataclass
class Side:
    """The code before or after an edit. A mutant's `id` is its place and its replacement."""

    sources: dict
    mutants: list

    def __post_init__(self):
        self.tested = identified(self.sources, self.mutants)
        self.ids = {mutant.id for mutant, _, status in self.mutants if status is Status.KILLED}

    def results(self, surviving):
        results = (
            replace(result, verdict=Verdict(Status.SURVIVED)) if result.mutant.id in surviving else result
            for result in self.tested.results
        )
        return [replace(self.tested, results=tuple(results))]

    def on_lines_with(self, comment):
        lines = {file: source.splitlines() for file, source in self.sources.items()}
        mutants = (mutant for mutant, _, _ in self.mutants if mutant.id in self.ids)
        return {each.id for each in mutants if lines[each.file][each.location.start.line - 1].endswith(comment)}


@dataclass
class Edit:
    before: Side
    after: Side

    def baseline(self, surviving):
        """The reason of each entry is the id of its mutant."""
        comparison = compare(Baseline(), self.before.results(surviving))
        noted = [(result, {"reason": result.mutant.id}) for result in comparison.new]
        return stored(accepting.with_notes(comparison, noted))

    def judged(self, accepted, surviving):
        return compare(replace(accepted, source_of=self.after.sources.get), self.after.results(surviving))


def side_of(name, texts, rows):
    sources = {head.split()[1]: text for head, text in texts.items() if head.startswith(name)}
    mutants = []
    for file in sources:
        for *place, declaration, mutator, replacement, status in rows.get(f"{name} {file}", ()):
            location = Location(Position(*place[:2]), Position(*place[2:]))
            mutant = Mutant(f"{file}{place} {replacement}", file, location, mutator, replacement)
            mutants.append((mutant, declaration, Status(status)))
    return Side(sources, mutants)


def edits(kind):
    for path in sorted(RECORDED.glob("*.txt")):
        rows = [json.loads(line) for line in path.with_suffix(".jsonl").read_text("utf-8").splitlines()]
        for text in re.split(r"^=== ", path.read_text("utf-8"), flags=re.M)[1:]:
            heading, *files = re.split(r"^--- ", text, flags=re.M)
            if heading.startswith(kind):
                title = heading.partition(":")[2].strip()
                texts = dict(file.split("\n", 1) for file in files)
                own = {head: mutants for name, head, mutants in rows if name == title}
                edit = Edit(side_of("before", texts, own), side_of("after", texts, own))
                yield pytest.param(edit, id=f"{path.stem}: {title}")


def new_ids(comparison):
    return {result.mutant.id for result in comparison.new}


@pytest.mark.parametrize("edit", list(edits("refactoring")))
def test_a_refactoring_of_untested_code_makes_nothing_new(edit):
    comparison = edit.judged(edit.baseline(edit.before.ids), edit.after.ids)
    assert edit.after.ids and new_ids(comparison) == set()

    afterwards = edit.judged(stored(accepting.pruned(comparison)[1]), edit.after.ids)
    assert (afterwards.new, afterwards.reasons_to_prune) == ([], [])


@pytest.mark.parametrize("edit", list(edits("refactoring")))
def test_a_regression_in_refactored_code_is_the_only_new_survivor(edit):
    """Where all mutants are accepted, their reasons show which became which."""
    everything = edit.judged(edit.baseline(edit.before.ids), edit.after.ids)
    became = {entry.reason: now.mutant.id for entry, now in everything.kept if not entry.is_derived}
    merged = edit.before.ids - became.keys()
    for seed, regression in enumerate(sorted(became)):
        chance = random.Random(seed)
        surviving = {old for old in sorted(became) if old != regression and chance.random() < 0.5}
        accepted, still = edit.baseline(surviving | merged), {became[old] for old in surviving}
        assert new_ids(edit.judged(accepted, still)) == set(), seed
        assert new_ids(edit.judged(accepted, {*still, became[regression]})) == {became[regression]}


@pytest.mark.parametrize("edit", list(edits("verdicts")))
def test_exactly_the_survivors_that_nobody_accepted_are_new(edit):
    accepted, new = edit.baseline(edit.before.on_lines_with("// accepted")), edit.after.on_lines_with("// new")
    surviving = new | edit.after.on_lines_with("// accepted")
    comparison = edit.judged(accepted, surviving)
    assert accepted.entries and new_ids(comparison) == new
    assert new_ids(edit.judged(stored(accepting.pruned(comparison)[1]), surviving)) == new
