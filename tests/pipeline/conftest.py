import sys
from dataclasses import dataclass
from types import ModuleType, SimpleNamespace

import mutaflow.stages
import pytest
from driving import Project

from mutaflow import languages
from mutaflow.cli.main import main
from mutaflow.model.config import Problem


@dataclass(frozen=True, kw_only=True)
class Here(Project):
    """A project whose commands run in this process."""

    capsys: pytest.CaptureFixture

    def stages(self, *lines, targets="{}"):
        self.write("pipeline.yaml", f"version: 1\ntargets: {targets}\nstages:\n" + "".join(f"  {x}\n" for x in lines))

    def call(self, *arguments, expect=0):
        code = main(arguments)
        output = "".join(self.capsys.readouterr())
        assert code == expect, output
        assert "Traceback" not in output
        return output

    def ran(self, *arguments, expect=0):
        """The tasks that were not skipped, in order."""
        lines = self.call(*arguments, expect=expect).splitlines()
        return [line.partition("] ")[2].removesuffix(": running") for line in lines if line.endswith(": running")]


@pytest.fixture
def here(tmp_path, monkeypatch, capsys):
    root = tmp_path / "my [ö] project"
    root.mkdir()
    monkeypatch.chdir(root)
    monkeypatch.setenv("MUTAFLOW_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("MUTAFLOW_WORKERS", "4")
    monkeypatch.delenv("MUTAFLOW_LOG", raising=False)
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    return Here(root.resolve(), capsys=capsys)


@pytest.fixture(autouse=True)
def toy_engine(monkeypatch):
    """An engine whose project is any folder."""

    def check(tree, target):
        problems = [Problem(("stryker", key), f'"{key}" is not a key of toy', "Remove it.") for key in target.stryker]
        return problems + [
            Problem(("tests", index), f"{path} does not exist")
            for index, path in enumerate(target.tests)
            if path not in tree.files
        ]

    engine = ModuleType("toy_engine")
    engine.check, engine.likely_sources = check, lambda tree, target: tree.under(target.project)
    engine.extras = lambda: SimpleNamespace(OPERATORS=())
    monkeypatch.setitem(sys.modules, "toy_engine", engine)
    monkeypatch.setitem(languages.ENGINES, "toy", "toy_engine")


@pytest.fixture
def built_in(tmp_path, monkeypatch):
    """Makes the given source a built-in stage, in place of any of that name."""
    folder = tmp_path / "built-in"
    folder.mkdir()
    monkeypatch.setattr(mutaflow.stages, "__path__", [str(folder), *mutaflow.stages.__path__])

    def add(name, source):
        module = ModuleType(f"mutaflow.stages.{name}")
        exec(source, vars(module))
        (folder / f"{name}.py").write_text(source)
        monkeypatch.setitem(sys.modules, module.__name__, module)

    return add
