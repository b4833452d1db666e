"""The real engines, killed, or with a signal to us, in the middle of their work."""

import os
import shutil
import signal
import time

import cases
import psutil
import pytest
from driving import Project

pytestmark = pytest.mark.engine

_ENGINES = ("mutaflow.roslyn.dll", "instrumenter.mjs")
"""The helpers that hold Stryker's classes."""
PROJECTS = {
    "dotnet": ("dotnet-runs/xunit2", cases.DOTNET, "dotnet-runs/xunit2/truth.json", "mutants"),
    "js": ("js-edits/test-helper/after", cases.JS, "js-edits/test-helper/verdict.json", "after"),
}
SLOW_TEST = "public class SlowTests { [Xunit.Fact] public void Waits() => System.Threading.Thread.Sleep(500); }"
"""Without it, the warm host could be done before the signal arrives."""


def marked(mark):
    """The living processes that inherited our mark, whatever their parent is now."""
    found = []
    for process in psutil.process_iter(["environ", "cmdline"]):
        if (process.info["environ"] or {}).get("TEST_MARK") == mark:
            found.append(process)
    return found


def engines(mark):
    return [each for each in marked(mark) if any(part.endswith(_ENGINES) for part in each.info["cmdline"] or ())]


def wait_until(condition, seconds):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)


@pytest.mark.usefixtures("no_shared_compiler")
@pytest.mark.parametrize("engine", PROJECTS)
def test_signals_leave_the_tree_alone_and_no_process_and_the_next_run_is_true(tmp_path, engine):
    folder, target, truth, key = PROJECTS[engine]
    project, mark = Project.copy(folder, tmp_path / "shop"), str(tmp_path)
    project.declare(shop=target)
    if engine == "dotnet":
        project.write("tests/Lib.Tests/SlowTests.cs", SLOW_TEST)
    project.commit()
    true_verdicts = cases.verdicts(cases.facts(truth)[key])
    with project.start("report", env={"TEST_MARK": mark}) as process:
        wait_until(lambda: engines(mark) or process.poll() is not None, 300)
        engines(mark)[0].kill()
        output, _ = process.communicate()
    # The run fails, unless Stryker's command line can take over.
    assert process.returncode in (0, 2) and "Traceback" not in output and "has a bug" not in output, output
    assert process.returncode or project.verdicts() == true_verdicts
    shutil.rmtree(project.root / ".mutaflow")
    for number, moment in ((signal.SIGINT, "finding the mutants"), (signal.SIGKILL, "mutants to test")):
        with project.start("report", env={"TEST_MARK": mark}) as process:
            assert any(moment in line for line in process.stdout)
            wait_until(lambda: len(marked(mark)) > 2, 5)  # us, our reaper and a child
            os.kill(process.pid, number)
            output, _ = process.communicate()
        assert "Traceback" not in output
        assert process.returncode == (130 if number == signal.SIGINT else -signal.SIGKILL)
        wait_until(lambda: not marked(mark), 10)
        assert [each.info["cmdline"] for each in marked(mark)] == []
        assert set(project.git("status", "--porcelain", "--ignored").splitlines()) <= {
            "!! .mutaflow/",
            "!! StrykerOutput/",
        }
    project.run("baseline", expect=0)
    assert project.verdicts() == true_verdicts
