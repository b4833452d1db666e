"""Tests in JavaScript and TypeScript: Vitest, Jest and Mocha."""

import re
from collections.abc import Iterator, Mapping
from itertools import takewhile

from mutaflow.improve import test_files, validation
from mutaflow.improve.exclusions import is_logging
from mutaflow.improve.protocol import (
    Candidate,
    CheckedTest,
    Fault,
    FileStructure,
    Import,
    ProposedTest,
    Reason,
    by_name,
)
from mutaflow.improve.validation import ComputedPath, Parts
from mutaflow.languages.js.syntax import suites, vocabulary
from mutaflow.languages.js.syntax.facts import Fact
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
from mutaflow.model.mutants import Test
from mutaflow.model.text import Span, Text
from mutaflow.syntax.tree import ABSENT, Parsed, Syntax

NUMBERED = " ({})"
_PLAIN = [f"{word}{table}" for word in ("it", "test", "specify") for table in ("", ".each", ".for")]
_PLACEHOLDER = re.compile(r"%[a-zA-Z#$%]|\$[\w.#]+")
"""What a table's row fills into a title."""


def fragment(proposal: ProposedTest) -> str:
    return "\n".join([*proposal.imports, proposal.code])


def screened(fragment: Parsed, host: FileStructure) -> CheckedTest | Fault:
    if fragment.error:
        return Fault(Reason.DOES_NOT_COMPILE, fragment.error.partition(": ")[2])
    if not (statement := _only_test(fragment)):
        wanted = "send one `it` or `test` with a literal title: no `only`, `skip`, `retry`, hook or top-level code"
        return Fault(Reason.NOT_ONE_TEST, wanted)
    origins = {**origins_of(fragment.root), **host.bindings}
    if fault := _forbidden_use(fragment, statement, origins) or _missing_assertion(statement, origins):
        return fault
    title = suites.call_of(statement)["arguments"]
    needed = {each.value for each in statement.walk() if each.kind.endswith("Identifier")} - host.bindings.keys()
    missing = tuple(each for each in one_by_one(fragment) if each.name in needed)
    return CheckedTest(statement.span, literal(title) or "", title.end - 1, missing)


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
    rest = [each for each in fragment.root.each("body") if not is_import(each)]
    if len(rest) != 1 or suites.role_of(call := suites.call_of(rest[0])) is not Fact.TEST:
        return ABSENT
    callee = call["callee"]["callee"] or call["callee"]["tag"] or call["callee"]
    options = (each for argument in call.all("ObjectExpression") for each in argument.each("properties"))
    is_plain = dotted(callee) in _PLAIN and all(each["key"].value == "timeout" for each in options)
    return rest[0] if is_plain and (literal(call["arguments"]) or "").strip() else ABSENT


# The names that `import` and `require` bind.


_LOADERS = ("require", "module.require", "vi.importActual", "jest.requireActual")


def is_load(node: Syntax) -> bool:
    """`require(...)` or `import(...)`."""
    callee = node["callee"]
    return node.kind == "ImportExpression" or (
        node.kind in CALLS and (callee.kind == "Import" or dotted(callee) in _LOADERS)
    )


def loaded(value: Syntax) -> str | None:
    """The module that a value is, or is a member of."""
    value = bare(bare(value)["object"] or value)
    value = bare(value["argument"]) if value.kind == "AwaitExpression" else value
    return literal(first_argument(value)) if is_load(value) else None


def is_import(statement: Syntax) -> bool:
    declarators = statement.each("declarations")
    return statement.kind == "ImportDeclaration" or (
        bool(declarators) and all(loaded(each["init"]) for each in declarators)
    )


def origins_of(root: Syntax) -> dict[str, str]:
    """`module#name` for each imported name; the module itself is `module#`."""
    found = {}
    for node in root.walk():
        for each in node.each("specifiers") if node.kind == "ImportDeclaration" else ():
            found[each["local"].value] = f"{node['source'].value}#{each['imported'].value}"
        if node.kind == "VariableDeclarator" and (module := loaded(node["init"])):
            found |= dict.fromkeys(bound(node), f"{module}#{bare(node['init'])['property'].value}")
            found |= {each["value"].value: f"{module}#{key_of(each)}" for each in node["id"].all("ObjectProperty")}
    return found


def one_by_one(fragment: Parsed) -> Iterator[Import]:
    def cut(node: Syntax) -> str:
        return " ".join(fragment.text.cut(node.span).split())

    for statement in filter(is_import, fragment.root.each("body")):
        end = ";" * statement.has(";")
        head, tail = f"import {'type ' * statement.has('type')}", f" from {cut(statement['source'])}{end}"
        for each in statement.each("specifiers"):
            if each.kind == "ImportSpecifier":
                yield Import(each["local"].value, f"{head}{{ ", cut(each), f" }}{tail}")
            else:
                yield Import(each["local"].value, "", f"{head}{cut(each)}{tail}")
        for each in statement.each("declarations"):
            head, tail = f"{statement.value} ", f" = {cut(each['init'])}{end}"
            for part in each["id"].all("ObjectProperty"):
                yield Import(part["value"].value, f"{head}{{ ", cut(part), f" }}{tail}")
            if each["id"].kind == "Identifier":
                yield Import(each["id"].value, "", f"{head}{cut(each['id'])}{tail}")


