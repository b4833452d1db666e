import errno
import json
import shutil
from pathlib import Path

import pytest
from reports.samples import SOURCE, new_run, result, sliced
from toy import SHOP, Toy

from mutaflow.core import gate
from mutaflow.core.accepting import with_all, with_notes
from mutaflow.core.baseline import Baseline, BaselineEntry, load, save
from mutaflow.core.gate import compare
from mutaflow.reports import survivors


def accepting(*results):
    """Its entries have no marks, as in version 1."""
    return Baseline(tuple(BaselineEntry.of(each, {}) for each in results))


def accepted(baseline, survivor, reason, **notes):
    return with_notes(compare(baseline, [sliced(survivor)]), [(survivor, {"reason": reason, **notes})])


def entries_after(comparison):
    return with_all(comparison)[1].entries


def twin(file, status="Survived"):
    return result("x", status, file)


@pytest.mark.parametrize(
    ("accepted", "current", "new"),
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
def test_what_counts_as_new_by_ids_alone(accepted, current, new):
    comparison = compare(accepting(*map(twin, accepted)), [sliced(*current, name="renamed")])
    assert [each.mutant.file for each in comparison.new] == new


def test_a_file_in_two_targets_needs_an_entry_for_each_survivor():
    slices = [sliced(twin("a")), sliced(twin("a"), name="app")]
    assert len(compare(accepting(twin("a")), slices).new) == 1
    assert compare(accepting(twin("a"), twin("a")), slices).new == []


def test_killed_unscored_and_gone_entries_are_told_apart():
    baseline = accepting(*map(result, ("alive", "killed", "slow", "deleted")))
    current = sliced(result("alive"), result("killed", "Killed", "moved.js"), result("slow", "Timeout"))
    comparison = compare(baseline, [current])
    assert [entry.id for entry, _ in comparison.kept] == ["alive"]
    assert [entry.id for entry in comparison.killed] == ["killed"]
    assert [entry.id for entry, _ in comparison.unscored] == ["slow"]
    assert [entry.id for entry in comparison.gone] == ["deleted"]


def test_a_reason_follows_its_survivor_to_another_file_and_not_to_a_copy():
    baseline = Baseline((BaselineEntry.of(twin("old/a"), {"reason": "equivalent"}),))
    slices = [sliced(twin("copy"), twin("new/a"))]
    comparison = compare(baseline, slices)
    assert {entry.file: entry.reason for entry in entries_after(comparison)} == {"new/a": "equivalent", "copy": ""}
    assert comparison.equivalent_in(slices) == 1


VERSION_1 = Path(__file__).parent / "recorded/version-1/mutation-baseline.json"


def test_accepting_adds_one_line_to_a_released_baseline_and_changes_no_other_entry(tmp_path):
    file = Path(shutil.copy(VERSION_1, tmp_path))
    save(tmp_path, accepted(load(tmp_path), result("a", file="a.js"), "same"))
    lines = file.read_bytes().splitlines()
    assert b'"reason": "same"' in lines.pop(3)
    assert lines == VERSION_1.read_bytes().replace(b'"version": 1', b'"version": 2').splitlines()


def test_an_entry_keeps_its_notes_also_when_its_file_has_moved():
    old = Baseline((BaselineEntry.of(result("a", file="old.js"), {"reason": "first", "ticket": 7}),))
    [entry] = accepted(old, result("a"), "second").entries
    assert (entry.file, entry.notes) == ("src/a.js", {"reason": "second", "ticket": 7})


def test_a_twin_in_another_file_does_not_get_the_reason():
    old = Baseline((BaselineEntry.of(result("a", file="twin.js"), {}),), source_of={"twin.js": "a < limit"}.get)
    new = accepted(old, result("a"), "same")
    assert [(entry.file, entry.reason) for entry in new.entries] == [("twin.js", ""), ("src/a.js", "same")]


def test_an_extra_is_gone_only_where_its_kind_was_looked_at():
    old = accepted(Baseline(), result("a"), "same", extra=True)
    unknown, known = (
        compare(old, [sliced()]),
        compare(old, [sliced(result("b", "Killed"), source="  if (b < 1 + 2) {}")]),
    )
    assert (entries_after(unknown), unknown.departed, unknown.kept) == (old.entries, 0, [])
    assert (entries_after(known), known.departed) == ((), 1)


"""What a person wrote in the baseline stays, or is shown as it goes."""


FILE = "mutation-baseline.json"


def give_reasons(project):
    baseline = json.loads(project.read(FILE))
    for entry in baseline["survivors"]:
        entry["reason"] = f"why {entry['original']}"
    project.write(FILE, json.dumps(baseline))


def reasons(project):
    return sorted(entry.get("reason", "") for entry in json.loads(project.read(FILE))["survivors"])


def test_a_reason_outlives_a_baseline_that_left_its_file_out(shop):
    give_reasons(shop)
    before, whole = reasons(shop), shop.read("pipeline.yaml")
    shop.write("narrow.yaml", whole.replace('"."', '".", "mutate": ["src/price.toy"]'))
    shop.run("-f", "narrow.yaml", "baseline", expect=0)
    assert reasons(shop) == before
    shop.run("verify", expect=0)


def test_it_goes_with_its_code_and_is_printed(shop):
    give_reasons(shop)
    shop.edit("src/stock.toy", "return 4", "return 44")
    assert "(reason: why 4)" in shop.run("baseline", expect=0).output
    assert "why 4" not in reasons(shop)


@pytest.mark.parametrize("others", [[], [result("a", "Ignored")]])
def test_it_stays_where_its_lines_were_left_out_or_switched_off(others):
    entry = BaselineEntry("src/a.js", "elsewhere", "Equality", "x > 1", "x >= 1", "a", {"reason": "why"})
    source = f"{SOURCE}const elsewhere = (x) => x > 1;"
    baseline = Baseline((entry,), source_of={entry.file: source}.get)
    assert entry in entries_after(compare(baseline, [sliced(result("b"), *others, source=source)]))


def test_every_dropped_reason_is_printed_however_many_there_are():
    entries = [BaselineEntry.of(result(f"m{number}"), {"reason": "why"} if number % 2 else {}) for number in range(200)]
    [text] = survivors.departed(compare(Baseline(tuple(entries)), [sliced(result("other"))]), are_dropped=True)
    assert text.count("(reason: why)") == 100
    assert text.count("\n") == 102 and "\n  200 in src/a.js\n" in text


def test_a_baseline_that_is_a_link_stays_one(tmp_path):
    project = Toy.create(tmp_path / "shop", {**SHOP, "shared/baseline.json": '{"version": 1, "survivors": []}'})
    (project.root / FILE).symlink_to("shared/baseline.json")
    project.run("baseline", expect=0)
    assert (project.root / FILE).is_symlink()
    assert len(json.loads(project.read("shared/baseline.json"))["survivors"]) == 3


def test_it_is_written_when_the_state_folder_is_on_another_volume(tmp_path, monkeypatch):
    def replace(source, to, real=Path.replace):
        if (".mutaflow" in source.parts) != (".mutaflow" in to.parts):
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        return real(source, to)

    monkeypatch.setattr(Path, "replace", replace)
    project = Toy.create(tmp_path / "shop")
    project.run("baseline", expect=0)
    assert len(reasons(project)) == 3
    assert not list(project.root.rglob("*.partial"))


def test_the_report_the_overview_and_the_gate_share_one_comparison(shop, monkeypatch):
    shop.edit("mutation-baseline.json", '"replacement": "51"', '"replacement": "51", "reason": "same"')
    calls = []
    monkeypatch.setattr(gate, "compare", lambda *given: calls.append(given) or compare(*given))
    output = shop.run("verify", expect=0).output
    assert "leaves out 1 survivor accepted as equivalent" in output
    assert len(calls) == 1


def test_a_comparison_is_made_again_when_only_a_reason_has_changed(tmp_path):
    run, slices = new_run(tmp_path), [sliced(result("a"))]
    baselines = (Baseline((BaselineEntry.of(result("a"), notes),)) for notes in ({}, {"reason": "same"}))
    assert [gate.compare_once(run, baseline, slices).equivalent_in(slices) for baseline in baselines] == [0, 1]
