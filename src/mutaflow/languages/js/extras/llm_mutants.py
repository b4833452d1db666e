"""JavaScript and TypeScript, for the LLM tier."""

from mutaflow.extras.llm_mutants.code import Code, Form, Kind, grouped, plain, shapes, string, unary
from mutaflow.extras.llm_mutants.filtering import BOOLEANS, is_common, is_test_of
from mutaflow.extras.protocol import Vocabulary, swaps, words
from mutaflow.model.text import Text
from mutaflow.syntax.tree import Syntax

# What a replacement may bring into JavaScript, and what it may not go near.


DROPPED_CALLS = words("charAt filter reverse slice sort substr substring trim")
"""StrykerJS replaces such a call with its receiver."""

VOCABULARY = Vocabulary(
    forms=words(
        """ExpressionStatement ReturnStatement IfStatement WhileStatement BlockStatement BreakStatement
        ContinueStatement EmptyStatement ThrowStatement VariableDeclaration VariableDeclarator ArrowFunctionExpression
        TemplateLiteral ObjectProperty SpreadElement ParenthesizedExpression TSTypeAnnotation"""
    ),
    globals=words(
        """Array BigInt Boolean Date Error Infinity JSON Map Math NaN Number Object Promise RangeError Set String
        SyntaxError TypeError WeakMap WeakSet decodeURI decodeURIComponent encodeURI encodeURIComponent isFinite isNaN
        parseFloat parseInt structuredClone"""
    ),
    members=words(
        """at charAt charCodeAt codePointAt concat endsWith includes indexOf lastIndexOf localeCompare match matchAll
        normalize padEnd padStart repeat replace replaceAll search slice split startsWith substr substring toLowerCase
        toUpperCase toLocaleLowerCase toLocaleUpperCase trim trimEnd trimStart toString valueOf toFixed toPrecision test
        length size every fill filter find findIndex findLast findLastIndex flat flatMap forEach join map pop push
        reduce reduceRight reverse shift some sort splice toReversed toSorted unshift entries keys values fromEntries
        hasOwn hasOwnProperty is isArray from of add clear delete get has set abs ceil floor max min pow round sign sqrt
        trunc exp log log2 log10 sin cos tan hypot isFinite isInteger isNaN isSafeInteger parseFloat parseInt parse
        stringify all allSettled any race reject resolve then catch finally getTime getDate getDay getMonth getFullYear
        getHours getMinutes getSeconds getMilliseconds getUTCDate getUTCDay getUTCMonth getUTCFullYear getUTCHours
        getUTCMinutes toISOString toDateString now EPSILON PI MAX_VALUE MIN_VALUE MAX_SAFE_INTEGER MIN_SAFE_INTEGER"""
    ),
    powerful=words(
        """eval Function require import import.meta process global globalThis window Reflect Proxy WebAssembly fetch
        XMLHttpRequest WebSocket EventSource Worker SharedWorker importScripts navigator Deno Bun createRequire
        getBuiltinModule mainModule execSync execFile execFileSync spawn spawnSync readFile readFileSync writeFile
        writeFileSync appendFile appendFileSync rm rmSync rmdir rmdirSync unlink unlinkSync sendBeacon"""
    ),
    powerful_modules=words(
        """child_process cluster dgram dns fs http http2 https inspector module net os process repl sqlite tls v8 vm
        wasi worker_threads axios cross-fetch cross-spawn del execa fs-extra got graceful-fs ky node-fetch ofetch rimraf
        shelljs superagent tinyexec undici ws zx"""
    ),
    barred=words(
        """constructor prototype __proto__ __defineGetter__ __defineSetter__ __lookupGetter__ __lookupSetter__ call
        apply bind caller callee arguments module self getPrototypeOf setPrototypeOf defineProperty defineProperties
        getOwnPropertyDescriptor getOwnPropertyDescriptors prepareStackTrace ownerDocument defaultView innerHTML"""
    ),
    index_reads_members=True,
    operator_swaps=swaps(
        """+ -, - +, * /, / *, % *, < <=, < >=, <= <, <= >, > >=, > <=, >= >, >= <, == !=, != ==, === !==, !== ===,
        && ||, || &&, ?? &&, += -=, -= +=, *= /=, /= *=, %= *=, <<= >>=, >>= <<=, &= |=, |= &=, &&= ||=, ||= &&=,
        ??= &&=, +x -x, -x +x, ++x --x, --x ++x, x++ x--, x-- x++"""
    ),
    method_swaps=swaps(
        """endsWith startsWith, startsWith endsWith, every some, some every, min max, max min, trimEnd trimStart,
        trimStart trimEnd, toLowerCase toUpperCase, toUpperCase toLowerCase, toLocaleLowerCase toLocaleUpperCase,
        toLocaleUpperCase toLocaleLowerCase, setDate setTime, setTime setDate, setFullYear setMonth,
        setMonth setFullYear, setHours setMinutes, setMinutes setHours, setSeconds setMilliseconds,
        setMilliseconds setSeconds"""
    ),
)


