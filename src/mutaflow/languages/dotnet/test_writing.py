"""Tests that a model writes in C#: where they go, and what they must and must not do.

This module is the `TestWriting` of `improve/protocol.py`. It reads Roslyn's syntax trees, and runs
nothing. To teach it a test framework or an assertion library, add a row to `LIBRARIES`.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from mutaflow.improve import test_files, validation
from mutaflow.improve.protocol import (
    Candidate,
    CheckedTest,
    Fault,
    FileStructure,
    Import,
    InsertionPoint,
    ProposedTest,
    Reason,
)
from mutaflow.improve.validation import ComputedPath, PathPieces, forbidden
from mutaflow.languages.dotnet.roles import LOG_METHODS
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
from mutaflow.languages.logging_calls import is_logging
from mutaflow.model.mutants import Test
from mutaflow.model.text import Span, Text
from mutaflow.syntax.tree import ABSENT, Parsed, Syntax


class CSharpLibrary(NamedTuple):
    """The words that a test framework or an assertion library gives a meaning."""

    test_attributes: tuple[str, ...] = ()
    """How the attributes that make a method a test end, so that `SkippableFact` counts."""
    class_attributes: tuple[str, ...] = ()
    """The attributes of a test class. A new file copies them from its neighbour."""
    refused_attributes: tuple[str, ...] = ()
    """The attributes of hooks and retries, which a new test may not have."""
    asserting_attributes: tuple[str, ...] = ()
    """The attributes that assert by themselves."""
    asserting_arguments: tuple[str, ...] = ()
    """The named arguments of an attribute that assert by themselves."""
    not_assertions: tuple[str, ...] = ()
    """The methods of `Assert` that check nothing."""
    fluent_assertions: tuple[str, ...] = ()
    """How the methods start that check the value on which they are called."""
    constraint_classes: tuple[str, ...] = ()
    equality_constraints: tuple[str, ...] = ()


LIBRARIES = {
    "xunit": CSharpLibrary(
        test_attributes=("Fact", "Theory"),
        refused_attributes=("RetryFact", "RetryTheory"),
        not_assertions=("Skip", "Multiple"),
    ),
    "NUnit": CSharpLibrary(
        test_attributes=("Test", "TestCase", "TestCaseSource"),
        class_attributes=("TestFixture",),
        refused_attributes=("SetUpFixture", "Retry"),
        asserting_arguments=("ExpectedResult",),
        not_assertions=("Pass", "Ignore", "Inconclusive", "Warn", "Multiple", "EnterMultipleScope"),
        constraint_classes=("Is", "Has", "Does"),
        equality_constraints=("Is.EqualTo",),
    ),
    "MSTest": CSharpLibrary(
        test_attributes=("TestMethod",),
        class_attributes=("TestClass",),
        refused_attributes=(
            *("AssemblyInitialize", "AssemblyCleanup"),
            *("GlobalTestInitialize", "GlobalTestCleanup", "Retry"),
        ),
        asserting_attributes=("ExpectedException",),
        not_assertions=("Inconclusive",),
    ),
    "TUnit": CSharpLibrary(
        test_attributes=("Test",),
        refused_attributes=("Before", "After", "BeforeEvery", "AfterEvery", "Retry"),
    ),
    "Reqnroll and SpecFlow": CSharpLibrary(refused_attributes=("Binding",)),
    "FluentAssertions and Shouldly": CSharpLibrary(fluent_assertions=("Should",)),
    "Moq": CSharpLibrary(fluent_assertions=("Verify",)),
    "NSubstitute": CSharpLibrary(fluent_assertions=("Received", "DidNotReceive")),
    "FakeItEasy": CSharpLibrary(fluent_assertions=("MustHaveHappened", "MustNotHaveHappened")),
}
_WORDS = CSharpLibrary._make(sum(column, ()) for column in zip(*LIBRARIES.values(), strict=True))
"""All the rows together. A project may mix libraries, so a word counts wherever it appears."""

NAME_SUFFIX = "_{}"
_DEFAULT_INDENT = "    "
_COMPILER_HOOKS = ("ModuleInitializer", "InterceptsLocation")
_ASSERTION_HELPERS = ("Assert", "Verify", "Expect")
"""How the names of the user's own assertion methods start."""


