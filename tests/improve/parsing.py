"""The parsers' recorded answers, and a project's test files with no engine behind them.

After changing a sample or a parser, record again: `./dev env RECORD=1 pytest -n0 tests/improve -m "not engine"`.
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
from mutaflow.improve.protocol import ProposedTest
from mutaflow.improve.test_files import TestFiles
from mutaflow.improve.validation import admitted
from mutaflow.languages import engine_for
from mutaflow.languages.dotnet import syntax
from mutaflow.languages.dotnet.syntax import parser
from mutaflow.languages.js import syntax as javascript
from mutaflow.syntax import tree
from mutaflow.system.tree import Tree

_RECORDED = Path(__file__).with_name("recorded") / "trees.json.xz"


def parse(texts):
    """Each (path, text)."""
    sources = [tree.Source(text, javascript.dialect_of(path)) for path, text in texts]
    if "RECORD" in os.environ and (new := [each for each in sources if samples.key_of(each) not in _answers()]):
        answers = javascript.dump(new, _babel()) if new[0].dialect else parser.dump(new)
        _answers().update(zip(map(samples.key_of, new), answers, strict=True))
        _RECORDED.write_bytes(lzma.compress(json.dumps(_answers(), sort_keys=True).encode()))
    return [tree.parsed(each.text, _answers()[samples.key_of(each)]) for each in sources]


def admit(root, files, proposals):
    """A candidate or a rejection for each (file, suite, imports, code), in a project with these test files."""
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(text.encode())
    language = syntax if next(iter(files)).endswith(".cs") else javascript
    test_writing = engine_for("dotnet" if language is syntax else "js").test_writing
    engine = SimpleNamespace(test_writing=test_writing, likely_sources=lambda *_: [])
    target_model = SimpleNamespace(tree=Tree(root, root), engine=engine, target=None)
    target_model.text = lambda path: language.read(target_model.tree.read(path))
    shelf = TestFiles(SimpleNamespace(target_model=target_model, test_files=list(files)))
    with mock.patch.object(protocol, "parse", lambda _, texts: parse(texts)):
        return list(admitted(shelf, [ProposedTest("source", *each) for each in proposals], []))


@cache
def _answers():
    return {} if "RECORD" in os.environ else json.loads(lzma.decompress(_RECORDED.read_bytes()))


@cache
def _babel():
    return samples.install_babel(Path(tempfile.mkdtemp()), 7)
