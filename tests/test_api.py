"""One `Project`, used in this process as an editor or a watcher would use it."""

import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
import toy_engine
from toy import SHOP, Toy

from mutaflow.api import Cancelled, CancelToken, Scope
from mutaflow.core.journal import Journal
from mutaflow.languages import ENGINES
from mutaflow.model import events
from mutaflow.model.errors import RunFailed, Untrusted
from mutaflow.model.mutants import Status
from mutaflow.pipeline.projects import open_project
from mutaflow.system import lock, processes

MANY = {
    "src/many.toy": "".join(f"def f{n}():\n    return {n}\n" for n in range(20)),
    "tests/many.toy": "".join(f"def test_{n}():\n    assert f{n}() == {n}\n" for n in range(20)),
}


class Opened:
    """A project, its files, and the events that it has emitted."""

    def __init__(self, files):
        self.files, self.events, self.react = files, [], lambda event: None
        self.project = open_project(files.root, self._hear)

    def _hear(self, event):
        self.events.append(event)
        self.react(event)

    def newly_tested(self):
        """The places of the mutants that were tested since the last call."""
        places = [event.mutant.place for event in self.events if isinstance(event, events.MutantDecided)]
        self.events.clear()
        return places


@pytest.fixture
def opened(tmp_path, monkeypatch, capfd):
    monkeypatch.setitem(ENGINES, "toy", "toy_engine")
    monkeypatch.setenv("MUTAFLOW_CACHE", str(tmp_path / "cache"))
    yield lambda files=SHOP: Opened(Toy.create(tmp_path / "shop", files))
    assert capfd.readouterr() == ("", ""), "the core never prints"


def statuses(results):
    return {result.mutant.place: result.verdict.status for part in results for result in part.results}


def test_after_each_edit_and_refresh_only_what_the_edit_reaches_is_tested(opened):
    shop = opened()
    project = shop.project
    project.write_baseline(project.test())
    assert len(shop.newly_tested()) == 4

    shop.files.edit("tests/shop.toy", "== 9", "> 0")
    project.refresh()
    judged = project.gate(project.test())
    assert shop.newly_tested() == ["src/stock.toy:2:12"]
    assert [result.mutant.place for result in judged.comparison.new] == ["src/stock.toy:2:12"]
    assert list(judged.failures) == ["1 new survivor"]

    shop.files.edit("tests/shop.toy", "> 0", "in [9]")
    shop.files.edit("src/price.toy", "def rate", "# In cents.\ndef rate")
    project.refresh()
    results = project.test()
    assert shop.newly_tested() == ["src/stock.toy:2:12"]
    assert statuses(results)["src/price.toy:3:12"] is Status.KILLED
    assert not project.gate(results).failures

    assert statuses(project.test()) == statuses(results)
    assert shop.events == []
    assert project.run.tally["engine_invocations"] == 3


def test_an_edit_with_no_refresh_never_gets_the_verdicts_of_the_text_before(opened):
    shop = opened()
    shop.project.test()
    shop.files.edit("tests/shop.toy", "== 9", "> 0")
    with pytest.raises(RunFailed, match=r"tests/shop\.toy changed during the run"):
        shop.project.test()


def test_a_refresh_takes_in_new_and_deleted_files(opened):
    shop = opened()
    shop.project.test()
    shop.files.write("src/tax.toy", "def tax():\n    return 2\n")
    (shop.files.root / "src/stock.toy").unlink()
    shop.files.edit("tests/shop.toy", "left(1) == 9", "tax() == 2")
    shop.project.refresh()
    [result] = shop.project.test()
    assert set(result.sources) == {"src/price.toy", "src/tax.toy"}


def test_a_scope_tests_its_own_lines_and_a_later_call_the_rest(opened):
    shop = opened()
    results = shop.project.test(Scope(frozenset({"src/price.toy"}), {"src/price.toy": [range(1, 3)]}))
    assert shop.newly_tested() == list(statuses(results)) == ["src/price.toy:2:12"]
    shop.project.test()
    assert len(shop.newly_tested()) == 3