def fragment_of(proposal: ProposedTest) -> str:
    return "\n".join([*proposal.imports, "class Fragment", "{", proposal.code, "}"])


def check_test(fragment: Parsed, structure: FileStructure) -> CheckedTest | Fault:
    if fragment.error:
        return validation.syntax_error_in(fragment)
    if not (method := _only_test(fragment)):
        wanted = "send one method with a test attribute, and no directive or global using"
        return Fault(Reason.NOT_ONE_TEST, wanted)
    if fault := _forbidden_use(fragment):
        return fault
    if not _has_assertion(method):
        return validation.NO_ASSERTION

    name = next(token for token in method.tokens if token.kind == "IdentifierToken")
    imports = tuple(
        Import(spelt(using), "", " ".join(fragment.text.cut(using.span).split()))
        for using in fragment.root.all("UsingDirective")
        if spelt(using) not in structure.bindings
    )
    return CheckedTest(method.span, name.value, name.end, imports)


def structure_of(file: Parsed, example: Text) -> FileStructure:
    step = test_files.indent_step_of(example, _DEFAULT_INDENT)
    suites: dict[str, InsertionPoint] = {}
    for suite in _usable_classes(file):
        brace = next(token for token in suite.tokens if token.value == "}")
        members = [child for child in suite.children if child.kind.endswith("Declaration")]
        end = test_files.end_of_block(file.text, brace, members[-1] if members else None, step)
        suites.setdefault(identifier(suite), end)

    usings = _all(file.root, "UsingDirective")
    directives = ("UsingDirective", "ExternAliasDirective")
    following = next((node for node in file.root.children if node.kind not in directives), None)
    return FileStructure(
        suites=suites,
        imports=test_files.end_of_imports(file.text, usings[-1] if usings else None, following),
        names=frozenset(map(identifier, _all(file.root, "MethodDeclaration", "ClassDeclaration"))),
        bindings={spelt(using): "" for using in usings},
        indent_step=step,
    )


def empty_file(neighbour: Parsed, path: str) -> str:
    """An empty class, with its neighbour's usings, form of namespace and class attribute."""
    classes = _usable_classes(neighbour)
    marks = attributes(classes[0]) if classes else []
    lines = [f"[{mark}]" for mark in marks if mark in _WORDS.class_attributes]
    lines += [f"public class {PurePosixPath(path).stem.replace('.', '')}", "{", "}"]

    if namespace := neighbour.root.first("NamespaceDeclaration", "FileScopedNamespaceDeclaration"):
        heading = f"namespace {spelt(namespace.children[0])}"
        if namespace.kind == "NamespaceDeclaration":
            step = test_files.indent_step_of(neighbour.text, _DEFAULT_INDENT)
            lines = [heading, "{", *(step + line for line in lines), "}"]
        else:
            lines = [f"{heading};", "", *lines]

    usings = [using for using in _all(neighbour.root, "UsingDirective") if not using.has("global")]
    if usings:
        lines = [*(neighbour.text.cut(using.span) for using in usings), "", *lines]
    return "\n".join(lines) + "\n"


def match_score(test: Test, candidate: Candidate) -> int:
    """1 if the test's name ends in the candidate's class and method, less any arguments."""
    qualified_name = re.split("[(<]", test.name)[0]
    return int(re.split("[.+]", qualified_name)[-2:] == [candidate.suite, candidate.name])


