"""No run may see the files of another, and a worker reports what all its assemblies showed."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
from core.scripted import mutant
from languages.dotnet.workspace import FILES, content_of, write

from mutaflow.languages.dotnet.runners.results import AssemblyRequest, AssemblyResult, TestResult, Usual, finished
from mutaflow.languages.dotnet.runners.workers import (
    Assembly,
    KnownTests,
    Searches,
    Worker,
    Workers,
    known_culprit,
    split,
)
from mutaflow.languages.runner import Ending, Isolation, RunRequest
from mutaflow.model.limits import LONG


def workers_over(space, files, act, put_back=list):
    """One worker, whose runner calls `act` and fails if that says so."""
    probe = SimpleNamespace(begin=lambda *arguments, **flags: None, take_notes=set)
    sandbox = SimpleNamespace(probe=probe, instrumented=b"", holds=lambda _: True, as_the_user_sees=str)
    sandbox.put_back, sandbox.take_reads = put_back, list
    runner = SimpleNamespace(run=lambda request: AssemblyResult(Ending.FAILED if act() else Ending.PASSED))
    workers = Workers(SimpleNamespace(sandboxes=[sandbox], files=files, build=SimpleNamespace(space=space)))
    assembly = Assembly("T", None, lambda sandbox, stop: runner)

    def run(isolation=Isolation.NEW_PROCESS, mutant=7):
        return workers.run(0, [(assembly, AssemblyRequest(None, isolation, LONG))], mutant)[0]

    return workers, run


def test_a_run_that_may_have_seen_the_file_of_another_is_done_again(space, files):
    _, run = workers_over(space, files, (space.top / "job.lock").exists)
    write(space.top / "job.lock")
    assert run().passed


def test_such_a_run_in_the_same_state_says_nothing(space, files):
    _, run = workers_over(space, files, lambda: False)
    write(space.top / "job.lock")
    assert run(Isolation.SAME_STATE).stale_code_ran


def test_what_a_run_leaves_is_reported_and_only_clean_runs_make_all_take_turns(space, files):
    workers, run = workers_over(space, files, lambda: write(space.top / "data/log"))
    assert (run().files, workers.take_turns) == (("data/log",), False)
    assert (run(mutant=-1).files, workers.take_turns) == (("data/log",), True)
    assert content_of(space.top) == FILES


def test_an_assembly_that_is_wanted_whole_runs_with_no_filter():
    known = [KnownTests(Assembly(name, None, None), {"A.One": "A", "B.Two": "B"}, Usual()) for name in ("T", "U", "V")]
    request = RunRequest(None, ("T#A.One", "T#B.Two", "U#B.Two"), Isolation.NEW_PROCESS, LONG)
    assert [(assembly.name, part.tests) for assembly, part in split(request, known)] == [
        ("T", None),
        ("U", {"B.Two": "B"}),
    ]


def test_a_class_is_split_only_for_one_test_that_has_others_beside_it():
    known = [KnownTests(Assembly("T", None, None), {"A.One": "A", "A.Two": "A", "B.One": "B"}, Usual())]
    requests = (
        RunRequest(None, tests, Isolation.NEW_PROCESS, LONG)
        for tests in (("T#A.One",), ("T#B.One",), ("T#A.One", "T#A.Two"))
    )
    assert [split(request, known)[0][1].splits_a_class for request in requests] == [True, False, False]


def test_a_tear_down_that_is_reported_as_a_test_is_laid_to_the_last_test_of_its_class():
    failed = finished({"A.[Cleanup]": TestResult("A", failure="no")})
    assert known_culprit(failed, {"A.One": "A", "A.Two": "A", "B.One": "B"}) == "A.Two"
    assert known_culprit(failed, {"B.One": "B"}) == ""


def test_the_sandbox_is_put_back_after_each_run_and_what_differed_is_reported(space, files):
    _, run = workers_over(space, files, lambda: False, put_back=lambda: [space.top / "bin/cache.db"])
    assert run().files == ("bin/cache.db",)


@pytest.mark.parametrize(
    ("tested", "isolation", "kept"),
    [
        pytest.param(replace(mutant(), id="1"), Isolation.RELOADED, [True, False], id="a search"),
        pytest.param(replace(mutant(), id="1"), Isolation.SAME_STATE, [True], id="a repeat"),
        pytest.param(None, Isolation.RELOADED, [True], id="a control"),
    ],
)
def test_a_failure_that_may_rest_on_a_kept_package_must_come_after_a_whole_reload(tested, isolation, kept):
    asked = []

    def fail_on_leftovers(worker, parts, *_):
        asked.append(parts[0][1].keeps_packages)
        return [AssemblyResult(Ending.FAILED if asked[-1] else Ending.PASSED)]

    known = KnownTests(Assembly("T", None, None), {"A.One": "A"}, Usual(), keeps_packages=True)
    worker = Worker(SimpleNamespace(run=fail_on_leftovers, searches=Searches()), 0, [known])
    result = worker.run(RunRequest(tested, ("T#A.One",), isolation, LONG))
    assert (asked, result.passed) == (kept, False in kept)


def test_searches_keep_packages_only_while_enough_of_them_pass():
    asked, endings = [], [Ending.FAILED] * 4 + [Ending.PASSED] * 3

    def run(worker, parts, *_):
        keeps = parts[0][1].keeps_packages
        asked[-1] += "k" if keeps else "w"
        return [AssemblyResult(endings[len(asked) - 1], seconds=1 if keeps else 3)]

    known = KnownTests(Assembly("T", None, None), {"A.One": "A"}, Usual(), keeps_packages=True)
    worker = Worker(SimpleNamespace(run=run, searches=Searches()), 0, [known])
    for _ in endings:
        asked.append("")
        worker.run(RunRequest(replace(mutant(), id="1"), ("T#A.One",), Isolation.RELOADED, LONG))
    assert asked == ["kw", "kw", "kw", "w", "w", "w", "k"]


def result_of_two_assemblies(*results):
    known = [KnownTests(Assembly(name, None, None), {"A.One": "A"}, Usual()) for name in "TU"]
    worker = Worker(SimpleNamespace(run=lambda *_: list(results)), 0, known)
    return worker.run(RunRequest(None, ("T#A.One", "U#A.One"), Isolation.RELOADED, LONG))


@pytest.mark.parametrize(
    ("first", "second", "is_known"), [(True, True, True), (True, False, False), (False, True, False)]
)
def test_the_state_is_known_only_if_it_is_in_every_assembly(first, second, is_known):
    results = (AssemblyResult(Ending.PASSED, known_state=known) for known in (first, second))
    assert result_of_two_assemblies(*results).known_state is is_known


def test_a_run_is_dirty_if_any_assembly_is_and_void_if_stale_code_ran():
    passed = AssemblyResult(Ending.PASSED)
    result = result_of_two_assemblies(replace(passed, dirty=True), replace(passed, stale_code_ran=True))
    assert (result.dirty, result.passed) == (True, False)
