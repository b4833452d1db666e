from dataclasses import dataclass, field

import pytest
from syntax import samples

from mutaflow.languages.dotnet import syntax
from mutaflow.languages.dotnet.syntax import parser
from mutaflow.languages.js import syntax as javascript

PARSERS = {
    "csharp": ["recorded", pytest.param("roslyn", marks=pytest.mark.engine)],
    "javascript": ["recorded", *(pytest.param(f"babel-{major}", marks=pytest.mark.engine) for major in (7, 8))],
}


@dataclass
class Reader:
    """Makes programs from trees that were parsed in one batch, or recorded."""

    language: str
    answers: dict
    parsed: list = field(default_factory=list)

    def dump(self, sources, *_):
        self.parsed += sources
        return [self.answers[samples.key_of(source)] for source in sources]

    def program(self, root, files):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(parser, "dump_for", lambda run, sources: self.dump(sources))
            patch.setattr(javascript, "dump", self.dump)
            return samples.program_of(self.language, root, files)

    def text(self, code):
        return (syntax if self.language == "csharp" else javascript).read(code.encode())


@pytest.fixture(scope="session", params=PARSERS["csharp"])
def csharp_reader(request):
    return Reader("csharp", (samples.recorded if request.param == "recorded" else samples.parse_all)("csharp"))


@pytest.fixture(scope="session", params=PARSERS["javascript"])
def javascript_reader(request, tmp_path_factory):
    if request.param == "recorded":
        return Reader("javascript", samples.recorded("javascript"))
    babel = samples.install_babel(tmp_path_factory.mktemp("babel"), request.param[-1])
    return Reader("javascript", samples.parse_all("javascript", babel))


@pytest.fixture
def recorded_reader():
    return Reader("javascript", samples.recorded("javascript"))
