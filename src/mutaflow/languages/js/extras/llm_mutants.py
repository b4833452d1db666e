"""JavaScript and TypeScript for LLM mutants. This module is an `LlmLanguage`.

It holds the lists that proposals are filtered by, the mutants that StrykerJS makes itself, and the
reading of Babel's nodes. That reading decides the fingerprints in mutation-proposals/, so it must
not change.
"""

from collections.abc import Sequence

from mutaflow.extras.llm_mutants.code import (
    Code,
    Form,
    Kind,
    Reading,
    group_form,
    plain_form,
    shapes,
    string_form,
    unary_form,
)
from mutaflow.extras.protocol import FilterLists, swaps, words
from mutaflow.model.text import Span, Text
from mutaflow.syntax.tree import Syntax

NAME = "JavaScript or TypeScript"

FILTER_LISTS = FilterLists(
    allowed_syntax=words(
        """ExpressionStatement ReturnStatement IfStatement WhileStatement BlockStatement
        BreakStatement ContinueStatement EmptyStatement ThrowStatement VariableDeclaration
        VariableDeclarator ArrowFunctionExpression TemplateLiteral ObjectProperty SpreadElement
        ParenthesizedExpression TSTypeAnnotation"""
    ),
    safe_globals=words(
        """Array BigInt Boolean Date Error Infinity JSON Map Math NaN Number Object Promise
        RangeError Set String SyntaxError TypeError WeakMap WeakSet decodeURI decodeURIComponent
        encodeURI encodeURIComponent isFinite isNaN parseFloat parseInt structuredClone"""
    ),
    safe_members=words(
        """at charAt charCodeAt codePointAt concat endsWith includes indexOf lastIndexOf
        localeCompare match matchAll normalize padEnd padStart repeat replace replaceAll search
        slice split startsWith substr substring toLowerCase toUpperCase toLocaleLowerCase
        toLocaleUpperCase trim trimEnd trimStart toString valueOf toFixed toPrecision test length
        size every fill filter find findIndex findLast findLastIndex flat flatMap forEach join map
        pop push reduce reduceRight reverse shift some sort splice toReversed toSorted unshift
        entries keys values fromEntries hasOwn hasOwnProperty is isArray from of add clear delete
        get has set abs ceil floor max min pow round sign sqrt trunc exp log log2 log10 sin cos tan
        hypot isFinite isInteger isNaN isSafeInteger parseFloat parseInt parse stringify all
        allSettled any race reject resolve then catch finally getTime getDate getDay getMonth
        getFullYear getHours getMinutes getSeconds getMilliseconds getUTCDate getUTCDay getUTCMonth
        getUTCFullYear getUTCHours getUTCMinutes toISOString toDateString now EPSILON PI MAX_VALUE
        MIN_VALUE MAX_SAFE_INTEGER MIN_SAFE_INTEGER"""
    ),
    dangerous_names=words(
        """eval Function require import import.meta process global globalThis window Reflect Proxy
        WebAssembly fetch XMLHttpRequest WebSocket EventSource Worker SharedWorker importScripts
        navigator Deno Bun createRequire getBuiltinModule mainModule execSync execFile execFileSync
        spawn spawnSync readFile readFileSync writeFile writeFileSync appendFile appendFileSync rm
        rmSync rmdir rmdirSync unlink unlinkSync sendBeacon"""
    ),
    dangerous_modules=words(
        """child_process cluster dgram dns fs http http2 https inspector module net os process repl
        sqlite tls v8 vm wasi worker_threads axios cross-fetch cross-spawn del execa fs-extra got
        graceful-fs ky node-fetch ofetch rimraf shelljs superagent tinyexec undici ws zx"""
    ),
    barred_members=words(
        """constructor prototype __proto__ __defineGetter__ __defineSetter__ __lookupGetter__
        __lookupSetter__ call apply bind caller callee arguments module self getPrototypeOf
        setPrototypeOf defineProperty defineProperties getOwnPropertyDescriptor
        getOwnPropertyDescriptors prepareStackTrace ownerDocument defaultView innerHTML"""
    ),
    index_reads_members=True,
    operator_swaps=swaps(
        """+ -, - +, * /, / *, % *, < <=, < >=, <= <, <= >, > >=, > <=, >= >, >= <, == !=, != ==,
        === !==, !== ===, && ||, || &&, ?? &&, += -=, -= +=, *= /=, /= *=, %= *=, <<= >>=, >>= <<=,
        &= |=, |= &=, &&= ||=, ||= &&=, ??= &&=, +x -x, -x +x, ++x --x, --x ++x, x++ x--, x-- x++"""
    ),
    method_swaps=swaps(
        """endsWith startsWith, startsWith endsWith, every some, some every, min max, max min,
        trimEnd trimStart, trimStart trimEnd, toLowerCase toUpperCase, toUpperCase toLowerCase,
        toLocaleLowerCase toLocaleUpperCase, toLocaleUpperCase toLocaleLowerCase, setDate setTime,
        setTime setDate, setFullYear setMonth, setMonth setFullYear, setHours setMinutes,
        setMinutes setHours, setSeconds setMilliseconds, setMilliseconds setSeconds"""
    ),
)


