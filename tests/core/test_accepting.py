import shutil
from pathlib import Path

from reports.samples import result, sliced

from mutaflow.core.baseline import Baseline, BaselineEntry, load, save
from mutaflow.core.gate import accepted, compare

VERSION_1 = Path(__file__).parent / "recorded/version-1/mutation-baseline.json"


def test_accepting_adds_one_line_to_a_released_baseline_and_changes_no_other(tmp_path):
    file = Path(shutil.copy(VERSION_1, tmp_path))
    save(tmp_path, accepted(load(tmp_path), result("a", file="a.js"), "same", is_extra=False))
    lines = file.read_bytes().splitlines()
    assert b'"reason": "same"' in lines.pop(3) and lines == VERSION_1.read_bytes().splitlines()


def test_an_entry_keeps_its_notes_also_when_its_file_has_moved():
    old = Baseline((BaselineEntry.of(result("a", file="old.js"), {"reason": "first", "ticket": 7}),))
    [entry] = accepted(old, result("a"), "second", is_extra=False).entries
    assert (entry.file, entry.notes) == ("src/a.js", {"reason": "second", "ticket": 7})


def test_a_twin_in_another_file_does_not_get_the_reason():
    old = Baseline((BaselineEntry.of(result("a", file="twin.js"), {}),), existing=frozenset({"twin.js"}))
    new = accepted(old, result("a"), "same", is_extra=False)
    assert [(entry.file, entry.reason) for entry in new.entries] == [("twin.js", ""), ("src/a.js", "same")]


def test_an_extra_is_gone_only_where_its_kind_was_looked_at():
    old = accepted(Baseline(), result("a"), "same", is_extra=True)
    unknown, known = compare(old, [sliced()]), compare(old, [sliced(result("b", "Killed"))])
    assert (unknown.entries, unknown.departed, unknown.equivalent) == (old.entries, 0, 0)
    assert (known.entries, known.departed) == ((), 1)
