"""The policy against seeded scripted projects, and then each of its rules in a dialogue of its own."""

from dataclasses import replace

import pytest
from core.scripted import NEW, RELOADED, SAME, mutant, random_script

from mutaflow.core.policy import TRIES, Policy
from mutaflow.languages.runner import Ending, Group, RunResult, Suite, SuiteFootprints
from mutaflow.model.errors import Untrusted
from mutaflow.model.events import FlakyTestFound
from mutaflow.model.footprints import Footprint
from mutaflow.model.limits import LONG, SHORT
from mutaflow.model.mutants import Coverage, MutantRun, Status, Verdict


def test_every_verdict_is_what_the_whole_suite_says_in_new_processes():
    for seed in range(300):
        script = random_script(seed)
        assert script.verdicts() == script.truth(), f"seed {seed}"


def test_workers_that_share_what_they_learn_reach_the_same_verdicts():
    for seed in range(30):
        script = random_script(seed)
        assert script.verdicts(workers=3) == script.truth(), f"seed {seed}"


def test_a_flaky_test_changes_no_verdict():
    events = []
    for seed in range(100):
        script = random_script(seed, flaky=True)
        verdicts = script.verdicts(seed, listener=events.append)
        lives = {each: status is Status.SURVIVED for each, status in verdicts.items()}
        assert lives == {each: status is Status.SURVIVED for each, status in script.truth().items()}, f"seed {seed}"
    assert {type(event) for event in events} == {FlakyTestFound}


def test_the_scripted_projects_hold_every_kind_of_verdict():
    statuses = {status for seed in range(10) for status in random_script(seed).truth().values()}
    assert statuses == {Status.KILLED, Status.SURVIVED, Status.TIMEOUT}


PASS = RunResult(Ending.PASSED, ("a1",))


def fail(test="a2", words="no", **facts):
    return RunResult(Ending.FAILED, (test,), test, words, **facts)


def ended(ending, test="a2"):
    return RunResult(ending, (test,), test)


HANG, CRASH = ended(Ending.TIMED_OUT), ended(Ending.CRASHED)


def policy(*isolations, shared=False, cold="", **facts):
    """Three groups of two tests. If memory is `shared`, a and b have it."""
    groups = [
        Group(name, (f"{name}1", f"{name}2"), name < "c" if shared else name, reloads=name not in cold)
        for name in "abc"
    ]
    return Policy(Suite(groups, frozenset({NEW, *isolations}), **facts))


def mutant_run(*tests, line=1, every_test=False, **hints):
    return MutantRun(mutant(line=line), Coverage(frozenset(tests), every_test), **hints)


def follow(steps, results):
    """Answers each request in turn. It gives the outcome, and the requests."""
    requests, results = [], list(results)
    try:
        requests.append(next(steps))
        while True:
            assert results, f"there is no answer for the last of {list(map(told, requests))}"
            requests.append(steps.send(results.pop(0)))
    except StopIteration as end:
        assert not results, f"it asked only for {list(map(told, requests))}"
        return end.value, requests


def told(request):
    tests = "".join(dict.fromkeys(test[0] for test in request.tests)) if request.tests[1:] else request.tests[0]
    isolation = {NEW: "new", RELOADED: "warm", SAME: "same"}[request.isolation]
    return f"{isolation} {tests}{'' if request.mutant else ' control'}{' alone' if request.alone else ''}"


def dialogue(decider, asked, *results):
    verdict, requests = follow(decider.decide(asked), results)
    return [verdict.status, *map(told, requests)]


