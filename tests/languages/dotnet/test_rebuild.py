"""When a build may do without MSBuild, and what it then compiles."""

from dataclasses import replace

import pytest
from languages.dotnet.evaluated import TARGET, graph, project, suite

from mutaflow.languages.dotnet.projects import ProjectReference
from mutaflow.languages.dotnet.rebuild import (
    Compile,
    Step,
    in_order,
    may_rest_on_code,
    only_the_compiler_reads,
    paths_in,
)

SOURCE, DLL, OTHER = "src/A.cs", "src/obj/Lib.dll", "src/obj/Main.g.cs"


@pytest.mark.parametrize(
    ("task", "is_the_users", "given", "expected"),
    [
        ("WeavingTask", False, DLL, True),
        ("GenerateClients", False, SOURCE, True),
        ("GenerateEntryPoint", False, OTHER, False),
        ("Exec", False, OTHER, True),
        ("ZipDirectory", True, OTHER, True),
        ("Copy", True, DLL, False),
        ("Copy", True, SOURCE, True),
        ("Message", True, SOURCE, False),
        ("", False, SOURCE, True),
        ("", False, OTHER, False),
    ],
)
def test_a_step_may_rest_on_code_if_it_is_given_some_or_could_look_for_it(task, is_the_users, given, expected):
    assert may_rest_on_code(Step(task, is_the_users, frozenset({given})), {SOURCE}, {DLL}) is expected


def test_only_a_source_that_the_build_does_nothing_else_with_may_be_edited():
    compiled = ("src/A.cs", "src/Copied.cs", "src/Form.cs", "src/Shared.cs", "src/Old.vb")
    library = project(TARGET.project, compiled=compiled, read=("src/Copied.cs", "src/Form.de.resx"))
    library = replace(library, references=(ProjectReference("tool/Tool.csproj", "net10.0", False),))
    tool = project("tool/Tool.csproj", compiled=("tool/Tool.cs", "src/Shared.cs"))
    projects = graph(suite(compiled=("tests/T.cs",)), library, tool)
    paths = (*compiled, "tool/Tool.cs", "tests/T.cs", "elsewhere/B.cs")
    assert [path for path in paths if only_the_compiler_reads(path, projects)] == ["src/A.cs", "tests/T.cs"]


def test_a_compile_comes_after_one_whose_output_it_reads_in_a_copy():
    tests = Compile("T.csproj", "t", frozenset({"ref/Lib.dll"}), ("T.dll",))
    library = Compile("Lib.csproj", "l", frozenset({"A.cs"}), ("refint/Lib.dll",))
    assert in_order([tests, library], {"refint/Lib.dll": ["ref/Lib.dll"]}) == [library, tests]


@pytest.mark.parametrize(
    "argument",
    [
        '"/a b/x.dll"',
        "/a b/x.dll",
        '/reference:"/a b/x.dll"',
        '/reference:old="/a b/x.dll"',
        '/resource:"/a b/x.dll",x',
    ],
)
def test_a_path_is_found_in_each_form_of_argument(argument):
    assert "/a b/x.dll" in paths_in([argument])
