import shutil

import pytest
from driving import PROJECTS

from mutaflow.languages.dotnet.build import (
    commented_out,
    fresh_build,
    line_directives,
    without_mutants,
    without_stryker_comments,
)
from mutaflow.model.config import Target
from mutaflow.model.program import CodeFile
from mutaflow.model.text import Text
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


def test_a_line_directive_becomes_a_comment_unless_a_string_holds_it():
    code = '  #line 5 "a"\r\n@"\n#line 6\n"\n#line default\n'
    string = CodeFile("", [code.index("@")], [code.rindex('"') + 1])
    text = Text(code)
    assert (
        commented_out(text, line_directives(text, string)).value == '  //ine 5 "a"\r\n@"\n#line 6\n"\n//ine default\n'
    )


def test_a_stryker_comment_is_blanked_and_nothing_moves():
    assert without_stryker_comments(Text("// Stryker disable all\nf();")).value == "// ------- disable all\nf();"


def test_a_file_that_is_not_mutated_is_disabled_with_its_bytes_and_lines_kept():
    assert (
        without_mutants(b"\xef\xbb\xbfusing A; // caf\xe9")
        == b"\xef\xbb\xbf/* Stryker disable all */using A; // caf\xe9"
    )
    for untouched in (b"  #nullable enable\nclass A;", "class A;".encode("utf-16")):
        assert without_mutants(untouched) == untouched
