import json
import sys

import pytest

from mutaflow.model.errors import Exit, Untrusted
from mutaflow.pipeline.load import from_text, load
from mutaflow.pipeline.running import execute, opened

NOTHING = "def run(context): pass"
TWO = "{a: {engine: toy, project: a, slices: {x: [a/x]}}, b: {engine: toy, project: b}}"
PYTHON = json.dumps(sys.executable)
REPORT = "StrykerOutput/mutation-report.json"


def failing(statement):
    return f"from mutaflow.stage import *\ndef run(context):\n    {statement}\n"


def test_a_slice_waits_only_for_its_own_target(here):
    here.write("s.py", NOTHING)
    here.stages(
        "one: {uses: ./s.py}",
        "build: {uses: ./s.py, each: target, needs: [one]}",
        "test: {uses: ./s.py, each: slice, needs: [build]}",
        "again: {uses: ./s.py, each: slice, needs: [test]}",
        "sum: {uses: ./s.py, each: target, needs: [test]}",
        targets=TWO,
    )
    assert here.ran("again:x") == ["one", "build:a", "test:x", "again:x"]
    assert sorted(here.ran("sum:a")) == ["build:a", "one", "sum:a", "test:a", "test:x"]
    assert len(here.ran("-n", "3", "again", "sum")) == 11
    assert "test:x" in here.call("list", "--all")
    assert 'Did you mean "test:x"?' in here.call("test:xx", expect=3)


def test_the_context_says_what_the_task_stands_for(here):
    facts = "c.name, c.target.name, c.slice.name, dict(c.options), c.leads_to('./s.py'), c.leads_to('mutate')"
    here.write("s.py", f"def run(c): print({facts})")
    here.stages("s: {uses: ./s.py, each: slice, with: {p: '{{ target.project }}/{{ slice }}'}}", targets=TWO)
    assert "s a x {'p': 'a/x'} True False" in here.call("s:x")


def test_a_stage_that_finds_no_work_says_why(here):
    here.write("s.py", failing("return NothingToDo('the badge is the same')"))
    here.stages("a: {uses: ./s.py}")
    output = here.call("a")
    assert "a: nothing to do: the badge is the same" in output


def test_a_task_takes_one_line_and_a_json_log_has_its_end_too(here):
    here.write("s.py", NOTHING)
    here.stages("a: {uses: ./s.py}")
    assert [line.partition("] ")[2] for line in here.call("a").splitlines()[:-1]] == ["a: running"]
    *events, _ = map(json.loads, here.call("--log", "json", "a").splitlines())
    assert [(event["task"], event["status"]) for event in events] == [("a", "running"), ("a", "done")]


def test_a_run_stage_gets_its_arguments_as_they_are_and_rests_on_its_script(here):
    here.write("tool.py", "import sys, sibling\nprint(sys.argv[1:], end='')")
    here.write("sibling.py", "")
    here.stages(f"a: {{run: [{PYTHON}, tool.py, '$HOME; *', 1.10, '{{{{ output }}}}'], inputs: []}}")
    assert "['$HOME; *', '1.10', 'StrykerOutput']" in here.call("a")
    assert here.ran("a") == []
    here.write("tool.py", "raise SystemExit(7)")
    assert "exited with code 7" in here.call("a", expect=2)
    assert not list(here.root.rglob("__pycache__"))


def test_prechecks_come_before_any_work(here):
    here.write("s.py", NOTHING)
    here.stages("a: {uses: ./s.py}", "b: {run: [no-such-program], needs: [a]}", "verify: {uses: verify, needs: [a]}")
    assert here.ran("b", expect=3) == here.ran("verify", expect=3) == []
    assert here.ran("a") == ["a"]


@pytest.mark.parametrize("threads", ["1", "2"])
@pytest.mark.parametrize(
    ("statement", "code", "words"),
    [
        ("raise GateFailed('no', 'Do so.')", 1, "no. Do so."),
        ("raise RunFailed('no')", 2, "no"),
        ("raise UsageError('no')", 3, "no"),
        ("raise Untrusted('no')", 4, "no"),
        ("1 / 0", 2, 'stage "a" failed: ZeroDivisionError: division by zero (s.py, line 3)'),
        ("raise SystemExit(9)", 2, "SystemExit: 9"),
    ],
)
def test_a_failure_has_its_exit_code_and_stops_what_needs_it(here, threads, statement, code, words):
    here.write("s.py", failing(f"context.run.count('tested', 3); context.run.count('reused'); {statement}"))
    here.write(REPORT, "older")
    here.stages("a: {uses: ./s.py}", "b: {uses: ./s.py, needs: [a]}")
    output = here.call("-n", threads, "--continue", "b", expect=code)
    assert words in output
    assert "tested 3, reused 1\n" in output
    assert words in here.last_run()["error"]
    assert here.last_run() | {"seconds": 0, "error": ""} == {
        **{"command": "b", "exit_code": code, "seconds": 0, "error": "", "has_findings": False, "build": ""},
        **{"tested": 3, "reused": 1, "spot_checked": 0, "engine_invocations": 0, "testing_seconds": 0},
    }
    assert (here.root / REPORT).exists() == (code in (1, 3))


@pytest.mark.parametrize("hook", ["precheck", "plan", "skipped"])
def test_an_exception_in_any_hook_is_named_and_its_traceback_kept(here, hook):
    here.write("s.py", f"{NOTHING}\ndef {hook}(context): raise KeyError('k')")
    here.stages("a: {uses: ./s.py, inputs: []}")
    if hook == "skipped":
        here.call("a")
    assert "KeyError: 'k' (s.py, line 2)" in here.call("a", expect=2)
    assert "Traceback" in here.read("StrykerOutput/logs/a.error.log")


