from collections.abc import Callable
from typing import NamedTuple

import pytest
from syntax import samples

from mutaflow.extras.llm_mutants.functions import SourceFile
from mutaflow.extras.protocol import LlmLanguage
from mutaflow.languages import engine_for
from mutaflow.languages.dotnet.syntax import parser
from mutaflow.languages.js import syntax
from mutaflow.model.text import Text
from mutaflow.syntax import tree


class Reader(NamedTuple):
    """A real parser, with no project around it."""

    name: str
    language: LlmLanguage
    dump: Callable

    def parse(self, texts):
        answers = self.dump([tree.Source(text, syntax.dialect_of(path)) for path, text in texts])
        trees = map(tree.parsed, (text for _, text in texts), answers)
        return [tree.ABSENT if parsed.error else parsed.root for parsed in trees]

    def files(self, sources):
        texts = [(path, Text(code)) for path, code in sources]
        pairs = zip(texts, self.parse(texts), strict=True)
        return [SourceFile(path, text, root, self.language) for (path, text), root in pairs]


def babel_reader(major, folder):
    babel = samples.install_babel(folder, major)
    language = engine_for("js").llm_mutants()
    return Reader("javascript", language, lambda sources: syntax.dump(sources, babel))


@pytest.fixture(scope="session")
def roslyn():
    return Reader("csharp", engine_for("dotnet").llm_mutants(), parser.dump)


@pytest.fixture(scope="session")
def babel_7(tmp_path_factory):
    return babel_reader(7, tmp_path_factory.mktemp("babel"))


@pytest.fixture(scope="session")
def babel_8(tmp_path_factory):
    return babel_reader(8, tmp_path_factory.mktemp("babel"))


@pytest.fixture(params=["roslyn", "babel_7", "babel_8"])
def reader(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def recorded_file():
    """Gives a TypeScript file from its recorded tree, so that no parser runs."""

    def read(path, code):
        text = Text(code)
        answer = samples.recorded("javascript")[samples.key_of(tree.Source(text, ".ts"))]
        root = tree.parsed(text, answer).root
        return SourceFile(path, text, root, engine_for("js").llm_mutants())

    return read


@pytest.fixture(scope="session")
def file(recorded_file):
    """A file with a function of every kind."""
    return recorded_file("a.ts", samples.SHAPES["javascript"]["a.ts"])