__all__ = ["NAME", "VOCABULARY", "is_built_in", "module_of", "read", "surroundings"]

NAME = "JavaScript or TypeScript"
_CONDITIONS = ("==", "!=", "===", "!==", "<", "<=", ">", ">=", "&&", "||")
_NEVER_FORCED = (("||", "true"), ("&&", "false"))


def surroundings(file: Code) -> tuple[str, str]:
    """Babel refuses a private name that no class declares."""
    names = sorted({each.label for each in file.walk() if each.syntax.kind == "PrivateName"})
    return f"class _ extends Object {{ {''.join(f'{name}; ' for name in names)}async *_() {{ for (;;) ", " } }"


def module_of(declaration: Code) -> str | None:
    sources = (each for each in declaration.parts if each.syntax.role in ("source", "moduleReference"))
    source = next(sources, None) or _required(declaration.parts[-1])
    names = source.labels(Kind.STRING) if source else []
    return names[0][1:].removeprefix("node:").partition("/")[0] if names else None


def is_built_in(holder: Code, old: Code, new: Code) -> bool:
    """As of StrykerJS 9.6.1 and 10.1.1."""
    if is_common(VOCABULARY, holder, old, new):
        return True
    if new.kind is Kind.CONSTANT and new.label in BOOLEANS:
        return _is_forced(holder, old, new.label)
    if old.kind is Kind.CALL and old.parts[0].kind is Kind.MEMBER and old.parts[0].parts[0].shape == new.shape:
        return old.parts[0].last_name in DROPPED_CALLS
    if old.kind is new.kind is Kind.LIST:
        return old.is_expression and old.syntax.kind == new.syntax.kind and not new.parts
    return (old.kind, old.label, new.label) == (new.kind, "?.", "") and shapes(old.parts) == shapes(new.parts)


def _is_forced(holder: Code, old: Code, value: str) -> bool:
    if old.syntax.role == "test" and holder.syntax.kind.startswith(("For", "While", "DoWhile")):
        return value == "false"
    is_a_condition = old.kind is Kind.OPERATOR and old.label in _CONDITIONS
    return is_test_of(holder, old, "IfStatement") or (is_a_condition and (holder.label, value) not in _NEVER_FORCED)


def _required(value: Code) -> Code | None:
    """The arguments of `require("a")` or `require("a").b`."""
    while value.kind is Kind.MEMBER:
        value = value.parts[0]
    is_one = value.kind is Kind.CALL and (value.parts[0].kind, value.parts[0].label) == (Kind.NAME, "require")
    return value.parts[-1] if is_one and [each.kind for each in value.parts[-1].parts] == [Kind.STRING] else None


# Babel's nodes as code. Versions 7 and 8 give the same shapes, so an upgrade of Stryker keeps the fingerprints.


