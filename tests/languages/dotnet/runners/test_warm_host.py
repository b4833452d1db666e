import threading
from dataclasses import replace
from types import SimpleNamespace

import pytest

from mutaflow.languages.dotnet.frameworks import among
from mutaflow.languages.dotnet.runners.results import AssemblyRequest, AssemblyResult
from mutaflow.languages.dotnet.runners.warm_host import WarmHost, may_hold_state
from mutaflow.languages.runner import Ending, Isolation
from mutaflow.model.limits import GIB, LONG


@pytest.mark.parametrize(
    "name",
    [
        "System.Func`2",
        "System.Collections.Generic.List`1",
        "System.Text.RegularExpressions.Regex",
        "System.Reflection.AssemblyTitleAttribute",
        "System.IO.IOException",
        "Xunit.Assert",
    ],
)
def test_a_type_that_only_computes_holds_no_state(name):
    assert may_hold_state([name], ["Xunit"]) == []


@pytest.mark.parametrize(
    "name",
    [
        "System.AppDomain",
        "System.Activator",
        "System.ComponentModel.TypeDescriptor",
        "System.Reflection.MethodInfo",
        "System.Collections.Unheard.Of",
        "System.Text.Json.JsonSerializer",
        "NUnit.Framework.TestContext",
        "NUnit.Framework.CultureAttribute",
        "<native code>",
    ],
)
def test_any_other_may(name):
    assert may_hold_state([name], ["Xunit"]) == [name]


PASSED = AssemblyResult(Ending.PASSED)
RELOAD = AssemblyRequest(None, Isolation.RELOADED, LONG)
SAME_STATE = replace(RELOAD, isolation=Isolation.SAME_STATE)


class Scripted(WarmHost):
    """A warm host whose processes give these answers in turn, and then pass."""

    def __init__(self, *answers, shared_types=("System.String",)):
        project = SimpleNamespace(test_framework=among(["xunit.extensibility.core"]))
        self.probe = SimpleNamespace(stale_code_ran=False)
        recipe = SimpleNamespace(project=project)
        super().__init__(recipe, SimpleNamespace(probe=self.probe), threading.Event())
        self.answers = list(answers)
        self.shared_types = shared_types
        self.started = 0
        self.roles = []

    def _started(self, role):
        self.started += 1
        self.roles.append(role)
        return SimpleNamespace(run=self._answer, close=lambda: self.roles.remove(role), first_memory=0)

    def _answer(self, request, lists_shared_types=False):
        answer = self.answers.pop(0) if self.answers else PASSED
        return replace(answer, shared_types=self.shared_types if lists_shared_types else ())


def test_one_process_serves_reloads_that_leave_nothing_behind():
    host = Scripted(AssemblyResult(Ending.FAILED))
    for _ in range(3):
        host.run(RELOAD)
    assert host.started == 1


@pytest.mark.parametrize("takes_coverage", [False, True])
@pytest.mark.parametrize(
    "answer",
    [
        replace(PASSED, dirty=True),
        replace(PASSED, stale_code_ran=True),
        replace(PASSED, memory=GIB),
        AssemblyResult(Ending.TIMED_OUT),
        AssemblyResult(Ending.CRASHED),
    ],
    ids=["dirty", "stale code ran", "grown", "timed out", "crashed"],
)
def test_a_process_that_a_run_has_harmed_serves_no_further_reload(answer, takes_coverage):
    host = Scripted(answer)
    host.run(replace(RELOAD, takes_coverage=takes_coverage))
    host.run(RELOAD)
    host.run(RELOAD)
    assert host.started == 2


def test_stale_code_that_only_the_probe_saw_voids_the_run_and_ends_the_process():
    host = Scripted()
    host.probe.stale_code_ran = True
    assert not host.run(RELOAD).passed
    host.probe.stale_code_ran = False
    assert (host.run(RELOAD).passed, host.started) == (True, 2)


FAILED = AssemblyResult(Ending.FAILED)


@pytest.mark.parametrize("isolation", [Isolation.NEW_PROCESS, Isolation.RELOADED])
def test_a_process_that_failed_stays_up_for_the_repeat_and_the_control_even_if_it_is_dirty(isolation):
    host = Scripted(*[replace(result, dirty=True) for result in (FAILED, FAILED, PASSED)])
    host.run(replace(RELOAD, isolation=isolation, goes_on=True))
    assert not host.run(replace(SAME_STATE, goes_on=True)).stale_code_ran
    assert (host.run(SAME_STATE).passed, host.started, host.roles) == (True, 1, [])


def test_a_new_process_that_was_kept_serves_no_other_run():
    host = Scripted(FAILED)
    host.run(replace(RELOAD, isolation=Isolation.NEW_PROCESS, goes_on=True))
    host.run(RELOAD)
    assert host.roles == ["warm"]


def test_a_process_in_which_a_reload_fails_with_no_mutant_is_replaced():
    host = Scripted(FAILED)
    host.run(replace(RELOAD, is_a_control=True))
    host.run(RELOAD)
    assert host.started == 2


def test_a_reload_that_keeps_packages_is_never_as_good_as_new_so_it_keeps_none_where_it_could_be():
    host, keeping = Scripted(), replace(RELOAD, keeps_packages=True)
    assert [host.run(keeping).known_state for _ in range(2)] == [False, True]


def test_a_run_in_the_state_of_a_dirty_one_says_nothing_as_that_process_has_ended():
    host = Scripted(replace(PASSED, dirty=True))
    host.run(RELOAD)
    assert host.run(SAME_STATE).stale_code_ran


@pytest.mark.parametrize(
    ("shared_types", "is_known"),
    [(("System.String", "Xunit.Assert"), True), (("System.String", "System.AppDomain"), False), ((), False)],
    ids=["stateless", "one may hold state", "not listed"],
)
def test_the_state_of_a_reload_is_known_only_if_no_shared_type_can_hold_any(shared_types, is_known):
    host = Scripted(shared_types=shared_types)
    assert [host.run(RELOAD).known_state for _ in range(2)] == [is_known] * 2


def test_the_state_is_never_known_without_a_reload():
    host = Scripted()
    assert [host.run(request).known_state for request in (RELOAD, SAME_STATE)] == [True, False]
