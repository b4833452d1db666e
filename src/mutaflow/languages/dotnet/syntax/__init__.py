"""C# as a graph of declarations."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence

from mutaflow.languages.dotnet.syntax.link import link
from mutaflow.model.program import Program
from mutaflow.model.text import Text
from mutaflow.syntax import outline_cache, tree
from mutaflow.syntax.linked import Linked, Texts
from mutaflow.syntax.outline import Outline
from mutaflow.system.run import Run


def read(data: bytes) -> Text:
    """As Stryker.NET counts: a BOM gives the encoding and is no column, and U+0085 breaks a line."""
    return Text(data.decode(json.detect_encoding(data), "replace"), "\n\r\x85\u2028\u2029")


def program(run: Run, files: Mapping[str, Iterable[str]]) -> Program:
    """`files` gives each path's preprocessor symbols."""

    def parse_all(sources: Sequence[tree.Source]) -> Iterator[tree.Parsed]:
        from mutaflow.languages.dotnet.syntax import parser

        return map(tree.parsed, (source.text for source in sources), parser.dump(sources))

    def parse(texts: Texts) -> Iterator[tree.Parsed]:
        return parse_all([tree.Source(text, dialects[path]) for path, text in texts])

    dialects = {path: ";".join(sorted(set(symbols))) for path, symbols in files.items()}
    language = outline_cache.Language("csharp", read, lambda sources: map(_outline, parse_all(sources)))
    outlines = outline_cache.outlines(run, language, dialects)
    return Linked(outlines, link, lambda path: read(run.tree.read(path)), parse, _outline)


def _outline(parsed: tree.Parsed) -> Outline:
    from mutaflow.languages.dotnet.function_names import functions
    from mutaflow.languages.dotnet.syntax.declarations import outline

    return outline(parsed)._replace(functions=list(functions(parsed.root)))