class TestKills:
    def test_a_kill_repeats_and_has_a_control(self):
        verdict, requests = follow(policy().decide(mutant_run("a2")), [fail(), PASS, fail()])
        assert list(map(told, requests)) == ["new a", "new a control", "new a"]
        assert (verdict.status, verdict.killed_by, verdict.reason) == (Status.KILLED, ("a2",), "no")

    def test_a_control_is_remembered_until_a_failure_comes_in_the_same_words(self):
        decider = policy()
        dialogue(decider, mutant_run("a2"), fail(), PASS, fail())
        other = fail(words="other")
        assert dialogue(decider, mutant_run("a2"), other, other) == ["Killed", "new a", "new a"]
        assert decider.memory.unchecked == {("a1", "a2")}
        assert dialogue(decider, mutant_run("a2"), other, PASS, other)[2] == "new a control"
        assert not decider.memory.unchecked

    def test_a_remembered_control_is_checked_once_at_the_end(self):
        decider = policy()
        decider.memory.unchecked.add(("a1", "a2"))
        _, requests = follow(decider.check_control(("a1", "a2")), [PASS])
        assert (list(map(told, requests)), decider.memory.unchecked) == (["new a control"], set())

    def test_a_remembered_control_that_fails_at_the_end_refuses_the_run(self):
        decider = policy()
        assert dialogue(decider, mutant_run("a2"), fail(), PASS, fail())[0] == "Killed"
        with pytest.raises(Untrusted, match='"a2" passed at the start'):
            follow(decider.check_control(("a1", "a2")), [fail()] * TRIES)

    def test_tests_that_fail_their_control_get_their_neighbours_and_then_the_suite(self):
        decider, fails_anyway = policy(shared=True), [fail()] * (1 + TRIES)
        said = dialogue(decider, mutant_run("a2"), *fails_anyway, *fails_anyway, PASS)
        assert [step for step in said if "control" not in step] == ["Survived", "new a", "new ab", "new abc"]
        assert dialogue(decider, mutant_run("a2"), PASS) == ["Survived", "new abc"]

    @pytest.mark.parametrize(("shared", "first"), [(True, "new ab"), (False, "warm a")])
    def test_a_group_whose_code_depends_on_the_order_never_runs_without_its_neighbours(self, shared, first):
        suite = policy(RELOADED, shared=shared).suite
        decider = Policy(replace(suite, groups=[replace(group, stands_alone=False) for group in suite.groups]))
        assert told(next(decider.decide(mutant_run("a2")))) == first

    def test_a_suite_that_fails_its_control_is_refused(self):
        with pytest.raises(Untrusted, match="no longer does"):
            dialogue(policy(writes_files=True), mutant_run("a2"), PASS, *[fail()] * (1 + TRIES))

    def test_a_crash_is_a_kill_with_that_reason(self):
        verdict, _ = follow(policy().decide(mutant_run("a2")), [CRASH, PASS, CRASH])
        assert (verdict.status, verdict.reason[:17]) == (Status.KILLED, "the tests crashed")

    def test_a_mutant_that_does_not_compile_needs_no_control(self):
        assert dialogue(policy(), mutant_run("a2"), ended(Ending.NOT_BUILT)) == ["CompileError", "new a"]


