from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from mutaflow.model.events import Warned
from mutaflow.system.run import Run, until_refresh
from mutaflow.system.tree import Tree


@until_refresh
def text_of(run, path):
    return [run.tree.read(path)]


@pytest.fixture
def run(project):
    project.write("a", "one")
    project.write("b", "other")
    return Run(Tree(project.root), 1)


def test_a_result_is_kept_for_its_arguments_until_a_refresh(project, run):
    first = text_of(run, "a")
    project.write("a", "edited")
    assert text_of(run, "a") is first
    assert text_of(run, "b") == [b"other"]
    run.refresh()
    assert text_of(run, "a") == [b"edited"]


def test_other_workers_share_the_results_and_another_tree_does_not(run):
    first = text_of(run, "a")
    assert text_of(run.with_workers(4), "a") is first
    assert text_of(run.over(Tree(run.root)), "a") is not first


def test_threads_compute_different_results_side_by_side_and_each_only_once(run):
    meeting, computed = Barrier(2), []

    @until_refresh
    def slow(run, name):
        meeting.wait(60)
        computed.append(name)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: slow(run, name), "aabb"))
    assert sorted(computed) == ["a", "b"]


def test_an_event_that_every_session_would_repeat_comes_once(run):
    events = []
    run.emit = events.append
    for target in "aab":
        run.emit_once(Warned("odd", target))
    assert events == [Warned("odd", "a"), Warned("odd", "b")]
