import io
import json
import re
import threading

import pytest

from mutaflow.model.errors import UsageError
from mutaflow.system import console, progress, services


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture(autouse=True)
def plain(monkeypatch):
    monkeypatch.delenv("MUTAFLOW_LOG", raising=False)
    console.choose_format(None)


def test_progress_lines_are_timed_and_results_are_not(capsys):
    console.say("going")
    console.show("result")
    console.red_flag("doomed")
    output = capsys.readouterr()
    assert re.fullmatch(r"\[\d\d:\d\d:\d\d\] going\nresult\n", output.out)
    assert output.err == "[RED-FLAG] doomed\n"


@pytest.mark.parametrize(
    ("text", "printed"),
    [
        ("\x1b[2J\ra\u202e\x9b", r"\x1b[2J\ra\u202e\x9b"),
        ("a\r\n\tb", "a\n\tb"),
        ("a ##VSO[task.complete] ##[error]", r"a ##\VSO[task.complete] ##\[error]"),
        ("###vso #\u200b#v\xadso[a] ## b", "###\\vso #\u200b#\\v\xadso[a] ## b"),
        ("\u200b\xa0:\ufeff:error::a", "\u200b\xa0\\:\ufeff:error::a"),
        ("::error::a\n  ::stop-commands::b", "\\::error::a\n  \\::stop-commands::b"),
        ("global::System \udcff", r"global::System \udcff"),
    ],
)
def test_text_cannot_steer_a_terminal_or_a_ci_service(capsys, text, printed):
    console.show(text)
    assert capsys.readouterr().out == f"{printed}\n"


def test_a_stream_that_is_not_utf8_gets_escapes(monkeypatch):
    stream = io.TextIOWrapper(io.BytesIO(), "cp1252", newline="\n")
    monkeypatch.setattr("sys.stdout", stream)
    console.show("é→")
    assert stream.buffer.getvalue() == b"\xe9\\u2192\n"


def test_json_keeps_the_text_whole_and_holds_no_ci_command(capsys, monkeypatch):
    monkeypatch.setenv("MUTAFLOW_LOG", "json")
    console.show("100%s ###vso[x]\nb", tested=2)
    line = capsys.readouterr().out
    assert "##" not in line
    assert [json.loads(line)[key] for key in ("event", "level", "tested")] == ["100%s ###vso[x]\nb", "info", 2]


def test_a_status_line_comes_at_intervals(monkeypatch):
    monkeypatch.setenv("STATUS_INTERVAL", "0.01")
    heard = threading.Event()
    wanted = re.compile(r"lib: 3/4, 2 Killed, 1 Survived, [\d:]+ so far, [\d:]+ left")
    monkeypatch.setattr(console, "say", lambda text, **_: wanted.fullmatch(text) and heard.set())
    with progress.shown("lib", 4) as finished:
        for outcome in ("Killed", "Survived", "Killed"):
            finished(outcome)
        assert heard.wait(60)


def test_azure_pipelines_is_told_the_progress(monkeypatch):
    monkeypatch.setenv("STATUS_INTERVAL", "0.01")
    monkeypatch.setenv("TF_BUILD", "True")
    heard = threading.Event()
    wanted = "##vso[task.setprogress value=25;]##\\vso[lib]"
    monkeypatch.setattr(console, "_write", lambda _, line: line == wanted and heard.set())
    with progress.shown("##vso[lib]", 4) as finished:
        finished("Killed")
        assert heard.wait(60)


def test_a_group_is_closed_when_its_work_fails(capsys, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    with pytest.raises(UsageError), services.group("50%\n::error::a"):
        raise UsageError("wrong")
    assert capsys.readouterr().out == "::group::50%25%0A\\::error::a\n::endgroup::\n"


@pytest.mark.parametrize("form", console.FORMATS)
def test_a_token_is_never_printed(capsys, monkeypatch, form):
    monkeypatch.setenv("SYSTEM_ACCESSTOKEN", "stand-in-token")
    monkeypatch.setenv("MUTAFLOW_LOG", form)
    console.show("Bearer stand-in-token")
    assert "Bearer [SYSTEM_ACCESSTOKEN]" in capsys.readouterr().out


@pytest.mark.parametrize("value", ["soon", "0", "-1"])
def test_a_wrong_interval_is_refused(monkeypatch, value):
    monkeypatch.setenv("STATUS_INTERVAL", value)
    with pytest.raises(UsageError, match="STATUS_INTERVAL"), progress.shown("lib"):
        pass


def test_a_terminal_gets_several_bars_and_no_markup(monkeypatch):
    terminal = Terminal()
    monkeypatch.setattr("sys.stdout", terminal)
    monkeypatch.setenv("TERM", "xterm")
    with progress.shown("[red]a", 2) as finished, progress.shown("unknown"):
        finished("Killed")
        console.say("[bold]text[/] :smile:")
        while "1/2, 1 Killed" not in terminal.getvalue() or "unknown" not in terminal.getvalue():
            threading.Event().wait(0.02)
    assert "[red]a" in terminal.getvalue()
    assert "[bold]text[/] :smile:\n" in terminal.getvalue()
