"""The cache of outlines."""

import gzip
import shutil

import pytest
from syntax import samples

from mutaflow.model.errors import RunFailed
from mutaflow.system import own_code

FILES = {**samples.SHAPES["javascript"], **samples.laid_out("javascript", 0)}
CACHE = ".mutaflow/outlines-javascript.z"


def parses(reader, root, files):
    reader.parsed.clear()
    reader.program(root, files)
    return len(reader.parsed)


def test_only_an_edited_file_is_parsed_and_going_back_parses_none(recorded_reader, tmp_path):
    edited = FILES | samples.laid_out("javascript", 1)
    assert [parses(recorded_reader, tmp_path, files) for files in (FILES, FILES, edited, FILES)] == [2, 0, 1, 0]


def test_a_copy_in_another_folder_parses_nothing(recorded_reader, tmp_path):
    first = recorded_reader.program(tmp_path / "one", FILES)
    shutil.copytree(tmp_path / "one", tmp_path / "two")
    assert parses(recorded_reader, tmp_path / "two", FILES) == 0
    assert recorded_reader.program(tmp_path / "two", FILES).nodes == first.nodes


def test_another_version_s_cache_is_rebuilt(recorded_reader, tmp_path, monkeypatch):
    recorded_reader.program(tmp_path, FILES)
    monkeypatch.setattr(own_code, "digest", lambda: "next")
    assert parses(recorded_reader, tmp_path, FILES) == 2


def test_the_cache_holds_three_versions_of_each_file_that_exists(recorded_reader, tmp_path):
    recorded_reader.program(tmp_path, FILES)
    (tmp_path / "a.ts").unlink()
    for seed in range(1, 8):
        recorded_reader.program(tmp_path, samples.laid_out("javascript", seed))
    assert len(gzip.decompress((tmp_path / CACHE).read_bytes()).splitlines()[1:]) == 3


def test_a_component_file_needs_no_parser(tmp_path):
    program = samples.program_of("javascript", tmp_path, {"A.vue": "<p>😀 a</p>"})
    assert list(program.files["A.vue"].starts) == [0, 1, 2, 3, 6, 7, 8, 9, 10]


def test_a_parser_that_cannot_start_is_an_error_with_a_remedy(tmp_path):
    with pytest.raises(RunFailed, match=r"(?s)@babel/parser.*mutaflow doctor"):
        samples.program_of("javascript", tmp_path, FILES)