# Where tests go in a JavaScript file, and what a new file looks like.


_UNIT = "  "


def host(file: Parsed, model: Text) -> FileStructure:
    text, unit, statements = file.text, test_files.unit_of(model, _UNIT), file.root.each("body")
    found, names = {"": test_files.end_of_file(text)}, set()
    for call in (each for each in file.root.walk() if each.kind in CALLS and suites.role_of(each)):
        title, block = literal(call["arguments"]) or "", bare(call.each("arguments")[-1])["body"]
        if suites.role_of(call) is Fact.TEST:
            names.add(title)
        elif block.kind == "BlockStatement" and call["callee"].kind == "Identifier":
            last = block.children[-1] if block.children else None
            found.setdefault(title, test_files.end_of_block(text, block.tokens[-1], last, unit))
    leading = list(takewhile(is_import, statements))
    after = next(iter(statements[len(leading) :]), None)
    origins = origins_of(file.root)
    declared = [name for each in statements for name in bound(each["declaration"] or each) if name]
    declared += [specifier["local"].value for each in statements for specifier in each.each("specifiers")]
    return FileStructure(
        found,
        test_files.for_imports(text, leading[-1] if leading else None, after),
        frozenset(names),
        {name: origins.get(name, "") for name in declared},
        unit,
    )


def frame(neighbour: Parsed, path: str) -> str:
    """Each test brings the imports that it needs, so that none is unused."""
    return "".join(f"{neighbour.text.cut(each.span)}\n" for each in neighbour.root.each("directives"))


# Whether a JavaScript test asserts anything that the code under test could make false.


_EXPECTING = ("expect", "expect.soft", "expect.poll", "chai.expect")
_NO_CHECK = ("expect", "expectTypeOf", "assertType")


def _missing_assertion(test: Syntax, origins: Mapping[str, str]) -> Fault | None:
    if any(_asserts(each, origins) for each in test.walk()):
        return None
    return Fault(Reason.ASSERTS_NOTHING, "it has no assertion whose outcome depends on the code")


def _asserts(node: Syntax, origins: Mapping[str, str]) -> bool:
    if node.kind in MEMBERS:
        is_continued = node.parent.kind in MEMBERS
        return key_of(node, "property") == "should" and is_continued and not _is_constant(node["object"])
    if node.kind not in CALLS:
        return False
    name, given = dotted(node["callee"]), node.each("arguments")
    if name in _EXPECTING:
        return _is_matched(node) and _tells([*given[:1], *_matcher(node).each("arguments")[:1]], given[:1])
    head = name.partition(".")[0]
    module = origins.get(head, "").partition("#")[0].removeprefix("node:")
    is_named_so = head.startswith(("assert", "expect")) and head not in _NO_CHECK
    is_an_assertion = is_named_so or ".assert." in name or module in ("assert", "assert/strict")
    return is_an_assertion and (name.endswith(".fail") or _tells(given, given))


def _is_matched(expectation: Syntax) -> bool:
    """Jest's and Vitest's matchers do nothing until they are called. Some of Chai's are properties."""
    last = _matcher(expectation)
    is_chai = key_of(expectation.parent, "property") == "to"
    return last is not expectation and (last.kind in CALLS or is_chai)


def _matcher(node: Syntax) -> Syntax:
    while node.role in ("object", "callee"):
        node = node.parent
    return node


def _tells(compared: list[Syntax], subjects: list[Syntax]) -> bool:
    with_itself = len(compared) > 1 and spelt(compared[0]) == spelt(compared[1])
    return not with_itself and not all(map(_is_constant, subjects))


def _is_constant(node: Syntax) -> bool:
    names = (each for each in node.walk() if each.kind in ("Identifier", "ThisExpression") and each.role != "key")
    return all(each.value in ("undefined", "NaN", "Infinity") for each in names)


# What a JavaScript test must not do, as far as its syntax tree shows it.


