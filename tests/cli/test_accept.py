"""Accepting is deliberate: `accept`, `baseline --prune`, and what the gates say about them."""

import json
import shlex
import shutil
from subprocess import CalledProcessError

import pytest
from toy import SHOP, Toy
from toy_language import Program

from mutaflow.model.program import Function, ProgramNode

BASELINE = "mutation-baseline.json"
NEW_SURVIVOR = "10 - n if n < 77 else n"
GATES = [["verify"], ["verify", "src"], ["changed", "--since", "main", "--gate"]]
each_gate = pytest.mark.parametrize("gate", GATES, ids=" ".join)


def entries(project):
    return {entry["original"]: entry for entry in json.loads(project.read(BASELINE))["survivors"]}


def reasons(project):
    return {original: entry["reason"] for original, entry in entries(project).items() if "reason" in entry}


@each_gate
def test_the_gate_prints_the_command_that_accepts_just_what_it_names(shop, gate):
    shop.commit()
    shop.edit("src/stock.toy", "10 - n", NEW_SURVIVOR)
    output = shop.run(*gate, expect=1).output
    [command] = [line for line in output.splitlines() if line.startswith("    mutaflow accept")]
    shop.run(*shlex.split(command)[1:], expect=0)
    assert reasons(shop) == {"77": "..."}
    assert "adjusted" not in shop.run(*gate, expect=0).output


@pytest.mark.process
@each_gate
def test_each_gate_follows_a_rename_in_a_fresh_clone_and_shows_what_a_copy_resembles(shop, gate):
    shop.run("accept", "unused", "--reason", "for later", expect=0)
    shop.commit()
    shutil.rmtree(shop.root / ".mutaflow")
    shop.edit("src/stock.toy", "def unused", "def spare")
    shop.run(*gate, expect=0)

    shop.write("src/copy.toy", "def other():\n    return 4\n")
    output = shop.run(*gate, expect=1).output
    assert "src/copy.toy:2:" in output and "(reason: for later)" in output and "a copy is new" in output


def test_a_gate_on_one_file_follows_code_out_of_another(shop):
    shop.edit("src/stock.toy", "def unused():\n    return 4\n", "")
    shop.write("src/spare.toy", "def unused():\n    return 4\n")
    shop.run("verify", "src/spare.toy", expect=0)


@pytest.mark.parametrize(
    ("name", "accepted"),
    [
        ("price", {"50", "3"}),
        ("src/stock.toy", {"4"}),
        ("src/*.toy", {"50", "3", "4"}),
        ("src/stock.toy:unused", {"4"}),
    ],
)
def test_a_function_a_file_or_a_glob_is_accepted_as_not_worth_testing(tmp_path, name, accepted):
    project = Toy.create(tmp_path / "shop")
    project.run("accept", name, "--reason", "trivial", expect=0)
    assert {original: entry["equivalent"] for original, entry in entries(project).items()} == dict.fromkeys(
        accepted, False
    )
    assert "adjusted" not in project.run("report", expect=0).output


@pytest.mark.parametrize(
    ("name", "accepted"),
    [("PUT /price/:id", {"50"}), ("src/price.toy:PUT /price/:id", {"50"}), ("price", {"3"})],
)
def test_a_route_is_accepted_by_its_own_name_and_not_with_the_function_around_it(tmp_path, monkeypatch, name, accepted):
    start = SHOP["src/price.toy"].index("n < 50")
    routes = {"src/price.toy": [Function(start, start + len("n < 50"), "PUT /price/:id", stands_alone=True)]}
    monkeypatch.setattr(Program, "functions", lambda program, file: routes.get(file, []))
    project = Toy.create(tmp_path / "shop")
    project.run("accept", name, "--reason", "trivial", expect=0)
    assert entries(project).keys() == accepted


@pytest.mark.parametrize("declaration", ["Shop.static spare", "Shop.get spare", "Lib.Shop`1.spare(int)"])
def test_a_member_is_accepted_by_the_name_that_its_code_has(tmp_path, monkeypatch, declaration):
    def node(file, name, *rest):
        return ProgramNode(file, declaration if name == "unused" else name, *rest)

    monkeypatch.setattr("toy_language.ProgramNode", node)
    project = Toy.create(tmp_path / "shop")
    project.run("accept", "Shop.spare", "--reason", "trivial", expect=0)
    assert entries(project).keys() == {"4"}


def test_only_equivalent_survivors_raise_the_adjusted_score(shop):
    assert "adjusted" in shop.run("accept", "unused", "--equivalent", "--reason", "dead", expect=0).output
    identity = entries(shop)["4"]["id"]
    assert "adjusted" not in shop.run("accept", identity, "--not-worth-testing", "--reason", "dull", expect=0).output


