"""Parses C# with the SDK's own Roslyn."""

from collections.abc import Iterator, Sequence

from mutaflow.languages.dotnet import roslyn
from mutaflow.languages.dotnet.tools import require_dotnet
from mutaflow.syntax import tree


def dump(sources: Sequence[tree.Source]) -> Iterator[tree.Dump]:
    dotnet, program = require_dotnet(), roslyn.program()
    return tree.dump([dotnet.program, program], sources, program.parent, dotnet.env)
