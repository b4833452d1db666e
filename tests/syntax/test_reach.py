"""What each edit in cases/ affects, and what it spares."""

import pytest
from syntax import samples

from mutaflow.core.reach import reach_hashes
from mutaflow.model.mutants import Test


def fingerprint(program, name):
    """Of the declaration of this name; or of `test NAME`, in the first test file that could hold it."""
    reach = reach_hashes(program.nodes)
    if not name.startswith("test "):
        [node] = [index for index, node in enumerate(program.nodes) if node.file and node.name == name]
        return reach[node]
    file = "test/b.test.js" if name == "test lost" else "test/a.test.js"
    test = Test(name, name.removeprefix("test "), file if file in program.files else None)
    sources = [path for path in program.files if path.startswith("src/")]
    return {reach[node] for node in (*program.roots(test), *program.ambient([test], sources))}


def check(reader, case, folder):
    before, after = reader.program(folder / "before", case.before), reader.program(folder / "after", case.after)
    hits, spares = case.expects.get("hits", []), case.expects.get("spares", [])
    assert [name for name in (*hits, *spares) if fingerprint(before, name) != fingerprint(after, name)] == hits
    same = all(before.files[path].hash == after.files[path].hash for path in before.files)
    assert same == ("same" in case.expects)
    assert not same or before.nodes == after.nodes
    assert "not parse" in case.name or not any(file.error for file in after.files.values())


@pytest.mark.parametrize("case", samples.cases("csharp"), ids=lambda case: case.name)
def test_in_csharp(csharp_reader, case, tmp_path):
    check(csharp_reader, case, tmp_path)


@pytest.mark.parametrize("case", samples.cases("javascript"), ids=lambda case: case.name)
def test_in_javascript(javascript_reader, case, tmp_path):
    check(javascript_reader, case, tmp_path)