def logging_calls(file: Parsed) -> Iterator[tuple[str, Span]]:
    for statement in _all(file.root, "ExpressionStatement"):
        if calls := _all(statement, "InvocationExpression"):
            outermost = calls[0]
            callee = _dotted_name(outermost.children[0])
            if callee[-1] in LOG_METHODS:
                yield callee[-1], outermost.span
            elif is_logging(callee):
                yield ".".join(callee[-2:]), outermost.span


# Reading tests


def _all(root: Syntax, *kinds: str) -> list[Syntax]:
    """The nodes of these kinds at any depth, in the order of the text."""
    return [node for node in root.walk() if node.kind in kinds]


def _dotted_name(node: Syntax) -> list[str]:
    """The parts of `a.b.c`. A part that is no plain name is empty."""
    names = []
    while node.kind in DOTTED:
        names.append(last_name(node))
        node = node.children[0]
    names.append(last_name(node.children[0] if node.kind == "MemberBindingExpression" else node))
    return names[::-1]


def _owner_and_method(call: Syntax) -> tuple[str, str]:
    """`File` and `Delete` for `System.IO.File.Delete(path)`. The owner may be empty."""
    *_, owner, method = "", *_dotted_name(call.children[0])
    return owner, method


def _is_test(member: Syntax) -> bool:
    is_marked = any(name.endswith(_WORDS.test_attributes) for name in attributes(member))
    return member.kind == "MethodDeclaration" and is_marked


def _usable_classes(file: Parsed) -> list[Syntax]:
    """The classes in which a test can run. Those that have tests come first."""
    classes = [node for node in _all(file.root, "ClassDeclaration") if node.has("}")]
    concrete = [node for node in classes if not node.has("abstract", "private")]
    usable = [node for node in concrete if not node.first("TypeParameterList")]
    return sorted(usable, key=lambda node: not any(map(_is_test, node.children)))


def _only_test(fragment: Parsed) -> Syntax:
    """The fragment's test method. It is ABSENT if anything comes with it that affects others."""
    usings = fragment.root.all("UsingDirective")
    declarations = [node for node in fragment.root.children if node not in usings]
    if len(declarations) != 1 or len(declarations[0].children) != 1:
        return ABSENT
    has_a_directive = any(trivia.kind.endswith("DirectiveTrivia") for trivia in fragment.trivia)
    if has_a_directive or any(using.has("global") for using in usings):
        return ABSENT
    [member] = declarations[0].children
    refused = {*_WORDS.refused_attributes, *_COMPILER_HOOKS}
    return member if _is_test(member) and refused.isdisjoint(attributes(member)) else ABSENT


# A test must assert something that the code under test could make false.


def _has_assertion(method: Syntax) -> bool:
    named_arguments = [spelt(name).removesuffix("=") for name in _all(method, "NameEquals")]
    return (
        any(name in _WORDS.asserting_arguments for name in named_arguments)
        or any(name in _WORDS.asserting_attributes for name in attributes(method))
        or any(map(_is_assertion, _all(method, "InvocationExpression")))
    )


def _is_assertion(call: Syntax) -> bool:
    callee, given = call.children[0], arguments(call)
    *owners, name = _dotted_name(callee)
    checks_a_variable = not all(map(_is_constant, given))
    if owners and owners[-1].endswith("Assert"):
        if name == "Fail":
            return True
        return name not in _WORDS.not_assertions and checks_a_variable and not _is_tautology(given)
    if owners and name.startswith(_WORDS.fluent_assertions):
        return not _is_constant(callee.children[0])
    return name.startswith(_ASSERTION_HELPERS) and checks_a_variable


def _is_tautology(given: Sequence[Syntax]) -> bool:
    """Whether an assertion's arguments compare a value with itself."""
    if len(given) != 2:
        return False
    first, second = map(spelt, given)
    return second in (first, *(f"{equal}({first})" for equal in _WORDS.equality_constraints))


