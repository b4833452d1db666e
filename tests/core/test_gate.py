import pytest
from reports.samples import result, sliced

from mutaflow.core.baseline import Baseline, BaselineEntry, load, save
from mutaflow.core.gate import compare, new_survivors


def accepting(*results, existing=()):
    return Baseline(tuple(BaselineEntry.of(each, {}) for each in results), existing=frozenset(existing))


def twin(file, status="Survived"):
    return result("x", status, file)


@pytest.mark.parametrize(
    ("accepted", "today", "new"),
    [
        pytest.param(["a"], [result("x", file="a", line=8)], [], id="lines shifted"),
        pytest.param(["a"], [twin("a", "NoCoverage")], [], id="no longer covered"),
        pytest.param(["a"], [twin("b")], [], id="file renamed"),
        pytest.param(["a"], [result("y", "Killed", "a"), twin("b")], [], id="function moved out"),
        pytest.param(["a", "b"], [twin("c"), twin("d")], [], id="twins both moved"),
        pytest.param(["a"], [twin("b", "Killed"), twin("c")], [], id="moved beside a killed twin"),
        pytest.param(["b"], [twin("a"), twin("b")], ["a"], id="copied"),
        pytest.param(["old/z"], [twin("new/a"), twin("new/z")], ["new/a"], id="moved and copied"),
        pytest.param(["a"], [twin("a", "Killed"), twin("b")], ["b"], id="twin killed"),
        pytest.param(["a"], [twin("a", "Ignored"), twin("b")], ["b"], id="twin ignored"),
        pytest.param(["a"], [result("y", file="a")], ["a"], id="another mutant in its place"),
    ],
)
def test_what_counts_as_new(accepted, today, new):
    comparison = compare(accepting(*map(twin, accepted)), [sliced(*today, name="renamed")])
    assert [each.mutant.file for each in comparison.new] == new


def test_a_file_in_two_targets_needs_an_entry_for_each_survivor():
    slices = [sliced(twin("a")), sliced(twin("a"), name="app")]
    assert len(compare(accepting(twin("a")), slices).new) == 1
    assert compare(accepting(twin("a"), twin("a")), slices).new == []


def test_killed_unscored_and_gone_entries_are_told_apart():
    baseline = accepting(*map(result, ("alive", "killed", "slow", "deleted")))
    today = sliced(result("alive"), result("killed", "Killed", "moved.js"), result("slow", "Timeout"))
    comparison = compare(baseline, [today])
    assert [entry.id for entry, _ in comparison.kept] == ["alive"]
    assert [entry.id for entry in comparison.killed] == ["killed"]
    assert [entry.id for entry, _ in comparison.unscored] == ["slow"]
    assert [entry.id for entry in comparison.gone] == ["deleted"]


def test_a_reason_follows_its_survivor_to_another_file_and_not_to_a_copy():
    baseline = Baseline((BaselineEntry.of(twin("old/a"), {"reason": "equivalent"}),))
    comparison = compare(baseline, [sliced(twin("copy"), twin("new/a"))])
    assert {entry.file: entry.reason for entry in comparison.entries} == {"new/a": "equivalent", "copy": ""}
    assert comparison.equivalent == 1


def test_one_targets_survivor_is_not_excused_by_another_targets_entry():
    copy = twin("web/a")
    assert new_survivors(accepting(twin("app/a"), existing=["app/a"]), [sliced(copy)]) == [copy]


def test_one_targets_survivor_is_excused_by_the_entry_of_a_file_that_is_gone():
    assert new_survivors(accepting(twin("app/a")), [sliced(twin("web/a"))]) == []


def test_an_equivalent_built_in_mutant_is_gone_even_if_none_of_its_kind_is_left():
    entry = BaselineEntry.of(result("x"), {"reason": "It changes nothing."})
    comparison = compare(Baseline((entry,)), [sliced()])
    assert (entry.reason, comparison.gone, comparison.entries) == ("It changes nothing.", [entry], ())


def test_a_loaded_baseline_knows_which_of_its_files_are_still_there(tmp_path):
    save(tmp_path, accepting(twin("here"), twin("gone")))
    (tmp_path / "here").touch()
    assert load(tmp_path).existing == {"here"}
