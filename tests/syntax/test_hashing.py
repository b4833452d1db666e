"""Which hashes each edit in cases/ changes."""

import pytest
from syntax import samples


def declarations(program):
    return {(node.file, node.name, node.hash) for node in program.nodes}


def check(reader, case, folder):
    before = reader.program(folder / "before", case.before)
    after = reader.program(folder / "after", case.after)
    changed = {name for _, name, _ in declarations(before) ^ declarations(after)}
    assert changed == set(case.expects.get("changes", ()))
    for path, old in before.files.items():
        new = after.files[path]
        assert (old.hash == new.hash) == ("same" in case.expects), path
        assert (old.signatures != new.signatures) == ("signatures" in case.expects), path
        assert bool(new.error) == ("not parse" in case.name), path


@pytest.mark.parametrize("case", samples.cases("csharp"), ids=lambda case: case.name)
def test_in_csharp(csharp_reader, case, tmp_path):
    check(csharp_reader, case, tmp_path)


@pytest.mark.parametrize("case", samples.cases("javascript"), ids=lambda case: case.name)
def test_in_javascript(javascript_reader, case, tmp_path):
    check(javascript_reader, case, tmp_path)
