"""Tests in C#: xunit, NUnit and MSTest."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from mutaflow.improve import test_files, validation
from mutaflow.improve.exclusions import is_logging
from mutaflow.improve.protocol import (
    Candidate,
    CheckedTest,
    Fault,
    FileStructure,
    Import,
    InsertionPoint,
    ProposedTest,
    Reason,
    by_name,
)
from mutaflow.improve.validation import ComputedPath, Parts
from mutaflow.languages.dotnet.syntax import vocabulary
from mutaflow.languages.dotnet.syntax.names import (
    DOTTED,
    SIMPLE_NAMES,
    arguments,
    attributes,
    identifier,
    last_name,
    spelt,
    strings,
)
from mutaflow.model.mutants import Test
from mutaflow.model.text import Span, Text
from mutaflow.syntax.tree import ABSENT, Parsed, Syntax

NUMBERED = "_{}"
_LOG_METHODS = ("LogTrace", "LogDebug", "LogInformation", "LogWarning", "LogError", "LogCritical")
_RETRYING = ("Retry", "RetryFact", "RetryTheory")


def fragment(proposal: ProposedTest) -> str:
    return "\n".join([*proposal.imports, "class Fragment", "{", proposal.code, "}"])


def screened(fragment: Parsed, host: FileStructure) -> CheckedTest | Fault:
    if fragment.error:
        return Fault(Reason.DOES_NOT_COMPILE, fragment.error.partition(": ")[2])
    if not (method := _only_test(fragment)):
        return Fault(Reason.NOT_ONE_TEST, "send one method with a test attribute, and no directive or global using")
    if fault := _forbidden_use(fragment) or _missing_assertion(method):
        return fault
    name = next(token for token in method.tokens if token.kind == "IdentifierToken")
    usings = [each for each in fragment.root.all("UsingDirective") if spelt(each) not in host.bindings]
    imports = tuple(Import(spelt(each), "", " ".join(fragment.text.cut(each.span).split())) for each in usings)
    return CheckedTest(method.span, name.value, name.end, imports)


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


# Chains of names, off C# syntax.


def chain(node: Syntax) -> list[str]:
    """The names of `a.b.c`. One that is no plain name is empty."""
    names = []
    while node.kind in DOTTED:
        names.append(last_name(node))
        node = node.children[0]
    names.append(last_name(node.children[0] if node.kind == "MemberBindingExpression" else node))
    return names[::-1]


# Where tests go in a C# file, and what a new file looks like.


_NAMESPACES = ("NamespaceDeclaration", "FileScopedNamespaceDeclaration")
_CLASS_MARKS = ("TestClass", "TestFixture")
_UNIT = "    "


def is_test(member: Syntax) -> bool:
    marks = attributes(member)
    return member.kind == "MethodDeclaration" and any(mark.endswith(vocabulary.TEST_ATTRIBUTES) for mark in marks)


def host(file: Parsed, model: Text) -> FileStructure:
    text, unit, nodes = file.text, test_files.unit_of(model, _UNIT), list(file.root.walk())
    suites: dict[str, InsertionPoint] = {}
    for each in _classes(file):
        brace = next(token for token in each.tokens if token.value == "}")
        members = [child for child in each.children if child.kind.endswith("Declaration")]
        suites.setdefault(
            identifier(each), test_files.end_of_block(text, brace, members[-1] if members else None, unit)
        )
    usings = [each for each in nodes if each.kind == "UsingDirective"]
    others = (each for each in file.root.children if each.kind not in ("UsingDirective", "ExternAliasDirective"))
    return FileStructure(
        suites,
        test_files.for_imports(text, usings[-1] if usings else None, next(others, None)),
        frozenset(identifier(each) for each in nodes if each.kind in ("MethodDeclaration", "ClassDeclaration")),
        {spelt(each): "" for each in usings},
        unit,
    )


def frame(neighbour: Parsed, path: str) -> str:
    text, root, unit = neighbour.text, neighbour.root, test_files.unit_of(neighbour.text, _UNIT)
    usings = [text.cut(each.span) for each in root.walk() if each.kind == "UsingDirective" and not each.has("global")]
    marks = [f"[{mark}]" for each in _classes(neighbour)[:1] for mark in attributes(each) if mark in _CLASS_MARKS]
    lines = [*marks, f"public class {PurePosixPath(path).stem.replace('.', '')}", "{", "}"]
    if namespace := root.first(*_NAMESPACES):
        named = f"namespace {spelt(namespace.children[0])}"
        in_braces = namespace.kind == "NamespaceDeclaration"
        lines = [named, "{", *(unit + line for line in lines), "}"] if in_braces else [f"{named};", "", *lines]
    return "\n".join([*usings, *[""] * bool(usings), *lines, ""])


def _classes(file: Parsed) -> list[Syntax]:
    """Those that a test can run in: first the ones that have tests."""
    found = [each for each in file.root.walk() if each.kind == "ClassDeclaration" and each.has("}")]
    usable = [each for each in found if not each.has("abstract", "private") and not each.first("TypeParameterList")]
    return sorted(usable, key=lambda each: not any(map(is_test, each.children)))


# Whether a C# test asserts anything that the code under test could make false.


_OF_A_HELPER = ("Assert", "Verify", "Expect")
_OF_A_SUBJECT = ("Should", "Verify", "Received", "DidNotReceive", "MustHaveHappened", "MustNotHaveHappened")
_NO_CHECK = ("Pass", "Ignore", "Inconclusive", "Skip", "Warn", "Multiple", "EnterMultipleScope")
_CONSTRAINTS = ("Is", "Has", "Does")


def _missing_assertion(method: Syntax) -> Fault | None:
    nodes = list(method.walk())
    expects_result = any(each.kind == "NameEquals" and spelt(each) == "ExpectedResult=" for each in nodes)
    if expects_result or "ExpectedException" in attributes(method):
        return None
    if any(_asserts(each) for each in nodes if each.kind == "InvocationExpression"):
        return None
    return Fault(Reason.ASSERTS_NOTHING, "it has no assertion whose outcome depends on the code")


def _asserts(call: Syntax) -> bool:
    callee, given = call.children[0], arguments(call)
    *owners, name = chain(callee)
    if owners and owners[-1].endswith("Assert"):
        if name == "Fail":
            return True
        return name not in _NO_CHECK and not all(map(_is_constant, given)) and not _compares_with_itself(given)
    if owners and name.startswith(_OF_A_SUBJECT):
        return not _is_constant(callee.children[0])
    return name.startswith(_OF_A_HELPER) and not all(map(_is_constant, given))


def _compares_with_itself(given: list[Syntax]) -> bool:
    return len(given) == 2 and spelt(given[1]) in (spelt(given[0]), f"Is.EqualTo({spelt(given[0])})")


def _is_constant(node: Syntax) -> bool:
    """Literals, and NUnit's constraints on them."""
    names = (each for each in node.walk() if each.kind in SIMPLE_NAMES)
    heads = (each for each in names if each.parent.kind != "SimpleMemberAccessExpression" or _is_first(each))
    return all(identifier(each) in _CONSTRAINTS for each in heads)


