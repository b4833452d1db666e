"""Tests that a model writes in JavaScript or TypeScript: where they go, and what they must do.

This module is the `TestWriting` of `improve/protocol.py`. It reads Babel's syntax trees, and runs
nothing. To teach it a test framework or an assertion library, add a row to `LIBRARIES`.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from mutaflow.improve import test_files, validation
from mutaflow.improve.protocol import (
    Candidate,
    CheckedTest,
    Fault,
    FileStructure,
    Import,
    ProposedTest,
    Reason,
)
from mutaflow.improve.validation import ComputedPath, PathPieces, forbidden
from mutaflow.languages.js.syntax import suites
from mutaflow.languages.js.syntax.names import (
    CALLS,
    MEMBERS,
    bare,
    bound,
    dotted,
    first_argument,
    key_of,
    literal,
    spelt,
)
from mutaflow.languages.logging_calls import is_logging
from mutaflow.model.mutants import Test
from mutaflow.model.text import Span, Text
from mutaflow.syntax.tree import ABSENT, Parsed, Syntax


class JsLibrary(NamedTuple):
    """The words that a test framework or an assertion library gives a meaning."""

    tests: tuple[str, ...] = ()
    """The functions that declare a test. `syntax/suites.py` must know them too."""
    tables: tuple[str, ...] = ()
    """The members of those that run a test for each row of a table."""
    module_mocks: tuple[str, ...] = ()
    """The calls that act on the whole file, wherever they stand. A new test may not have them."""
    loaders: tuple[str, ...] = ()
    """The calls that load a module, as `require` does."""
    expectations: tuple[str, ...] = ()
    """The calls that take a value, and check it once a matcher follows."""
    property_chains: tuple[str, ...] = ()
    """The words after an expectation that lead to matchers which need no call."""
    fluent_assertions: tuple[str, ...] = ()
    """The properties that start a check of the value on which they are read."""
    not_assertions: tuple[str, ...] = ()
    """The names that start like an assertion, and check no value by themselves."""
    assertion_modules: tuple[str, ...] = ()
    """The modules all of whose functions assert."""


LIBRARIES = {
    "Vitest": JsLibrary(
        tests=("it", "test"),
        tables=("each", "for"),
        module_mocks=("vi.mock", "vi.unmock", "vi.hoisted"),
        loaders=("vi.importActual",),
        expectations=("expect", "expect.soft", "expect.poll"),
        not_assertions=("expect", "expectTypeOf", "assertType"),
    ),
    "Jest": JsLibrary(
        tests=("it", "test"),
        tables=("each",),
        module_mocks=("jest.mock", "jest.unmock"),
        loaders=("jest.requireActual",),
        expectations=("expect",),
        not_assertions=("expect",),
    ),
    "Mocha": JsLibrary(tests=("it", "test", "specify")),
    "Chai": JsLibrary(
        expectations=("expect", "chai.expect"),
        property_chains=("to",),
        fluent_assertions=("should",),
    ),
    "Node": JsLibrary(
        loaders=("require", "module.require"),
        assertion_modules=("assert", "assert/strict"),
    ),
}
_WORDS = JsLibrary._make(sum(column, ()) for column in zip(*LIBRARIES.values(), strict=True))
"""All the rows together. A project may mix libraries, so a word counts wherever it appears."""

NAME_SUFFIX = " ({})"
_DEFAULT_INDENT = "  "
_PLACEHOLDER = re.compile(r"%[a-zA-Z#$%]|\$[\w.#]+")
"""The part of a title that a table's row fills in."""
_Origins = Mapping[str, str]
"""Where each imported name comes from, as `module#name`. A whole module is `module#`."""


def fragment_of(proposal: ProposedTest) -> str:
    return "\n".join([*proposal.imports, proposal.code])


