"""A user's stages, written against the first release, work unchanged.

recorded/stages has a program, Python files and a plug-in, which use all that the first release
documented. recorded/seen is what tools/tour.py wrote there. Never edit either to make a test pass.
"""

import os
import shutil
import sys
from pathlib import Path

import pytest
from toy import Toy

RECORDED = Path(__file__).parent / "recorded"
TOURS = ("whole", "by-target", "by-slice")


@pytest.fixture
def project(tmp_path, monkeypatch):
    project = Toy.create(tmp_path / "shop")
    shutil.copytree(RECORDED / "stages", project.root, dirs_exist_ok=True)
    monkeypatch.syspath_prepend(project.root / "site-packages")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("MUTAFLOW_WORKERS", "2")
    return project


def files_in(folder):
    return {file.name: file.read_text() for file in folder.iterdir()}


def test_a_stage_is_given_what_it_was_given(project):
    output = project.run(*TOURS, "--top-n", "7", expect=0).output
    assert files_in(project.root / "seen") == files_in(RECORDED / "seen")
    assert all(line in output for line in ("tour: said", "tour: shown", "warning: tour: warned"))
    assert "##vso[" not in output


def test_a_stage_is_skipped_and_cleaned_as_its_plan_says(project):
    def is_skipped(*flags):
        return "tour: skipped seen/whole.json" in project.run(*TOURS, *flags, expect=0).output

    assert [is_skipped(), is_skipped()] == [False, True]
    project.write("src/empty.toy", "")
    assert [is_skipped(), is_skipped(), is_skipped("--again"), is_skipped("--again")] == [False, True, False, False]
    project.run("clean", *TOURS, expect=0)
    assert list(files_in(project.root / "seen")) == ["whole.json"]


@pytest.mark.parametrize(
    ("how", "code", "words"),
    [
        ("gate", 1, "it failed. Try again."),
        ("run", 2, "it failed. Try again."),
        ("usage", 3, "it failed. Try again."),
        ("untrusted", 4, "it failed. Try again."),
        ("other", 2, "StrykerOutput/logs/whole.error.log".replace("/", os.sep)),
        ("early", 3, "refused before any work"),
    ],
)
def test_an_error_gives_its_exit_code(project, how, code, words):
    output = project.run("whole", "--fail", how, expect=code).output
    assert words in output
    assert ("mutate:shop: running" in output) == (how != "early")


def test_the_documented_python_stage_gates_a_slice(project):
    assert "prices has 2 survivors" in project.run("floor", expect=0).output
    assert "floor:prices: up to date" in project.run("floor", expect=0).output
    assert "raise `most`" in project.run("floor", env={"MOST": "1"}, expect=1).output


def test_the_documented_program_runs_once(project):
    assert "drew the badge" in project.run("badge", expect=0).output
    assert "badge: up to date" in project.run("badge", expect=0).output
    assert project.read("badge.svg") == "<svg/>"


def test_a_plug_in_runs_and_a_stage_with_no_options_gets_them_as_written(project):
    output = project.run("plugged", "free", expect=0).output
    assert "the plug-in ran as plugged" in output
    assert "free: {'day': '2024-01-01', 'level': 'off', 'list': [1, 2.5, None]}" in output


def test_the_docstring_and_the_flags_are_in_the_help(project):
    assert "Uses all of the stage API" in project.run("list", expect=0).output
    output = project.run("whole", "--help", expect=0).output
    assert "Uses all of the stage API" in output and "--top-n VALUE" in output
