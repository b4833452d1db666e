import pytest
import toy_engine
from driving import STAGES
from toy import Toy
from toy_extras import ToyWithExtras


@pytest.fixture
def built(monkeypatch):
    """The names of the targets that the stage has built."""
    names = []
    monkeypatch.setattr(toy_engine, "build", lambda run, target: names.append(target.name))
    return names


def test_it_builds_when_mutants_are_to_be_tested(shop, built):
    shop.edit("src/price.toy", "return 7", "return 3 + 4")
    assert "build:shop: nothing to do" not in shop.run("verify", expect=0).output
    assert built == ["shop"]


def test_after_an_edit_to_comments_it_has_nothing_to_do_until_it_is_asked_for(shop, built):
    shop.edit("src/price.toy", "return 7", "return 7  # cents")
    output = shop.run("verify", expect=0).output
    assert "build:shop: nothing to do: the ledger has every verdict" in output
    assert "smoke:shop: nothing to do: this code has been tested before" in output
    assert (built, shop.counts()[2]) == ([], 0)

    shop.run("build", expect=0)
    assert built == ["shop"]


def test_it_builds_nothing_for_extras_alone(tmp_path, built):
    output = ToyWithExtras.create(tmp_path / "shop").run("extras", expect=0).output
    assert "build:shop: nothing to do: extras are compiled in a build of their own" in output
    assert built == []


def test_targets_that_would_undo_each_others_builds_are_left_to_their_turns(tmp_path, built):
    project = Toy.create(tmp_path / "shop")
    targets = {name: {"engine": "toy", "project": ".", "mutate": [f"src/{name}.toy"]} for name in ("price", "stock")}
    project.declare(STAGES, **targets)
    assert "build:stock: nothing to do: it shares its workspace" in project.run("baseline", expect=0).output
    assert built == []

    project.write("toy.cfg", "")
    project.run("mutate:stock", expect=0)
    assert built == ["stock"]
