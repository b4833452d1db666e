from types import SimpleNamespace

import pytest

from mutaflow.core import variables
from mutaflow.core.reads import Reads
from mutaflow.languages.protocol import Layout
from mutaflow.system.tree import Tree

FILES = {"a.cs": 'config["Shop:Fee"]; var path = Read("MODE", "APP_");', "Data/rates.csv": "1", "run.log": ""}


@pytest.fixture
def stale_after(tmp_path, monkeypatch):
    """Whether a read is stale after these files and variables are written. None deletes a file."""

    def reads(files):
        for path, content in files.items():
            (tmp_path / path).parent.mkdir(exist_ok=True)
            (tmp_path / path).unlink() if content is None else (tmp_path / path).write_text(content)
        return Reads(Tree(tmp_path), Layout((), ("a.cs",), {}, (), {}))

    def is_stale(read, files=(), env=()):
        hashes = reads(FILES).hashes([read])
        for name, value in dict(env).items():
            monkeypatch.setenv(name, value)
        return reads(dict(files)).stale(hashes) == {read}

    return is_stale


@pytest.mark.parametrize(
    ("read", "files", "expected"),
    [
        ("file:Data/rates.csv", {"Data/rates.csv": "22"}, True),
        ("file:data/RATES.csv", {"Data/rates.csv": "22"}, True),
        ("file:Data/rates.csv", {"Data/rates.csv": None}, True),
        ("file:Data/rates.csv", {"Data/other.csv": ""}, False),
        ("file:Data/absent.csv", {"Data/absent.csv": ""}, True),
        ("place:Data/rates.csv", {"Data/rates.csv": "22"}, False),
        ("place:Other", {"Other/a": ""}, True),
        ("folder:Data", {"Data/rates.csv": "22"}, False),
        ("folder:Data", {"Data/other.csv": ""}, True),
        ("folder:.", {"Other/a": ""}, True),
        ("folder:.", {"another.log": ""}, False),
        ("package:left-pad", {"Data/rates.csv": None}, False),
    ],
)
def test_a_read_of_the_tree_is_stale_only_if_it_would_give_something_else(stale_after, read, files, expected):
    assert stale_after(read, files) is expected


@pytest.mark.parametrize(
    ("read", "name", "expected"),
    [
        ("variable:MODE", "MODE", True),
        ("variable:MODE", "MODEL", False),
        ("variable:SHOP_*", "SHOP_FEE", True),
        ("environment", "MODE", True),
        ("environment", "SHOP__FEE", True),
        ("environment", "SHOP__RATE", False),
        ("environment", "APP_MODE", True),
        ("environment", "CI_MODE", False),
        ("environment", "PATH", False),
        ("environment", "BUILD_BUILDID", False),
    ],
)
def test_a_variable_counts_if_it_was_read_or_else_if_the_code_mentions_it(stale_after, read, name, expected):
    assert stale_after(read, env={name: "another"}) is expected


def test_equal_values_get_different_hashes():
    assert variables.salted({"PIN": "1234"}) != variables.salted({"PIN": "1234"})


def test_a_variable_that_leads_into_the_repository_is_the_same_in_another_clone(tmp_path, monkeypatch):
    def inherited(clone):
        monkeypatch.setenv("RATES", str(tmp_path / clone / "rates.csv"))
        return variables.inherited(Tree(tmp_path / clone))

    assert inherited("here") == inherited("there")


def test_what_a_build_read_and_the_neighbours_of_what_a_run_read_start_an_engine(tmp_path):
    recorder = SimpleNamespace(read_by_builds=lambda: ["Views/Home.cshtml"])
    watched = Reads(Tree(tmp_path), None).starting_an_engine(["file:Data/rates.csv", "file:README.md"], recorder)
    assert watched == {"file:Views/Home.cshtml", "folder:Views", "folder:Data"}


def test_a_task_also_rests_on_the_variables_that_the_layout_has_read(tmp_path):
    layout = Layout((), (), {}, (), {}, variables=("LIMIT",))
    assert Reads(Tree(tmp_path), layout).of_variables(["variable:MODE", "file:a"]).keys() == {
        *("variable:LIMIT", "variable:MODE")
    }
