"""The same project, as git may lay it out."""

import shutil

import pytest
from toy import SHOP, Toy


def with_crlf(shop, folder):
    shop.git("clone", "--quiet", "--config=core.autocrlf=true", ".", str(folder))
    assert b"\r\n" in (folder / "src/price.toy").read_bytes()
    return folder


def as_a_worktree(shop, folder):
    shop.git("worktree", "add", "--quiet", "--detach", str(folder))
    return folder


def as_a_submodule(shop, folder):
    outer = Toy(folder)
    outer.write("README.md", "outer")
    outer.commit()
    outer.git("-c", "protocol.file.allow=always", "submodule", "add", "--quiet", str(shop.root), "shop")
    return folder / "shop"


def with_its_sources_in_a_submodule(shop, folder):
    sources = Toy(shutil.copytree(shop.root / "src", folder.with_name("sources")))
    sources.commit()
    outer = Toy(shutil.copytree(shop.root, folder, ignore=shutil.ignore_patterns(".git", "src", ".mutaflow")))
    outer.commit()
    outer.git("-c", "protocol.file.allow=always", "submodule", "add", "--quiet", str(sources.root), "src")
    return folder


def without_git(shop, folder):
    return shutil.copytree(shop.root, folder, ignore=shutil.ignore_patterns(".git", ".mutaflow"))


@pytest.mark.process
@pytest.mark.parametrize(
    "laid", [with_crlf, as_a_worktree, as_a_submodule, with_its_sources_in_a_submodule, without_git]
)
def test_the_baseline_holds_and_an_edit_is_seen(shop, tmp_path, laid):
    shop.commit()
    other = Toy(laid(shop, tmp_path / "other"))
    other.run("verify", expect=0)
    assert other.verdicts() == shop.verdicts()

    other.write("src/stock.toy", SHOP["src/stock.toy"] + "\ndef more():\n    return 5\n")
    assert "src/stock.toy:8:12: NoCoverage" in other.run("verify", expect=1).output