def surroundings(file: Code) -> tuple[str, str]:
    """A loop in an async generator of a class, where `break`, `await`, `yield` and `super` parse.

    The class declares the file's private names, since Babel refuses one that no class declares.
    """
    names = sorted({code.label for code in file.walk() if code.syntax.kind == "PrivateName"})
    fields = "".join(f"{name}; " for name in names)
    return f"class _ extends Object {{ {fields}async *_() {{ for (;;) ", " } }"


def module_of(declaration: Code) -> str | None:
    roles = ("source", "moduleReference")
    imported = (part for part in declaration.parts if part.syntax.role in roles)
    source = next(imported, None) or _arguments_of_require(declaration.parts[-1])
    strings = source.labels(Kind.STRING) if source else []
    if not strings:
        return None
    specifier = strings[0][1:]  # a string's label starts with a quote
    return specifier.removeprefix("node:").partition("/")[0]


def _arguments_of_require(value: Code) -> Code | None:
    """The arguments of `require("a")` or `require("a").b`, or None for any other value."""
    while value.kind is Kind.MEMBER:
        value = value.parts[0]
    if value.kind is not Kind.CALL:
        return None
    callee, arguments = value.parts[0], value.parts[-1]
    is_require = callee.kind is Kind.NAME and callee.label == "require"
    has_one_string = [argument.kind for argument in arguments.parts] == [Kind.STRING]
    return arguments if is_require and has_one_string else None


# The mutants that StrykerJS makes itself, as of 9.6.1 and 10.1.1

_DROPPED_CALLS = words("charAt filter reverse slice sort substr substring trim")
"""The methods whose calls StrykerJS replaces with their receivers."""
_CONDITIONS = ("==", "!=", "===", "!==", "<", "<=", ">", ">=", "&&", "||")
_NEVER_FORCED = (("||", "true"), ("&&", "false"))
"""For each of these operators, the value that StrykerJS never gives an operand."""


def is_built_in(parent: Code, old: Code, new: Code) -> bool:
    if new.is_boolean:
        return _is_forced_condition(parent, old, new.label)
    if old.kind is Kind.CALL:
        callee = old.parts[0]
        if callee.kind is Kind.MEMBER and callee.parts[0].shape == new.shape:
            return callee.last_name in _DROPPED_CALLS
    if old.kind is new.kind is Kind.LIST:  # it empties arrays and objects
        return old.is_expression and old.syntax.kind == new.syntax.kind and not new.parts
    drops_a_null_check = old.kind is new.kind and (old.label, new.label) == ("?.", "")
    return drops_a_null_check and shapes(old.parts) == shapes(new.parts)


def _is_forced_condition(parent: Code, old: Code, value: str) -> bool:
    """Whether StrykerJS replaces a node with this Boolean."""
    if old.syntax.role == "test" and parent.syntax.kind.startswith(("For", "While", "DoWhile")):
        return value == "false"
    if old.is_condition_of(parent, "IfStatement"):
        return True
    is_a_condition = old.kind is Kind.OPERATOR and old.label in _CONDITIONS
    return is_a_condition and (parent.label, value) not in _NEVER_FORCED


# Reading Babel's nodes

_TRANSPARENT = (
    *("ParenthesizedExpression", "TSAsExpression", "TSSatisfiesExpression", "TSNonNullExpression"),
    *("TSTypeAssertion", "TSInstantiationExpression", "TypeCastExpression"),
)
"""The nodes that are read as the expression in them."""
_TYPESCRIPT_WITH_CODE = (
    *("TSModule", "TSParameterProperty", "TSExportAssignment"),
    *("TSImportEquals", "TSExternalModule"),
)
_FUNCTIONS = ("FunctionDeclaration", "FunctionExpression", "Method")
_CALLS = ("CallExpression", "OptionalCallExpression", "NewExpression")
_PATTERNS = ("ArrayPattern", "ObjectPattern", "RestElement", "TSParameterProperty")
_KEYWORDS = {"ThisExpression": "this", "Super": "super", "Import": "import"}
_VERBATIM_LITERALS = {
    "RegExpLiteral": Kind.STRING,
    "BooleanLiteral": Kind.CONSTANT,
    "NullLiteral": Kind.CONSTANT,
}
_LISTS = ("ArrayExpression", "ObjectExpression", "ArrayPattern", "ObjectPattern")
_SCOPES = (
    *("Program", "BlockStatement", "StaticBlock", "ClassBody", "ClassExpression", "TSModuleBlock"),
    *("ForStatement", "ForInStatement", "ForOfStatement", "SwitchStatement", "CatchClause"),
)
_DECLARATIONS = (
    *("VariableDeclarator", "ClassDeclaration", "ClassProperty", "ClassPrivateProperty"),
    *("ImportDeclaration", "TSImportEqualsDeclaration"),
)
_KINDS = {
    **dict.fromkeys(_LISTS, Kind.LIST),
    **dict.fromkeys(_SCOPES, Kind.SCOPE),
    **dict.fromkeys(_DECLARATIONS, Kind.DECLARATION),
    "VariableDeclaration": Kind.STATEMENT,
    "ConditionalExpression": Kind.TERNARY,
}


