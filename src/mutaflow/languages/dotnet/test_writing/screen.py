"""What a C# test must not do, as far as its syntax tree shows it."""

from collections.abc import Iterator

from mutaflow.improve import file_use
from mutaflow.improve.candidates import Fault, Reason, by_name
from mutaflow.improve.file_use import Parts, Unspelt
from mutaflow.languages.dotnet.syntax.names import DOTTED, SIMPLE_NAMES, arguments, identifier, last_name, strings
from mutaflow.languages.dotnet.test_writing.reading import chain
from mutaflow.syntax.tree import Parsed, Syntax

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


def fault_of(fragment: Parsed) -> Fault | None:
    for token in fragment.tokens:
        if file_use.names_the_switch(token.value):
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
        yield file_use.against_writing(path) if _made(node) in _WRITERS else None
        yield file_use.against_reading(path) if _made(node) == "StreamReader" else None


def _against_call(call: Syntax, given: list[Parts]) -> Iterator[Reason | None]:
    *_, owner, name = "", *chain(call.children[0])
    yield _CALLS.get((owner, name))
    if name == "GetEnvironmentVariable" and (not given or Unspelt.UNKNOWN in given[0]):
        yield Reason.READS_SWITCH
    if owner not in _STATIC_IO or name in _MAKING_TEMP or not given:
        return
    yield (file_use.against_reading if name.startswith((*_READING, "Copy")) else file_use.against_writing)(given[0])
    if name in (*_TWO_PATHS, "Copy"):
        yield from map(file_use.against_writing, given[1:2])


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
        return [Unspelt.TEMP]
    if node.kind == "InvocationExpression":
        *_, owner, name = "", *chain(node.children[0])
        if name in _MAKING_TEMP or (owner == "File" and name.startswith(("Open", "Create"))):
            return [Unspelt.TEMP]
        if (owner, name) in (("Path", "Combine"), ("Path", "Join"), ("Directory", "CreateDirectory")):
            return file_use.joined(_parts(each, variables) for each in arguments(node))
    return [Unspelt.UNKNOWN]