_MODULES = {
    **by_name(Reason.STARTS_PROCESS, "child_process cluster worker_threads execa cross-spawn shelljs tinyexec zx"),
    **by_name(Reason.OPENS_SOCKET, "net tls dgram dns http https http2 inspector undici ws axios node-fetch got"),
    **by_name(Reason.OPENS_SOCKET, "supertest"),
    **by_name(Reason.READS_SOURCE, "vm v8 module"),
}
_CALLS = {
    **by_name(Reason.STARTS_PROCESS, "process.exit process.kill process.abort process.execve process.binding Worker"),
    **by_name(Reason.OPENS_SOCKET, "fetch WebSocket XMLHttpRequest EventSource navigator.sendBeacon"),
    **by_name(Reason.READS_SOURCE, "eval Function import.meta.glob process.getBuiltinModule"),
    **by_name(Reason.READS_SOURCE, "Function.prototype.toString.call"),
    **by_name(Reason.WRITES_OUTSIDE, "process.chdir"),
    **by_name(Reason.FLAKES, "Math.random"),
    **dict.fromkeys(vocabulary.HOISTED, Reason.BREAKS_OTHERS),
}
_FILE_MODULES = ("fs", "fs-extra", "graceful-fs")
_READING = ("read", "createRead", "exists", "stat", "lstat", "access", "realpath", "glob", "opendir", "copy", "cp")
_TWO_PATHS = ("copy", "cp", "rename", "move", "link", "symlink")
_Variables = dict[str, list[Syntax]]


def _forbidden_use(fragment: Parsed, test: Syntax, origins: Mapping[str, str]) -> Fault | None:
    """`origins` gives `module#name` for each imported name, the file's own too."""
    nodes = list(test.walk())
    for word in (each.value for each in fragment.root.walk()):
        if validation.names_the_switch(word):
            return Fault(Reason.READS_SWITCH, word)
    variables = _variables(nodes)
    found = ((node, why) for node in nodes for why in _against(node, origins, variables) if why)
    return next((Fault(why, fragment.text.cut(node.span)) for node, why in found), None)


def _against(node: Syntax, origins: Mapping[str, str], variables: _Variables) -> Iterator[Reason | None]:
    if node.kind == "Identifier" and node.role not in ("property", "key"):
        yield _against_module(origins.get(node.value, "").partition("#")[0])
    elif node.kind in MEMBERS and dotted(node) == "process.env":
        is_named = node.role == "object" and key_of(node.parent, "property")
        yield None if is_named else Reason.READS_SWITCH
    elif node.kind in MEMBERS and dotted(node["object"]) in vocabulary.GLOBAL_OBJECTS:
        yield None if key_of(node, "property") else Reason.READS_SWITCH
    elif is_load(node):
        module = literal(first_argument(node))
        yield Reason.READS_SOURCE if module is None else _against_module(module)
    elif node.kind in (*CALLS, "NewExpression"):
        yield from _against_call(node, origins, variables)


def _against_module(module: str) -> Reason | None:
    return Reason.READS_SOURCE if "?" in module else _MODULES.get(_package(module))


def _against_call(call: Syntax, origins: Mapping[str, str], variables: _Variables) -> Iterator[Reason | None]:
    callee, given = bare(call["callee"]), call.each("arguments")
    head, _, rest = (whole := dotted(callee)).partition(".")
    if head not in origins:
        yield _CALLS.get(rest if head in vocabulary.GLOBAL_OBJECTS else whole)
    yield _CALLS.get(whole) if head in ("vi", "jest", "process") else None
    module, _, imported = origins.get(head, "").partition("#")
    name = key_of(callee, "property") or imported
    if name.startswith("to") and name.endswith("Snapshot") and not ("Inline" in name and given):
        yield Reason.WRITES_OUTSIDE
    shown = callee["object"] if name == "toString" else call["arguments"] if whole == "String" else None
    if shown and origins.get(shown.value, "").startswith("."):
        yield Reason.READS_SOURCE
    if given and _package(module or loaded(callee) or "") in _FILE_MODULES:
        paths = [_parts(each, variables) for each in given[:2]]
        yield (validation.against_reading if name.startswith(_READING) else validation.against_writing)(paths[0])
        yield from map(validation.against_writing, paths[1:] if name.startswith(_TWO_PATHS) else ())


def _package(module: str) -> str:
    return module.removeprefix("node:").partition("/")[0]


def _variables(nodes: list[Syntax]) -> _Variables:
    found: _Variables = {}
    for node in nodes:
        if node.kind in ("VariableDeclarator", "AssignmentExpression") and (value := node["init"] or node["right"]):
            found.setdefault((node["id"] or node["left"]).value, []).append(value)
    return found


def _parts(node: Syntax, variables: _Variables) -> Parts:
    node = bare(node)
    if node.kind in ("StringLiteral", "TemplateElement"):
        return [node.value] if node.value else []
    if node.kind in ("TemplateLiteral", "AwaitExpression") or (node.kind, node.value) == ("BinaryExpression", "+"):
        return [part for child in node.children for part in _parts(child, variables)]
    if node.kind == "Identifier" and len(values := variables.get(node.value, [])) == 1:
        return _parts(values[0], {**variables, node.value: []})
    name, given = dotted(node["callee"]).rpartition(".")[2], node.each("arguments")
    if name == "tmpdir":
        return [ComputedPath.TEMP]
    if name in ("join", "resolve"):
        return validation.joined(_parts(each, variables) for each in given)
    if given and name.startswith(("mkdtemp", "open", "realpath", "URL", "fileURLToPath")):
        return _parts(given[0], variables)
    return [ComputedPath.UNKNOWN]