class TestWarmKills:
    def test_the_control_follows_in_the_same_state_where_that_is_offered(self):
        said = dialogue(policy(RELOADED, SAME), mutant_run("a2"), fail(), fail(), PASS)
        assert said == ["Killed", "warm a", "same a2", "same a2 control"]

    @pytest.mark.parametrize("is_known", [True, False])
    def test_a_control_is_remembered_only_in_a_state_that_is_known(self, is_known):
        decider = policy(RELOADED)
        first, second = (fail(words=words, known_state=is_known) for words in ("one", "two"))
        assert dialogue(decider, mutant_run("a2"), first, first, PASS)[1:] == ["warm a", "warm a", "warm a control"]
        assert dialogue(decider, mutant_run("a2"), second, second, *([] if is_known else [PASS]))[0] == "Killed"

    @pytest.mark.parametrize("known_states", [(True, False), (False, True)])
    def test_a_control_in_one_kind_of_state_does_not_stand_for_the_other(self, known_states):
        decider = policy(RELOADED)
        for is_known in known_states:
            failure = fail(words=str(is_known), known_state=is_known)
            assert dialogue(decider, mutant_run("a2"), failure, failure, PASS)[-1] == "warm a control"

    def test_a_control_in_the_same_state_is_never_remembered(self):
        decider = policy(RELOADED, SAME)
        for words in ("one", "two"):
            failure = fail(words=words, known_state=True)
            assert dialogue(decider, mutant_run("a2"), failure, failure, PASS)[-1] == "same a2 control"

    @pytest.mark.parametrize(("isolations", "is_known"), [((RELOADED, SAME), False), ((RELOADED,), True)])
    def test_a_dirty_run_can_kill_if_its_control_meets_the_same_surroundings(self, isolations, is_known):
        failure = fail(dirty=True, known_state=is_known)
        assert dialogue(policy(*isolations), mutant_run("a2"), failure, failure, PASS)[0] == "Killed"

    def test_a_failure_beside_stale_code_does_not_make_its_test_flaky(self):
        decider = policy(RELOADED)
        dialogue(decider, mutant_run("a2"), fail(stale_code_ran=True), PASS, PASS)
        assert not decider.memory.flaky

    def test_a_control_that_failed_is_not_remembered(self):
        decider = policy(RELOADED)
        for words in ("one", "two"):
            failure = fail(words=words, known_state=True)
            assert dialogue(decider, mutant_run("a2"), failure, failure, failure, PASS)[0] == "Survived"

    @pytest.mark.parametrize(
        "warm",
        [
            pytest.param([fail(), fail(), fail()], id="the control fails"),
            pytest.param([fail(), fail("a1")], id="another test fails"),
            pytest.param([fail(), fail(dirty=True)], id="its process has gone"),
            pytest.param([fail(stale_code_ran=True), fail()], id="stale code ran first"),
            pytest.param([fail(), fail(stale_code_ran=True)], id="stale code ran second"),
            pytest.param([fail("")], id="no test is to blame"),
            pytest.param([CRASH], id="a crash"),
            pytest.param([HANG], id="a timeout"),
        ],
    )
    def test_a_new_process_decides_what_is_in_doubt(self, warm):
        said = dialogue(policy(RELOADED), mutant_run("a2", "b1"), *warm, PASS)
        assert (said[0], said[-1], "warm b" in said) == ("Survived", "new ab", False)

    def test_a_group_that_does_not_reload_runs_in_new_processes(self):
        said = dialogue(policy(RELOADED, cold="a"), mutant_run("a2", "b1"), PASS, PASS, PASS)
        assert said == ["Survived", "warm b", "new a", "new b"]

    def test_a_group_that_needs_its_neighbours_does_not_run_warm(self):
        decider = policy(RELOADED)
        decider.memory.dependent.add(("a1", "a2"))
        assert dialogue(decider, mutant_run("a2"), PASS) == ["Survived", "new abc"]

    def test_a_mutant_that_spoils_a_static_gets_its_repeat_and_its_control_after_reloads(self):
        said = dialogue(policy(RELOADED, SAME), mutant_run("a2"), *[fail()] * 4, PASS)
        assert said == ["Killed", "warm a", "same a2", "same a2 control", "warm a", "warm a control"]


def with_groups(decider, **facts):
    """`seconds=(1, 2, 3)` gives each group its own."""
    groups = decider.suite.groups
    changed = [replace(group, **{key: each[at] for key, each in facts.items()}) for at, group in enumerate(groups)]
    return Policy(replace(decider.suite, groups=changed))


class TestOneProcessAKill:
    def decider(self, goes_on=True):
        return with_groups(policy(RELOADED, SAME, cold="a", runs_single_tests=True), goes_on=[goes_on] * 3)

    def test_the_repeat_and_the_control_go_on_in_the_new_process(self):
        said = dialogue(self.decider(), mutant_run("a2"), fail(), fail(), PASS)
        assert said == ["Killed", "new a", "same a2", "same a2 control"]

    def test_not_for_a_group_that_was_never_seen_to_pass_alone(self):
        said = dialogue(self.decider(goes_on=False), mutant_run("a2"), fail(), PASS, fail())
        assert said == ["Killed", "new a", "new a control", "new a"]

    def test_nor_for_slow_tests_whose_control_is_worth_remembering(self):
        decider = with_groups(self.decider(), seconds=[60] * 3)
        assert dialogue(decider, mutant_run("a2"), fail(), PASS, fail())[2] == "new a control"

    def test_a_failure_that_does_not_repeat_there_must_come_twice_more(self):
        said = dialogue(self.decider(), mutant_run("a2"), fail(), PASS, PASS, fail(), fail())
        assert said == ["Killed", "new a", "same a2", "new a control", "new a", "new a"]


