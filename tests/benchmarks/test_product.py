import json

import pytest
import yaml

from benchmarks.commands import BenchmarkError
from benchmarks.no_change import programs_started
from benchmarks.product import Mutaflow, narrowed, with_strykers_choice

RECORD = {"exit_code": 1, "tested": 2, "reused": 3, "testing_seconds": 0.5}
FAILING_THE_GATE = f"""
from pathlib import Path
Path("StrykerOutput/last-run.json").write_text({json.dumps(RECORD)!r})
Path("StrykerOutput/mutation-report.json").write_text('{{"files": {{}}}}')
raise SystemExit(1)
"""


@pytest.fixture
def stand_in(tmp_path):
    def install(script):
        (tmp_path / "StrykerOutput").mkdir(exist_ok=True)
        (tmp_path / "stand_in.py").write_text(script)
        return Mutaflow(tmp_path, {})

    return install


def test_a_failed_gate_is_a_result(stand_in):
    run = stand_in(FAILING_THE_GATE).run("verify", "stand_in")
    assert (run.tested, run.reused, run.testing_seconds) == (2, 3, 0.5)


def test_a_crash_does_not_pass_for_the_run_before_it(stand_in):
    stand_in(FAILING_THE_GATE).run("verify", "stand_in")
    with pytest.raises(BenchmarkError, match=r"(?s)gave no result.*ZeroDivisionError"):
        stand_in("1 / 0").run("verify", "stand_in")


@pytest.mark.parametrize(
    ("script", "started"), [("", set()), ("import subprocess; subprocess.run(['git', '--version'])", {"git"})]
)
def test_the_process_log_names_what_a_run_started(stand_in, tmp_path, script, started):
    mutaflow = stand_in(script + FAILING_THE_GATE)
    found = programs_started(mutaflow, "verify", "stand_in", tmp_path / "log")
    assert {command.split()[0] for command in found} == started


def test_narrowing_replaces_mutate_and_drops_slices():
    pipeline = b"targets: {web: {engine: js, mutate: ['**'], slices: {a: [x]}}}"
    assert yaml.safe_load(narrowed(pipeline, ["a.js"])) == {"targets": {"web": {"engine": "js", "mutate": ["a.js"]}}}


def test_what_init_leaves_out_is_put_back_for_a_comparison_with_stock():
    pipeline = b"targets: {web: {engine: js, mutate: ['**'], exclude: [a.js], ignore_calls: [log]}}"
    assert yaml.safe_load(with_strykers_choice(pipeline)) == {"targets": {"web": {"engine": "js"}}}