@pytest.mark.parametrize(
    ("source", "words"),
    [("def run(:", "SyntaxError"), ("\nimport nowhere", "(s.py, line 2)"), ("", "no function `run`")],
)
def test_a_stage_file_that_cannot_be_used_is_bad_input(here, source, words):
    here.write("s.py", source)
    here.stages("a: {uses: ./s.py}")
    assert words in here.call("a", expect=3)


def test_a_full_disk_gets_a_remedy(here, built_in):
    built_in("full", "import errno\ndef run(context): raise OSError(errno.ENOSPC, 'No space left on device', 'x')")
    here.stages("a: {uses: full}")
    assert "x: No space left on device. Free some disk space" in here.call("a", expect=2)


def test_a_state_folder_that_cannot_be_made_leaves_no_older_report(here):
    here.write(".mutaflow", "a file")
    here.write(REPORT, "older")
    here.stages(f"a: {{run: [{PYTHON}]}}")
    assert ".mutaflow" in here.call("a", expect=2)
    assert not (here.root / REPORT).exists()


def test_a_users_stage_that_fails_after_the_report_leaves_it(here, built_in):
    built_in("report", f"def run(context): (context.root / '{REPORT}').write_text('new')")
    here.write("s.py", failing("1 / 0"))
    here.stages("report: {uses: report}", "badge: {uses: ./s.py, needs: [report]}")
    here.call("badge", expect=2)
    assert here.read(REPORT) == "new"


def test_with_no_stage_named_the_baseline_is_never_written(here, built_in):
    built_in("baseline", NOTHING)
    built_in("verify", NOTHING)
    here.write("s.py", NOTHING)
    stages = "a: {uses: ./s.py}", "accept: {uses: baseline}", "b: {uses: ./s.py, needs: [accept]}"
    here.stages(*stages)
    assert here.ran("run") == ["a"]
    here.stages(*stages, "gate: {uses: verify}")
    assert here.ran("run") == ["gate"]


def test_flags_reach_the_stage_that_declares_them_and_count_as_inputs(here):
    flags = "FLAGS = {'since': Option(str, 'main'), 'top_n': Option(int, 1, minimum=1), 'loud': Option(bool, False)}"
    here.write("s.py", failing("print(dict(context.flags))") + flags)
    here.write("plain.py", NOTHING)
    here.stages("a: {uses: ./s.py, inputs: []}", "b: {uses: ./plain.py, needs: [a]}", "c: {uses: ./plain.py}")
    assert "{'since': 'main', 'top_n': 1, 'loud': False}" in here.call("a")
    assert "{'since': '', 'top_n': 2, 'loud': True}" in here.call("b", "--since", "", "--top-n=2", "--loud")
    assert "--top-n must be a whole number of at least 1" in here.call("a", "--top-n", "0", expect=3)
    assert "--since means nothing to c" in here.call("c", "--since", "x", expect=3)


def test_threads_run_side_by_side_and_share_the_workers(here):
    meet = "import threading\nboth = threading.Barrier(2)\ndef run(c): both.wait(60); print(f'{c.run.workers} workers')"
    here.write("s.py", meet)
    here.stages("a: {uses: ./s.py, each: target}", targets=TWO)
    assert here.call("a", "-n2").count("2 workers") == 2


def test_a_plug_in_is_found_by_its_entry_point(here, tmp_path, monkeypatch):
    (tmp_path / "site/hello-1.dist-info").mkdir(parents=True)
    (tmp_path / "site/hello-1.dist-info/METADATA").write_text("Name: hello\nVersion: 1\n")
    (tmp_path / "site/hello-1.dist-info/entry_points.txt").write_text("[mutaflow.stages]\nhello = hello_stage\n")
    (tmp_path / "site/hello_stage.py").write_text("def run(context): print('hello from', context.name)")
    monkeypatch.syspath_prepend(tmp_path / "site")
    here.stages("a: {uses: hello}")
    assert "hello from a" in here.call("a")


def test_a_json_log_is_one_object_a_line(here):
    here.stages(f"a: {{run: [{PYTHON}, -c, 'print(1); exit(1)']}}")
    lines = [json.loads(line) for line in here.call("a", "--log", "json", expect=2).splitlines()]
    assert [line["level"] for line in lines] == ["info", "info", "info", "error"]
    assert here.ran("a", expect=2) == ["a"]


def test_a_pipeline_in_memory_can_be_executed(here):
    here.write("s.py", failing("raise Untrusted('no')"))
    pipeline = from_text(here.root, "{version: 1, targets: {}, stages: {a: {uses: ./s.py}}}")
    assert execute(pipeline, ["a"]) is Exit.UNTRUSTED


def test_an_opened_run_is_recorded_unless_it_only_looks(here):
    here.stages("{}")
    with opened(load(here.root), "explain", recorded=False):
        pass
    assert not (here.root / "StrykerOutput").exists()
    with pytest.raises(Untrusted), opened(load(here.root), "audit") as project:
        project.run.count("tested", 2)
        raise Untrusted("stale")
    assert [here.last_run()[key] for key in ("command", "exit_code", "tested")] == ["audit", 4, 2]


@pytest.mark.parametrize(
    "arguments", [("ignore", "a"), ("--single", "a"), ("info", "b"), ("list", "--odd"), ("-n", "x")]
)
def test_what_would_skip_work_or_makes_no_sense_is_refused(here, arguments):
    here.write("s.py", NOTHING)
    here.stages("a: {uses: ./s.py}")
    assert here.ran(*arguments, expect=3) == []
