"""Projects with known true verdicts."""

import json
import shutil

import pytest
from driving import PROJECTS

DOTNET = {"engine": "dotnet", "project": "src/Lib/Lib.csproj", "tests": ["tests/Lib.Tests/Lib.Tests.csproj"]}
JS = {"engine": "js", "project": "."}
_KEY = ("file", "line", "column", "end_line", "end_column", "mutator", "replacement")


def names(kind, holding):
    return sorted(file.parent.name for file in (PROJECTS / kind).glob(f"*/{holding}"))


def in_the_matrix(*values):
    """Parameters that repeat a test on a further version, framework or runner."""
    return [pytest.param(*value if isinstance(value, tuple) else [value], marks=pytest.mark.matrix) for value in values]


def facts(path):
    return json.loads((PROJECTS / path).read_bytes())


def verdicts(mutants):
    """As `Project.verdicts` gives them."""
    return {tuple(mutant[part] for part in _KEY): mutant["status"] for mutant in mutants}


def lay_over(project, path):
    if (PROJECTS / path).exists():
        shutil.copytree(PROJECTS / path, project.root, dirs_exist_ok=True, copy_function=shutil.copyfile)
