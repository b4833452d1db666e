import gzip
import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime

import filelock
import pytest

from mutaflow.model.config import Explained
from mutaflow.system import own_code, store
from mutaflow.system.store import CachedFolder, CachedRecord, LargeRecord, RecordLog, Unreadable

NOT_UTF_8 = "caf\udce9.cs"


@dataclass(frozen=True)
class Visit:
    file: str
    at: datetime
    lines: frozenset[int]


VISIT = Visit(NOT_UTF_8, datetime(2030, 1, 2, tzinfo=UTC), frozenset({1, 2}))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "new/entry"


@pytest.fixture
def upgrade(monkeypatch):
    return lambda: monkeypatch.setattr(own_code, "digest", lambda: "the next release")


def both(head, body):
    return head, json.loads(body)


# One value


@pytest.mark.parametrize("is_compressed", [False, True])
@pytest.mark.parametrize(
    ("kind", "value"),
    [(Visit, VISIT), (dict[str, tuple[str, int]], {"version": (NOT_UTF_8, 1)}), (str, "")],
    ids=["dataclass", "dict", "empty text"],
)
def test_a_value_comes_back_with_its_type_for_its_own_key_only(path, kind, value, is_compressed):
    record = CachedRecord(path, kind, is_compressed=is_compressed)
    assert record.load("one") is None
    record.save(value, "one")
    assert [record.load(key) for key in ("one", "two", "")] == [value, None, None]
    assert path.read_bytes().startswith(b"{") != is_compressed
    record.remove()
    assert record.load("one") is None


def test_a_value_is_computed_once_for_a_key_even_if_it_is_empty(path):
    computed = []

    def get(key):
        return CachedRecord(path, list[str]).get(key, lambda: computed.append(key) or [])

    assert [get(key) for key in "aab"] == [[], [], []]
    assert computed == ["a", "b"]


def test_an_upgrade_drops_a_value_unless_it_has_a_format_number(tmp_path, upgrade):
    records = [CachedRecord(tmp_path / "a", str), CachedRecord(tmp_path / "b", str, 1)]
    for record in records:
        record.save("kept")
    upgrade()
    assert [record.load() for record in records] == [None, "kept"]
    assert CachedRecord(tmp_path / "b", str, 2).load() is None


def test_a_subclass_of_str_is_saved_as_its_text_and_an_unknown_type_is_refused(path):
    record = CachedRecord(path, dict[str, str])
    record.save({Explained("a"): Explained("b")})
    with pytest.raises(TypeError):
        record.save({"a": object()})
    assert record.load() == {"a": "b"}


def test_a_field_that_would_hide_the_version_is_refused(path):
    @dataclass
    class Tool:
        version: str

    with pytest.raises(TypeError, match="version"):
        CachedRecord(path, Tool).save(Tool("4.0"))


DAMAGE = {
    "empty": b"",
    "cut": b'{"version": 1, "value": ["a"',
    "no UTF-8": b"\xff",
    "conflict": b"<<<<<<< HEAD",
    "no object": b"[]",
    "no version": b'{"value": []}',
    "no value": b'{"version": 1}',
    "other type": b'{"version": 1, "value": [1]}',
    "newer": b'{"version": 2, "value": []}',
    "too deep": b"[" * 100_000,
}


@pytest.mark.parametrize("content", DAMAGE.values(), ids=DAMAGE)
def test_an_unreadable_value_is_absent_and_is_made_again(tmp_path, content):
    record = CachedRecord(tmp_path / "a", list[str], 1)
    record.path.write_bytes(content)
    assert record.load() is None
    with pytest.raises(Unreadable):
        record.read()
    assert record.get("", lambda: ["new"]) == record.read() == ["new"]


def test_a_loss_that_is_reported_is_reported_once_and_the_file_is_kept(tmp_path):
    record, warnings = CachedRecord(tmp_path / "a", list[str], 1), []
    record.path.write_bytes(DAMAGE["newer"])
    assert [record.load(warn=warnings.append) for _ in range(2)] == [None, None]
    assert warnings == ["it has format version 2, and this mutaflow reads version 1"]
    assert (tmp_path / "a.set-aside").read_bytes() == DAMAGE["newer"]


def test_another_key_is_no_loss(path):
    record, warnings = CachedRecord(path, str), []
    record.save("kept", "one")
    assert record.load("two", warn=warnings.append) is None
    assert (warnings, record.load("one")) == ([], "kept")