class TestSurvivors:
    def test_a_mutant_that_nothing_reaches_takes_no_run(self):
        assert dialogue(policy(), mutant_run()) == ["NoCoverage"]

    def test_warm_passes_in_a_state_that_is_known_settle_their_groups(self):
        passes = [replace(PASS, ran=(test,), known_state=True) for test in ("a1", "b1")]
        verdict, requests = follow(policy(RELOADED).decide(mutant_run("a1", "b1")), passes)
        assert (verdict.status, verdict.tests_run) == (Status.SURVIVED, 2)
        assert list(map(told, requests)) == ["warm a", "warm b"]
        assert dialogue(policy(RELOADED, cold="b"), mutant_run("a1", "b1"), passes[0], PASS)[1:] == ["warm a", "new b"]

    def test_groups_that_share_memory_then_pass_together_and_in_order(self):
        known = replace(PASS, known_state=True)
        assert dialogue(policy(RELOADED, shared=True), mutant_run("b1"), known, known) == [
            "Survived",
            "warm b",
            "warm ab",
        ]
        assert dialogue(policy(RELOADED, shared=True, cold="a"), mutant_run("b1"), known, PASS)[1:] == [
            "warm b",
            "new ab",
        ]

    @pytest.mark.parametrize(
        "together", [PASS, fail(known_state=True), replace(PASS, known_state=True, stale_code_ran=True)]
    )
    def test_any_doubt_about_that_run_leaves_them_to_a_new_process(self, together):
        known = replace(PASS, known_state=True)
        assert dialogue(policy(RELOADED, shared=True), mutant_run("b1"), known, together, PASS)[-1] == "new ab"

    def test_so_does_a_warm_failure_that_was_not_proved(self):
        known = replace(PASS, known_state=True)
        assert dialogue(policy(RELOADED), mutant_run("a1", "b1"), known, CRASH, PASS)[1:] == [
            "warm a",
            "warm b",
            "new b",
        ]

    def test_no_warm_pass_settles_tests_that_leave_files(self):
        known = replace(PASS, known_state=True)
        assert dialogue(policy(RELOADED, writes_files=True), mutant_run("a1"), known, PASS)[-1] == "new abc"
        assert dialogue(policy(RELOADED), mutant_run("a1"), replace(known, files=("out",)), PASS)[-1] == "new a"

    def test_other_warm_passes_settle_nothing(self):
        said = dialogue(policy(RELOADED), mutant_run("a1", "b1", "c1"), PASS, PASS, PASS)
        assert said == ["Survived", "warm a", "warm bc", "new abc"]

    def test_all_tests_that_share_its_memory_run(self):
        assert dialogue(policy(shared=True), mutant_run("a1"), PASS, PASS) == ["Survived", "new a", "new ab"]

    def test_a_file_that_passed_in_its_own_process_does_not_run_again(self):
        verdict, requests = follow(policy().decide(mutant_run("a1", "b1")), [PASS, replace(PASS, ran=("b1",))])
        assert (list(map(told, requests)), verdict.tests_run) == (["new a", "new b"], 2)

    def test_files_that_it_leaves_bring_in_the_whole_suite(self):
        left = replace(PASS, files=("out.txt",))
        assert dialogue(policy(), mutant_run("a1"), left, left) == ["Survived", "new a", "new abc"]
        assert dialogue(policy(), mutant_run("a1", "b1"), left, left)[1:] == ["new a", "new abc"]

    def test_so_do_files_that_the_tests_leave_without_it(self):
        assert dialogue(policy(writes_files=True), mutant_run("a1"), PASS, PASS)[1:] == ["new a", "new abc"]
        assert dialogue(policy(RELOADED, writes_files=True), mutant_run("a1"), PASS, PASS)[1:] == ["warm a", "new abc"]

    def test_code_outside_tests_gets_the_groups_that_load_it_or_else_all(self):
        static = mutant_run(every_test=True)
        assert dialogue(policy(reached_outside_tests={"0": frozenset("b")}), static, PASS)[1:] == ["new b"]
        assert dialogue(policy(), static, PASS, PASS)[1:] == ["new a", "new bc"]

    def test_a_covering_test_that_is_unknown_may_stand_for_any(self):
        assert dialogue(policy(), mutant_run("z1"), PASS, PASS)[1:] == ["new a", "new bc"]

    def test_tests_that_are_known_to_pass_are_spared_only_with_all_that_share_their_memory(self):
        known = mutant_run("a1", "b1", passed=frozenset({"a1", "a2"}))
        assert dialogue(policy(), known, PASS)[1:] == ["new b"]
        assert dialogue(policy(), replace(known, coverage=Coverage(frozenset({"a1"}))), PASS)[1:] == ["new a"]
        assert dialogue(policy(shared=True), known, PASS, PASS)[-1] == "new ab"


