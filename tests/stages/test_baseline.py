import json
import subprocess

import pytest
from mutaflow.stages import baseline
from reports.samples import SOURCE, context_after, result, sliced

from mutaflow.core.baseline import load
from mutaflow.model.errors import Untrusted, UsageError

FILE = "mutation-baseline.json"


def accept(root, *results, source=SOURCE):
    context = context_after(root, sliced(*results, source=source))
    baseline.precheck(context)
    baseline.run(context)
    return (root / FILE).read_bytes()


def give_reason(root, identity, reason):
    text = (root / FILE).read_text()
    (root / FILE).write_text(text.replace(f'"id": "{identity}"', f'"id": "{identity}", "reason": "{reason}"'))


def test_only_survivors_are_recorded_one_a_line(tmp_path):
    data = accept(tmp_path, result("b"), result("a", "NoCoverage"), result("c", "Killed"), result("d", "Timeout"))
    assert [json.loads(line.rstrip(b","))["id"] for line in data.splitlines() if b'"id"' in line] == ["a", "b"]


def test_shifted_lines_and_another_order_change_nothing(tmp_path, capsys):
    before = accept(tmp_path, result("a"), result("b", line=2))
    shifted = result("b", line=5), result("a", "NoCoverage", line=4)
    assert accept(tmp_path, *shifted, source="\n\n\n" + SOURCE) == before
    assert "is unchanged" in capsys.readouterr().out


def test_it_says_what_it_added_and_removed(tmp_path, capsys):
    accept(tmp_path, result("a"), result("b", line=2), result("c", line=3))
    give_reason(tmp_path, "b", "harmless")
    capsys.readouterr()
    accept(
        tmp_path, result("a", "Killed"), result("c", line=3), result("d", line=4), source=SOURCE.replace("n2 <", "22 >")
    )
    assert [line for line in capsys.readouterr().out.splitlines() if line] == [
        "Added 1 survivor",
        "  + src/a.js, check:  d < limit  ->  d <= limit",
        "Now killed: 1 accepted survivor",
        "  - src/a.js, check:  a < limit  ->  a <= limit",
        "Gone, as the code changed or is no longer mutated: 1 accepted survivor",
        "  - src/a.js, check:  b < limit  ->  b <= limit  (reason: harmless)",
        "Wrote mutation-baseline.json with 2 survivors: 1 added, 2 removed. Commit it.",
        f"Overview: {tmp_path / 'StrykerOutput/overview.html'}",
    ]


def test_it_sums_up_many_survivors_by_file_and_says_once_what_a_survivor_is(tmp_path, capsys):
    many = [result(f"m{size}_{n}", file=f"src/{size}.js") for size in range(10, 80, 10) for n in range(size)]
    accept(tmp_path, *many)
    first = capsys.readouterr().out.splitlines()
    assert first[:7] == [
        "Added 280 survivors",
        *(f"  {size} in src/{size}.js" for size in (70, 60, 50, 40, 30)),
        "  30 in 2 other files",
    ]
    assert len(first) < 15 and any("a survivor is one that no test noticed" in line for line in first)

    accept(tmp_path, *many[:10])
    later = capsys.readouterr().out
    assert "270 accepted survivors\n  70 in src/70.js\n" in later
    assert later.count("\n") < 15 and "no test noticed" not in later


def test_it_resolves_a_conflict_that_git_made_and_keeps_both_reasons(tmp_path):
    versions = {"base": accept(tmp_path, result("a"))}
    for side in ("ours", "theirs"):
        accept(tmp_path, result("a"), result(side))
        give_reason(tmp_path, side, f"why {side}")
        versions[side] = (tmp_path / FILE).read_bytes()
    for name, data in versions.items():
        (tmp_path / name).write_bytes(data)
    merged = subprocess.run(["git", "merge-file", "-p", "ours", "base", "theirs"], cwd=tmp_path, capture_output=True)
    assert b"<<<<<<<" in merged.stdout
    (tmp_path / FILE).write_bytes(merged.stdout)
    accept(tmp_path, result("a"), result("ours"), result("theirs"))
    assert [entry.reason for entry in load(tmp_path).entries] == ["", "why ours", "why theirs"]


@pytest.mark.parametrize("step", [baseline.precheck, baseline.run])
@pytest.mark.parametrize("content", ['{"version": 3}', '{"version": 1, "survivors": [{"reason": "mine"'])
def test_a_newer_or_damaged_file_is_never_overwritten(tmp_path, step, content):
    (tmp_path / FILE).write_text(content)
    with pytest.raises(UsageError):
        step(context_after(tmp_path, sliced(result("a"))))
    assert (tmp_path / FILE).read_text() == content


def test_a_run_without_a_scored_mutant_or_a_target_does_not_empty_the_baseline(tmp_path):
    before = accept(tmp_path, result("a"))
    with pytest.raises(Untrusted):
        accept(tmp_path, result("a", "CompileError"))
    baseline.run(context_after(tmp_path))
    assert (tmp_path / FILE).read_bytes() == before


def test_clean_may_not_delete_the_baseline(tmp_path):
    assert not baseline.plan(context_after(tmp_path, sliced())).cleanable


def test_with_no_target_it_says_why_nothing_was_written(tmp_path, capsys):
    baseline.run(context_after(tmp_path))
    assert "is unchanged: pipeline.yaml has no targets" in capsys.readouterr().out
