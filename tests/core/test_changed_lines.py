"""Which lines of an edited file count as changed."""

import pytest

from mutaflow.core.changed_lines import unchanged_blocks


def function(name, lines=1):
    return ["/**", f" * {name}", " */", f"function {name}() {{", *[f"  {name};"] * lines, "  return;", "}", ""]


@pytest.mark.parametrize("sizes", [(1, 9), (9, 1)])
@pytest.mark.parametrize("place", [0, 1, 2])
def test_a_new_function_takes_no_line_of_its_neighbours(sizes, place):
    old = [function("first", sizes[0]), function("second", sizes[1])]
    added, start = function("added"), sum(map(len, old[:place]))
    before = [line for lines in old for line in lines]
    after = [*before[:start], *added, *before[start:]]

    blocks = unchanged_blocks(before, after)

    kept = {block.b + step for block in blocks for step in range(block.size)}
    assert [line for number, line in enumerate(after) if number not in kept and line] == added[:-1]
    assert all(before[a : a + size] == after[b : b + size] for a, b, size in blocks)
