import random
from dataclasses import replace

import pytest
from core.snapshots import from_scratch

from mutaflow.core.impact import ImpactRule, fingerprints
from mutaflow.core.prediction import Prediction
from mutaflow.model.mutants import Coverage, Status, Verdict

FUNCTIONS = 9


def untested(record):
    """As a discovery has it."""
    return record._replace(verdict=None) if record.coverage else record


def kept(before, after, change=lambda record: record):
    """The current mutants by declaration and replacement, where the rule keeps a verdict."""
    rule = ImpactRule(replace(before, records=list(map(change, before.records))), after.state, after.fingerprints)
    found = {
        (each.identity.declaration, each.mutant.replacement): rule.kept(untested(change(each)))
        for each in after.records
    }
    return {key: verdict.status for key, verdict in found.items() if verdict}


class Generated:
    """Functions that call later ones, some only on a branch that it takes a mutant to enter, and tests of them."""

    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.bodies = [self.body(n) for n in range(FUNCTIONS)]
        self.tests = {n: self.test() for n in range(5)}

    def body(self, n):
        def term():
            callee = self.chance.randrange(n + 1, FUNCTIONS + 3)
            return f"f{callee}()" if callee < FUNCTIONS else str(self.chance.randrange(4))

        return self.chance.choice([term(), f"{term()} + {term()}", f"{term()} if 0 else {term()}", f"{term()} * 0"])

    def test(self):
        """Some call by reflection, so that only coverage shows what they run. That takes a mutant to cover."""
        n = self.chance.randrange(FUNCTIONS)
        return self.chance.choice([f"f{n}()", f"f{n}() // 2", f"globals()['f{n}']()"])

    def edit(self):
        n, kind = self.chance.randrange(FUNCTIONS), self.chance.randrange(4)
        if kind < 2:
            self.bodies[n] = self.body(n)
        elif kind == 2:
            self.tests[n] = self.test()
        else:
            del self.tests[self.chance.choice(list(self.tests))]

    def files(self):
        code = [f"def f{n}():\n    return 1 * ({body})\n" for n, body in enumerate(self.bodies)]
        names = {}
        exec("".join(code), names)
        tests = [f"def test_{n}():\n    assert {call} == {eval(call, names)}\n" for n, call in self.tests.items()]
        return {"lib_a": "".join(code[::2]), "lib_b": "".join(code[1::2]), "tests": "".join(tests)}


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
        rule = ImpactRule(before, after.state, after.fingerprints)
        for record in after.records:
            earlier, verdict = rule.earlier(record.key), rule.kept(untested(record))
            flips += bool(earlier and earlier.verdict.status is not record.verdict.status)
            assert verdict is None or verdict.status is record.verdict.status, (seed, record)
    assert flips > 100, "the edits must be able to make a verdict stale"


def test_most_verdicts_are_kept(histories):
    rules = [(ImpactRule(before, after.state, after.fingerprints), after) for before, _, after in histories]
    outcomes = [rule.kept(untested(record)) is not None for rule, after in rules for record in after.records]
    assert sum(outcomes) / len(outcomes) > 0.6


def test_tests_that_are_spared_would_have_passed(histories):
    spared = 0
    for before, _, after in histories:
        rule = ImpactRule(before, after.state, after.fingerprints)
        for record in after.records:
            spared += len(rule.run_for(record).passed)
            assert not rule.run_for(record).passed & set(record.verdict.killed_by)
    assert spared > 100


def test_the_prediction_misses_few_of_the_mutants_that_need_testing(histories):
    needed = missed = 0
    for before, target_model, after in histories:
        rule, prediction = ImpactRule(before, after.state, after.fingerprints), Prediction(target_model, before)
        predicted = prediction.edited.union(node for node, _ in prediction.again)
        for record in after.records:
            if record.coverage and not rule.kept(untested(record)):
                needed += 1
                missed += target_model.node_called[record.mutant.file, record.identity.declaration] not in predicted
    assert missed < needed / 5


LIBRARY = "def double(n):\n    return n * 2\ndef low(n):\n    return n < 10\n"
DOUBLE, LOW = "def test_double():\n    assert double(1) == 2\n", "def test_low():\n    assert low(1)\n"
OTHER = "def test_other():\n    pass\n"
KILL, SURVIVOR = ("double", "3"), ("low", "11")


def compare(tmp_path, before, after, change=lambda record: record):
    snapshots = [from_scratch(tmp_path / name, files)[1] for name, files in (("before", before), ("after", after))]
    return set(kept(*snapshots, change))


def test_a_new_covering_test_spares_a_kill_but_not_a_survivor(tmp_path):
    more = "def test_both():\n    assert low(double(1))\n"
    before = {"lib": LIBRARY, "tests": DOUBLE + LOW}
    assert compare(tmp_path, before, {**before, "more": more}) == {KILL}


def test_a_deleted_test_spares_a_survivor_but_not_its_own_kill(tmp_path):
    both = "def test_weak():\n    assert low(1) and double(0) == 0\n"
    assert compare(tmp_path, {"lib": LIBRARY, "tests": DOUBLE + LOW + both}, {"lib": LIBRARY, "tests": both}) == {
        SURVIVOR
    }


def test_a_timeout_needs_the_very_same_tests(tmp_path):
    def timed_out(record):
        return record._replace(verdict=Verdict(Status.TIMEOUT))

    before = {"lib": LIBRARY, "tests": DOUBLE + LOW + LOW.replace("test_low", "test_again")}
    assert compare(tmp_path, before, {**before, "tests": DOUBLE + LOW}, timed_out) == {KILL}


