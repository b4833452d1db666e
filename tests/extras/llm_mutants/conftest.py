from typing import NamedTuple

import pytest
from syntax.samples import install_babel

from mutaflow.extras.llm_mutants.functions import SourceFile
from mutaflow.extras.protocol import LlmLanguage
from mutaflow.languages import engine_for
from mutaflow.languages.dotnet.syntax import parser
from mutaflow.languages.js import syntax
from mutaflow.model.text import Text
from mutaflow.syntax import tree


class Reader(NamedTuple):
    """A real parser, with no project around it."""

    language: str
    dialect: LlmLanguage
    dump: object

    def parse(self, texts):
        answers = self.dump([tree.Source(text, syntax.dialect_of(path)) for path, text in texts])
        trees = map(tree.parsed, (text for _, text in texts), answers)
        return [tree.ABSENT if each.error else each.root for each in trees]

    def files(self, sources):
        texts = [(path, Text(code)) for path, code in sources]
        return [SourceFile(*each, root, self.dialect) for each, root in zip(texts, self.parse(texts), strict=True)]


@pytest.fixture(scope="session", params=["roslyn", "babel-7", "babel-8"])
def reader(request, tmp_path_factory):
    if request.param == "roslyn":
        return Reader("csharp", engine_for("dotnet").llm_mutants(), parser.dump)
    babel = install_babel(tmp_path_factory.mktemp("babel"), request.param[-1])
    return Reader("javascript", engine_for("js").llm_mutants(), lambda sources: syntax.dump(sources, babel))
