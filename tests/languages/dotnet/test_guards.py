from dataclasses import replace
from pathlib import Path

import pytest

from mutaflow.languages.dotnet import guards, patterns, report
from mutaflow.languages.dotnet import log as logs
from mutaflow.languages.dotnet.replay.outcome import Outcome
from mutaflow.model.errors import Exit
from mutaflow.model.text import Span

RECORDED = Path(__file__).parent / "recorded"
LOG = (RECORDED / "pricing.log").read_text().replace("/repo/", "")
REPORT = report.parse((RECORDED / "pricing-report.json").read_bytes(), lambda path: path.removeprefix("/repo/"))
FILE, TESTS = "src/Lib/Pricing.cs", "tests/Lib.Tests/Lib.Tests.csproj"
SCOPE = patterns.Scope("src/Lib/Lib.csproj", ())


def with_first(**changes):
    return replace(REPORT, entries=(replace(REPORT.entries[0], **changes), *REPORT.entries[1:]))


def test_a_sound_run_passes_every_guard():
    built = logs.built_test_projects(LOG)
    assert [
        guards.doomed(LOG),
        guards.ended_badly(0, LOG),
        guards.pending(REPORT, LOG),
        guards.selects_nothing(REPORT, {FILE: [patterns.WHOLE]}, SCOPE),
        guards.projects_not_run([TESTS], built),
        guards.projects_run_unasked([TESTS], built, REPORT, REPORT.tests),
    ] == [None] * 6


def test_progress_is_read_from_the_dots_as_they_come():
    assert logs.progress(LOG[: LOG.index("7     total")]) is None
    assert logs.progress(LOG[: LOG.index("SS..")]) == (7, ["Killed", "Killed", "Survived"])
    assert len(logs.progress(LOG.replace("..SSS..", "..S[10:00:00 WRN] Slow. Test. End.\nSS.."))[1]) == 7


def test_failed_coverage_capture_dooms_the_run():
    refusal = guards.doomed("[10:00:00 ERR] It looks like the test coverage capture failed. Disable coverage based")
    assert isinstance(refusal, guards.CaptureFailed)
    assert refusal.evidence[0].startswith("It looks like")


def test_a_failing_test_is_named_in_the_words_of_its_framework():
    refusal = guards.ended_badly(1, (RECORDED / "failing-test.log").read_text())
    assert refusal.exit is Exit.RUN_FAILED
    assert "before any mutation" in refusal.what
    assert "BrokenTests" in str(refusal)


def test_a_killed_engine_is_a_failed_run():
    refusal = guards.ended_badly(-9, LOG[: LOG.index("..S")])
    assert (refusal.exit, refusal.what) == (Exit.RUN_FAILED, "Stryker.NET was ended by signal 9")


def test_a_message_that_is_wrapped_is_still_recognised():
    log = "For more information see the logs \nbelow:\n\nNo projects have test cases \nmatching `test-case-filter`."
    assert isinstance(guards.ended_badly(1, log), guards.NoTestsRan)


def test_a_pending_mutant_is_named():
    assert guards.pending(with_first(status="Pending"), LOG).evidence == (f"{FILE}:5:54 Arithmetic mutation",)


def test_a_span_must_select_the_mutants_that_it_holds():
    missed, (start, end) = with_first(status="Ignored", reason=report.UNSELECTED), REPORT.entries[0].span
    assert guards.selects_nothing(missed, {FILE: [Span(start, end)]}, SCOPE).exit is Exit.UNTRUSTED
    assert guards.selects_nothing(missed, {FILE: [Span(start, end - 1)]}, SCOPE) is None


def test_a_file_must_not_come_back_as_a_stub():
    assert guards.selects_nothing(replace(REPORT, stubs=frozenset({FILE})), {FILE: []}, SCOPE).evidence == (FILE,)


def test_a_test_project_that_did_not_run_is_named():
    assert guards.projects_not_run([TESTS, "b/B.csproj"], logs.built_test_projects(LOG)).evidence == ("b/B.csproj",)


def test_an_unasked_project_is_refused_only_if_it_adds_tests():
    assert guards.projects_run_unasked(["b/B.csproj"], [TESTS], REPORT, ()).evidence == (TESTS,)
    assert guards.projects_run_unasked(["b/B.csproj"], [TESTS], REPORT, REPORT.tests) is None


@pytest.mark.parametrize(("dll", "refused"), [("SWITCH".encode("utf-16-le"), False), (b"", True)])
def test_tests_that_catch_the_canary_are_sound_if_the_dll_reads_the_switch(dll, refused):
    assert bool(guards.dead_switch(Outcome(), dll, "SWITCH")) is refused


def test_members_lost_to_safe_mode_are_listed_for_the_chosen_files():
    log = "".join(
        f"[10:00:00 WRN] An unidentified mutation in {file} resulted in a compile error (at 11:8) with id: CS0165\n"
        "[10:00:00 INF] Safe Mode! Stryker will remove all mutations in Parse and mark them as 'compile error'.\n"
        for file in (FILE, "src/Lib/Other.cs")
    )
    assert guards.lost_to_safe_mode(log, [FILE]) == [f"{FILE}:12 Parse"]


@pytest.mark.parametrize(
    ("log", "complete", "is_foreign"),
    [
        (LOG, True, False),
        (LOG[: LOG.index("mutants created")], False, False),
        ("Version: 9.0\n", False, False),
        ('{"level": "info"}\n' * 50, False, True),
        (LOG.replace("mutants created", "mutations made"), True, True),
    ],
    ids=["whole", "begun", "banner", "another format", "other words"],
)
def test_a_log_that_no_longer_parses_is_told_from_one_that_has_only_begun(log, complete, is_foreign):
    assert logs.is_foreign(log, complete=complete) is is_foreign


def test_only_a_test_that_the_switch_in_a_copy_breaks_is_said_to_load_it():
    broken = Outcome(failed={"Broken": "always"})
    assert guards.loads_a_copy(broken, broken, ["plugins/Lib.dll"]) is None
    refusal = guards.loads_a_copy(Outcome(failed={"Broken": "always", "Loads": "switch"}), broken, ["plugins/Lib.dll"])
    assert list(refusal.evidence) == ["copy: plugins/Lib.dll", "test: Loads"]
