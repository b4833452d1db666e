"""JavaScript and TypeScript as a graph of declarations."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path

from mutaflow.languages.js.syntax.link import link
from mutaflow.languages.js.syntax.specifiers import SCRIPTS, Resolver
from mutaflow.model.program import Program
from mutaflow.model.text import Text
from mutaflow.syntax import outline_cache, tree
from mutaflow.syntax.linked import Linked, Texts
from mutaflow.syntax.outline import Outline, opaque
from mutaflow.system.run import Run

_PARSER = Path(__file__).parent.parent / "helpers/parse.cjs"


def read(data: bytes) -> Text:
    """As StrykerJS counts: a BOM is one column."""
    return Text(data.decode("utf-8", "replace"))


def program(
    run: Run,
    files: Sequence[str],
    *,
    packages: Mapping[str, str],
    external: Collection[str],
    babel_from: Callable[[], Path],
    isolated: bool = True,
) -> Program:
    """`packages` gives each workspace package's folder, and `external` names those from outside.

    `babel_from` is called only if a file has to be parsed. Unless test files are `isolated`, as under Mocha, the
    top-level hooks and effects of one apply to all.
    """

    def outline_all(sources: Sequence[tree.Source]) -> Iterator[Outline]:
        scripts = [source for source in sources if source.dialect]
        answers = iter(dump(scripts, babel_from()) if scripts else ())
        for text, dialect in sources:
            yield _outline(tree.parsed(text, next(answers))) if dialect else opaque(text)

    def parse(texts: Texts) -> Iterator[tree.Parsed]:
        answers = dump([tree.Source(text, dialect_of(path)) for path, text in texts], babel_from())
        return map(tree.parsed, (text for _, text in texts), answers)

    language = outline_cache.Language("javascript", read, outline_all)
    outlines = outline_cache.outlines(run, language, {path: dialect_of(path) for path in files})
    resolver = Resolver(outlines, run.tree.files, packages, frozenset(external))
    return Linked(
        outlines, lambda graph: link(graph, resolver, isolated), lambda path: read(run.tree.read(path)), parse, _outline
    )


def _outline(parsed: tree.Parsed) -> Outline:
    from mutaflow.languages.js.function_names import functions
    from mutaflow.languages.js.syntax.declarations import outline

    return outline(parsed)._replace(functions=list(functions(parsed.root)))


def dump(sources: Sequence[tree.Source], babel_from: Path) -> Iterator[tree.Dump]:
    return tree.dump(["node", _PARSER, babel_from], sources, babel_from, {"NODE_OPTIONS": None})


def dialect_of(path: str) -> str:
    """Empty for a file that only holds scripts, like a `.vue`."""
    extension = next((suffix for suffix in SCRIPTS if path.endswith(suffix)), "")
    return f".d{extension}" if path.endswith(f".d{extension}") and "ts" in extension else extension
