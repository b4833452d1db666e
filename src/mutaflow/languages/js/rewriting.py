"""Writes one mutant into a source file, as a person would who wanted to try it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from mutaflow.languages.js import syntax
from mutaflow.languages.js.build import installed_for
from mutaflow.languages.js.config import config_of
from mutaflow.languages.js.projects import SCRIPTS
from mutaflow.model.config import Target
from mutaflow.model.mutants import Mutant
from mutaflow.model.text import BOM, Text
from mutaflow.syntax.tree import Source, parsed
from mutaflow.system.run import Memo, Run, until_refresh

_MAY_BIND_LOOSER = ("LogicalOperator", "BooleanLiteral", "MethodExpression")
"""These mutators can replace an expression with one of a lower precedence."""
_STRING = re.compile(r"""(["'`])(?:\\.|(?!\1).)*\1""", re.DOTALL)
_BRACKETS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}")
_TYPESCRIPT = (".ts", ".mts", ".cts", ".tsx")
_UNTIDY = """\n;{ let  untidy = ( "" ) + '' ; {} }\n"""
_TOP = re.compile(rf"{BOM}?(?:#!.*\n)?(?:\s*/\*(?s:.*?)\*/)?")
"""What has to stay first in a file."""


@dataclass(frozen=True)
class Rewriter:
    run: Run
    target: Target
    carriers: Mapping[str, Text] = field(default_factory=dict)

    def overlay(self, mutant: Mutant | None, *, checks_types: bool = False) -> dict[str, bytes]:
        """The files that differ from the user's, with this mutant or none."""
        texts = {path: text.value for path, text in self.carriers.items()}
        if mutant:
            text = self.carriers.get(mutant.file) or syntax.read(self.run.tree.read(mutant.file))
            leads = _needs_parentheses(mutant) and text.offset(mutant.location.start) in self._starts(mutant.file, text)
            texts[mutant.file] = with_mutant(text, mutant, leads_a_statement=leads)
        return self._encoded(texts, checks_types)

    def untidy(self, sources: Iterable[str]) -> dict[str, bytes]:
        """The sources with an edit that changes nothing in what they do, and that linters and formatters reject."""
        scripts = [path for path in sources if path.endswith(SCRIPTS) and ".d." not in path.rpartition("/")[2]]
        texts = {path: self.carriers.get(path) or syntax.read(self.run.tree.read(path)) for path in scripts}
        return self.overlay(None) | self._encoded({path: text.value + _UNTIDY for path, text in texts.items()}, False)

    def _encoded(self, texts: Mapping[str, str], checks_types: bool) -> dict[str, bytes]:
        if not checks_types and config_of(self.run, self.target).options.get("disableTypeChecks") is not False:
            texts = {path: unchecked(text) if path.endswith(_TYPESCRIPT) else text for path, text in texts.items()}
        return {path: text.encode("utf-8", "replace") for path, text in texts.items()}

    def _starts(self, file: str, text: Text) -> frozenset[int]:
        """Where the file's expression statements start."""

        def parse() -> frozenset[int]:
            if not (dialect := syntax.dialect_of(file)):
                return frozenset()
            [answer] = syntax.dump([Source(text, dialect)], installed_for(self.run, self.target).babel_from)
            return frozenset(
                node.start for node in parsed(text, answer).root.walk() if node.kind == "ExpressionStatement"
            )

        return _statement_starts(self.run).get(text.value, parse)


@until_refresh
def _statement_starts(run: Run) -> Memo[str, frozenset[int]]:
    """By a file's text."""
    return Memo()


def with_mutant(text: Text, mutant: Mutant, *, leads_a_statement: bool = False) -> str:
    replacement = mutant.replacement
    if _needs_parentheses(mutant):
        # A parenthesis at the start of a statement would call the line above.
        replacement = f"void 0, ({replacement})" if leads_a_statement else f"({replacement})"
    elif mutant.mutator in ("UnaryOperator", "ArithmeticOperator", "ConditionalExpression", "BooleanLiteral"):
        replacement = f" {replacement}"  # it must not join the token before it, as in `a+-b` or `return!a`
    return text.replace(text.span(mutant.location), replacement).value


def unchecked(source: str) -> str:
    """A loader that checks types would fail on many a mutant that no test notices. Stryker does the same."""
    top = match[0] if (match := _TOP.match(source)) else ""
    return f"{top}// @ts-nocheck\n{source[len(top) :]}"


def _needs_parentheses(mutant: Mutant) -> bool:
    """Whether the replacement has an operator outside all its brackets. Babel prints a space beside each."""
    if mutant.mutator not in _MAY_BIND_LOOSER:
        return False
    code, found = _STRING.sub("", mutant.replacement), 1
    while found:
        code, found = _BRACKETS.subn("", code)
    return " " in code
