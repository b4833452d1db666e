from dataclasses import replace

import pytest
from languages.dotnet.evaluated import TARGET, graph, project, suite
from languages.dotnet.workspace import write

from mutaflow.languages.dotnet import layout, syntax
from mutaflow.languages.dotnet.projects import ProjectReference
from mutaflow.model.errors import UsageError
from mutaflow.model.text import recoded
from mutaflow.system.tree import Tree

SOURCE = project(
    TARGET.project,
    compiled=("src/A.cs", "src/Program.cs", "shared/Linked.cs", "src/obj/Made.cs"),
    read=("key.snk",),
    references=(ProjectReference("gen/G.csproj", "", False),),
)
TESTS = replace(suite(compiled=("tests/ATests.cs",)), run_settings="all.runsettings")
PROJECTS = graph(TESTS, SOURCE, project("gen/G.csproj", compiled=("gen/G.cs",)))


def layout_of(folder, files):
    for path, text in files.items():
        write(folder / path, text.encode())
    return layout.files_of(Tree(folder), replace(TARGET, exclude=("**/Program.cs",)), PROJECTS, {})


def test_each_file_is_code_a_setting_an_input_of_the_build_data_or_of_no_account(tmp_path):
    kinds = {
        "sources": ["shared/Linked.cs", "src/A.cs"],
        "code": ["shared/Linked.cs", "src/A.cs", "src/Program.cs", "tests/ATests.cs"],
        "settings": ["all.runsettings"],
        "build_inputs": ["Directory.Build.props", "gen/G.csproj", "global.json", *TARGET.tests, TARGET.project],
        "data": ["gen/G.cs", "key.snk", "src/Index.cshtml", "tests/data/rows.csv"],
    }
    idle = ["README.md", "other/O.csproj", "other/Directory.Build.props", "src/x/X.csproj"]
    files = dict.fromkeys([*idle, *(path for paths in kinds.values() for path in paths)], "")
    found = layout_of(tmp_path, files)
    assert {kind: sorted(files.keys() & getattr(found, kind)) for kind in kinds} == {
        kind: sorted(paths) for kind, paths in kinds.items()
    }


def test_a_project_file_counts_without_its_comments_and_indentation(tmp_path):
    texts = [
        "<Project><A>1</A></Project>",
        "<Project>\n  <!-- why -->\n  <A>1</A>\n</Project>",
        "<Project><A>2</A></Project>",
    ]
    plain, commented, edited = (layout_of(tmp_path, {TARGET.project: text}) for text in texts)
    assert plain == commented != edited


@pytest.mark.parametrize(
    ("code_page", "codec", "text"),
    [
        ("1252", "cp1252", "café €"),
        ("932", "shift_jis", "表示"),
        ("28592", "latin2", "łódź"),
        ("1252", "utf-8-sig", "表"),
    ],
)
def test_a_source_is_read_in_the_code_page_of_its_project_unless_it_has_a_bom(tmp_path, code_page, codec, text):
    write(tmp_path / "src/A.cs", text.encode(codec))
    write(tmp_path / "tests/ATests.cs", b"")
    encodings = layout.encodings_of(Tree(tmp_path), graph(TESTS, replace(SOURCE, code_page=code_page)))
    assert list(encodings) == ["src/A.cs"]
    assert syntax.read(recoded(text.encode(codec), encodings["src/A.cs"])).value == text


def test_an_unknown_code_page_is_refused_by_its_number(tmp_path):
    write(tmp_path / "src/A.cs", b"")
    with pytest.raises(UsageError, match=r"Lib\.csproj names the code page 99"):
        layout.encodings_of(Tree(tmp_path), graph(TESTS, replace(SOURCE, code_page="99")))