def _is_first(node: Syntax) -> bool:
    return node.parent.children[0] is node


# What a C# test must not do, as far as its syntax tree shows it.


_TYPES = {
    **by_name(Reason.STARTS_PROCESS, "Process ProcessStartInfo DllImport LibraryImport NativeLibrary"),
    **by_name(
        Reason.OPENS_SOCKET, "Socket TcpClient TcpListener UdpClient HttpClient HttpListener WebClient WebRequest"
    ),
    **by_name(Reason.OPENS_SOCKET, "HttpWebRequest ClientWebSocket SmtpClient Dns Ping SocketsHttpHandler"),
    **by_name(Reason.OPENS_SOCKET, "NamedPipeClientStream NamedPipeServerStream QuicConnection QuicListener"),
    **by_name(Reason.READS_SOURCE, "Assembly AssemblyLoadContext StackTrace StackFrame CallerFilePath PEReader"),
    **by_name(Reason.WRITES_OUTSIDE, "ZipFile MemoryMappedFile RandomAccess Registry"),
}
_MEMBERS = {
    **by_name(Reason.READS_SOURCE, "Assembly GetAssemblies GetMethodBody GetILAsByteArray"),
    **by_name(Reason.READS_SWITCH, "GetEnvironmentVariables ExpandEnvironmentVariables"),
}
_CALLS = {
    ("Environment", "Exit"): Reason.STARTS_PROCESS,
    ("Environment", "FailFast"): Reason.STARTS_PROCESS,
    ("Type", "GetType"): Reason.READS_SOURCE,
}
_STATIC_IO = ("File", "Directory")
_WRITERS = ("FileStream", "StreamWriter", "FileInfo", "DirectoryInfo")
_READING = ("Read", "OpenRead", "OpenText", "Exists", "Get", "Enumerate")
_TWO_PATHS = ("Move", "Replace", "CreateSymbolicLink")
_MAKING_TEMP = ("GetTempPath", "GetTempFileName", "CreateTempSubdirectory")
_STREAMS = ("MemoryStream", "FileStream")
_Variables = dict[str, list[Syntax]]


