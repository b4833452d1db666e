"""Tests in JavaScript and TypeScript: Vitest, Jest and Mocha."""

import re
from collections.abc import Iterator

from mutaflow.improve.candidates import Candidate, Fault, Host, Proposal, Reason, Screened
from mutaflow.improve.logging_names import is_logging
from mutaflow.languages.js.syntax import suites
from mutaflow.languages.js.syntax.facts import Fact
from mutaflow.languages.js.syntax.names import CALLS, dotted, literal
from mutaflow.languages.js.test_writing import assertions, imports, screen
from mutaflow.languages.js.test_writing.hosts import frame, host
from mutaflow.model.mutants import Test
from mutaflow.model.text import Span
from mutaflow.syntax.tree import ABSENT, Parsed, Syntax

__all__ = ["frame", "host"]

NUMBERED = " ({})"
_PLAIN = [f"{word}{table}" for word in ("it", "test", "specify") for table in ("", ".each", ".for")]
_PLACEHOLDER = re.compile(r"%[a-zA-Z#$%]|\$[\w.#]+")
"""What a table's row fills into a title."""


def fragment(proposal: Proposal) -> str:
    return "\n".join([*proposal.imports, proposal.code])


def screened(fragment: Parsed, host: Host) -> Screened | Fault:
    if fragment.error:
        return Fault(Reason.DOES_NOT_COMPILE, fragment.error.partition(": ")[2])
    if not (statement := _only_test(fragment)):
        wanted = "send one `it` or `test` with a literal title: no `only`, `skip`, `retry`, hook or top-level code"
        return Fault(Reason.NOT_ONE_TEST, wanted)
    origins = {**imports.origins(fragment.root), **host.bindings}
    if fault := screen.fault_of(fragment, statement, origins) or assertions.fault_of(statement, origins):
        return fault
    title = suites.call_of(statement)["arguments"]
    needed = {each.value for each in statement.walk() if each.kind.endswith("Identifier")} - host.bindings.keys()
    missing = tuple(each for each in imports.one_by_one(fragment) if each.name in needed)
    return Screened(statement.span, literal(title) or "", title.end - 1, missing)


def likeness(test: Test, candidate: Candidate) -> int:
    if test.file != candidate.file.path:
        return 0
    name, title = (" ".join(each.replace(" > ", " ").split()) for each in (test.name, candidate.name))
    pieces = _PLACEHOLDER.split(title)
    fits = name.endswith(title) or re.search(".*".join(map(re.escape, pieces)) + "$", name)
    return 1 + sum(map(len, pieces)) if fits else 0


def logging_calls(file: Parsed) -> Iterator[tuple[str, Span]]:
    for call in (each for each in file.root.walk() if each.kind in CALLS):
        callee = _last_names(call["callee"])
        if call.parent.kind == "ExpressionStatement" and is_logging(callee):
            yield ".".join(callee), call.span


def _last_names(callee: Syntax) -> list[str]:
    """`logger` and `info` of `this.logger.info` too."""
    owner = callee["object"]
    return [(owner["property"] or owner).value, callee["property"].value]


def _only_test(fragment: Parsed) -> Syntax:
    rest = [each for each in fragment.root.each("body") if not imports.is_import(each)]
    if len(rest) != 1 or suites.role_of(call := suites.call_of(rest[0])) is not Fact.TEST:
        return ABSENT
    callee = call["callee"]["callee"] or call["callee"]["tag"] or call["callee"]
    options = (each for argument in call.all("ObjectExpression") for each in argument.each("properties"))
    is_plain = dotted(callee) in _PLAIN and all(each["key"].value == "timeout" for each in options)
    return rest[0] if is_plain and (literal(call["arguments"]) or "").strip() else ABSENT
