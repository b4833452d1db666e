"""Parses C# with the SDK's own Roslyn."""

from collections.abc import Iterator, Sequence

from mutaflow.languages.dotnet import roslyn, toolchain
from mutaflow.syntax import tree


def dump(sources: Sequence[tree.Source]) -> Iterator[tree.Dump]:
    dotnet, program = toolchain.require(), roslyn.program()
    return tree.dump([dotnet.program, program], sources, program.parent, dotnet.env)
