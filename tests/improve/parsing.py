"""The parsers' recorded answers, and a project's test files with no engine behind them.

After changing a sample or a parser, record again:

    ./dev env RECORD=1 pytest -n0 tests/languages/*/test_test_writing.py
"""

import json
import lzma
import os
import tempfile
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

from syntax import samples

from mutaflow.improve import protocol
from mutaflow.improve.protocol import ProposedTest, Rejection
from mutaflow.improve.test_files import TestFiles
from mutaflow.improve.validation import validate
from mutaflow.languages import engine_for
from mutaflow.languages.dotnet import syntax
from mutaflow.languages.dotnet.syntax import parser
from mutaflow.languages.js import syntax as javascript
from mutaflow.syntax import tree
from mutaflow.system.tree import Tree

_RECORDED = Path(__file__).with_name("recorded") / "trees.json.xz"


def parse(texts):
    """The syntax tree of each (path, text)."""
    sources = [tree.Source(text, javascript.dialect_of(path)) for path, text in texts]
    new = [source for source in sources if samples.key_of(source) not in _answers()]
    if new and "RECORD" in os.environ:
        answers = javascript.dump(new, _babel()) if new[0].dialect else parser.dump(new)
        _answers().update(zip(map(samples.key_of, new), answers, strict=True))
        _RECORDED.write_bytes(lzma.compress(json.dumps(_answers(), sort_keys=True).encode()))
    return [tree.parsed(source.text, _answers()[samples.key_of(source)]) for source in sources]


def validated(root, files, proposals):
    """A candidate or a rejection for each (file, suite, imports, code), given these test files."""
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(text.encode())
    language = syntax if next(iter(files)).endswith(".cs") else javascript
    test_writing = engine_for("dotnet" if language is syntax else "js").test_writing
    engine = SimpleNamespace(test_writing=test_writing, likely_sources=lambda *_: [])
    target_model = SimpleNamespace(tree=Tree(root, root), engine=engine, target=None)
    target_model.text = lambda path: language.read(target_model.tree.read(path))
    tests = [ProposedTest("source", *proposal) for proposal in proposals]
    with mock.patch.object(protocol, "parse", lambda _, texts: parse(texts)):
        return list(validate(TestFiles(target_model, list(files)), tests, []))


def reasons_for(root, file, imports, template, bodies):
    """Why a test with each body is rejected for the (path, text) `file`, or None if it is valid."""
    path, text = file
    ended = [f"{body}\n" if "//" in body else body for body in bodies]
    proposals = [(path, "", imports, template.format(body)) for body in ended]
    tests = validated(root, {path: text}, proposals)
    reasons = [test.reason if isinstance(test, Rejection) else None for test in tests]
    return dict(zip(bodies, reasons, strict=True))


def before_and_after(marked):
    """A file without and with what stands between « and »."""
    before = "".join(piece.rpartition("»")[2] for piece in marked.split("«"))
    return before, marked.replace("«", "").replace("»", "")


@cache
def _answers():
    return {} if "RECORD" in os.environ else json.loads(lzma.decompress(_RECORDED.read_bytes()))


@cache
def _babel():
    return samples.install_babel(Path(tempfile.mkdtemp()), 7)
