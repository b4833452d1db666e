"""The front ends on the real engine, one after the other in one project."""

import json

import pytest
from driving import Project

pytestmark = pytest.mark.engine


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project.copy("dotnet-runs/xunit2", tmp_path_factory.mktemp("legacy") / "project")
    project.write("mutation-slices.json", json.dumps({"slices": [{"name": "pricing", "mutate": "Pricing.cs"}]}))
    return project


@pytest.fixture(scope="module")
def first_run(project):
    return project.run("slices", "--output-root", "out", expect=0)


def test_slices_prints_each_state_and_writes_the_old_files(project, first_run):
    states = [line for line in first_run.output.splitlines() if line.startswith("slice ")]
    assert states == ["slice 1/1 running", "slice 1/1 done"]
    aggregate = json.loads(project.read("out/aggregate-mutation-report.json"))
    assert (list(aggregate["slices"]), aggregate["honest_score"]) == (["pricing"], 44.44)
    assert "src/Lib/Pricing.cs" in json.loads(project.read("out/slice-pricing/reports/mutation-report.json"))["files"]


def test_a_finished_slice_is_skipped(project, first_run):
    assert "SKIPPED pricing — " in project.run("slices", "--slice", "pricing", "--output-root", "out", expect=0).output
    assert project.last_run()["engine_invocations"] == 0


def test_the_wrapper_reuses_those_verdicts_and_gates_on_the_threshold(project, first_run):
    ended = project.run("stryker-net", "-O", "wrapped", "--break-at", "60", expect=1)
    assert "44.44%, is below the threshold of 60%" in ended.output
    assert (project.last_run()["exit_code"], project.last_run()["tested"]) == (1, 0)
    assert project.read("StrykerOutput/wrapper.log").endswith("The final mutation score is 44.44 %\n")
    assert project.read("wrapped/reports/mutation-report.json") == project.read("StrykerOutput/mutation-report.json")
