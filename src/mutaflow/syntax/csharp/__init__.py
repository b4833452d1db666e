"""C# as a graph of declarations."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence

from mutaflow.model.program import Program
from mutaflow.model.text import Text
from mutaflow.syntax import store, tree
from mutaflow.syntax.csharp.link import link
from mutaflow.syntax.linked import Linked
from mutaflow.syntax.outline import Outline
from mutaflow.system.processes import Env
from mutaflow.system.run import Run


def read(data: bytes) -> Text:
    """As Stryker.NET counts: a BOM gives the encoding and is no column, and U+0085 breaks a line."""
    return Text(data.decode(json.detect_encoding(data), "replace"), "\n\r\x85\u2028\u2029")


def program(run: Run, files: Mapping[str, Iterable[str]], env: Env | None = None) -> Program:
    """`files` gives each path's preprocessor symbols; `env` is for `dotnet`."""

    def outline_all(sources: Sequence[tree.Source]) -> Iterator[Outline]:
        from mutaflow.syntax.csharp import declarations, parser

        for source, line in zip(sources, parser.dump(sources, env), strict=True):
            yield declarations.outline(tree.parsed(source.text, line))

    dialects = {path: ";".join(sorted(set(symbols))) for path, symbols in files.items()}
    outlines = store.outlines(run, store.Language("csharp", read, outline_all), dialects)
    return Linked(outlines, link, lambda path: read(run.tree.read(path)))