def check_test(fragment: Parsed, structure: FileStructure) -> CheckedTest | Fault:
    if fragment.error:
        return validation.syntax_error_in(fragment)
    if not (test := _only_test(fragment)):
        wanted = "send one `it` or `test` with a literal title"
        unwanted = "no `only`, `skip`, `retry`, hook or top-level code"
        return Fault(Reason.NOT_ONE_TEST, f"{wanted}: {unwanted}")
    origins = {**_origins_in(fragment.root), **structure.bindings}
    if fault := _forbidden_use(fragment, test, origins):
        return fault
    if not any(_is_assertion(node, origins) for node in test.walk()):
        return validation.NO_ASSERTION

    title = suites.call_of(test)["arguments"]
    used = {node.value for node in test.walk() if node.kind.endswith("Identifier")}
    unbound = used - structure.bindings.keys()
    imports = tuple(needed for needed in _imports_by_name(fragment) if needed.name in unbound)
    return CheckedTest(test.span, literal(title) or "", title.end - 1, imports)


def structure_of(file: Parsed, example: Text) -> FileStructure:
    step = test_files.indent_step_of(example, _DEFAULT_INDENT)
    ends, titles = {"": test_files.end_of_file(file.text)}, set()
    for call in file.root.walk():
        if call.kind not in CALLS or not (role := suites.role_of(call)):
            continue
        title, block = literal(call["arguments"]) or "", bare(call.each("arguments")[-1])["body"]
        if role is suites.Role.TEST:
            titles.add(title)
        elif block.kind == "BlockStatement" and call["callee"].kind == "Identifier":
            last = block.children[-1] if block.children else None
            ends.setdefault(title, test_files.end_of_block(file.text, block.tokens[-1], last, step))

    statements = file.root.each("body")
    leading = list(takewhile(_is_import, statements))
    following = next(iter(statements[len(leading) :]), None)
    declared: list[str] = []
    for statement in statements:
        declared += filter(None, bound(statement["declaration"] or statement))
        declared += [specifier["local"].value for specifier in statement.each("specifiers")]
    origins = _origins_in(file.root)
    return FileStructure(
        suites=ends,
        imports=test_files.end_of_imports(file.text, leading[-1] if leading else None, following),
        names=frozenset(titles),
        bindings={name: origins.get(name, "") for name in declared},
        indent_step=step,
    )


def empty_file(neighbour: Parsed, path: str) -> str:
    """The neighbour's directives alone. Each test brings its imports, so that none is unused."""
    directives = neighbour.root.each("directives")
    return "".join(f"{neighbour.text.cut(directive.span)}\n" for directive in directives)


def match_score(test: Test, candidate: Candidate) -> int:
    """0 unless the test's name ends in the candidate's title. A longer title scores higher."""
    if test.file != candidate.file.path:
        return 0
    name = " ".join(test.name.replace(" > ", " ").split())
    title = " ".join(candidate.name.replace(" > ", " ").split())
    fixed_parts = _PLACEHOLDER.split(title)
    fits = name.endswith(title) or re.search(".*".join(map(re.escape, fixed_parts)) + "$", name)
    return 1 + sum(map(len, fixed_parts)) if fits else 0


def logging_calls(file: Parsed) -> Iterator[tuple[str, Span]]:
    for call in file.root.walk():
        if call.kind in CALLS and call.parent.kind == "ExpressionStatement":
            owner = call["callee"]["object"]
            receiver = owner["property"] or owner  # `logger`, in `this.logger` too
            callee = [receiver.value, call["callee"]["property"].value]
            if is_logging(callee):
                yield ".".join(callee), call.span


def _only_test(fragment: Parsed) -> Syntax:
    """The fragment's test. It is ABSENT unless that is plain, and only imports come with it."""
    statements = [node for node in fragment.root.each("body") if not _is_import(node)]
    call = suites.call_of(statements[0]) if len(statements) == 1 else ABSENT
    if not call or suites.role_of(call) is not suites.Role.TEST:
        return ABSENT
    callee = call["callee"]["callee"] or call["callee"]["tag"] or call["callee"]
    function, _, modifier = dotted(callee).partition(".")
    objects = call.all("ObjectExpression")
    options = [option for argument in objects for option in argument.each("properties")]
    is_plain = (
        function in _WORDS.tests
        and modifier in ("", *_WORDS.tables)
        and all(option["key"].value == "timeout" for option in options)
    )
    title = literal(call["arguments"]) or ""
    return statements[0] if is_plain and title.strip() else ABSENT


