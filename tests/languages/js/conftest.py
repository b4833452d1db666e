import json

import pytest

from mutaflow.system.tree import Tree


@pytest.fixture
def tree_of(tmp_path, monkeypatch):
    """Writes these files, and gives a new look at the tree. What is not text is written as JSON."""
    root = tmp_path / "project"

    def write(files, at="."):
        monkeypatch.setenv("MUTAFLOW_CACHE", str(tmp_path / "cache"))
        for path, content in files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
        return Tree(root / at, root)

    return write