def _is_constant(expression: Syntax) -> bool:
    """Whether an expression has only literals, and constraints on them."""
    for name in _all(expression, *SIMPLE_NAMES):
        is_a_member = name.parent.kind == "SimpleMemberAccessExpression" and not _is_first(name)
        if not is_a_member and identifier(name) not in _WORDS.constraint_classes:
            return False
    return True


def _is_first(node: Syntax) -> bool:
    return node.parent.children[0] is node


# A test must keep to the code under test and the temp folder, as far as its syntax shows.

_FORBIDDEN_TYPES = {
    **forbidden(Reason.STARTS_PROCESS, "Process ProcessStartInfo"),
    **forbidden(Reason.STARTS_PROCESS, "DllImport LibraryImport NativeLibrary"),
    **forbidden(
        Reason.OPENS_SOCKET,
        "Socket TcpClient TcpListener UdpClient HttpClient HttpListener WebClient WebRequest",
        "HttpWebRequest ClientWebSocket SmtpClient Dns Ping SocketsHttpHandler",
        "NamedPipeClientStream NamedPipeServerStream QuicConnection QuicListener",
    ),
    **forbidden(
        Reason.READS_SOURCE,
        "Assembly AssemblyLoadContext StackTrace StackFrame CallerFilePath PEReader",
    ),
    **forbidden(Reason.WRITES_OUTSIDE, "ZipFile MemoryMappedFile RandomAccess Registry"),
}
_FORBIDDEN_MEMBERS = {
    **forbidden(Reason.READS_SOURCE, "Assembly GetAssemblies GetMethodBody GetILAsByteArray"),
    **forbidden(Reason.READS_SWITCH, "GetEnvironmentVariables ExpandEnvironmentVariables"),
}
_FORBIDDEN_CALLS = {
    **forbidden(Reason.STARTS_PROCESS, "Environment.Exit Environment.FailFast"),
    **forbidden(Reason.READS_SOURCE, "Type.GetType"),
}
_FILE_CLASSES = ("File", "Directory")
_WRITER_TYPES = ("FileStream", "StreamWriter", "FileInfo", "DirectoryInfo")
_READS_FIRST_PATH = ("Read", "OpenRead", "OpenText", "Exists", "Get", "Enumerate", "Copy")
_WRITES_SECOND_PATH = ("Move", "Replace", "CreateSymbolicLink", "Copy")
_MAKES_TEMP = ("GetTempPath", "GetTempFileName", "CreateTempSubdirectory")
_JOINS_PATHS = (("Path", "Combine"), ("Path", "Join"), ("Directory", "CreateDirectory"))
_NAMES_NO_TYPE_FIRST = (
    *("InvocationExpression", "SimpleAssignmentExpression", "MemberBindingExpression"),
    *("NameColon", "NameEquals"),
)
_Variables = Mapping[str, Sequence[Syntax]]
"""The values that are assigned to each variable."""


def _forbidden_use(fragment: Parsed) -> Fault | None:
    for token in fragment.tokens:
        if validation.names_the_switch(token.value):
            return Fault(Reason.READS_SWITCH, token.value)
    variables = _variables_in(fragment.root)
    for node in fragment.root.walk():
        if reason := _against(node, variables):
            return Fault(reason, fragment.text.cut(node.span))
    return None


def _against(node: Syntax, variables: _Variables) -> Reason | None:
    """The reason why a test may not have this node, if there is one."""
    if node.kind in SIMPLE_NAMES:
        table = _FORBIDDEN_TYPES if _may_be_a_type(node) else _FORBIDDEN_MEMBERS
        return table.get(identifier(node).removesuffix("Attribute"))
    if node.kind in DOTTED and _dotted_name(node)[-2:] == ["Random", "Shared"]:
        return Reason.FLAKES
    if node.kind == "UsingDirective" and (node.has("static") or node.first("NameEquals")):
        hides_file_use = last_name(node.children[-1]) in (*_FILE_CLASSES, *_WRITER_TYPES)
        return Reason.WRITES_OUTSIDE if hides_file_use else None
    if node.kind == "InvocationExpression":
        return _against_call(node, variables)
    if node.kind.endswith("ObjectCreationExpression"):
        return _against_creation(node, variables)
    return None


