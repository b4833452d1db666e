"""The impact rule against runs from scratch, on seeded edits of generated projects."""

import random

import pytest
from core.snapshots import from_scratch

from mutaflow.core.impact import ImpactRule
from mutaflow.core.prediction import Prediction

FUNCTIONS = 9


def untested(record):
    """As a discovery has it."""
    return record._replace(verdict=None) if record.coverage else record


class Generated:
    """Functions that call later ones, some only on a branch that it takes a mutant to enter, and tests of them."""

    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.bodies = [self.body(n) for n in range(FUNCTIONS)]
        self.tests = {n: self.test() for n in range(5)}
        self.overrides = {}

    def body(self, n):
        def term():
            callee = self.chance.randrange(n + 1, FUNCTIONS + 3)
            return f"f{callee}()" if callee < FUNCTIONS else str(self.chance.randrange(4))

        return self.chance.choice([term(), f"{term()} + {term()}", f"{term()} if 0 else {term()}", f"{term()} * 0"])

    def test(self):
        """Some call by reflection, so that no name shows what they run."""
        n = self.chance.randrange(FUNCTIONS)
        return self.chance.choice([f"f{n}()", f"f{n}() // 2", f"globals()['f{n}']()"])

    def edit(self):
        n, kind = self.chance.randrange(FUNCTIONS), self.chance.randrange(5)
        if kind < 2:
            self.bodies[n] = self.body(n)
        elif kind == 2:
            self.tests[n] = self.test()
        elif kind == 3:  # an addition that takes over, though no old code changes
            n = self.chance.choice(self.functions_that_tests_run())
            self.overrides[n] = self.body(n)
        else:
            del self.tests[self.chance.choice(list(self.tests))]

    def functions_that_tests_run(self):
        """A language must show an override of any other function in that function's own hash."""
        names, ran = {}, set()
        exec(
            "".join(f"def f{n}():\n    ran.add({n})\n    return {body}\n" for n, body in enumerate(self.bodies)), names
        )
        names["ran"] = ran
        for call in self.tests.values():
            eval(call, names)
        return sorted(ran)

    def files(self):
        code = [f"def f{n}():\n    return {body}\n" for n, body in enumerate(self.bodies)]
        later = "".join(f"def f{n}():\n    return {body}\n" for n, body in self.overrides.items())
        names = {}
        exec("".join(code) + later, names)
        tests = [f"def test_{n}():\n    assert {call} == {eval(call, names)}\n" for n, call in self.tests.items()]
        return {"lib_a": "".join(code[::2]), "lib_b": "".join(code[1::2]), "lib_c": later, "tests": "".join(tests)}


@pytest.fixture(scope="module")
def histories(tmp_path_factory):
    def history(seed):
        project, folder = Generated(seed), tmp_path_factory.mktemp("history")
        _, before = from_scratch(folder / "before", project.files())
        project.edit()
        return before, *from_scratch(folder / "after", project.files())

    return [history(seed) for seed in range(120)]


def test_every_kept_verdict_is_that_of_a_run_from_scratch(histories):
    flips = 0
    for seed, (before, _, after) in enumerate(histories):
        rule = ImpactRule(before, after, set())
        previous = {record.key: record for record in before.records}
        for record in after.records:
            earlier, verdict = previous.get(record.key), rule.kept(untested(record))
            flips += bool(earlier and earlier.verdict.status is not record.verdict.status)
            assert verdict is None or verdict.status is record.verdict.status, (seed, record)
    assert flips > 50, "the edits must be able to make a verdict stale"


def test_most_verdicts_are_kept(histories):
    rules = [(ImpactRule(before, after, set()), after) for before, _, after in histories]
    outcomes = [rule.kept(untested(record)) is not None for rule, after in rules for record in after.records]
    assert sum(outcomes) / len(outcomes) > 0.6


def test_tests_that_are_spared_would_have_passed(histories):
    spared = 0
    for before, _, after in histories:
        rule = ImpactRule(before, after, set())
        for record in after.records:
            spared += len(rule.run_for(record).passed)
            assert not rule.run_for(record).passed & set(record.verdict.killed_by)
    assert spared > 20


def test_the_prediction_misses_few_of_the_mutants_that_need_testing(histories):
    needed = missed = 0
    for before, target_model, after in histories:
        if target_model.tree.size("lib_c"):
            continue  # only a dry run shows that an addition takes over
        rule, prediction = ImpactRule(before, after, set()), Prediction(target_model, before)
        predicted = prediction.edited.union(node for node, _ in prediction.again)
        for record in after.records:
            if record.coverage and not rule.kept(untested(record)):
                needed += 1
                missed += target_model.node_called[record.mutant.file, record.identity.declaration] not in predicted
    assert missed < needed / 5
