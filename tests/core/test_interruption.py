import errno
import itertools
import os
import random
import signal
import time

import psutil
import pytest
import toy_engine
from toy import SHOP, Toy

from mutaflow.model.errors import RunFailed

MANY = {
    "src/many.toy": "".join(f"def f{n}():\n    return {n}\n" for n in range(30)),
    "tests/many.toy": "".join(f"def test_{n}():\n    assert f{n}() {'==' if n % 3 else '>='} {n}\n" for n in range(30)),
}
SLOW = {"TOY_SECONDS": "0.01"}


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def saved(project):
    journal = project.root / ".mutaflow/ledger/shop/journal"
    return journal.read_bytes().count(b"\n") if journal.exists() else 0


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Toy.create(tmp_path_factory.mktemp("finished") / "many", MANY)
    project.run("baseline", expect=0)
    return project


@pytest.mark.process
@pytest.mark.parametrize("seed", range(12))
def test_a_signal_at_any_moment_loses_nothing_and_leaves_nothing(tmp_path, finished, seed):
    chance, number = random.Random(seed), [signal.SIGINT, signal.SIGTERM, signal.SIGKILL][seed % 3]
    project, old = Toy.create(tmp_path / "many", MANY), '{"version": 1, "survivors": []}'
    project.write("mutation-baseline.json", old)
    project.commit()
    with project.start("baseline", env={**SLOW, "TOY_CHILD": str(tmp_path / "children")}) as process:
        for _ in range(chance.randint(1, 12)):
            line = process.stdout.readline()
        if "to test" in line or seed < 3:
            wait_until(lambda: saved(project) >= 5 or process.poll() is not None)
        time.sleep(chance.random() / 50)
        known = min(30, saved(project))
        process.send_signal(number)
        output, _ = process.communicate()
    assert "Traceback" not in output
    assert process.returncode in (0, -number, 128 + number)
    assert project.git("status", "--porcelain") in ("", " M mutation-baseline.json\n")
    assert project.read("mutation-baseline.json") in (old, finished.read("mutation-baseline.json"))
    children = (tmp_path / "children").read_text().split() if (tmp_path / "children").exists() else []
    wait_until(lambda: all(is_gone(int(pid)) for pid in children))
    project.run("baseline", expect=0)
    assert project.verdicts() == finished.verdicts()
    assert project.counts()[0] <= 30 - known


@pytest.mark.parametrize("writes", range(0, 24, 2))
def test_a_full_disk_at_any_write_leaves_the_baseline_whole_and_the_next_run_true(shop, monkeypatch, writes):
    old, left, fsync = shop.read("mutation-baseline.json"), iter(range(writes)), os.fsync
    shop.commit()
    shop.edit("tests/shop.toy", "== 9", "> 0")

    def fill_up(descriptor):
        if next(left, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        fsync(descriptor)

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fill_up)
        ended = shop.run("baseline")
    during = shop.read("mutation-baseline.json")
    assert ended.code == 0 or (ended.code == 2 and "bug" not in ended.output), ended.output
    assert "??" not in shop.git("status", "--porcelain")
    shop.run("baseline", expect=0)
    assert during in (old, shop.read("mutation-baseline.json"))
    assert shop.verdicts()["src/stock.toy", 2, 12, 2, 14, "Toy", "11"] == "Survived"


@pytest.mark.parametrize("moment", ["__init__", "test"])
def test_an_edit_during_a_run_never_gets_the_verdicts_of_the_text_before(tmp_path, monkeypatch, moment):
    project, original = Toy.create(tmp_path / "shop"), getattr(toy_engine.Session, moment)

    def edit_first(*arguments):
        project.edit("tests/shop.toy", "== 9", ">= 9")
        return original(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(toy_engine.Session, moment, edit_first)
        assert "tests/shop.toy changed during the run" in project.run("baseline", expect=2).output
    assert not (project.root / "mutation-baseline.json").exists()
    project.run("baseline", expect=0)
    assert project.verdicts()["src/stock.toy", 2, 12, 2, 14, "Toy", "11"] == "Survived"


def test_an_edit_to_a_file_that_nothing_reads_does_not_end_the_run(tmp_path, monkeypatch):
    project, original = Toy.create(tmp_path / "shop", {**SHOP, "data/Dockerfile": "FROM a"}), toy_engine.Session.test

    def edit_first(*arguments):
        project.write("data/Dockerfile", "FROM another")
        return original(*arguments)

    monkeypatch.setattr(toy_engine.Session, "test", edit_first)
    project.run("baseline", expect=0)
    assert project.counts() == (4, 0, 1)


def test_an_edit_after_a_stopped_run_loses_only_the_verdicts_that_it_reaches(tmp_path, monkeypatch, finished):
    project, original = Toy.create(tmp_path / "many", MANY), toy_engine.Session.test

    def stop_after_twenty(*arguments):
        yield from itertools.islice(original(*arguments), 20)
        raise RunFailed("the machine stops")

    with monkeypatch.context() as patch:
        patch.setattr(toy_engine.Session, "test", stop_after_twenty)
        project.run("baseline", expect=2)
    project.edit("tests/many.toy", "f1() == 1", "f1() >= 1")
    project.run("baseline", expect=0)
    assert project.counts()[0] == 11
    assert project.verdicts() == finished.verdicts() | {("src/many.toy", 4, 12, 4, 13, "Toy", "2"): "Survived"}