_IMPORTS = ("ImportDeclaration", "TSImportEqualsDeclaration")
_SEE_THROUGH = (
    *("ParenthesizedExpression", "TSAsExpression", "TSSatisfiesExpression", "TSNonNullExpression"),
    *("TSTypeAssertion", "TSInstantiationExpression", "TypeCastExpression"),
)
_HOLDING_CODE = ("TSModule", "TSParameterProperty", "TSExportAssignment", "TSImportEquals", "TSExternalModule")
_FUNCTIONS = ("FunctionDeclaration", "FunctionExpression", "Method")
_CALLS = ("CallExpression", "OptionalCallExpression", "NewExpression")
_PATTERNS = ("ArrayPattern", "ObjectPattern", "RestElement", "TSParameterProperty")
_NAMED = {"ThisExpression": "this", "Super": "super", "Import": "import"}
_KINDS = {
    **dict.fromkeys(("ArrayExpression", "ObjectExpression", "ArrayPattern", "ObjectPattern"), Kind.LIST),
    **dict.fromkeys(("Program", "BlockStatement", "StaticBlock", "ClassBody", "TSModuleBlock"), Kind.SCOPE),
    **dict.fromkeys(("ForStatement", "ForInStatement", "ForOfStatement", "SwitchStatement", "CatchClause"), Kind.SCOPE),
    **dict.fromkeys(("VariableDeclarator", "ClassDeclaration", "ClassProperty", *_IMPORTS), Kind.DECLARATION),
    "ClassPrivateProperty": Kind.DECLARATION,
    "ClassExpression": Kind.SCOPE,
    "VariableDeclaration": Kind.STATEMENT,
    "ConditionalExpression": Kind.TERNARY,
}


def read(text: Text, node: Syntax) -> Form:
    while node.kind in _SEE_THROUGH and not _ends_a_chain(node):
        node = node["expression"]
    if form := _name(text, node) or _literal(text, node) or _link(text, node) or _operator(node):
        return form
    if node.kind.startswith("TS") and not node.kind.startswith(_HOLDING_CODE):
        return _type(node)
    parts = [_keyed(node, each) for each in node.children if each.kind != "JSXText" or not _is_layout(each)]
    if node.kind.endswith(_FUNCTIONS):
        first = [part for part, child in zip(parts, node.children, strict=True) if child.role in ("id", "key")]
        rest = [each for each in node.children if each.role not in ("id", "key", "params")]
        label = " ".join(each.value for each in node.tokens if each.value not in "(),;")
        return Form(node, Kind.FUNCTION, label, [*first, grouped(node, Kind.LIST, node.each("params")), *rest])
    if node.kind == "ObjectProperty" or node.kind.startswith("JSX"):
        return Form(node, Kind.OTHER, node.kind, parts)
    return plain(node, _KINDS.get(node.kind, Kind.STATEMENT if node.kind.endswith("Statement") else Kind.OTHER), parts)


def _ends_a_chain(node: Syntax) -> bool:
    """`(a?.b).c` is not `a?.b.c`."""
    is_a_receiver = node.kind == "ParenthesizedExpression" and node.role in ("object", "callee")
    return is_a_receiver and node["expression"].kind.startswith("Optional")


def _name(text: Text, node: Syntax) -> Form | None:
    if node.kind in _NAMED or node.kind == "MetaProperty":
        return Form(node, Kind.NAME, _NAMED.get(node.kind) or ".".join(each.value for each in node.children))
    if node.kind == "PrivateName":
        return Form(node, Kind.PROPERTY, text.cut(node.span))
    if node.kind == "JSXIdentifier":
        is_a_component = node.role == "object" or (node.parent.kind.endswith("Element") and node.value[0].isupper())
        return Form(node, Kind.NAME if is_a_component else Kind.PROPERTY, node.value)
    return Form(node, _kind_of_name(node), node.value, node.children) if node.kind == "Identifier" else None


def _kind_of_name(node: Syntax) -> Kind:
    if node.role in ("label", "imported", "exported"):
        return Kind.PROPERTY
    if node.role == "id" and node.parent.kind == "FunctionDeclaration":
        return Kind.TITLE
    whole = node
    while (
        whole.parent.kind in _PATTERNS
        or (whole.role, whole.parent.kind) == ("left", "AssignmentPattern")
        or (whole.role, whole.parent.parent.kind) == ("value", "ObjectPattern")
    ):
        whole = whole.parent
    if whole.role in ("id", "params", "param") or (whole.role == "local" and whole.parent.kind.startswith("Import")):
        return Kind.BINDING
    return Kind.CONSTANT if node.value == "undefined" else Kind.NAME


