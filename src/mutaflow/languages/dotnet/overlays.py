"""Files of a workspace that differ from the user's: the shim, carriers, and sources with a line added or cut."""

import codecs
import re
from bisect import bisect_right
from collections.abc import Collection, Iterable, Mapping, Sequence

from mutaflow.languages.dotnet import syntax
from mutaflow.languages.dotnet.projects import Project
from mutaflow.model.config import Target
from mutaflow.model.program import CodeFile
from mutaflow.model.text import Position, Span, Text
from mutaflow.syntax.disable_comments import muted
from mutaflow.system.run import Run, until_refresh

_DIRECTIVE = re.compile(r"([ \t]*)# *line\s")


@until_refresh
def shimmed(run: Run, target: Target) -> tuple[Mapping[str, bytes], tuple[str, ...]]:
    """The shim's files, and the test projects that run."""
    if target.shim is None:
        return {}, target.tests
    from mutaflow.languages.dotnet import shim

    return shim.overlay(run.tree, target)


def of(
    run: Run, target: Target, source: Project, wanted: Collection[str], carriers: Mapping[str, Text]
) -> dict[str, bytes]:
    """`wanted` are the files whose mutants will be asked for."""
    compiled = [path for path in source.compiled if path in run.tree.files and path.endswith(".cs")]
    texts = {path: without_stryker_comments(text) for path, text in carriers.items()}
    marked = [path for path in compiled if re.search(rb"# *line", run.tree.read(path))]
    if marked:
        parsed = syntax.program(run, dict.fromkeys(marked, source.symbols)).files
        for path in marked:
            own = syntax.read(run.tree.read(path))
            if lines := line_directives(own, parsed[path]):
                texts[path] = commented_out(texts.get(path, own), lines)
    edited = {path: text.value.encode("utf-8-sig") for path, text in texts.items()}
    spared = {path: without_mutants(edited.get(path) or run.tree.read(path)) for path in compiled if path not in wanted}
    return {**shimmed(run, target)[0], **edited, **spared}


def without_mutants(source: bytes) -> bytes:
    """Stryker instruments every file, whatever `mutate` says, and each switch slows the compile and the tests down.

    No line moves, so a file that starts with a directive is left alone; so is one in UTF-16.
    """
    body = source.removeprefix(codecs.BOM_UTF8)
    if body.lstrip(b" \t").startswith(b"#") or b"\0" in body[:4]:
        return source
    return source.removesuffix(body) + b"/* Stryker disable all */" + body


def line_directives(text: Text, tokens: CodeFile) -> list[int]:
    """The numbers of the lines that hold a `#line`. One inside a string is none."""
    found = ((number, _DIRECTIVE.match(text.line(number))) for number in range(1, text.line_count + 1))
    starts = {number: text.offset(Position(number, len(match[1]) + 1)) for number, match in found if match}
    return [number for number, at in starts.items() if not _inside_a_token(at, tokens.starts, tokens.ends)]


def commented_out(text: Text, lines: Iterable[int]) -> Text:
    """With `#line`, Stryker.NET 5.1 reports mapped positions but selects physical ones. Every offset stays as it is."""
    for number in lines:
        if match := _DIRECTIVE.match(text.line(number)):
            at = text.offset(Position(number, len(match[1]) + 1))
            text = text.replace(Span(at, at + 2), "//")
    return text


def without_stryker_comments(text: Text) -> Text:
    """A `// Stryker disable` would keep a carrier out of the build. Every offset stays as it is."""
    return syntax.read(muted(text.value).encode())


def _inside_a_token(offset: int, starts: Sequence[int], ends: Sequence[int]) -> bool:
    index = bisect_right(starts, offset - 1) - 1
    return index >= 0 and offset < ends[index]
