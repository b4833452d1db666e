"""Writes one mutant into a source file, as a person would who wanted to try it."""

import posixpath
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from mutaflow.languages.js import syntax
from mutaflow.languages.js.build import installation_for
from mutaflow.languages.js.config import config_of
from mutaflow.languages.js.projects import SCRIPTS
from mutaflow.model.config import Target
from mutaflow.model.mutants import Mutant
from mutaflow.model.text import BOM, Text
from mutaflow.syntax.tree import Source, parsed
from mutaflow.system.run import Memo, Run, until_refresh

_MAY_BIND_LOOSER = ("LogicalOperator", "BooleanLiteral", "MethodExpression")
"""The mutators that can replace an expression with one of a lower precedence."""
_MAY_JOIN_TOKENS = ("UnaryOperator", "ArithmeticOperator", "ConditionalExpression", "BooleanLiteral")
"""The mutators whose replacement could join the token before it, as in `a+-b` or `return!a`."""
_STRING = re.compile(r"""(["'`])(?:\\.|(?!\1).)*\1""", re.DOTALL)
_BRACKETS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}")
_TYPESCRIPT = (".ts", ".mts", ".cts", ".tsx")
_UNTIDY = """\n;{ let  untidy = ( "" ) + '' ; {} }\n"""
"""A statement that does nothing, and that linters and formatters reject."""
_HEADER = re.compile(rf"{BOM}?(?:#!.*\n)?(?:\s*/\*(?s:.*?)\*/)?")
"""What has to stay first in a file: a BOM, a shebang, and a comment that may hold pragmas."""


@dataclass(frozen=True)
class Rewriter:
    """Makes the overlays with which the project's own commands try a mutant."""

    run: Run
    target: Target
    injected: Mapping[str, Text] = field(default_factory=dict)
    """The texts with injected mutants, which stand in for the user's files."""

    def overlay(
        self, mutant: Mutant | None, *, checks_types: bool = False, unchecked: Iterable[str] = ()
    ) -> dict[str, bytes]:
        """The files that differ from the user's, with this mutant or none.

        The `unchecked` files lose their type checks, as the mutated one does.
        """
        paths = [*self.injected, *(path for path in unchecked if path.endswith(_TYPESCRIPT))]
        texts = {path: self._text(path).value for path in paths}
        if mutant:
            text = self._text(mutant.file)
            leads = _needs_parentheses(mutant) and self._leads_a_statement(mutant, text)
            texts[mutant.file] = with_mutant(text, mutant, leads_a_statement=leads)
        return self._encoded(texts, checks_types=checks_types)

    def untidy_overlay(self, sources: Iterable[str]) -> dict[str, bytes]:
        """The sources with an edit that changes nothing in what they do, and fails any linter."""
        texts = {
            path: self._text(path).value + _UNTIDY
            for path in sources
            if path.endswith(SCRIPTS) and ".d." not in posixpath.basename(path)
        }
        return self.overlay(None) | self._encoded(texts, checks_types=False)

    def _text(self, path: str) -> Text:
        return self.injected.get(path) or syntax.read(self.run.tree.read(path))

    def _encoded(self, texts: Mapping[str, str], *, checks_types: bool) -> dict[str, bytes]:
        options = config_of(self.run, self.target).options
        keeps_checks = checks_types or options.get("disableTypeChecks") is False
        files = {}
        for path, text in texts.items():
            if path.endswith(_TYPESCRIPT) and not keeps_checks:
                text = without_type_checks(text)
            files[path] = text.encode("utf-8", "replace")
        return files

    def _leads_a_statement(self, mutant: Mutant, text: Text) -> bool:
        """Whether an expression statement starts where the mutant does."""

        def parse() -> frozenset[int]:
            dialect = syntax.dialect_of(mutant.file)
            if not dialect:
                return frozenset()
            babel_from = installation_for(self.run, self.target).babel_from
            [dump] = syntax.dump([Source(text, dialect)], babel_from)
            nodes = parsed(text, dump).root.walk()
            return frozenset(node.start for node in nodes if node.kind == "ExpressionStatement")

        starts = _statement_starts(self.run).get(text.value, parse)
        return text.offset(mutant.location.start) in starts


@until_refresh
def _statement_starts(run: Run) -> Memo[str, frozenset[int]]:
    """The offsets of a file's expression statements, by the file's text."""
    return Memo()


def with_mutant(text: Text, mutant: Mutant, *, leads_a_statement: bool = False) -> str:
    """The text with the mutant's replacement, which must mean there what it means in the tree."""
    replacement = mutant.replacement
    if _needs_parentheses(mutant):
        # A parenthesis at the start of a statement would call the line above.
        replacement = f"void 0, ({replacement})" if leads_a_statement else f"({replacement})"
    elif mutant.mutator in _MAY_JOIN_TOKENS:
        replacement = f" {replacement}"
    return text.replace(text.span(mutant.location), replacement).value


def without_type_checks(source: str) -> str:
    """Adds `@ts-nocheck` to a TypeScript file, as Stryker does.

    A loader that checks types would otherwise fail on many a mutant that no test notices.
    """
    match = _HEADER.match(source)
    header = match[0] if match else ""
    return f"{header}// @ts-nocheck\n{source.removeprefix(header)}"


def _needs_parentheses(mutant: Mutant) -> bool:
    """Whether the replacement has an operator outside all its brackets."""
    if mutant.mutator not in _MAY_BIND_LOOSER:
        return False
    code = _STRING.sub("", mutant.replacement)
    while _BRACKETS.search(code):
        code = _BRACKETS.sub("", code)
    return " " in code  # Babel prints a space beside each operator
