import shutil

import pytest
from driving import PROJECTS

from mutaflow.languages.dotnet.build import fresh_build
from mutaflow.model.config import Target
from mutaflow.system.run import Run
from mutaflow.system.tree import Tree

TARGET = Target("lib", "dotnet", "src/Lib/Lib.csproj", ("tests/Lib.Tests/Lib.Tests.csproj",))


@pytest.mark.engine
def test_an_edit_inside_a_method_of_a_netstandard_library_compiles_no_test_again(tmp_path):
    root = shutil.copytree(PROJECTS / "dotnet-awkward", tmp_path / "project")
    project = root / TARGET.project
    project.write_text(project.read_text().replace("netstandard2.0;net10.0", "netstandard2.0"))

    def built_with(value):
        (root / "src/Lib/Edited.cs").write_text(f"public class Edited {{ public int Value() {{ return {value}; }} }}")
        with fresh_build(Run(Tree(root), 2), TARGET, {}) as build:
            return build.original.read_bytes(), build.assemblies[0].stat().st_mtime_ns

    (library, tests), (edited_library, tests_after) = built_with(1), built_with(2)
    assert edited_library != library
    assert tests_after == tests
