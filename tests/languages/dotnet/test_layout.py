from dataclasses import replace

from languages.dotnet.evaluated import TARGET, graph, project, suite

from mutaflow.languages.dotnet import layout
from mutaflow.languages.dotnet.projects import ProjectReference
from mutaflow.system.tree import Tree


def test_each_file_is_code_a_setting_data_or_of_no_account(tmp_path):
    kinds = {
        "sources": ["shared/Linked.cs", "src/A.cs"],
        "code": ["shared/Linked.cs", "src/A.cs", "src/Program.cs", "tests/ATests.cs"],
        "settings": [
            "Directory.Build.props",
            "eng/all.targets",
            "gen/G.csproj",
            "global.json",
            *TARGET.tests,
            TARGET.project,
        ],
        "data": ["gen/G.cs", "key.snk", "src/embedded.md", "tests/A.verified.md", "tests/data/rows.csv"],
    }
    idle = [
        "README.md",
        "src/notes.md",
        "tests/README.md",
        "other/O.csproj",
        "other/Directory.Build.props",
        "src/x/X.csproj",
    ]
    for path in (*idle, *(path for paths in kinds.values() for path in paths)):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).touch()
    source = project(
        TARGET.project,
        compiled=("src/A.cs", "src/Program.cs", "shared/Linked.cs", "src/obj/Made.cs"),
        read=("key.snk", "src/embedded.md"),
        references=(ProjectReference("gen/G.csproj", "", False),),
    )
    projects = graph(suite(compiled=("tests/ATests.cs",)), source, project("gen/G.csproj", compiled=("gen/G.cs",)))
    found = layout.files_of(Tree(tmp_path), replace(TARGET, exclude=("**/Program.cs",)), projects, {})
    assert {kind: list(getattr(found, kind)) for kind in kinds} == {
        kind: sorted(paths) for kind, paths in kinds.items()
    }
