import json

import pytest

from benchmarks.commands import git


class Repository:
    def __init__(self, root):
        self.root = root
        root.mkdir()
        git(root, "init")

    def commit(self, files):
        for path, content in files.items():
            file = self.root / path
            file.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                file.unlink()
            else:
                file.write_bytes(content)
        git(self.root, "add", "--all")
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        git(self.root, *identity, "commit", "--no-gpg-sign", "--message=Change")


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "my projéct")


@pytest.fixture
def document():
    """A one-file standard report, from rows of (original text, mutator, replacement, status)."""

    def position(source, offset):
        lines = source[:offset].split("\n")
        return {"line": len(lines), "column": len(lines[-1].encode("utf-16-le")) // 2 + 1}

    def build(source, *rows, file="a.js"):
        mutants = []
        for text, mutator, replacement, status in rows:
            start = source.index(text)
            location = {"start": position(source, start), "end": position(source, start + len(text))}
            mutants.append({"location": location, "mutatorName": mutator, "replacement": replacement, "status": status})
        return json.dumps({"files": {file: {"source": source, "mutants": mutants}}}).encode()

    return build
