"""C# as tokens and named declarations."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial

from mutaflow.model.program import Program
from mutaflow.model.text import Text
from mutaflow.syntax import outline_cache, tree
from mutaflow.syntax.outline import Outline
from mutaflow.syntax.program import OutlinedProgram, Texts
from mutaflow.system.run import Run

_LINE_BREAKS = "\n\r\x85\u2028\u2029"


def read(data: bytes) -> Text:
    """A file's text as Stryker.NET counts it. A BOM gives the encoding, and is no column."""
    return Text(data.decode(json.detect_encoding(data), "replace"), _LINE_BREAKS)


def program(
    run: Run,
    files: Mapping[str, Iterable[str]],
    encodings: Mapping[str, str] | None = None,
) -> Program:
    """The program of these files. `files` gives each path's preprocessor symbols."""
    dialects = {path: ";".join(sorted(set(symbols))) for path, symbols in files.items()}

    def parse(texts: Texts) -> Iterator[tree.Parsed]:
        return _parse_all(run, [tree.Source(text, dialects[path]) for path, text in texts])

    language = outline_cache.Language("csharp", read, partial(_outline_all, run), encodings or {})
    outlines = outline_cache.outlines(run, language, dialects)
    return OutlinedProgram(outlines, lambda path: language.text(run, path), parse, _outline)


def _parse_all(run: Run, sources: Sequence[tree.Source]) -> Iterator[tree.Parsed]:
    from mutaflow.languages.dotnet.syntax import parser

    return map(tree.parsed, (source.text for source in sources), parser.dump_for(run, sources))


def _outline_all(run: Run, sources: Sequence[tree.Source]) -> Iterator[Outline]:
    return map(_outline, _parse_all(run, sources))


def _outline(parsed: tree.Parsed) -> Outline:
    from mutaflow.languages.dotnet.function_names import functions
    from mutaflow.languages.dotnet.syntax.declarations import outline

    return outline(parsed)._replace(functions=list(functions(parsed.root)))