# The names that `import` and `require` bind


def _is_load(node: Syntax) -> bool:
    """Whether this is `import(...)`, `require(...)` or the like."""
    if node.kind in CALLS:
        return node["callee"].kind == "Import" or dotted(node["callee"]) in _WORDS.loaders
    return node.kind == "ImportExpression"


def _loaded_module(value: Syntax) -> str | None:
    """The module that a value is, or is a member of, if the value loads one."""
    value = bare(bare(value)["object"] or value)
    value = bare(value["argument"]) if value.kind == "AwaitExpression" else value
    return literal(first_argument(value)) if _is_load(value) else None


def _is_import(statement: Syntax) -> bool:
    values = [declarator["init"] for declarator in statement.each("declarations")]
    only_loads = bool(values) and all(map(_loaded_module, values))
    return only_loads or statement.kind == "ImportDeclaration"


def _origins_in(root: Syntax) -> _Origins:
    origins = {}
    for node in root.walk():
        if node.kind == "ImportDeclaration":
            for specifier in node.each("specifiers"):
                origin = f"{node['source'].value}#{specifier['imported'].value}"
                origins[specifier["local"].value] = origin
        elif node.kind == "VariableDeclarator" and (module := _loaded_module(node["init"])):
            member = bare(node["init"])["property"].value
            origins |= dict.fromkeys(bound(node), f"{module}#{member}")
            for part in node["id"].all("ObjectProperty"):
                origins[part["value"].value] = f"{module}#{key_of(part)}"
    return origins


def _imports_by_name(fragment: Parsed) -> Iterator[Import]:
    """The fragment's imports, cut up into one for each name."""

    def text_of(node: Syntax) -> str:
        return " ".join(fragment.text.cut(node.span).split())

    for statement in filter(_is_import, fragment.root.each("body")):
        end = ";" if statement.has(";") else ""
        for specifier in statement.each("specifiers"):
            name = specifier["local"].value
            head = "import type " if statement.has("type") else "import "
            tail = f" from {text_of(statement['source'])}{end}"
            if specifier.kind == "ImportSpecifier":
                yield Import(name, f"{head}{{ ", text_of(specifier), f" }}{tail}")
            else:
                yield Import(name, "", f"{head}{text_of(specifier)}{tail}")
        for declarator in statement.each("declarations"):
            head, tail = f"{statement.value} ", f" = {text_of(declarator['init'])}{end}"
            pattern = declarator["id"]
            for part in pattern.all("ObjectProperty"):
                yield Import(part["value"].value, f"{head}{{ ", text_of(part), f" }}{tail}")
            if pattern.kind == "Identifier":
                yield Import(pattern.value, "", f"{head}{text_of(pattern)}{tail}")


# A test must assert something that the code under test could make false.


def _is_assertion(node: Syntax, origins: _Origins) -> bool:
    if node.kind in MEMBERS:
        is_fluent = key_of(node, "property") in _WORDS.fluent_assertions
        return is_fluent and node.parent.kind in MEMBERS and not _is_constant(node["object"])
    if node.kind not in CALLS:
        return False
    name, given = dotted(node["callee"]), node.each("arguments")
    if name in _WORDS.expectations:
        return _is_checked_expectation(node)

    head = name.partition(".")[0]
    module = origins.get(head, "").partition("#")[0].removeprefix("node:")
    is_named_so = head.startswith(("assert", "expect")) and head not in _WORDS.not_assertions
    if not (is_named_so or ".assert." in name or module in _WORDS.assertion_modules):
        return False
    return name.endswith(".fail") or not (_is_tautology(given) or all(map(_is_constant, given)))