class TestOrder:
    def test_the_earlier_killer_goes_first(self):
        assert dialogue(policy(), mutant_run("a1", "a2", "c1", first=("c1",)), PASS, PASS)[1] == "new c"

    def test_so_does_a_group_that_has_killed_nearby(self):
        decider = policy()
        for killer, file, line in (("a1", "a", 100), ("b1", "other", 1), ("c1", "a", 2)):
            killed = replace(mutant_run(killer), mutant=replace(mutant(line=line), file=file))
            dialogue(decider, killed, fail(killer), PASS, fail(killer))
        assert dialogue(decider, mutant_run("a1", "b1", "c1"), PASS, PASS)[1] == "new c"

    def test_quick_groups_run_before_slow_ones(self):
        decider = with_groups(policy(RELOADED), seconds=(5, 0.2, 0.1))
        assert dialogue(decider, mutant_run("a1", "b1", "c1"), *[PASS] * 4)[1:4] == ["warm c", "warm b", "warm a"]

    def test_the_search_is_left_out_while_it_costs_survivors_more_than_it_saves_kills(self):
        decider = with_groups(policy(RELOADED, SAME, start_seconds=3), seconds=(2, 2, 2), goes_on=[True] * 3)
        assert dialogue(decider, mutant_run("a2"), PASS, PASS) == ["Survived", "warm a", "new a"]
        assert dialogue(decider, mutant_run("a2"), fail(), fail(), PASS)[:2] == ["Killed", "new a"]
        assert dialogue(decider, mutant_run("a2"), fail(), fail(), PASS)[:2] == ["Killed", "warm a"]


class TestChance:
    def test_a_failure_that_does_not_repeat_is_no_kill_and_its_test_is_flaky(self):
        decider = policy()
        assert dialogue(decider, mutant_run("a2"), fail(), PASS, PASS)[0] == "Survived"
        assert decider.memory.flaky == {"a2"}
        kills = [Verdict(Status.KILLED, (killer,)) for killer in ("a1", "b1", "unknown")]
        assert [decider.is_doubtful(kill, {"a2"}) for kill in kills] == [True, False, False]

    def test_so_is_one_that_fails_once_in_a_control(self):
        decider = policy()
        said = dialogue(decider, mutant_run("a2"), fail(), fail("a1"), PASS, fail(), fail())
        assert said[2:] == ["new a control", "new a control alone", "new a alone", "new a alone"]
        assert decider.memory.flaky == {"a1"}

    @pytest.mark.parametrize(("settling", "flaky"), [([PASS], {"a2"}), ([fail(), PASS, fail()], set())])
    def test_a_warm_failure_that_does_not_repeat_is_flaky_only_if_the_mutant_lives(self, settling, flaky):
        decider = policy(RELOADED, SAME)
        dialogue(decider, mutant_run("a2"), fail(), PASS, *settling)
        assert decider.memory.flaky == flaky

    def test_a_flaky_test_kills_only_if_it_fails_every_time_and_never_warm(self):
        decider = policy(RELOADED)
        decider.memory.flaky.add("a2")
        assert dialogue(decider, mutant_run("a2"), fail(), PASS, *[fail()] * TRIES)[:2] == ["Killed", "new a"]
        assert dialogue(decider, mutant_run("a2"), fail(), PASS, *[fail()] * (TRIES - 1), PASS)[0] == "Survived"

    def test_a_crash_that_does_not_repeat_is_the_machines(self):
        decider = policy()
        assert dialogue(decider, mutant_run("a2"), ended(Ending.CRASHED, ""), PASS, PASS)[0] == "Survived"
        assert not decider.memory.flaky


class TestTimeouts:
    def test_a_timeout_happens_twice_and_once_under_the_long_limit(self):
        verdict, requests = follow(policy(RELOADED).decide(mutant_run("a2")), [HANG, HANG, PASS])
        assert (verdict.status, [each.limit for each in requests]) == (Status.TIMEOUT, [SHORT, LONG, LONG.times(0.5)])
        assert verdict.reason.startswith("the tests did not finish")
        assert dialogue(policy(RELOADED), mutant_run("a2"), CRASH, HANG, PASS, PASS)[0] == "Survived"
        assert dialogue(policy(), mutant_run("a2"), HANG, PASS, HANG) == ["Timeout", "new a", "new a control", "new a"]

    def test_its_control_is_never_a_remembered_one(self):
        decider = policy()
        dialogue(decider, mutant_run("a2"), fail(), PASS, fail())
        assert "new a control" in dialogue(decider, mutant_run("a2"), HANG, PASS, HANG)

    def test_tests_that_have_turned_slow_get_more_time(self):
        verdict, requests = follow(policy().decide(mutant_run("a2")), [HANG, HANG, PASS])
        assert (verdict.status, requests[-1].limit) == (Status.SURVIVED, LONG.times(2))

    def test_tests_that_hang_with_no_mutant_are_refused_in_the_end(self):
        with pytest.raises(Untrusted):
            dialogue(policy(), mutant_run("a2"), *[HANG] * 16)


