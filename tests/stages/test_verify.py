import pytest
from mutaflow.stages import verify
from reports.samples import context_after, result, sliced

from mutaflow.core.baseline import Baseline, BaselineEntry, save
from mutaflow.model.errors import GateFailed, Untrusted, UsageError
from mutaflow.reports.outputs import slice_path
from mutaflow.stage import Agenda


@pytest.fixture
def root(tmp_path):
    save(tmp_path, Baseline((BaselineEntry.of(result("a"), {}), BaselineEntry.of(result("b"), {}))))
    return tmp_path


def test_no_baseline_is_a_usage_error_before_any_work(tmp_path):
    with pytest.raises(UsageError, match="Run `mutaflow baseline`"):
        verify.precheck(context_after(tmp_path))


def test_a_baseline_that_the_same_command_will_write_is_looked_for_only_at_the_gate(tmp_path):
    context = context_after(tmp_path, sliced(result("a")), agenda=Agenda(writes_baseline=True))
    verify.precheck(context)
    with pytest.raises(UsageError):
        verify.run(context)


def test_accepted_survivors_pass_and_the_killed_are_named(root, capsys):
    verify.run(context_after(root, sliced(result("a", line=4), result("b", "Killed"))))
    output = capsys.readouterr().out
    assert "Now killed: 1 accepted survivor\n  - src/a.js, check:  b < limit" in output
    assert "The gate passed: no new survivor, 1 accepted, honest score 50.00%." in output


def test_a_new_survivor_fails_even_though_the_score_rose(root, capsys):
    with pytest.raises(GateFailed, match="1 new survivor"):
        verify.run(context_after(root, sliced(result("a", "Killed"), result("b", "Killed"), result("c", line=3))))
    output = capsys.readouterr().out
    assert (output.count("src/a.js:"), output.count("src/a.js:3:7: Survived")) == (1, 1)


def test_min_score_is_compared_with_the_unrounded_honest_score(root):
    results = sliced(result("a"), result("k1", "Killed"), result("k2", "Killed"), result("t", "Timeout"))
    verify.run(context_after(root, results, options={"min_score": 66.66}))
    with pytest.raises(GateFailed, match=r"66\.6667%, is below min_score 66\.67"):
        verify.run(context_after(root, results, options={"min_score": 66.67}))


def test_a_score_equal_to_min_score_passes(root, capsys):
    verify.run(context_after(root, sliced(result("a"), result("b", "Killed")), options={"min_score": 50}))
    assert "The gate passed" in capsys.readouterr().out


@pytest.mark.parametrize("slices", [[], [sliced()], [sliced(result("a", "Timeout"))]])
def test_no_scored_mutant_is_never_a_pass(root, slices):
    with pytest.raises(Untrusted):
        verify.run(context_after(root, *slices))


def test_it_depends_on_the_baseline_and_on_every_slice(root):
    plan = verify.plan(context_after(root, sliced(), sliced(name="shop")))
    assert set(plan.inputs) == {"mutation-baseline.json", slice_path("web"), slice_path("shop")}


@pytest.mark.parametrize(("status", "told"), [("Killed", True), ("Survived", False)])
def test_it_asks_for_pruning_once_an_accepted_survivor_is_killed(root, capsys, status, told):
    verify.run(context_after(root, sliced(result("a", status), result("b"))))
    assert ("Run `mutaflow baseline --prune` to drop" in capsys.readouterr().out) is told
