"""What a JavaScript test must not do, as far as its syntax tree shows it."""

from collections.abc import Iterator, Mapping

from mutaflow.improve import file_use
from mutaflow.improve.candidates import Fault, Reason, by_name
from mutaflow.improve.file_use import Parts, Unspelt
from mutaflow.languages.js.syntax import vocabulary
from mutaflow.languages.js.syntax.names import CALLS, MEMBERS, bare, dotted, first_argument, key_of, literal
from mutaflow.languages.js.test_writing import imports
from mutaflow.syntax.tree import Parsed, Syntax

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


def fault_of(fragment: Parsed, test: Syntax, origins: Mapping[str, str]) -> Fault | None:
    """`origins` gives `module#name` for each imported name, the file's own too."""
    nodes = list(test.walk())
    for word in (each.value for each in fragment.root.walk()):
        if file_use.names_the_switch(word):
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
    elif imports.is_load(node):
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
    if given and _package(module or imports.loaded(callee) or "") in _FILE_MODULES:
        paths = [_parts(each, variables) for each in given[:2]]
        yield (file_use.against_reading if name.startswith(_READING) else file_use.against_writing)(paths[0])
        yield from map(file_use.against_writing, paths[1:] if name.startswith(_TWO_PATHS) else ())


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
        return [Unspelt.TEMP]
    if name in ("join", "resolve"):
        return file_use.joined(_parts(each, variables) for each in given)
    if given and name.startswith(("mkdtemp", "open", "realpath", "URL", "fileURLToPath")):
        return _parts(given[0], variables)
    return [Unspelt.UNKNOWN]