def read(text: Text, node: Syntax) -> Form:
    while node.kind in _TRANSPARENT and not _ends_an_optional_chain(node):
        node = node["expression"]
    if form := _name(text, node) or _literal(text, node) or _link(text, node) or _operator(node):
        return form
    if node.kind.startswith("TS") and not node.kind.startswith(_TYPESCRIPT_WITH_CODE):
        return _type(node)
    if node.kind.endswith(_FUNCTIONS):
        return _function(node)

    parts = [_part(node, child) for child in node.children if not _is_jsx_layout(child)]
    if node.kind == "ObjectProperty" or node.kind.startswith("JSX"):
        return Form(node, Kind.OTHER, node.kind, parts)
    default_kind = Kind.STATEMENT if node.kind.endswith("Statement") else Kind.OTHER
    return plain_form(node, _KINDS.get(node.kind, default_kind), parts)


def _ends_an_optional_chain(node: Syntax) -> bool:
    """Whether these are the parentheses of `(a?.b).c`, which is not `a?.b.c`."""
    is_a_receiver = node.kind == "ParenthesizedExpression" and node.role in ("object", "callee")
    return is_a_receiver and node["expression"].kind.startswith("Optional")


def _function(node: Syntax) -> Form:
    """A function's parts are its name, the list of its parameters, and then the rest."""
    names = [_part(node, child) for child in node.children if child.role in ("id", "key")]
    parameters = group_form(node, Kind.LIST, node.each("params"))
    rest = [child for child in node.children if child.role not in ("id", "key", "params")]
    label = " ".join(token.value for token in node.tokens if token.value not in "(),;")
    return Form(node, Kind.FUNCTION, label, [*names, parameters, *rest])


def _part(parent: Syntax, child: Syntax) -> Syntax | Form:
    """A child as a part. A key is a property however it is quoted, and a computed one an index."""
    if child.role != "key":
        return child
    is_computed = parent.has("[")
    if child.kind == "StringLiteral" or (child.kind == "Identifier" and not is_computed):
        return Form(child, Kind.PROPERTY, child.value)
    return group_form(parent, Kind.INDEX, [child]) if is_computed else child


def _is_jsx_layout(node: Syntax) -> bool:
    return node.kind == "JSXText" and "\n" in node.value and node.value.isspace()


def _name(text: Text, node: Syntax) -> Form | None:
    if node.kind in _KEYWORDS:
        return Form(node, Kind.NAME, _KEYWORDS[node.kind])
    if node.kind == "MetaProperty":
        return Form(node, Kind.NAME, ".".join(child.value for child in node.children))
    if node.kind == "PrivateName":
        return Form(node, Kind.PROPERTY, text.cut(node.span))
    if node.kind == "JSXIdentifier":
        is_a_component = node.parent.kind.endswith("Element") and node.value[0].isupper()
        is_a_variable = is_a_component or node.role == "object"
        return Form(node, Kind.NAME if is_a_variable else Kind.PROPERTY, node.value)
    if node.kind == "Identifier":
        return Form(node, _kind_of_identifier(node), node.value, node.children)
    return None


def _kind_of_identifier(node: Syntax) -> Kind:
    if node.role in ("label", "imported", "exported"):
        return Kind.PROPERTY
    if node.role == "id" and node.parent.kind == "FunctionDeclaration":
        return Kind.TITLE
    pattern = node
    while _is_part_of_a_pattern(pattern):
        pattern = pattern.parent
    is_imported = pattern.role == "local" and pattern.parent.kind.startswith("Import")
    if is_imported or pattern.role in ("id", "params", "param"):
        return Kind.BINDING
    return Kind.CONSTANT if node.value == "undefined" else Kind.NAME


def _is_part_of_a_pattern(node: Syntax) -> bool:
    return (
        node.parent.kind in _PATTERNS
        or (node.role == "left" and node.parent.kind == "AssignmentPattern")
        or (node.role == "value" and node.parent.parent.kind == "ObjectPattern")
    )