def ran(units, *tests, ending=Ending.FAILED, **facts):
    """A run that executed these bits. Its last test ends it."""
    culprit = "" if ending is Ending.PASSED else tests[-1]
    return RunResult(ending, tests, culprit, f"no {units}", footprint=Footprint(units), **facts)


def passed(units, *tests, **facts):
    return ran(units, *tests, ending=Ending.PASSED, **facts)


class TestFootprints:
    """Bits 0 and 1 are the code of the tests a1 and a2, and the others are mutated code."""

    SEEN = SuiteFootprints(clean=Footprint(0b011111), outside_sources=0b11)
    WIDE, NARROW = ran(0b1111, "a1", "a2"), ran(0b1010, "a2")

    def decide(self, decider, *results):
        verdict, requests = follow(decider.decide(mutant_run("a2")), results)
        return verdict.status, verdict.footprint, [" ".join(request.tests) for request in requests]

    @pytest.mark.parametrize("isolations", [(), (RELOADED,)])
    def test_a_kill_that_holds_alone_rests_on_its_test_and_on_the_test_code_before_it(self, isolations):
        decider = policy(*isolations, footprints=self.SEEN, runs_single_tests=True)
        found = self.decide(decider, self.WIDE, self.NARROW, PASS)
        assert found == (Status.KILLED, Footprint(0b1011), ["a1 a2", "a2", "a2"])

    @pytest.mark.parametrize("alone", [[PASS], [NARROW, NARROW]], ids=["passes", "fails its control"])
    def test_a_kill_that_does_not_hold_alone_rests_on_its_group_and_must_repeat_twice(self, alone):
        decider = policy(RELOADED, footprints=self.SEEN, runs_single_tests=True)
        status, footprint, _ = self.decide(decider, self.WIDE, *alone, self.WIDE, self.WIDE, PASS)
        assert (status, footprint) == (Status.KILLED, Footprint(0b1111))
        assert self.decide(decider, self.WIDE, self.WIDE, PASS)[2] == ["a1 a2"] * 3

    def test_the_last_check_runs_a_single_tests_group_and_gives_it_neighbours_if_it_needs_them(self):
        decider = policy(shared=True, footprints=self.SEEN, runs_single_tests=True)
        self.decide(decider, self.WIDE, self.NARROW, PASS)
        self.decide(decider, self.WIDE, replace(self.NARROW, message="in other words"))
        [unchecked] = decider.memory.unchecked
        _, requests = follow(decider.check_control(unchecked), [*[fail()] * TRIES, PASS])
        assert (requests[0].tests, requests[-1].tests) == (("a1", "a2"), ("a1", "a2", "b1", "b2"))

    @pytest.mark.parametrize(("stateful", "expected"), [(0b0100, 0b11010), (0b1000, 0b11111), (None, 0b11111)])
    def test_a_kill_in_the_same_state_rests_on_other_tests_only_through_state_or_a_memo(self, stateful, expected):
        decider = policy(RELOADED, SAME, footprints=replace(self.SEEN, stateful=stateful, routine=0b01111))
        assert self.decide(decider, ran(0b11111, "a1", "a2"), self.NARROW, PASS)[1] == Footprint(expected)

    @pytest.mark.parametrize(
        ("stateful", "files", "expected"), [(0, (), 0b101010), (None, (), 0b111111), (0, ("left",), 0b111111)]
    )
    def test_a_survivor_rests_on_its_neighbours_only_where_state_is_unseen(self, stateful, files, expected):
        decider = policy(RELOADED, shared=True, footprints=replace(self.SEEN, stateful=stateful))
        results = passed(0b1010, "a2"), passed(0b111111, "a2", "b1", files=files), passed(0b1, "c1")
        assert self.decide(decider, *results[: 2 + len(files)])[:2] == (Status.SURVIVED, Footprint(expected))

    def test_a_verdict_has_no_footprint_if_one_of_its_runs_was_not_recorded(self):
        decider = policy(RELOADED, shared=True, footprints=self.SEEN)
        assert self.decide(decider, passed(0b1010, "a2"), PASS)[:2] == (Status.SURVIVED, None)