def _against_call(call: Syntax, variables: _Variables) -> Reason | None:
    owner, method = _owner_and_method(call)
    if reason := _FORBIDDEN_CALLS.get(f"{owner}.{method}"):
        return reason
    given = [_pieces_of(argument, variables) for argument in arguments(call)]
    if method == "GetEnvironmentVariable" and (not given or ComputedPath.UNKNOWN in given[0]):
        return Reason.READS_SWITCH
    if owner not in _FILE_CLASSES or method in _MAKES_TEMP or not given:
        return None
    return validation.against_file_call(
        given,
        reads_first=method.startswith(_READS_FIRST_PATH),
        writes_second=method in _WRITES_SECOND_PATH,
    )


def _against_creation(creation: Syntax, variables: _Variables) -> Reason | None:
    created, given = _created_type(creation), arguments(creation)
    if not given:
        return Reason.FLAKES if created == "Random" else None
    if created in _WRITER_TYPES:
        return validation.against_writing(_pieces_of(given[0], variables))
    if created == "StreamReader":
        return validation.against_reading(_pieces_of(given[0], variables))
    return None


def _may_be_a_type(name: Syntax) -> bool:
    """False for `order.Process()`, `Process(order)` and `Process = 1`, which are the user's own."""
    if _is_first(name):
        return name.parent.kind not in _NAMES_NO_TYPE_FIRST
    if name.parent.kind in DOTTED:
        return _dotted_name(name.parent)[0] in ("System", "global", "Microsoft")
    return True


def _created_type(creation: Syntax) -> str:
    """The type that a `new` makes. For a bare `new()`, that is its variable's type."""
    if creation.kind == "ImplicitObjectCreationExpression":
        for ancestor in creation.ancestors():
            if ancestor.kind == "VariableDeclaration":
                return last_name(ancestor.children[0])
    return last_name(creation.children[0])


def _variables_in(root: Syntax) -> _Variables:
    variables: dict[str, list[Syntax]] = defaultdict(list)
    for node in root.walk():
        if node.kind == "VariableDeclarator" and (value := node.first("EqualsValueClause")):
            variables[identifier(node)].append(value.children[0])
        elif node.kind.endswith("AssignmentExpression"):
            variables[identifier(node.children[0])].append(node.children[-1])
    return variables


def _pieces_of(path: Syntax, variables: _Variables) -> PathPieces:
    """What the text says of a path. A stream counts as safe: it is judged where it is opened."""
    if path.kind in ("StringLiteralExpression", "InterpolatedStringText"):
        return strings(path)
    if path.kind in ("AddExpression", "InterpolatedStringExpression", "ParenthesizedExpression"):
        return [piece for child in path.children for piece in _pieces_of(child, variables)]
    if path.kind == "Interpolation" or (path.kind in DOTTED and last_name(path) == "FullName"):
        return _pieces_of(path.children[0], variables)
    if path.kind == "IdentifierName" and len(values := variables.get(identifier(path), [])) == 1:
        return _pieces_of(values[0], {**variables, identifier(path): []})
    if path.kind.endswith("ObjectCreationExpression"):
        if _created_type(path) in ("MemoryStream", "FileStream"):
            return [ComputedPath.TEMP]
    elif path.kind == "InvocationExpression":
        owner, method = _owner_and_method(path)
        if method in _MAKES_TEMP or (owner == "File" and method.startswith(("Open", "Create"))):
            return [ComputedPath.TEMP]
        if (owner, method) in _JOINS_PATHS:
            return validation.joined(_pieces_of(part, variables) for part in arguments(path))
    return [ComputedPath.UNKNOWN]
