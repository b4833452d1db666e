"""Files of a workspace that differ from the user's: the shim, carriers, and sources without `#line`."""

import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence

from mutaflow.engines.dotnet import toolchain
from mutaflow.engines.dotnet.projects import Project
from mutaflow.model.config import Target
from mutaflow.model.program import CodeFile
from mutaflow.model.text import Position, Span, Text
from mutaflow.syntax import csharp
from mutaflow.system.run import Run


def shimmed(run: Run, target: Target) -> tuple[Mapping[str, bytes], tuple[str, ...]]:
    """The shim's files, and the test projects that run."""
    if target.shim is None:
        return {}, target.tests
    from mutaflow.engines.dotnet import shim

    return run.once(("dotnet shim", target.name), lambda: shim.overlay(run.tree, target))


def of(run: Run, target: Target, source: Project, carriers: Mapping[str, Text]) -> dict[str, bytes]:
    own = [path for path in source.compiled if path in run.tree.files and path not in carriers]
    if numbered := [path for path in own if b"#line" in run.tree.read(path).replace(b" ", b"").replace(b"\0", b"")]:
        parsed = csharp.program(run, dict.fromkeys(numbered, source.symbols), env=toolchain.require().env).files
        texts = {path: without_line_directives(csharp.read(run.tree.read(path)), parsed[path]) for path in numbered}
    else:
        texts = {}
    texts |= {path: without_stryker_comments(without_line_directives(text)) for path, text in carriers.items()}
    return {**shimmed(run, target)[0], **{path: text.value.encode("utf-8-sig") for path, text in texts.items()}}


def without_line_directives(text: Text, tokens: CodeFile | None = None) -> Text:
    """Each `#line` becomes a comment of its length: Stryker 5.1 reports mapped positions, but selects physical ones."""
    for number in range(1, text.line_count + 1):
        if found := re.match(r"([ \t]*)#[ \t]*line\s", text.line(number)):
            at = text.offset(Position(number, len(found[1]) + 1))
            if tokens is None or not _inside_a_token(at, tokens.starts, tokens.ends):
                text = text.replace(Span(at, at + 2), "//")
    return text


def without_stryker_comments(text: Text) -> Text:
    """A `// Stryker disable` would keep a carrier out of the build. Every offset stays as it is."""
    return csharp.read(re.sub(r"(?i)((?://|/\*)\s*)Stryker(?=\s*disable)", r"\1-------", text.value).encode())


def _inside_a_token(offset: int, starts: Sequence[int], ends: Sequence[int]) -> bool:
    index = bisect_right(starts, offset - 1) - 1
    return index >= 0 and offset < ends[index]