def _is_checked_expectation(expectation: Syntax) -> bool:
    """Whether `expect(value)` has a value that can vary, and a matcher that takes effect."""
    matcher = expectation
    while matcher.role in ("object", "callee"):
        matcher = matcher.parent
    needs_no_call = key_of(expectation.parent, "property") in _WORDS.property_chains
    if matcher is expectation or not (matcher.kind in CALLS or needs_no_call):
        return False
    actual, expected = expectation.each("arguments")[:1], matcher.each("arguments")[:1]
    return not (_is_tautology([*actual, *expected]) or all(map(_is_constant, actual)))


def _is_tautology(compared: Sequence[Syntax]) -> bool:
    return len(compared) > 1 and spelt(compared[0]) == spelt(compared[1])


def _is_constant(expression: Syntax) -> bool:
    names = (node for node in expression.walk() if node.kind in ("Identifier", "ThisExpression"))
    return {name.value for name in names if name.role != "key"} <= {"undefined", "NaN", "Infinity"}


# A test must keep to the code under test and the temp folder, as far as its syntax shows.

_FORBIDDEN_MODULES = {
    **forbidden(Reason.STARTS_PROCESS, "child_process cluster worker_threads"),
    **forbidden(Reason.STARTS_PROCESS, "execa cross-spawn shelljs tinyexec zx"),
    **forbidden(Reason.OPENS_SOCKET, "net tls dgram dns http https http2 inspector"),
    **forbidden(Reason.OPENS_SOCKET, "undici ws axios node-fetch got supertest"),
    **forbidden(Reason.READS_SOURCE, "vm v8 module"),
}
_GLOBAL_OBJECTS = ("globalThis", "global", "window", "self")
_FORBIDDEN_CALLS = {
    **forbidden(Reason.STARTS_PROCESS, "process.exit process.kill process.abort"),
    **forbidden(Reason.STARTS_PROCESS, "process.execve process.binding Worker"),
    **forbidden(Reason.OPENS_SOCKET, "fetch WebSocket XMLHttpRequest EventSource"),
    **forbidden(Reason.OPENS_SOCKET, "navigator.sendBeacon"),
    **forbidden(Reason.READS_SOURCE, "eval Function Function.prototype.toString.call"),
    **forbidden(Reason.READS_SOURCE, "import.meta.glob process.getBuiltinModule"),
    **forbidden(Reason.WRITES_OUTSIDE, "process.chdir"),
    **forbidden(Reason.FLAKES, "Math.random"),
    **forbidden(Reason.BREAKS_OTHERS, *_WORDS.module_mocks),
}
_FILE_MODULES = ("fs", "fs-extra", "graceful-fs")
_READS_FIRST_PATH = (
    *("read", "createRead", "exists", "stat", "lstat", "access"),
    *("realpath", "glob", "opendir", "copy", "cp"),
)
_WRITES_SECOND_PATH = ("copy", "cp", "rename", "move", "link", "symlink")
_KEEPS_THE_FOLDER = ("mkdtemp", "open", "realpath", "URL", "fileURLToPath")
_Variables = Mapping[str, Sequence[Syntax]]
"""The values that are assigned to each variable."""


def _forbidden_use(fragment: Parsed, test: Syntax, origins: _Origins) -> Fault | None:
    for node in fragment.root.walk():
        if validation.names_the_switch(node.value):
            return Fault(Reason.READS_SWITCH, node.value)
    variables = _variables_in(test)
    for node in test.walk():
        if reason := _against(node, origins, variables):
            return Fault(reason, fragment.text.cut(node.span))
    return None