def test_a_save_that_fails_leaves_the_old_value(path, monkeypatch):
    def full(_):
        raise OSError("full")

    record = CachedRecord(path, str)
    record.save("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="full"):
        record.save("new")
    assert (record.load(), list(path.parent.iterdir())) == ("old", [path])


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such permissions")
def test_only_its_owner_can_read_an_entry_unless_it_lies_among_the_reports(tmp_path):
    usual = os.umask(0o022)
    try:
        CachedRecord(tmp_path / "value", str).save("")
        LargeRecord(tmp_path / "large", str).save("", b"")
        LargeRecord(tmp_path / "part", str, is_private=False).save("", b"")
        with RecordLog(tmp_path / "log", str, "key").appending() as add:
            add("")
    finally:
        os.umask(usual)
    modes = {name: (tmp_path / name).stat().st_mode & 0o777 for name in ("value", "large", "log", "part")}
    assert modes == {"value": 0o600, "large": 0o600, "log": 0o600, "part": 0o644}


# A head and a body


def test_a_large_record_gives_its_head_alone_or_with_its_body(path, upgrade):
    record = LargeRecord(path, Visit)
    assert (record.load_head(), record.load(both)) == (None, None)
    record.save(VISIT, b"[1,\n2]")
    assert (record.load_head(), record.load(both)) == (VISIT, (VISIT, [1, 2]))
    upgrade()
    assert (record.load_head(), record.load(both)) == (None, None)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:-20],
        lambda data: data[:-200] + bytes([data[-200] ^ 1]) + data[-199:],
        lambda data: gzip.compress(gzip.decompress(data)[:-1]),
    ],
    ids=["cut", "one bit", "refused by its parser"],
)
def test_damage_to_a_body_shows_only_when_the_body_is_read(path, damage):
    record = LargeRecord(path, Visit)
    record.save(VISIT, json.dumps(list(range(50_000))).encode())
    path.write_bytes(damage(path.read_bytes()))
    assert (record.load_head(), record.load(both)) == (VISIT, None)
    with pytest.raises(Unreadable):
        record.read(both)


# Rows


def append(log, *rows):
    with log.appending() as add:
        for row in rows:
            add(row)


def test_a_log_gives_back_its_whole_rows_and_goes_on_after_a_torn_one(path):
    log = RecordLog(path, tuple[str, int], "key")
    assert log.load() == []
    append(log, ("two\nlines", 1), ("torn", 2))
    path.write_bytes(path.read_bytes()[:-2])
    append(log, (NOT_UTF_8, 3))
    assert log.load() == [("two\nlines", 1), (NOT_UTF_8, 3)]


def test_the_rows_of_another_key_or_version_are_passed_over_and_then_dropped(path, upgrade):
    old, new = RecordLog(path, str, "old"), RecordLog(path, str, "new")
    append(old, "a")
    assert new.load() == []
    append(new, "b")
    assert (old.load(), new.load()) == ([], ["b"])
    upgrade()
    assert new.load() == []


# Folders


def fill(folder):
    (folder / "whole").touch()


def fail(folder):
    (folder / "half").touch()
    raise OSError("full")


def test_a_folder_is_built_again_after_a_failure_and_not_after_an_upgrade(project, upgrade):
    tool = store.tool("tool-1.0")
    assert not tool.was_begun
    with pytest.raises(OSError, match="full"):
        tool.get(fail)
    assert tool.built_at is None
    folder = tool.get(fill)
    upgrade()
    assert tool.get(fail) == folder
    assert sorted(file.name for file in folder.iterdir()) == [".done", "whole"]


def test_a_folder_that_was_invalidated_is_built_from_nothing(path):
    cached = CachedFolder(path)
    (cached.get(fill) / "written by a test").touch()
    cached.invalidate()
    assert sorted(file.name for file in cached.get(fill).iterdir()) == [".done", "whole"]
    cached.remove()
    assert (cached.built_at, path.exists()) == (None, False)


def test_whoever_waited_for_a_build_does_not_build_again(path, monkeypatch):
    both_found_it_absent, builds = threading.Barrier(2), []

    class MeetingLock(filelock.FileLock):
        def __enter__(self):
            both_found_it_absent.wait(60)
            return super().__enter__()

    monkeypatch.setattr(filelock, "FileLock", MeetingLock)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda _: CachedFolder(path).get(builds.append), range(2)))
    assert builds == [path]
