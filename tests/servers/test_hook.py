"""`mutaflow hook` on the stand-in engine, fed with the events that agents document."""

import json
import shlex
from pathlib import Path
from unittest import mock

import pytest
import yaml
from filelock import FileLock
from toy import SHOP, Toy

from mutaflow.api import Project

STOP = {"session_id": "s", "hook_event_name": "Stop", "stop_hook_active": False}
FEATURE = {"src/tax.toy": "def tax(n):\n    return n * 20\n", "tests/tax.toy": "def test_tax():\n    tax(2)\n"}


@pytest.fixture
def weak(tmp_path):
    """A project with no baseline, old survivors, and an untracked feature whose test asserts nothing."""
    project = Toy.create(tmp_path / "shop", {**SHOP, "tests/old.toy": "def test_old():\n    price(1)\n"})
    project.commit()
    for path, content in FEATURE.items():
        project.write(path, content)
    return project


def hook(project, *arguments, event=STOP, env=None):
    file = project.root.parent / "event"
    file.write_bytes(event if isinstance(event, bytes) else json.dumps(event).encode())
    with file.open() as stdin, mock.patch("sys.stdin", stdin):
        return project.run("hook", *arguments, env=env)


def findings(ended):
    return [json.loads(line) for line in ended.output.splitlines() if line.startswith("{")]


def test_it_blocks_with_what_is_new_until_the_test_is_strong(weak):
    status, ended = weak.git("status", "--porcelain"), hook(weak)
    survivor, test = findings(ended)
    assert ended.code == 2 and "1 new survivor and 1 new test that kills nothing" in ended.output
    assert (survivor["original"], test["name"]) == ("20", "test_tax") and "test_tax" in survivor["hint"]
    assert weak.git("status", "--porcelain") == status

    weak.edit("tests/tax.toy", "tax(2)", "assert tax(2) == 40")
    assert (hook(weak).code, hook(weak, event=b"").output.startswith("mutaflow passed")) == (0, True)


def test_a_new_test_alone_can_block_and_since_takes_in_commits(weak):
    weak.commit()
    weak.write("tests/more.toy", "def test_more():\n    left(1)\n")
    assert [found["name"] for found in findings(hook(weak))] == ["test_more"]
    assert len(findings(hook(weak, "--since", "main~1"))) == 3


def test_it_never_blocks_twice_in_a_row(weak):
    ended = hook(weak, event={**STOP, "stop_hook_active": True})
    assert ended.code == 0 and "found 1 new survivor" in findings(ended)[0]["systemMessage"]
    silent = {"session_id": "s", "hook_event_name": "Stop"}
    assert [hook(weak, event=event).code for event in (silent, silent, STOP)] == [2, 0, 2]


def test_an_edit_is_checked_only_if_it_may_matter(weak, tmp_path):
    def after_editing(file):
        return hook(weak, event={"hook_event_name": "PostToolUse", "tool_input": {"file_path": str(file)}})

    weak.write("src/[id].toy", "def page():\n    pass\n")
    assert after_editing(weak.root / "src/[id].toy").code == 2
    elsewhere = after_editing(tmp_path / "event")
    assert elsewhere.code == 0 and "nothing to check" in elsewhere.output


def test_before_the_first_commit_everything_is_new(tmp_path):
    project = Toy.create(tmp_path / "shop")
    unchecked = hook(project)
    assert unchecked.code == 1 and "git init" in unchecked.output
    project.git("init", "--quiet")
    project.git("add", "src")
    ended = hook(project)
    assert (ended.code, {found["original"] for found in findings(ended)}) == (2, {"50", "3", "4"})


def test_pre_commit_is_blocked_by_exit_code_1_and_only_by_a_finding(weak):
    [declared] = yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_bytes())
    _, *command = shlex.split(declared["entry"])
    output = weak.run(*command, expect=1).output
    assert "src/tax.toy:2: Survived: 20  ->  21" in output and 'tests/tax.toy:1: kills nothing: "test_tax"' in output
    weak.edit("tests/tax.toy", "tax(2)", "assert False")
    assert "no verdict" in weak.run(*command, expect=0).output


@pytest.mark.parametrize("event", [b"{", b"[]", b'{"stop_hook_active": "yes"}', b"\xff"])
def test_an_event_that_cannot_be_read_blocks_nothing(weak, event):
    ended = hook(weak, event=event)
    assert ended.code == 1 and "event cannot be read" in ended.output


def test_our_own_failure_blocks_nothing_and_hides_no_finding(weak):
    with mock.patch.object(Project, "judge_tests", side_effect=KeyError("bug")):
        ended = hook(weak)
        assert ended.code == 2 and "the new tests are not checked: mutaflow has a bug" in ended.output
        weak.edit("tests/tax.toy", "tax(2)", "assert tax(2) == 40")
        ended = hook(weak)
    assert ended.code == 1 and "passed" not in ended.output
    weak.write("pipeline.yaml", "version: 99")
    assert hook(weak).code == 1


def test_the_budget_ends_a_wait_for_another_run(weak):
    (weak.root / ".mutaflow").mkdir()
    with FileLock(weak.root / ".mutaflow/run.lock"), mock.patch("os._exit"):
        ended = hook(weak, "--time-budget", "0.5s")
    assert ended.code == 1 and "did not finish within 0.5 s" in ended.output and "passed" not in ended.output


@pytest.mark.matrix
def test_the_budget_ends_even_work_that_cannot_be_cancelled(weak):
    with weak.start("hook", "--time-budget", "1s", env={"TOY_SECONDS": "1000"}) as process:
        output, _ = process.communicate(timeout=500)
    assert process.returncode == 1 and "did not finish" in output


def test_it_does_not_pass_a_new_source_that_no_target_holds(tmp_path):
    project = Toy.create(tmp_path / "shop", mutate=["src/price.toy"])
    project.commit()
    project.write("src/tax.toy", FEATURE["src/tax.toy"])
    ended = hook(project)
    assert ended.code == 1 and "no verdict" in ended.output and "nothing of it:\n  src/tax.toy" in ended.output
