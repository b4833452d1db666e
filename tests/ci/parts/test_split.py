import random

import pytest

from mutaflow.ci.parts.split import MutantCost, TargetWork, best_count, split, times


@pytest.mark.parametrize("seed", range(10))
def test_uneven_costs_are_shared_out_evenly(seed):
    chance = random.Random(seed)
    mutants = tuple(MutantCost("a.cs", str(number), 1 + int(chance.lognormvariate(4, 1))) for number in range(400))
    work = TargetWork("a", 0, mutants)
    parts = times(split([work], 4), 4)
    assert sum(parts) == work.cost
    assert max(parts) < 1.05 * work.cost / 4


def test_a_further_machine_must_save_enough():
    work = TargetWork("a", 10_000, tuple(MutantCost("a.cs", str(number), 1000) for number in range(120)))
    assert [best_count([work], 8, saving) for saving in (100_000, 30_000, 0)] == [1, 2, 8]