def test_a_file_does_not_replace_an_earlier_reason(shop):
    shop.run("accept", entries(shop)["50"]["id"], "--reason", "same at 50", expect=0)
    assert "Left 1 survivor" in shop.run("accept", "src/price.toy", "--reason", "dull", expect=0).output
    assert reasons(shop) == {"50": "same at 50", "3": "dull"}


@pytest.mark.parametrize(
    ("name", "message"),
    [("pricee", 'Did you mean "price"?'), ("left", "src/stock.toy:unused"), ("unused", "src/copy.toy:unused")],
)
def test_nothing_is_written_unless_each_name_is_of_one_thing_with_survivors(shop, name, message):
    shop.write("src/copy.toy", "def unused():\n    return 5\n")
    before = shop.read(BASELINE)
    assert message in shop.run("accept", "price", name, "--reason", "dull", expect=3).output
    assert shop.read(BASELINE) == before


def test_pruning_drops_and_renames_and_never_adds(shop):
    shop.run("accept", "unused", "--reason", "for later", expect=0)
    shop.edit("src/stock.toy", "def unused", "def spare")
    shop.write("tests/shop.toy", f"{SHOP['tests/shop.toy']}\ndef test_edge():\n    assert price(50) == 353\n")
    for _ in ("it runs", "it is skipped"):
        assert "Run `mutaflow baseline --prune` to drop 2 survivors" in shop.run("verify", expect=0).output

    shop.edit("src/stock.toy", "10 - n", NEW_SURVIVOR)
    assert "0 added, 2 removed, 1 renamed" in shop.run("baseline", "--prune", expect=0).output
    assert [(entry["declaration"], entry["reason"]) for entry in entries(shop).values()] == [("spare", "for later")]
    shop.run("verify", expect=1)
    shop.run("baseline", expect=0)
    assert "--prune" not in shop.run("verify", expect=0).output


@pytest.mark.process
@pytest.mark.parametrize("name", ["spare", "a_spare"], ids=["its line stays", "its line moves"])
@pytest.mark.parametrize("sides", [("main", "renamed"), ("renamed", "main")], ids="+".join)
def test_a_reason_from_one_branch_follows_a_rename_on_the_other(shop, name, sides):
    shop.edit("src/stock.toy", "def left", "def idle():\n    return 5\n\ndef more():\n    return 6\n\ndef left")
    shop.run("baseline", expect=0)
    shop.commit()
    shop.git("checkout", "-b", "renamed")
    shop.edit("src/stock.toy", "def unused", f"def {name}")
    shop.run("baseline", "--prune", expect=0)
    shop.commit()
    shop.git("checkout", "main")
    shop.run("accept", "unused", "--reason", "for later", expect=0)
    shop.commit()

    shop.git("checkout", sides[0])
    with pytest.raises(CalledProcessError):
        shop.git("merge", sides[1])
    shop.run("baseline", "--prune", expect=0)
    assert (entries(shop)["4"]["declaration"], reasons(shop)) == (name, {"4": "for later"})
    shop.run("verify", expect=0)


def test_there_is_nothing_to_prune_without_a_baseline(tmp_path):
    project = Toy.create(tmp_path / "shop")
    assert "to prune" in project.run("baseline", "--prune", expect=3).output
    assert not (project.root / BASELINE).exists()


def test_pruning_is_due_once_accepted_code_has_a_tested_copy(shop):
    shop.write("src/copy.toy", "def other():\n    return 4\n")
    shop.write("tests/copy.toy", "def test_other():\n    assert other() == 4\n")
    assert "from a tested copy" in shop.run("verify", expect=0).output
    shop.run("baseline", "--prune", expect=0)

    shop.edit("src/stock.toy", "def unused():\n    return 4\n", "")
    (shop.root / "tests/copy.toy").unlink()
    shop.run("verify", expect=1)


def test_a_version_1_baseline_passes_and_loses_nothing_when_it_is_raised(shop):
    own = {"reason": "mine", "ticket": {"id": 7}}
    old = [entry | own | {"mark": "urgent"} for entry in entries(shop).values()]
    text = json.dumps({"version": 1, "owner": "payments", "derived": True, "survivors": old})
    shop.write(BASELINE, text)
    assert "version 1 entries" in shop.run("verify", expect=0).output
    assert shop.read(BASELINE) == text

    shop.run("baseline", "--prune", expect=0)
    raised = json.loads(shop.read(BASELINE))
    assert (raised["version"], raised["owner"], raised["my_derived"]) == (2, "payments", True)
    for was, now in zip(old, raised["survivors"], strict=True):
        assert now == was | {"my_mark": "urgent", "mark": now["mark"]}
    shop.edit("src/stock.toy", "def unused", "def spare")
    shop.run("verify", expect=0)
