from dataclasses import replace
from pathlib import Path

import pytest

from mutaflow.languages.dotnet.mutants import ended_badly, is_unknown_log, leaves_files_out, parse_report, too_old
from mutaflow.model.errors import Exit

RECORDED = Path(__file__).parent / "recorded"
LOG = (RECORDED / "pricing.log").read_text().replace("/repo/", "")
REPORT = parse_report((RECORDED / "pricing-report.json").read_bytes(), lambda path: path.removeprefix("/repo/"))
FILE = "src/Lib/Pricing.cs"


def test_a_sound_run_passes_every_guard():
    assert [too_old("4.16.0"), ended_badly(0, LOG), leaves_files_out(REPORT, [FILE])] == [None] * 3


def test_an_older_stryker_is_refused():
    assert too_old("4.8.1").remedy == "Use Stryker.NET 4.16 to 5.1."


def test_a_killed_engine_is_a_failed_run():
    refusal = ended_badly(-9, LOG[: LOG.index("..S")])
    assert (refusal.exit, refusal.what) == (Exit.RUN_FAILED, "Stryker.NET was ended by signal 9")


def test_a_message_that_is_wrapped_is_still_recognised():
    log = "For more information see the logs \nbelow:\n\nFailed to restore the project \nto a buildable state."
    assert "could not compile" in ended_badly(1, log).what


def test_a_file_must_not_come_back_as_a_stub():
    assert leaves_files_out(replace(REPORT, stubs=frozenset({FILE})), [FILE]).evidence == (FILE,)


@pytest.mark.parametrize(
    ("log", "is_foreign"),
    [(LOG, False), ('{"level": "info"}\n' * 50, True), (LOG.replace("mutants created", "mutations made"), True)],
    ids=["known", "another format", "other words"],
)
def test_a_log_that_no_longer_parses_is_noticed(log, is_foreign):
    assert is_unknown_log(log) is is_foreign