def static(record):
    return record._replace(coverage=Coverage(every_test=True))


def test_any_new_test_may_kill_a_static_survivor(tmp_path):
    before = {"lib": LIBRARY, "tests": DOUBLE + LOW}
    assert compare(tmp_path, before, {**before, "more": OTHER}, static) == {KILL}


def test_a_static_survivor_is_known_to_pass_only_the_tests_that_no_edit_reaches(tmp_path):
    files = {"lib": LIBRARY, "tests": DOUBLE + LOW}
    before = from_scratch(tmp_path / "before", files)[1]
    after = from_scratch(tmp_path / "after", {**files, "tests": DOUBLE + LOW.replace("(1)", "(2)") + OTHER})[1]
    rule = ImpactRule(replace(before, records=list(map(static, before.records))), after.state, after.fingerprints)

    passed = {each.identity.declaration: rule.run_for(static(each)).passed for each in after.records}

    assert passed["double"] == set()
    assert [after.tests[key].name for key in passed["low"]] == ["test_double"]


def test_an_edit_to_global_set_up_affects_every_test(tmp_path):
    before = {"lib": LIBRARY, "tests": DOUBLE + LOW, "setup": "def set_up():\n    pass\n"}
    assert compare(tmp_path, before, {**before, "setup": "def set_up():\n    print\n"}) == set()


def test_a_moved_file_keeps_its_verdicts(tmp_path):
    tests = {"tests": DOUBLE + LOW}
    assert compare(tmp_path, {"lib": LIBRARY, **tests}, {"lib_moved": LIBRARY, **tests}) == {KILL, SURVIVOR}


def test_of_equal_mutants_in_two_deleted_files_neither_is_taken_for_the_moved_one(tmp_path):
    tests = {"tests": DOUBLE + LOW}
    before = from_scratch(tmp_path / "before", {"lib": LIBRARY, "lib_copy": LIBRARY, **tests})[1]
    after = from_scratch(tmp_path / "after", {"lib_moved": LIBRARY, **tests})[1]
    rule = ImpactRule(before, after.state, after.fingerprints)
    assert {rule.earlier(each.key) for each in after.records} == {None}


def test_a_static_survivor_outlives_an_edit_that_no_test_reaches(tmp_path):
    before = {"lib": LIBRARY, "tests": DOUBLE + LOW}
    assert compare(tmp_path, before, {**before, "lib_new": "def new():\n    return 1\n"}, static) == {KILL, SURVIVOR}


@pytest.fixture
def rule_after(tmp_path):
    """The rule for an unchanged project in which each mutant had this verdict, and one of the current mutants."""
    _, current = from_scratch(tmp_path / "project", {"lib": LIBRARY, "tests": DOUBLE + LOW})

    def make(verdict):
        previous = replace(current, records=[each._replace(verdict=verdict) for each in current.records])
        return ImpactRule(previous, current.state, current.fingerprints), untested(current.records[0])

    return make


def test_a_mutant_that_is_no_longer_ignored_is_tested(rule_after):
    rule, record = rule_after(Verdict(Status.IGNORED))
    assert rule.kept(record) is None


@pytest.mark.parametrize(("status", "known_infinite_loop"), [(Status.TIMEOUT, True), (Status.SURVIVED, False)])
def test_only_a_timeout_is_known_to_be_endless(rule_after, status, known_infinite_loop):
    rule, record = rule_after(Verdict(status))
    assert rule.run_for(record).known_infinite_loop is known_infinite_loop


@pytest.mark.parametrize("status", [Status.KILLED, Status.SURVIVED, Status.TIMEOUT])
def test_no_verdict_outlives_an_edit_that_its_mutant_can_reach_even_if_no_test_looks_affected(rule_after, status):
    rule, record = rule_after(Verdict(status, ("test_double",) if status is Status.KILLED else ()))
    assert rule.kept(record).status is status
    assert rule.kept(record._replace(reach="after an edit")) is None


def test_a_survivor_is_tested_again_when_an_unchanged_test_comes_to_run_it(rule_after):
    rule, record = rule_after(Verdict(Status.SURVIVED))
    assert rule.unaffected == {"test_double", "test_low"}
    assert rule.kept(record._replace(coverage=Coverage(rule.unaffected))) is None


def test_a_survivor_is_tested_again_when_its_test_is_edited(tmp_path):
    before = {"lib": LIBRARY, "tests": DOUBLE + LOW}
    assert compare(tmp_path, before, {**before, "tests": DOUBLE + LOW.replace("(1)", "(2)")}) == {KILL}


@pytest.mark.parametrize(("file", "affected"), [("lib_settings", {"test_double", "test_low"}), ("lib", set())])
def test_static_code_in_a_file_that_no_test_leads_to_counts_for_every_test(tmp_path, file, affected):
    def fingerprints_with(limit):
        files = {"lib": LIBRARY, "tests": DOUBLE + LOW}
        files[file] = files.get(file, "") + f"def limit():\n    return {limit}\n"
        model, snapshot = from_scratch(tmp_path / str(limit), files)
        return fingerprints(model, snapshot.tests, [(model.node_called[file, "limit"], Coverage(every_test=True))])

    before, after = fingerprints_with(1), fingerprints_with(2)
    assert {test for test in before if before[test] != after[test]} == affected
