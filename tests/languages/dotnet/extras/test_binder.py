"""When the compiler's answers about a member are asked for again."""

from types import SimpleNamespace

import pytest
from languages.dotnet.evaluated import TARGET, graph, project, suite

from mutaflow.languages.dotnet.extras import binder
from mutaflow.model.program import CodeFile
from mutaflow.system.run import Run
from mutaflow.system.tree import Tree

PROJECTS = graph(
    suite(compiled=("tests/T.cs",)),
    project(TARGET.project, compiled=("src/A.cs",), read=("src/a.proto",)),
)
BEFORE = {"src/A.cs": "signatures|body", "src/a.proto": "message", "tests/T.cs": "signatures|body"}


def surroundings(root, files):
    code = {}
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
        if path.endswith(".cs"):
            code[path] = CodeFile(text, (), (), signatures=text.partition("|")[0])
    model = SimpleNamespace(
        target=TARGET,
        program=SimpleNamespace(files=code),
        state=SimpleNamespace(context={}),
        layout=SimpleNamespace(build_inputs={}),
    )
    return binder._surroundings(Run(Tree(root, root), 1), model)


@pytest.mark.parametrize(
    ("path", "text", "counts"),
    [
        ("src/A.cs", "signatures|another body", False),
        ("src/A.cs", "other signatures|body", True),
        ("src/a.proto", "another message", True),
        ("tests/T.cs", "a new test|body", False),
    ],
)
def test_only_what_a_member_can_see_counts(tmp_path, monkeypatch, path, text, counts):
    monkeypatch.setattr(binder, "project_graph", lambda run, target: PROJECTS)
    before = surroundings(tmp_path / "before", BEFORE)
    assert (before != surroundings(tmp_path / "after", BEFORE | {path: text})) == counts
