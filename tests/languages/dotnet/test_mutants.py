from dataclasses import replace
from pathlib import Path

import pytest

from mutaflow.languages.dotnet.config import mutate_scope
from mutaflow.languages.dotnet.mutants import (
    BLOCK_COVERED,
    UNSELECTED,
    ReportedMutant,
    discovered_mutants,
    failure_in,
    filter_blocks,
    is_unknown_log,
    mutants_of_job,
    parse_report,
    require_listed,
    require_supported,
)
from mutaflow.languages.dotnet.tools import StrykerTool
from mutaflow.languages.protocol import BuiltInJob, CanaryJob
from mutaflow.model.config import Target
from mutaflow.model.errors import Exit, Untrusted, UsageError
from mutaflow.model.mutants import Coverage, DiscoveredMutant, Mutant, Status, Verdict
from mutaflow.model.text import Location, Position, Span, Text

FILE = "src/Lib/Pricing.cs"
TARGET = Target("lib", "dotnet", "src/Lib/Lib.csproj")
RECORDED = Path(__file__).parent / "recorded"
LOG = (RECORDED / "pricing.log").read_text().replace("/repo/", "")
REPORT = parse_report((RECORDED / "pricing-report.json").read_bytes(), lambda path: path.removeprefix("/repo/"))
ALL_IGNORED = replace(
    REPORT, entries=tuple(replace(entry, status="Ignored", reason=UNSELECTED) for entry in REPORT.entries)
)


def listed(job=None, options=None, of=ALL_IGNORED):
    entries = mutants_of_job(of, job or BuiltInJob(TARGET, (FILE,)), mutate_scope(TARGET, options or {}))
    return discovered_mutants(entries, (), ())


def at(first, last, mutator="Block removal mutation", settled=None):
    location = Location(Position(first, 1), Position(last, 9))
    return DiscoveredMutant(Mutant(str(first), FILE, location, mutator, ""), Coverage(), settled and Verdict(settled))


def test_a_mutant_is_named_as_the_user_names_its_file():
    first = REPORT.entries[0]
    location = Location(Position(5, 54), Position(5, 67))
    assert first.mutant == Mutant(first.mutant.id, FILE, location, "Arithmetic mutation", "price / count")


def test_a_mutant_that_only_our_own_selection_ignored_is_in_play():
    assert not any(found.settled for found in listed())


def entry_of(listed, status):
    return ReportedMutant(listed.mutant, Span(0, 0), status, "", False)


def test_a_recovered_mutant_is_in_play_and_leaves_its_block_as_stock_stryker_has_it():
    dropped = [at(3, 3, "Update"), at(4, 4, "Update"), at(7, 9), at(8, 8, "Update"), at(11, 11, "Update")]
    entries = [entry_of(at(2, 5), ""), *(entry_of(mutant, "CompileError") for mutant in dropped)]
    block, watched, unseen, recovered_block, _, invalid = discovered_mutants(entries, ["3", "4", "7", "8"], [3])
    assert (block.settled, watched.settled, unseen.settled) == (None, None, None)
    assert (watched.coverage.every_test, unseen.coverage.every_test) == (False, True)
    assert (recovered_block.settled.status, invalid.settled.status) == (Status.IGNORED, Status.COMPILE_ERROR)


def test_what_the_user_ignores_keeps_its_reason():
    ignored = replace(ALL_IGNORED.entries[0], reason="Removed by method filter")
    [only] = listed(of=replace(REPORT, entries=(ignored,)))
    assert only.settled == Verdict(Status.IGNORED, reason="Removed by method filter")


def test_a_mutant_outside_the_spans_of_the_user_is_ignored():
    start, end = REPORT.entries[0].span
    first, *others = listed(options={"mutate": [f"Pricing.cs{{{start}..{end}}}"]})
    assert first.settled is None
    assert {found.settled.reason for found in others} == {UNSELECTED}


def test_an_injected_mutant_is_listed_alone_even_if_a_filter_removed_it():
    first, second = (
        replace(entry, mutant=replace(entry.mutant, mutator="Boolean mutation")) for entry in ALL_IGNORED.entries[:2]
    )
    entries = (replace(first, reason="Removed by exclude from code coverage filter"), second, *ALL_IGNORED.entries[2:])
    job = CanaryJob(TARGET, {FILE: Text("")}, {FILE: [first.span, entries[-1].span]})
    assert [(found.mutant, found.settled) for found in listed(job, of=replace(REPORT, entries=entries))] == [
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
    block, same = filter_blocks([at(2, 5), other])
    assert block.settled == (Verdict(Status.IGNORED, reason=BLOCK_COVERED) if ignored else None)
    assert same == other


def test_a_sound_run_passes_every_guard():
    require_supported(StrykerTool("4.16.0", "a manifest"))
    require_listed(REPORT, [FILE])
    assert failure_in(0, LOG) is None


def test_an_older_stryker_is_refused():
    with pytest.raises(UsageError, match=r"4\.8\.1 is older") as raised:
        require_supported(StrykerTool("4.8.1", "a manifest"))
    assert raised.value.remedy == "Use Stryker.NET 4.16 to 5.1."


def test_a_killed_engine_is_a_failed_run():
    failure = failure_in(-9, LOG[: LOG.index("..S")])
    assert (failure.exit, failure.what) == (Exit.RUN_FAILED, "Stryker.NET was ended by signal 9")


def test_a_message_that_is_wrapped_is_still_recognised():
    log = "For more information see the logs \nbelow:\n\nFailed to restore the project \nto a buildable state."
    assert "could not compile" in failure_in(1, log).what


def test_a_file_must_not_come_back_as_a_stub():
    with pytest.raises(Untrusted) as raised:
        require_listed(replace(REPORT, stubs=frozenset({FILE})), [FILE])
    assert raised.value.evidence == (FILE,)


@pytest.mark.parametrize(
    ("log", "is_unknown"),
    [(LOG, False), ('{"level": "info"}\n' * 50, True), (LOG.replace("mutants created", "mutations made"), True)],
    ids=["known", "another format", "other words"],
)
def test_a_log_that_no_longer_parses_is_noticed(log, is_unknown):
    assert is_unknown_log(log) is is_unknown
