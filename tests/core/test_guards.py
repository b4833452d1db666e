import json
from collections import Counter

import pytest
import toy_engine
from toy import SHOP, Toy

from mutaflow.core.guards import require_live_mutants
from mutaflow.core.snapshot import Record
from mutaflow.model.config import Target
from mutaflow.model.errors import Untrusted
from mutaflow.model.mutants import Coverage, Mutant, Status, Verdict
from mutaflow.model.text import Location, Position

TARGET = Target("shop", "dotnet", "Shop.csproj")


def records(**counts):
    mutant = Mutant("1", "Shop.cs", Location(Position(3, 5), Position(3, 9)), "Equality mutation", "a > b")
    verdicts = [
        Verdict(Status(status), reason=f"why {status}") for status, count in counts.items() for _ in range(count)
    ]
    return [Record(mutant, None, Coverage(), "", None, "", verdict) for verdict in verdicts]


def test_a_flood_of_compile_errors_is_refused_but_the_share_that_a_type_checker_takes_is_not():
    require_live_mutants(TARGET, records(CompileError=70, Killed=30))
    with pytest.raises(Untrusted, match=r"(?s)95 of the 100 mutants.*Shop.cs:3:5"):
        require_live_mutants(TARGET, records(CompileError=95, Killed=5, Ignored=50))


def test_a_target_with_everything_disabled_is_refused_with_the_reason():
    with pytest.raises(Untrusted, match=r"(?s)only ignored mutants.*why Ignored"):
        require_live_mutants(TARGET, records(Ignored=4))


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


def test_no_session_is_testing_while_canaries_run_and_its_unconfirmed_kills_are_asked_again(tmp_path, monkeypatch):
    files = many(40, "f{n}() == {n} or hang()")
    files["tests/many.toy"] = files["tests/many.toy"].replace("f0() == 0 or hang()", "assert f0() == 0")
    streams, open_streams, test = [], [], toy_engine.Session.test

    def watched(session, requests):
        assert not open_streams
        streams.append([request.mutant.replacement for request in requests])
        open_streams.append(session)
        try:
            yield from test(session, requests)
        finally:
            open_streams.pop()

    monkeypatch.setattr(toy_engine.Session, "test", watched)
    project = Toy.create(tmp_path / "many", files)
    project.run("baseline", expect=0)

    first, canaries, rest = streams
    assert (len(first), set(canaries)) == (40, {"True"})
    assert rest == [first[0], *first[32:]]
    assert (project.counts()[0], Counter(project.verdicts().values())) == (40, {"Killed": 1, "Timeout": 39})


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
