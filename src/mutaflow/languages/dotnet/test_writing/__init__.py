"""Tests in C#: xunit, NUnit and MSTest."""

import re
from collections.abc import Iterator

from mutaflow.improve.candidates import Candidate, Fault, Host, Import, Proposal, Reason, Screened
from mutaflow.improve.logging_names import is_logging
from mutaflow.languages.dotnet.syntax import vocabulary
from mutaflow.languages.dotnet.syntax.names import attributes, spelt
from mutaflow.languages.dotnet.test_writing import assertions, screen
from mutaflow.languages.dotnet.test_writing.hosts import frame, host, is_test
from mutaflow.languages.dotnet.test_writing.reading import chain
from mutaflow.model.mutants import Test
from mutaflow.model.text import Span
from mutaflow.syntax.tree import ABSENT, Parsed, Syntax

__all__ = ["frame", "host"]

NUMBERED = "_{}"
_LOG_METHODS = ("LogTrace", "LogDebug", "LogInformation", "LogWarning", "LogError", "LogCritical")
_RETRYING = ("Retry", "RetryFact", "RetryTheory")


def fragment(proposal: Proposal) -> str:
    return "\n".join([*proposal.imports, "class Fragment", "{", proposal.code, "}"])


def screened(fragment: Parsed, host: Host) -> Screened | Fault:
    if fragment.error:
        return Fault(Reason.DOES_NOT_COMPILE, fragment.error.partition(": ")[2])
    if not (method := _only_test(fragment)):
        return Fault(Reason.NOT_ONE_TEST, "send one method with a test attribute, and no directive or global using")
    if fault := screen.fault_of(fragment) or assertions.fault_of(method):
        return fault
    name = next(token for token in method.tokens if token.kind == "IdentifierToken")
    usings = [each for each in fragment.root.all("UsingDirective") if spelt(each) not in host.bindings]
    imports = tuple(Import(spelt(each), "", " ".join(fragment.text.cut(each.span).split())) for each in usings)
    return Screened(method.span, name.value, name.end, imports)


def likeness(test: Test, candidate: Candidate) -> int:
    return re.split("[.+]", re.split("[(<]", test.name)[0])[-2:] == [candidate.suite, candidate.name]


def logging_calls(file: Parsed) -> Iterator[tuple[str, Span]]:
    for statement in (each for each in file.root.walk() if each.kind == "ExpressionStatement"):
        calls = (each for each in statement.walk() if each.kind == "InvocationExpression")
        if call := next(calls, None):
            callee = chain(call.children[0])
            if callee[-1] in _LOG_METHODS:
                yield callee[-1], call.span
            elif is_logging(callee):
                yield ".".join(callee[-2:]), call.span


def _only_test(fragment: Parsed) -> Syntax:
    usings = fragment.root.all("UsingDirective")
    declared = [each for each in fragment.root.children if each not in usings]
    members = declared[0].children if len(declared) == 1 else []
    directed = any(each.kind.endswith("DirectiveTrivia") for each in fragment.trivia)
    if len(members) != 1 or directed or any(each.has("global") for each in usings) or not is_test(members[0]):
        return ABSENT
    return members[0] if {*vocabulary.AMBIENT_ATTRIBUTES, *_RETRYING}.isdisjoint(attributes(members[0])) else ABSENT
