import json
from dataclasses import replace
from pathlib import Path

import pytest

from mutaflow.core.baseline import Baseline, load, load_both_sides, reasons_key, save
from mutaflow.model.errors import UsageError

VERSION_1 = (Path(__file__).parent / "recorded/version-1/mutation-baseline.json").read_text(encoding="utf-8")
"""As the first release wrote it. Never edit it: every later release must read it."""
LINES = VERSION_1.splitlines(keepends=True)


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "mutation-baseline.json"
    path.write_bytes(VERSION_1.encode())
    return path


def conflicted(ours, theirs, base=None):
    middle = "" if base is None else f"||||||| base\n{base}"
    return "".join([*LINES[:3], f"<<<<<<< HEAD\n{ours}{middle}=======\n{theirs}>>>>>>> topic\n", *LINES[4:]]).encode()


def test_a_version_1_baseline_is_read(file):
    first, _, last = load(file.parent).entries
    assert (first.file, first.id) == ("src/Shop/Café.cs", "5d1c0b7e42aa9f03")
    assert (first.reason, last.reason) == ("Both branches give the same price at 10.", "")


def test_the_same_entries_in_any_order_give_the_same_bytes_and_leave_the_file_alone(file):
    before = file.stat()
    assert not save(file.parent, Baseline(load(file.parent).entries[::-1]))
    assert file.stat().st_mtime_ns == before.st_mtime_ns


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + VERSION_1,
        VERSION_1.replace("\n", "\r\n"),
        json.dumps(json.loads(VERSION_1)),
        json.dumps(json.loads(VERSION_1), indent="\t", sort_keys=True),
    ],
    ids=["BOM", "CRLF", "one line", "reformatted"],
)
def test_a_file_as_editors_save_it_loads_like_a_clean_one(file, text):
    file.write_bytes(text.encode())
    save(file.parent, load(file.parent))
    assert file.read_bytes() == VERSION_1.encode()


def test_keys_that_a_person_added_are_written_back(file):
    document = json.loads(VERSION_1) | {"owner": "payments"}
    document["survivors"][1]["ticket"] = {"id": 7}
    file.write_text(json.dumps(document))
    save(file.parent, load(file.parent))
    assert json.loads(file.read_bytes()) == document


def test_a_baseline_without_survivors_is_still_a_baseline(tmp_path):
    assert load(tmp_path) is None
    save(tmp_path, Baseline())
    assert load(tmp_path) == Baseline()
    assert {path.name for path in tmp_path.iterdir()} == {"mutation-baseline.json", ".mutaflow"}


def test_the_last_entry_can_be_withdrawn_by_deleting_its_line(file):
    lines = VERSION_1.splitlines(keepends=True)
    last = max(number for number, line in enumerate(lines) if '"id"' in line)
    file.write_text(VERSION_1)
    before = load(file.parent).entries
    file.write_text("".join([*lines[:last], *lines[last + 1 :]]))
    assert load(file.parent).entries == before[:-1]


@pytest.mark.parametrize("read", [load, load_both_sides])
@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"version": 3, "accepted": {}}', "version 3, from a newer mutaflow.*Upgrade"),
        (b'{"version": "1", "survivors": []}', '"version": "1", where the number 2'),
        (VERSION_1.replace(": 1,", ": 2,").replace('"id"', '"mark": "x", "id"').encode(), 'a damaged "mark"'),
        (b'{"version": 2, "survivors": [], "look_alikes": [["a"]]}', 'row 1 of "look_alikes" is damaged'),
        (b'{"version": 2, "survivors": [], "derived": 3}', '"derived" is not a list'),
        (b'{"survivors": []}', 'no "version"'),
        (b'{"version": 1}', 'no "survivors" list'),
        (b'{"version": 1, "survivors": [3]}', "survivor 1 is not an object"),
        (b'{"version": 1, "survivors": [], "survivors": []}', 'the key "survivors" twice'),
        (VERSION_1.replace('"id": "c98', '"di": "c98').encode(), 'survivor 2 has no text for "id"'),
        (VERSION_1.replace('574"},', '574"}').encode(), r"json:6:5: not valid JSON"),
        (VERSION_1.encode("utf-16"), "not UTF-8"),
        (b"", "not valid JSON"),
        (b"[]", "is not an object"),
        (b"[" * 100_000, "mutation-baseline.json"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(file, read, content, message):
    file.write_bytes(content)
    with pytest.raises(UsageError, match=message):
        read(file.parent)


def test_a_merge_conflict_is_refused_with_its_line_and_the_remedy(file):
    file.write_bytes(conflicted(LINES[3], ""))
    with pytest.raises(UsageError, match=r"json:4: unresolved merge conflict.*run `mutaflow baseline --prune`"):
        load(file.parent)


@pytest.mark.parametrize("base", [None, LINES[3].replace("5d1c", "ba5e")], ids=["merge", "diff3"])
def test_both_sides_of_a_conflict_keep_their_entries_and_reasons(file, base):
    theirs = LINES[3].replace("Both branches give the same price at 10.", "Rounded.") + LINES[3].replace("5d1c", "7777")
    file.write_bytes(conflicted(LINES[3], theirs, base).replace(b"\n", b"\r\n"))
    assert sorted((entry.id[:4], entry.reason) for entry in load_both_sides(file.parent).entries) == [
        ("0f47", ""),
        ("5d1c", "Both branches give the same price at 10. / Rounded."),
        ("7777", "Both branches give the same price at 10."),
        ("c98e", ""),
    ]


def test_the_reasons_key_tells_only_baselines_with_reasons_apart(file):
    with_reason = reasons_key(file.parent)
    save(file.parent, Baseline(tuple(replace(entry, notes={}) for entry in load(file.parent).entries)))
    assert with_reason != reasons_key(file.parent) == reasons_key(file.parent / "nowhere")
