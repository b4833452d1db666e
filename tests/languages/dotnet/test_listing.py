from dataclasses import replace
from pathlib import Path

import pytest

from mutaflow.languages.dotnet import listing, patterns, report
from mutaflow.languages.dotnet.report import BLOCK_COVERED, UNSELECTED
from mutaflow.languages.protocol import Job
from mutaflow.model.config import Target
from mutaflow.model.mutants import Coverage, Listed, Mutant, Status, Verdict
from mutaflow.model.text import Location, Position, Span, Text

FILE = "src/Lib/Pricing.cs"
TARGET = Target("lib", "dotnet", "src/Lib/Lib.csproj")
RECORDED = (Path(__file__).parent / "recorded/pricing-report.json").read_bytes()
REPORT = report.parse(RECORDED, lambda path: path.removeprefix("/repo/"))
KEYS = {id_: test.name for id_, test in REPORT.tests.items()}
INVENTORY = replace(
    REPORT, entries=tuple(replace(each, status="Ignored", reason=UNSELECTED) for each in REPORT.entries)
)


def listed(job=None, options=None, of=INVENTORY):
    entries = listing.entries_of(of, job or Job(TARGET, (FILE,)), patterns.scope_of(TARGET, options or {}))
    return [listing.listed(entry, listing.coverage_of(entry, KEYS, ambiguous=False)) for entry in entries]


def at(first, last, mutator="Block removal mutation", settled=None):
    location = Location(Position(first, 1), Position(last, 9))
    return Listed(Mutant(str(first), FILE, location, mutator, ""), Coverage(), settled and Verdict(settled))


def test_a_mutant_is_named_as_the_user_names_its_file():
    first = REPORT.entries[0]
    location = Location(Position(5, 54), Position(5, 67))
    assert first.mutant == Mutant(first.mutant.id, FILE, location, "Arithmetic mutation", "price / count")
    assert [KEYS[id_] for id_ in first.killed_by] == ["Lib.Tests.PricingTests.Total_multiplies"]


def test_a_run_that_selects_nothing_tells_what_a_whole_run_leaves_uncovered():
    uncovered = {each.mutant for each in listed() if not each.coverage}
    assert uncovered == {entry.mutant for entry in REPORT.entries if entry.status == "NoCoverage"}
    assert len(uncovered) == 2
    assert not any(each.settled for each in listed())


@pytest.mark.parametrize(
    ("changes", "ambiguous"),
    [({"static": True}, False), ({"status": "Survived"}, False), ({"covered_by": ("dangling",)}, False), ({}, True)],
)
def test_every_test_counts_where_the_report_cannot_say_which(changes, ambiguous):
    entry = replace(replace(INVENTORY.entries[0], covered_by=()), **changes)
    assert listing.coverage_of(entry, KEYS, ambiguous=ambiguous).every_test


def test_what_the_user_ignores_keeps_its_reason():
    ignored = replace(INVENTORY.entries[0], reason="Removed by method filter")
    [only] = listed(of=replace(REPORT, entries=(ignored,)))
    assert only.settled == Verdict(Status.IGNORED, reason="Removed by method filter")


def test_a_mutant_outside_the_spans_of_the_user_is_ignored():
    start, end = REPORT.entries[0].span
    first, *others = listed(options={"mutate": [f"Pricing.cs{{{start}..{end}}}"]})
    assert first.settled is None
    assert {each.settled.reason for each in others} == {UNSELECTED}


def test_a_carrier_is_listed_alone_even_if_a_filter_removed_it():
    first, second = (
        replace(each, mutant=replace(each.mutant, mutator="Boolean mutation")) for each in INVENTORY.entries[:2]
    )
    entries = (replace(first, reason="Removed by exclude from code coverage filter"), second, *INVENTORY.entries[2:])
    job = Job(TARGET, (FILE,), {FILE: Text("")}, {FILE: [first.span, entries[-1].span]})
    assert [(each.mutant, each.settled) for each in listed(job, of=replace(REPORT, entries=entries))] == [
        (first.mutant, None)
    ]


@pytest.mark.parametrize(
    ("other", "ignored"),
    [
        (at(3, 3, "String mutation"), True),
        (at(3, 4), True),
        (at(3, 3, "String mutation", Status.COMPILE_ERROR), False),
        (at(3, 3, "String mutation", Status.IGNORED), False),
        (at(6, 6, "String mutation"), False),
        (at(1, 9, "Statement mutation"), False),
    ],
)
def test_a_block_is_ignored_only_if_it_holds_a_mutant_in_play(other, ignored):
    block, same = listing.filter_blocks([at(2, 5), other])
    assert block.settled == (Verdict(Status.IGNORED, reason=BLOCK_COVERED) if ignored else None)
    assert same == other


def test_patterns_start_at_the_project_and_hold_no_glob_character():
    selection = {"src/Lib/[Old]/A{1}.cs": [Span(9, 12), Span(1, 4)], "src/Shared/B.cs": [Span(0, 5)], FILE: []}
    written = patterns.written(selection, patterns.scope_of(TARGET, {}))
    assert written == [patterns.NOTHING, "?Old?/A?1?.cs{1..4}{9..12}", "../Shared/B.cs{0..5}"]


def test_patterns_keep_to_the_spans_of_the_user():
    scope = patterns.scope_of(TARGET, {"mutate": ["**/*.cs{10..90}", "!Pricing.cs{20..30}"]})
    assert patterns.written({FILE: [patterns.WHOLE]}, scope)[1:] == ["Pricing.cs{10..90}", "!Pricing.cs{20..30}"]
