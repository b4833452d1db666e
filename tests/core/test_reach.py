import random

import pytest

from mutaflow.core.reach import reach_hashes, reached_from
from mutaflow.model.program import ProgramNode


def graph(chance, size):
    return [
        ProgramNode(
            f"{n % 4}.cs", f"member{n}", "same", tuple(chance.sample(range(size), chance.choice([0, 1, 1, 2, 3])))
        )
        for n in range(size)
    ]


@pytest.mark.parametrize("seed", range(60))
def test_an_edit_changes_the_hash_of_exactly_the_declarations_that_reach_it(seed):
    chance = random.Random(seed)
    before = graph(chance, 25)
    edited = chance.randrange(25)
    after = [node._replace(hash="other") if n == edited else node for n, node in enumerate(before)]
    changed = {
        n for n, pair in enumerate(zip(reach_hashes(before), reach_hashes(after), strict=True)) if len(set(pair)) > 1
    }
    assert changed == {n for n in range(25) if edited in reached_from(before, [n])}


@pytest.mark.parametrize("seed", range(20))
def test_the_order_of_declarations_and_the_names_of_files_do_not_matter(seed):
    chance = random.Random(seed)
    before = graph(chance, 25)
    order = chance.sample(range(25), 25)
    after = [before[n]._replace(file="moved.cs", uses=tuple(map(order.index, before[n].uses))) for n in order]
    assert reach_hashes(after) == [reach_hashes(before)[n] for n in order]


def test_namesakes_that_swap_files_affect_their_user():
    user = ProgramNode("main.js", "main", "h", (1, 2))
    before = [user, ProgramNode("a.js", "f", "one", ()), ProgramNode("b.js", "f", "two", ())]
    after = [user, ProgramNode("a.js", "f", "two", ()), ProgramNode("b.js", "f", "one", ())]
    assert reach_hashes(before)[0] != reach_hashes(after)[0]


def test_a_chain_longer_than_the_recursion_limit_is_hashed():
    chain = [ProgramNode("a.js", str(n), "h", (n + 1,) if n < 4999 else ()) for n in range(5000)]
    assert len(set(reach_hashes(chain))) == 5000