def _keyed(holder: Syntax, part: Syntax) -> Syntax | Form:
    """A key names a member however it is quoted, and a computed one is an index."""
    if part.role != "key":
        return part
    if part.kind == "StringLiteral" or (part.kind == "Identifier" and not holder.has("[")):
        return Form(part, Kind.PROPERTY, part.value)
    return grouped(holder, Kind.INDEX, [part]) if holder.has("[") else part


def _literal(text: Text, node: Syntax) -> Form | None:
    if node.kind in ("StringLiteral", "DirectiveLiteral", "TemplateElement"):
        return string(node, node.value)
    if node.kind == "TemplateLiteral" and len(node.children) == 1:
        return string(node, node.children[0].value)
    if node.kind == "JSXText":
        return string(node, " ".join(node.value.split()))
    if node.kind in ("NumericLiteral", "BigIntLiteral"):
        return Form(node, Kind.NUMBER, _number(text.cut(node.span).replace("_", "").lower()))
    kind = {"RegExpLiteral": Kind.STRING, "BooleanLiteral": Kind.CONSTANT, "NullLiteral": Kind.CONSTANT}.get(node.kind)
    return Form(node, kind, text.cut(node.span)) if kind else None


def _number(spelt: str) -> str:
    try:
        if spelt.endswith("n"):
            return f"{int(spelt[:-1], 0):x}n"
        is_octal = spelt.startswith("0") and set(spelt) <= set("01234567")
        return repr(float(int(spelt, 8) if is_octal else int(spelt, 0) if spelt[1:2] in ("x", "o", "b") else spelt))
    except (ValueError, OverflowError):
        return spelt


def _is_layout(node: Syntax) -> bool:
    return "\n" in node.value and node.value.isspace()


def _link(text: Text, node: Syntax) -> Form | None:
    label = "new" if node.kind == "NewExpression" else "?." if node.has("?.") else ""
    if node.kind in _CALLS:
        return Form(node, Kind.CALL, label, [node["callee"], grouped(node, Kind.LIST, node.each("arguments"))])
    if node.kind == "ImportExpression":
        return Form(
            node, Kind.CALL, "", [Form(node.tokens[0], Kind.NAME, "import"), grouped(node, Kind.LIST, node.children)]
        )
    if node.kind == "TaggedTemplateExpression":
        raw = [text.cut(each.span).replace("\r\n", "\n").strip("`") for each in node["quasi"].each("quasis")]
        label = repr([each.count("\\") for each in raw])
        return Form(node, Kind.CALL, label, [node["tag"], grouped(node, Kind.LIST, [node["quasi"]])])
    if node.kind not in ("MemberExpression", "OptionalMemberExpression"):
        return None
    key = node["property"]
    if node.has("[") and key.kind != "StringLiteral":
        return Form(node, Kind.INDEX, label, node.children)
    name = key if key.kind == "PrivateName" else Form(key, Kind.PROPERTY, key.value)
    return Form(node, Kind.MEMBER, label, [node["object"], name])


def _operator(node: Syntax) -> Form | None:
    if node.kind in ("BinaryExpression", "LogicalExpression", "AssignmentExpression"):
        return Form(node, Kind.OPERATOR, node.value, node.children)
    if node.kind not in ("UnaryExpression", "UpdateExpression", "AwaitExpression"):
        return None
    return unary(node, node.value or "await")


def _type(node: Syntax) -> Form:
    """By its words alone. An enum declares a name too."""
    tokens = sorted((token for each in node.walk() for token in each.tokens), key=lambda each: each.start)
    label = " ".join(each.value.replace("'", '"') for each in tokens if each.value not in "(),;|")
    is_an_enum = node.kind == "TSEnumDeclaration"
    return Form(node, Kind.DECLARATION, label, [node["id"]]) if is_an_enum else Form(node, Kind.OTHER, label)
