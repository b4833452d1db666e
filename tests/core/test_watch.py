import json

import pytest
from toy import SHOP, Toy


def many(size, test="assert f{n}() == {n}"):
    """One test for `size` functions."""
    return {
        "src/many.toy": "".join(f"def f{n}():\n    return {n}\n" for n in range(size)),
        "tests/many.toy": "def test_all():\n" + "".join(f"    {test.format(n=n)}\n" for n in range(size)),
    }


@pytest.mark.parametrize(
    ("fault", "evidence"),
    [
        ("dead switch", "a canary that never returns: Survived"),
        ("times out", "a canary that changes nothing: Timeout"),
        ("times out", "The time limit is too short"),
        ("runs no test", "no test ran against them"),
        ("stops early", "without a verdict"),
    ],
)
def test_a_broken_runner_is_refused_and_nothing_of_its_run_is_kept(tmp_path, fault, evidence):
    project = Toy.create(tmp_path / "many", many(6))
    output = project.run("baseline", env={"TOY_FAULT": fault}, expect=4).output
    assert evidence in output and "[RED-FLAG]" in output
    assert not [*project.root.glob("**/mutation-report.json"), *project.root.glob("mutation-baseline.json")]
    project.run("baseline", expect=0)
    assert (project.counts()[:2], set(project.verdicts().values())) == ((6, 0), {"Killed"})


@pytest.mark.parametrize("fault", ["dead switch", "times out"])
def test_a_doomed_run_stops_early(tmp_path, fault):
    project = Toy.create(tmp_path / "many", many(100))
    project.run("baseline", env={"TOY_FAULT": fault}, expect=4)
    assert project.counts()[0] == 32


@pytest.mark.parametrize(
    ("test", "status"),
    [
        ("f{n}()", "Survived"),
        ("try: f{n}()\n    except Exception: pass", "Survived"),
        ("f{n}() == {n} or hang()", "Timeout"),
    ],
    ids=["no assertion", "every exception caught", "true timeouts"],
)
def test_a_sound_project_is_never_refused_however_it_looks(tmp_path, test, status):
    project = Toy.create(tmp_path / "many", {**many(6, test), "src/unused.toy": "def unused():\n    return 1\n"})
    assert "the canaries gave their known answers" in project.run("baseline", expect=0).output
    assert set(project.verdicts().values()) == {status, "NoCoverage"}
    assert project.counts()[0] == 6


def test_canaries_settle_a_doubt_once_in_a_run(tmp_path):
    project = Toy.create(tmp_path / "many", many(40, "f{n}()"))
    assert project.run("baseline", expect=0).output.count("checking with canaries") == 1


def test_the_guards_are_on_record_for_the_last_run_that_gave_them_verdicts_to_check(shop):
    record = shop.read(".mutaflow/guards/shop.json")
    assert {"Evidence", "Patterns"} <= json.loads(record)["guards"].keys()
    shop.write("src/empty.toy", "def nothing():\n    pass\n")
    shop.run("verify", expect=0)
    assert (shop.counts(), shop.read(".mutaflow/guards/shop.json")) == ((0, 6, 1), record)


def test_tests_that_run_nothing_score_a_true_zero(tmp_path):
    project = Toy.create(tmp_path / "shop", {**SHOP, "tests/shop.toy": "def test_nothing():\n    pass\n"})
    assert "Honest score 0.00%" in project.run("baseline", expect=0).output


@pytest.mark.parametrize(
    ("files", "target", "words"),
    [
        (SHOP, {"mutate": ["src/*.toy", "scr/**"]}, 'the glob "scr/**" of target "shop" selects no file'),
        (SHOP, {"exclude": ["src"]}, "has no file to mutate"),
        ({"src/empty.toy": "def nothing():\n    pass\n"}, {}, "there are no mutants"),
    ],
)
def test_selecting_nothing_is_never_a_pass(tmp_path, files, target, words):
    assert words in Toy.create(tmp_path / "shop", files, **target).run("baseline", expect=4).output


class TestSmoke:
    @pytest.fixture
    def long(self, tmp_path, monkeypatch):
        monkeypatch.setenv("TOY_LONG", "1")
        return Toy.create(tmp_path / "shop")

    @pytest.mark.parametrize("fault", ["dead switch", "leaks", "times out"])
    def test_it_refuses_before_any_mutant_of_a_long_run_is_tested(self, long, fault):
        assert "[RED-FLAG]" in long.run("baseline", env={"TOY_FAULT": fault}, expect=4).output
        assert long.counts()[0] == 0

    def test_a_pass_is_remembered_until_the_settings_change(self, long):
        long.run("baseline", expect=0)
        assert long.counts() == (4, 0, 2)
        long.edit("src/price.toy", "return 7", "return 3 + 4")
        assert "canar" not in long.run("verify", expect=0).output
        long.write("toy.cfg", "another runner")
        assert "running canaries" in long.run("verify", expect=0).output

    def test_asked_for_alone_it_always_runs(self, shop):
        shop.run("smoke", expect=0)
        shop.run("smoke", env={"TOY_FAULT": "dead switch"}, expect=4)

    def test_a_failing_test_is_still_exit_2(self, long):
        long.edit("tests/shop.toy", "== 9", "== 8")
        assert "test_left fails" in long.run("baseline", expect=2).output