def _forbidden_use(fragment: Parsed) -> Fault | None:
    for token in fragment.tokens:
        if validation.names_the_switch(token.value):
            return Fault(Reason.READS_SWITCH, token.value)
    nodes = list(fragment.root.walk())
    variables = _variables(nodes)
    faults = (Fault(why, fragment.text.cut(node.span)) for node in nodes for why in _against(node, variables) if why)
    return next(faults, None)


def _against(node: Syntax, variables: _Variables) -> Iterator[Reason | None]:
    if node.kind in SIMPLE_NAMES:
        yield (_TYPES if _may_be_a_type(node) else _MEMBERS).get(identifier(node).removesuffix("Attribute"))
    elif _is_unseeded(node):
        yield Reason.FLAKES
    elif node.kind == "UsingDirective" and (node.has("static") or node.first("NameEquals")):
        yield Reason.WRITES_OUTSIDE if last_name(node.children[-1]) in (*_STATIC_IO, *_WRITERS) else None
    elif node.kind == "InvocationExpression":
        yield from _against_call(node, [_parts(each, variables) for each in arguments(node)])
    elif node.kind.endswith("ObjectCreationExpression") and (given := arguments(node)):
        path = _parts(given[0], variables)
        yield validation.against_writing(path) if _made(node) in _WRITERS else None
        yield validation.against_reading(path) if _made(node) == "StreamReader" else None


def _against_call(call: Syntax, given: list[Parts]) -> Iterator[Reason | None]:
    *_, owner, name = "", *chain(call.children[0])
    yield _CALLS.get((owner, name))
    if name == "GetEnvironmentVariable" and (not given or ComputedPath.UNKNOWN in given[0]):
        yield Reason.READS_SWITCH
    if owner not in _STATIC_IO or name in _MAKING_TEMP or not given:
        return
    yield (validation.against_reading if name.startswith((*_READING, "Copy")) else validation.against_writing)(given[0])
    if name in (*_TWO_PATHS, "Copy"):
        yield from map(validation.against_writing, given[1:2])


def _is_unseeded(node: Syntax) -> bool:
    if node.kind.endswith("ObjectCreationExpression"):
        return _made(node) == "Random" and not arguments(node)
    return node.kind in DOTTED and chain(node)[-2:] == ["Random", "Shared"]


def _may_be_a_type(name: Syntax) -> bool:
    """`order.Process()`, `Process(order)` and `Process = 1` name something of the user's."""
    parent = name.parent
    if parent.kind in DOTTED and parent.children[0] is not name:
        return chain(parent)[0] in ("System", "global", "Microsoft")
    is_first = parent.children[0] is name
    own = ("InvocationExpression", "SimpleAssignmentExpression", "NameColon", "NameEquals", "MemberBindingExpression")
    return not (is_first and parent.kind in own)


def _made(creation: Syntax) -> str:
    if creation.kind == "ImplicitObjectCreationExpression":
        declared = next((each for each in creation.ancestors() if each.kind == "VariableDeclaration"), creation)
        return last_name(declared.children[0])
    return last_name(creation.children[0])


def _variables(nodes: list[Syntax]) -> _Variables:
    found: _Variables = {}
    for node in nodes:
        if node.kind == "VariableDeclarator" and (value := node.first("EqualsValueClause")):
            found.setdefault(identifier(node), []).append(value.children[0])
        elif node.kind.endswith("AssignmentExpression"):
            found.setdefault(identifier(node.children[0]), []).append(node.children[-1])
    return found


def _parts(node: Syntax, variables: _Variables) -> Parts:
    """A stream counts as the temp folder: it is judged where it is opened."""
    if node.kind in ("StringLiteralExpression", "InterpolatedStringText"):
        return strings(node)
    if node.kind in ("AddExpression", "InterpolatedStringExpression", "ParenthesizedExpression"):
        return [part for child in node.children for part in _parts(child, variables)]
    if node.kind == "Interpolation" or (node.kind in DOTTED and last_name(node) == "FullName"):
        return _parts(node.children[0], variables)
    if node.kind == "IdentifierName" and len(values := variables.get(identifier(node), [])) == 1:
        return _parts(values[0], {**variables, identifier(node): []})
    if node.kind.endswith("ObjectCreationExpression") and _made(node) in _STREAMS:
        return [ComputedPath.TEMP]
    if node.kind == "InvocationExpression":
        *_, owner, name = "", *chain(node.children[0])
        if name in _MAKING_TEMP or (owner == "File" and name.startswith(("Open", "Create"))):
            return [ComputedPath.TEMP]
        if (owner, name) in (("Path", "Combine"), ("Path", "Join"), ("Directory", "CreateDirectory")):
            return validation.joined(_parts(each, variables) for each in arguments(node))
    return [ComputedPath.UNKNOWN]