def test_a_cancel_ends_the_children_keeps_the_finished_verdicts_and_leaves_the_project_usable(opened, monkeypatch):
    many, token = opened(MANY), CancelToken()
    is_stuck, children, verdict_of = threading.Event(), [], toy_engine.Session._verdict

    def sticks_on_the_sixth(session, request):
        if request.mutant.replacement == "6" and not children:
            with processes.started([sys.executable, "-S", "-c", "input()"], cwd=many.files.root, stdin=-1) as child:
                children.append(child.pid)
                is_stuck.set()
                child.wait(60)
        return verdict_of(session, request)

    monkeypatch.setattr(toy_engine.Session, "_verdict", sticks_on_the_sixth)
    with ThreadPoolExecutor(1) as pool:
        testing = pool.submit(many.project.test, cancel=token)
        assert is_stuck.wait(60)
        token.cancel()
        assert isinstance(testing.exception(30), Cancelled)

    assert not psutil.pid_exists(children[0])
    finished = many.newly_tested()
    journal = Journal(many.files.root / ".mutaflow/ledger/shop").read()
    assert len(finished) == sum(bool(record.verdict) for record in journal.records) == 5

    results = statuses(many.project.test())
    assert finished + many.newly_tested() == list(results)
    assert list(results.values()) == [Status.KILLED] * 20


def test_no_verdict_that_arrives_after_a_cancel_is_kept(opened):
    many, token = opened(MANY), CancelToken()
    many.react = lambda event: isinstance(event, events.MutantDecided) and token.cancel()
    with pytest.raises(Cancelled):
        many.project.test(cancel=token)
    assert len(many.newly_tested()) == 1

    with pytest.raises(Cancelled):
        many.project.test(cancel=token)
    assert many.events == []


def test_a_cancel_ends_the_wait_for_another_run(opened):
    shop, token = opened(), CancelToken()
    shop.react = lambda event: token.cancel()
    with lock.exclusive(shop.files.root / ".mutaflow", "verify", events.ignore), pytest.raises(Cancelled):
        shop.project.test(cancel=token)
    assert [type(event) for event in shop.events] == [events.WaitingForLock]


def test_between_operations_another_command_may_run_and_its_verdicts_are_taken(opened):
    shop = opened()
    shop.project.test(Scope(frozenset({"src/stock.toy"})))
    shop.newly_tested()
    shop.files.run("baseline", expect=0)
    assert not shop.project.gate(shop.project.test()).failures
    assert shop.newly_tested() == []


def test_the_events_of_a_run_tell_its_steps_in_order(opened):
    shop = opened()
    shop.project.test()
    steps = [event for event in shop.events if isinstance(event, events.PhaseBegan | events.MutantsSelected)]
    assert steps == [events.PhaseBegan(events.Phase.DISCOVERING, "shop"), events.MutantsSelected("shop", 4, 6)]
    outcomes = [event.outcome for event in shop.events if isinstance(event, events.ProgressMade)]
    assert sorted(outcomes) == ["Killed", "Killed", "Killed", "Survived"]
    assert isinstance(shop.events[-1], events.ProgressEnded)


def test_the_gate_never_passes_results_with_no_score(opened):
    project = opened().project
    project.write_baseline(project.test())
    for judge in (project.gate, project.write_baseline):
        with pytest.raises(Untrusted, match="there is no score"):
            judge(project.test(Scope(frozenset())))


def test_a_survivor_can_be_listed_explained_checked_and_audited(opened):
    shop = opened()
    project = shop.project
    assert project.plan().parts == 1
    [survivor] = [item for item in project.survivors().items if item.result.verdict.status is Status.SURVIVED]
    assert project.plan().parts == 0

    shop.files.write("tests/more.toy", "def test_fifty():\n    assert price(50) == 353\n")
    project.refresh()
    [forecast] = project.explain("src/price.toy").forecasts
    [retest] = forecast.retests
    assert (retest.example.declaration, retest.count, retest.reason.edit.declaration) == ("price", 2, "test_fifty")

    shop.newly_tested()
    [checked] = project.check([survivor.id])
    assert (checked.status, shop.newly_tested()) == (Status.KILLED, [survivor.result.mutant.place])

    audit = project.audit(project.targets[0])
    assert (audit.audited, audit.differences) == (6, [])


def test_an_ignored_file_that_the_tests_need_is_found_with_no_front_end(opened):
    test = "def test_left():\n    assert left(1) == int(read('lo' + 'cal/nine'))\n"
    shop = opened({**SHOP, "tests/shop.toy": test, "local/nine": "9", ".gitignore": "local/\n"})
    shop.files.commit()
    shop.project.refresh()
    assert statuses(shop.project.test())["src/stock.toy:2:12"] is Status.KILLED
    assert events.IgnoredFilesNeeded("shop", ("local",)) in shop.events


def test_importing_it_loads_no_engine_no_console_and_none_of_its_work():
    code = "import json, sys, mutaflow.api; print(json.dumps(list(sys.modules)))"
    loaded = json.loads(subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout)
    ours = ("core.verdicts", "languages.dotnet", "languages.js", "extras", "improve", "pipeline", "system.console")
    unwanted = {"doit", "rich", "psutil", "jinja2", "yaml", *(f"mutaflow.{name}" for name in ours)}
    assert not unwanted.intersection(loaded)
