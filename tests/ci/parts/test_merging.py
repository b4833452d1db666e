"""`plan`, `mutate --part` and `merge`, with each part in a copy of its own."""

import shutil

import pytest
from driving import STAGES
from toy import Toy

from mutaflow.core.planned_tools import differ_by_a_patch

PARTS = "StrykerOutput/parts"


@pytest.fixture
def planner(shop):
    """Has a baseline, and no verdicts."""
    shutil.rmtree(shop.root / ".mutaflow")
    return shop


def machine(planner, name):
    shutil.copytree(planner.root, planner.root.parent / name, ignore=shutil.ignore_patterns("StrykerOutput"))
    return Toy(planner.root.parent / name)


def part(planner, number, name=None, env=None, expect=0):
    """The folder that holds the part's file."""
    agent = machine(planner, name or f"agent {number[0]}")
    agent.run("mutate", "--part", number, env=env, expect=expect)
    return str(agent.root / PARTS)


def test_the_merged_parts_equal_one_machine_and_test_each_mutant_once(planner):
    alone = planner.verdicts()
    merged = planner.run("merge", *(part(planner, f"{own}/3") for own in (1, 2, 3)), expect=0)
    assert "Merged 3 parts, which tested 4 mutants" in merged.output
    planner.run("verify", expect=0)
    assert (planner.verdicts(), planner.counts()) == (alone, (0, 6, 0))


def test_a_stage_for_each_target_is_shared_out_whatever_its_slices_are_called(planner):
    shop = {"engine": "toy", "project": ".", "slices": {"prices": ["src/price.toy"]}}
    planner.declare(STAGES.replace("each: slice", "each: target"), shop=shop)
    assert "which tested 4 mutants" in planner.run("merge", part(planner, "1/1"), expect=0).output


def test_a_part_makes_no_report(planner):
    planner.run("mutate", "--part", "1/2", expect=0)
    assert not (planner.root / "StrykerOutput/mutation-report.json").exists()


def test_a_missing_part_is_refused_and_the_others_verdicts_are_kept(planner):
    assert "part 2/2 is missing" in planner.run("merge", part(planner, "1/2"), expect=4).output
    planner.run("verify", expect=0)
    assert 0 < planner.counts()[0] < 4


def test_no_part_at_all_is_refused(planner):
    assert "every part is missing" in planner.run("merge", expect=4).output


def test_a_repeated_part_is_refused(planner, tmp_path):
    first, second = part(planner, "1/2"), part(planner, "2/2")
    again = shutil.copytree(first, tmp_path / "again")
    assert "part 1/2 is repeated" in planner.run("merge", first, str(again), second, expect=4).output


def test_a_part_that_was_retried_after_it_had_finished_is_refused(planner):
    places = part(planner, "1/1"), part(planner, "1/1", "retry")
    assert "retried after it had finished" in planner.run("merge", *places, expect=4).output


def test_a_part_that_failed_may_be_retried(planner):
    failed = part(planner, "1/1", env={"TOY_FAULT": "stops early"}, expect=4)
    assert "part 1/1 stopped early" in planner.run("merge", failed, expect=2).output
    assert "was retried" in planner.run("merge", failed, part(planner, "1/1", "retry"), expect=0).output


def test_a_part_of_other_sources_or_tools_is_refused_by_name(planner):
    other_tool = part(planner, "1/1", "newer", env={"TOY_VERSION": "2"})
    assert "another run: it had other sources, options or tools" in planner.run("merge", other_tool, expect=4).output
    other_source = part(planner, "1/1")
    planner.edit("src/price.toy", "return 7", "return 3 + 4")
    assert "(src/price.toy)" in planner.run("merge", other_source, expect=4).output


def test_parts_of_different_counts_are_refused(planner):
    places = part(planner, "1/2"), part(planner, "2/3")
    assert "did not share the work out alike" in planner.run("merge", *places, expect=4).output


def test_a_damaged_part_is_refused(planner):
    planner.run("mutate", "--part", "1/1", expect=0)
    [file] = (planner.root / PARTS).glob("part-*")
    file.write_bytes(file.read_bytes()[:-20])
    assert "cannot be read as a part" in planner.run("merge", expect=4).output


def test_a_plan_shrinks_to_one_part_and_to_none(shop):
    assert "No part is needed" in shop.run("plan", expect=0).output
    shop.edit("src/price.toy", "return 7", "return 3 + 4")
    assert "1 part: run" in shop.run("plan", "--parts", "8", expect=0).output


@pytest.mark.parametrize("number", ["0/2", "3/2", "2", "a/b"])
def test_a_wrong_number_is_a_usage_error(shop, number):
    assert "Write K/N" in shop.run("mutate", "--part", number, expect=3).output


def test_the_merge_learns_from_the_parts_which_ignored_file_the_tests_need(planner):
    planner.write(".gitignore", "made")
    planner.write("made/expected", "14")
    planner.edit("tests/shop.toy", "== 14", "== int(read('made/expected'))")
    planner.run("merge", *(part(planner, f"{own}/2") for own in (1, 2)), expect=0)
    planner.run("verify", expect=0)
    assert planner.counts()[0] == 0


def test_within_one_build_a_patch_of_a_tool_counts_as_the_planners(planner):
    def job(version, build="7"):
        return {"TOY_VERSION": version, "GITHUB_ACTIONS": "true", "GITHUB_RUN_ID": build}

    planner.run("plan", "--parts", "1", env=job("24.1.0"), expect=0)
    planner.run("merge", part(planner, "1/1", "minor", env=job("24.2.0")), env=job("24.1.0"), expect=4)
    merged = planner.run("merge", part(planner, "1/1", "patch", env=job("24.1.1")), env=job("24.1.2"), expect=0)
    assert "toy is 24.1.2 here, and counts as the plan's 24.1.0" in merged.output
    planner.run("verify", env=job("24.1.2"), expect=0)
    assert planner.counts()[0] == 0
    planner.run("verify", env=job("24.1.3", build="8"), expect=0)
    assert planner.counts()[0] == 4


@pytest.mark.parametrize(
    ("one", "other", "is_a_patch"),
    [
        ("10.0.100", "10.0.203", True),
        ("8.0.6, 8.0.11", "8.0.12", True),
        ("8.0.6", "8.0.6, 10.0.1", False),
        ("10.0.100", "10.0.100-rc.1", False),
        ("0a1b", "0a1c", False),
        ("24.1.0", "", False),
    ],
)
def test_only_plain_releases_of_one_minor_version_differ_by_a_patch(one, other, is_a_patch):
    assert differ_by_a_patch(one, other) is is_a_patch