def _against(node: Syntax, origins: _Origins, variables: _Variables) -> Reason | None:
    """The reason why a test may not have this node, if there is one."""
    if node.kind == "Identifier" and node.role not in ("property", "key"):
        return _against_module(origins.get(node.value, "").partition("#")[0])
    if node.kind in MEMBERS and dotted(node) == "process.env":
        names_one_variable = node.role == "object" and key_of(node.parent, "property")
        return None if names_one_variable else Reason.READS_SWITCH
    if node.kind in MEMBERS and dotted(node["object"]) in _GLOBAL_OBJECTS:
        return None if key_of(node, "property") else Reason.READS_SWITCH
    if _is_load(node):
        module = literal(first_argument(node))
        return Reason.READS_SOURCE if module is None else _against_module(module)
    if node.kind in (*CALLS, "NewExpression"):
        return _against_callee(node, origins) or _against_call(node, origins, variables)
    return None


def _against_module(module: str) -> Reason | None:
    has_a_query = "?" in module  # such as `?raw`, which gives a module's text
    return Reason.READS_SOURCE if has_a_query else _FORBIDDEN_MODULES.get(_package_of(module))


def _against_callee(call: Syntax, origins: _Origins) -> Reason | None:
    """Looks a callee up by its name. A file's own `fetch` or `Worker` is not the global one."""
    callee = dotted(call["callee"])
    head, _, rest = callee.partition(".")
    if head not in origins:
        return _FORBIDDEN_CALLS.get(rest if head in _GLOBAL_OBJECTS else callee)
    is_the_same_if_imported = head == "process" or callee in _WORDS.module_mocks
    return _FORBIDDEN_CALLS.get(callee) if is_the_same_if_imported else None


def _against_call(call: Syntax, origins: _Origins, variables: _Variables) -> Reason | None:
    """Judges a call that writes a snapshot, takes a function's text, or uses a file."""
    callee, given = bare(call["callee"]), call.each("arguments")
    module, _, imported = origins.get(dotted(callee).partition(".")[0], "").partition("#")
    name = key_of(callee, "property") or imported

    if name.startswith("to") and name.endswith("Snapshot") and not ("Inline" in name and given):
        return Reason.WRITES_OUTSIDE
    if name == "toString" or dotted(callee) == "String":
        stringified = callee["object"] if name == "toString" else call["arguments"]
        if stringified and origins.get(stringified.value, "").startswith("."):
            return Reason.READS_SOURCE
    if not given or _package_of(module or _loaded_module(callee) or "") not in _FILE_MODULES:
        return None
    return validation.against_file_call(
        [_pieces_of(argument, variables) for argument in given[:2]],
        reads_first=name.startswith(_READS_FIRST_PATH),
        writes_second=name.startswith(_WRITES_SECOND_PATH),
    )


def _package_of(module: str) -> str:
    return module.removeprefix("node:").partition("/")[0]


def _variables_in(test: Syntax) -> _Variables:
    variables: dict[str, list[Syntax]] = defaultdict(list)
    for node in test.walk():
        if node.kind == "VariableDeclarator" and node["init"]:
            variables[node["id"].value].append(node["init"])
        elif node.kind == "AssignmentExpression":
            variables[node["left"].value].append(node["right"])
    return variables


def _pieces_of(path: Syntax, variables: _Variables) -> PathPieces:
    """What the text says of a path."""
    path = bare(path)
    if path.kind in ("StringLiteral", "TemplateElement"):
        return [path.value] if path.value else []
    is_a_sum = path.kind == "BinaryExpression" and path.value == "+"
    if is_a_sum or path.kind in ("TemplateLiteral", "AwaitExpression"):
        return [piece for child in path.children for piece in _pieces_of(child, variables)]
    if path.kind == "Identifier" and len(values := variables.get(path.value, [])) == 1:
        return _pieces_of(values[0], {**variables, path.value: []})

    function, given = dotted(path["callee"]).rpartition(".")[2], path.each("arguments")
    if function == "tmpdir":
        return [ComputedPath.TEMP]
    if function in ("join", "resolve"):
        return validation.joined(_pieces_of(part, variables) for part in given)
    if given and function.startswith(_KEEPS_THE_FOLDER):
        return _pieces_of(given[0], variables)
    return [ComputedPath.UNKNOWN]