def _literal(text: Text, node: Syntax) -> Form | None:
    if node.kind in ("StringLiteral", "DirectiveLiteral", "TemplateElement"):
        return string_form(node, node.value)
    if node.kind == "TemplateLiteral" and len(node.children) == 1:
        return string_form(node, node.children[0].value)
    if node.kind == "JSXText":
        return string_form(node, " ".join(node.value.split()))
    if node.kind in ("NumericLiteral", "BigIntLiteral"):
        return Form(node, Kind.NUMBER, _normal_number(text.cut(node.span)))
    if node.kind in _VERBATIM_LITERALS:
        return Form(node, _VERBATIM_LITERALS[node.kind], text.cut(node.span))
    return None


def _normal_number(literal: str) -> str:
    """One spelling for all the ways to write a number."""
    digits = literal.replace("_", "").lower()
    try:
        if digits.endswith("n"):
            return f"{int(digits[:-1], 0):x}n"
        if digits.startswith("0") and set(digits) <= set("01234567"):  # a legacy octal
            return repr(float(int(digits, 8)))
        if digits[1:2] in ("x", "o", "b"):
            return repr(float(int(digits, 0)))
        return repr(float(digits))
    except (ValueError, OverflowError):
        return digits


def _link(text: Text, node: Syntax) -> Form | None:
    """The form of a call, a member or an index."""
    label = "?." if node.has("?.") else ""
    if node.kind in _CALLS:
        arguments = group_form(node, Kind.LIST, node.each("arguments"))
        label = "new" if node.kind == "NewExpression" else label
        return Form(node, Kind.CALL, label, [node["callee"], arguments])
    if node.kind == "ImportExpression":  # Babel 8 has this node where 7 has a call
        callee = Form(node.tokens[0], Kind.NAME, "import")
        return Form(node, Kind.CALL, "", [callee, group_form(node, Kind.LIST, node.children)])
    if node.kind == "TaggedTemplateExpression":
        # A tag also sees the raw text, in which an escape is not its character.
        template = node["quasi"]
        backslashes = [text.cut(element.span).count("\\") for element in template.each("quasis")]
        arguments = group_form(node, Kind.LIST, [template])
        return Form(node, Kind.CALL, repr(backslashes), [node["tag"], arguments])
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
    if node.kind in ("UnaryExpression", "UpdateExpression", "AwaitExpression"):
        return unary_form(node, node.value or "await")
    return None


def _type(node: Syntax) -> Form:
    """The form of a type, which is only its tokens. An enum also declares its name."""
    tokens = [token for inner in node.walk() for token in inner.tokens]
    tokens.sort(key=lambda token: token.start)
    kept = [token.value for token in tokens if token.value not in "(),;|"]
    label = " ".join(kept).replace("'", '"')
    if node.kind == "TSEnumDeclaration":
        return Form(node, Kind.DECLARATION, label, [node["id"]])
    return Form(node, Kind.OTHER, label)


# Babel 7 and Babel 8
#
# The two cut a template with `${}` into different tokens, so its label differs, and with it the
# fingerprint of its function. Users have stored answers under both. A template in a *type* differs
# too, and is not translated here.


def _read_as_the_other_babel(text: Text, node: Syntax) -> Form:
    form = read(text, node)
    template = form.syntax
    if template.kind != "TemplateLiteral" or form.kind is not Kind.OTHER:
        return form
    is_from_babel_7 = template.has("`")
    tokens = _tokens_in_babel_8(text, template) if is_from_babel_7 else _tokens_in_babel_7(template)
    return form._replace(label=" ".join([template.kind, *tokens]))


def _tokens_in_babel_7(template: Syntax) -> list[str]:
    """A template's outline where each delimiter is a token, such as `` ` _ ${ _ } _ ` ``."""
    elements = template.each("quasis")
    tokens = ["`"]
    for element in elements:
        is_last = element is elements[-1]
        delimiter = "`" if is_last else "${"
        # An empty element starts where its delimiter does, and is then listed after it.
        tokens += ["_", delimiter] if element.start < element.end else [delimiter, "_"]
        if not is_last:
            tokens += ["_", "}"]
    return tokens


def _tokens_in_babel_8(text: Text, template: Syntax) -> list[str]:
    """A template's outline where a token is a text with its delimiters: `` `a${ _ _ }b` _ ``."""
    *leading, last = template.each("quasis")
    tokens = []
    for element in leading:
        tokens += [text.cut(Span(element.start - 1, element.end + 2)), "_", "_"]
    return [*tokens, text.cut(Span(last.start - 1, last.end + 1)), "_"]


OTHER_READINGS: Sequence[Reading] = (_read_as_the_other_babel,)
