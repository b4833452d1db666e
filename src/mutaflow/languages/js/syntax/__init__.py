"""JavaScript and TypeScript as tokens and named declarations."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from mutaflow.languages.js.projects import SCRIPTS
from mutaflow.model.program import Program
from mutaflow.model.text import Text
from mutaflow.syntax import outline_cache, tree
from mutaflow.syntax.outline import Outline, opaque
from mutaflow.syntax.program import OutlinedProgram, Texts
from mutaflow.system.resident import Residents
from mutaflow.system.run import Run

_PARSER = Path(__file__).parent.parent / "helpers/parse.cjs"


def read(data: bytes) -> Text:
    """A file's text as StrykerJS counts it. A BOM is one column."""
    return Text(data.decode("utf-8", "replace"))


def program(run: Run, files: Sequence[str], babel_from: Callable[[], Path]) -> Program:
    """The program of these files. `babel_from` is called only if one has to be parsed."""

    def dump_all(sources: Sequence[tree.Source]) -> Iterator[tree.Dump]:
        return dump(sources, babel_from(), run.residents if run.residents.outlive_edits else None)

    def outline_all(sources: Sequence[tree.Source]) -> Iterator[Outline]:
        scripts = [source for source in sources if source.dialect]
        answers = iter(dump_all(scripts) if scripts else ())
        for text, dialect in sources:
            yield _outline(tree.parsed(text, next(answers))) if dialect else opaque(text)

    def parse(texts: Texts) -> Iterator[tree.Parsed]:
        sources = [tree.Source(text, dialect_of(path)) for path, text in texts]
        return map(tree.parsed, (text for _, text in texts), dump_all(sources))

    language = outline_cache.Language("javascript", read, outline_all)
    outlines = outline_cache.outlines(run, language, {path: dialect_of(path) for path in files})
    return OutlinedProgram(outlines, lambda path: read(run.tree.read(path)), parse, _outline)


def _outline(parsed: tree.Parsed) -> Outline:
    from mutaflow.languages.js.function_names import functions
    from mutaflow.languages.js.syntax.declarations import outline

    return outline(parsed)._replace(functions=list(functions(parsed.root)))


def dump(sources: Sequence[tree.Source], babel_from: Path, residents: Residents | None = None) -> Iterator[tree.Dump]:
    return tree.dump(["node", _PARSER, babel_from], sources, babel_from, {"NODE_OPTIONS": None}, residents)


def dialect_of(path: str) -> str:
    """A file's extension. It is empty for a file that only holds scripts, like a `.vue`."""
    extension = next((suffix for suffix in SCRIPTS if path.endswith(suffix)), "")
    only_declares = "ts" in extension and path.endswith(f".d{extension}")
    return f".d{extension}" if only_declares else extension
