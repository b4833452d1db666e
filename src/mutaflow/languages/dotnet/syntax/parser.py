"""Parses C# with the SDK's own Roslyn."""

from collections.abc import Iterator, Sequence

from mutaflow.languages.dotnet import roslyn, servers
from mutaflow.languages.dotnet.tools import require_dotnet
from mutaflow.syntax import tree
from mutaflow.system.run import Run

_AN_EDIT = 8
"""More sources than this are worth a parser of their own, which works ahead of its caller."""


def dump(sources: Sequence[tree.Source]) -> Iterator[tree.Dump]:
    dotnet, program = require_dotnet(), roslyn.program()
    return tree.dump([dotnet.program, program], sources, program.parent, dotnet.env)


def dump_for(run: Run, sources: Sequence[tree.Source]) -> Iterator[tree.Dump]:
    """The same, from a parser that stays up for the next edit."""
    if not 0 < len(sources) <= _AN_EDIT:
        return dump(sources)
    program = roslyn.program()
    requests = ({"text": source.text.value, "dialect": source.dialect} for source in sources)
    try:
        with servers.lent(run, program, program.parent, require_dotnet().env) as parser:
            return iter([parser.call("parse", request) for request in requests])
    except servers.Failed as failed:
        raise failed.as_error("parsing the sources") from None
