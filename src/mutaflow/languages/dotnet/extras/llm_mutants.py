"""C#, for the LLM tier. It sees syntax only: the compiler has its say later, when carriers are placed."""

from mutaflow.extras.llm_mutants.code import Code, Form, Kind, grouped, outline, plain, shapes, string, unary
from mutaflow.extras.llm_mutants.filtering import BOOLEANS, is_common, is_nothing, is_test_of
from mutaflow.extras.protocol import Vocabulary, swaps, words
from mutaflow.model.text import Text
from mutaflow.syntax.tree import Syntax

# What a replacement may bring into C#, and what it may not go near.


VOCABULARY = Vocabulary(
    forms=words(
        """ExpressionStatement ReturnStatement IfStatement ElseClause WhileStatement Block BreakStatement
        ContinueStatement EmptyStatement ThrowStatement ThrowExpression YieldBreakStatement YieldReturnStatement
        LocalDeclarationStatement VariableDeclaration VariableDeclarator EqualsValueClause SimpleLambdaExpression
        ParenthesizedLambdaExpression Parameter Argument NameColon SpreadElement InterpolatedStringExpression
        Interpolation ParenthesizedExpression CastExpression AsExpression RangeExpression CheckedExpression
        UncheckedExpression DefaultExpression TypeArgumentList NullableType ConstantPattern RelationalPattern NotPattern
        AndPattern OrPattern ParenthesizedPattern"""
    ),
    globals=words(
        """bool byte char decimal double float int long object sbyte short string uint ulong ushort var this base value
        nameof _ Array Convert CultureInfo DateOnly DateTime DateTimeKind DateTimeOffset DayOfWeek Enumerable Guid List
        HashSet Dictionary Math MathF MidpointRounding NumberStyles String StringComparer StringComparison
        StringSplitOptions Task TimeSpan CancellationToken Exception ArgumentException ArgumentNullException
        ArgumentOutOfRangeException FormatException InvalidOperationException NotSupportedException"""
    ),
    members=words(
        """Length Count Empty MaxValue MinValue Value HasValue Key Keys Values Equals ReferenceEquals CompareTo Compare
        CompareOrdinal ToString GetHashCode GetValueOrDefault Parse TryParse Contains ContainsKey ContainsValue
        StartsWith EndsWith IndexOf IndexOfAny LastIndexOf Substring Slice AsSpan Trim TrimStart TrimEnd PadLeft
        PadRight Split Join Concat Format Replace Insert Remove RemoveAt RemoveAll ToLower ToUpper ToLowerInvariant
        ToUpperInvariant IsNullOrEmpty IsNullOrWhiteSpace IsDigit IsLetter IsLetterOrDigit IsWhiteSpace IsUpper IsLower
        IsAsciiDigit IsAsciiLetter IsNaN IsMatch Add AddRange TryAdd TryGetValue Clear Push Pop Peek Enqueue Dequeue
        Sort Append AppendLine Prepend All Any First FirstOrDefault Last LastOrDefault Single SingleOrDefault ElementAt
        Where Select SelectMany Skip SkipLast SkipWhile Take TakeLast TakeWhile Distinct OrderBy OrderByDescending
        ThenBy ThenByDescending Reverse Union Except Intersect SequenceEqual Sum Average Min Max MinBy MaxBy ToList
        ToArray ToHashSet Abs Ceiling Floor Round Truncate Clamp Pow Sqrt Sign Log Log2 Log10 ToInt32 ToInt64 ToDouble
        ToDecimal AddTicks AddMilliseconds AddSeconds AddMinutes AddHours AddDays AddMonths AddYears Subtract
        FromMilliseconds FromSeconds FromMinutes FromHours FromDays ToLocalTime ToUniversalTime Now UtcNow Today Date
        WhenAll WhenAny FromResult CompletedTask None Ordinal OrdinalIgnoreCase InvariantCulture
        InvariantCultureIgnoreCase CurrentCulture CurrentCultureIgnoreCase AwayFromZero ToEven ToZero RemoveEmptyEntries
        TrimEntries"""
    ),
    powerful=words(
        """Process ProcessStartInfo Environment File Directory FileInfo DirectoryInfo FileSystemInfo DriveInfo
        FileStream StreamReader StreamWriter ZipFile MemoryMappedFile Registry RegistryKey HttpClient IHttpClientFactory
        HttpRequestMessage WebClient WebRequest Socket TcpClient TcpListener UdpClient ClientWebSocket SmtpClient Dns
        SqlConnection SqlCommand DbConnection DbCommand Activator Assembly AssemblyLoadContext AppDomain MethodInfo
        FieldInfo PropertyInfo ConstructorInfo DynamicMethod Marshal NativeLibrary NativeMemory Unsafe DllImport
        LibraryImport CSharpScript BinaryFormatter GetMethod GetMethods GetField GetFields GetProperties GetConstructor
        InvokeMember DynamicInvoke CreateDelegate CreateInstance ReadAllText ReadAllLines ReadAllBytes WriteAllText
        WriteAllLines WriteAllBytes AppendAllText"""
    ),
    powerful_modules=frozenset(),
    barred=words("GetType GetProperty Invoke Compile Method Module Reflection Diagnostics IO Net dynamic global"),
    index_reads_members=False,
    operator_swaps=swaps(
        """+ -, - +, * /, / *, % *, < <=, < >, <= <, <= >, > >=, > <, >= >, >= <, == !=, != ==, && ||, || &&, << >>,
        >> <<, & |, | &, += -=, -= +=, *= /=, /= *=, %= *=, <<= >>=, >>= <<=, &= |=, |= &=, ??= =, +x -x, -x +x,
        ++x --x, --x ++x, x++ x--, x-- x++"""
    ),
    method_swaps=swaps(
        """First FirstOrDefault, FirstOrDefault First, Single SingleOrDefault, SingleOrDefault Single, Last First,
        All Any, Any All, Skip Take, Take Skip, SkipWhile TakeWhile, TakeWhile SkipWhile, Min Max, Max Min, Sum Max,
        Count Sum, Average Min, OrderBy OrderByDescending, OrderByDescending OrderBy, ThenBy ThenByDescending,
        ThenByDescending ThenBy, Union Intersect, Intersect Union, Concat Except, Except Concat, MinBy MaxBy,
        MaxBy MinBy, SkipLast TakeLast, TakeLast SkipLast, Append Prepend, Prepend Append"""
    ),
)


__all__ = ["NAME", "VOCABULARY", "is_built_in", "module_of", "read", "surroundings"]

NAME = "C#"
_REMOVED = ("BreakStatement", "ContinueStatement", "ThrowStatement", "YieldBreakStatement", "YieldReturnStatement")


def surroundings(file: Code) -> tuple[str, str]:
    return "class _ { async void _() { ", " } }"


def module_of(declaration: Code) -> str | None:
    """A `using` alias is followed by what it mentions, like any declaration."""
    return None


def is_built_in(holder: Code, old: Code, new: Code) -> bool:
    """As of Stryker.NET 5.1, at its level Standard."""
    if is_common(VOCABULARY, holder, old, new):
        return True
    if old.is_statement:
        is_a_call = old.syntax.kind == "ExpressionStatement" and old.parts[0].kind is Kind.CALL
        return is_nothing(new) and (is_a_call or old.syntax.kind in _REMOVED)
    if (old.kind, old.label) == (Kind.OPERATOR, "??"):
        return new.shape in shapes(old.parts) or (new.label == "??" and shapes(new.parts) == shapes(old.parts[::-1]))
    if new.kind is Kind.CONSTANT:
        return new.label in BOOLEANS and is_test_of(holder, old, "ConditionalExpression")
    is_negated = new.label == "!x" and new.parts[0].shape == old.shape
    return is_negated and is_test_of(holder, old, "IfStatement", "WhileStatement")


# Roslyn's nodes as code.


_CONDITIONAL = "ConditionalAccessExpression"
_SIMPLE_NAMES = ("IdentifierName", "GenericName")
_LINKS = ("SimpleMemberAccessExpression", "InvocationExpression", "ElementAccessExpression")
_SIGNS = words("+ - * / % & | ^ << >> >>> ??")
_BINARY = _SIGNS | {f"{sign}=" for sign in _SIGNS} | words("= == != < <= > >= && || is")
_UNARY = words("+ - ! ~ ^ ++ -- await")
_CALLABLES = ("Method", "Constructor", "Destructor", "Operator", "ConversionOperator", "Property", "Indexer", "Event")
_TYPES = ("Class", "Struct", "Record", "RecordStruct", "Interface", "Enum", "Delegate")
_LOCAL_SCOPES = ("For", "ForEach", "ForEachVariable", "While", "Using", "Fixed", "Switch")
_KINDS = {
    **dict.fromkeys((f"{each}Declaration" for each in _CALLABLES), Kind.FUNCTION),
    **dict.fromkeys(("SimpleLambdaExpression", "ParenthesizedLambdaExpression"), Kind.FUNCTION),
    **dict.fromkeys(("AnonymousMethodExpression", "LocalFunctionStatement"), Kind.FUNCTION),
    **dict.fromkeys((f"{each}Declaration" for each in _TYPES), Kind.SCOPE),
    **dict.fromkeys((f"{each}Statement" for each in _LOCAL_SCOPES), Kind.SCOPE),
    **dict.fromkeys(("CompilationUnit", "Block", "CatchClause", "SwitchExpressionArm", "QueryExpression"), Kind.SCOPE),
    **dict.fromkeys(
        ("VariableDeclaration", "Parameter", "DeclarationExpression", "DeclarationPattern"), Kind.DECLARATION
    ),
    **dict.fromkeys(("ArgumentList", "ParameterList", "CollectionExpression", "TupleExpression"), Kind.LIST),
    **dict.fromkeys((f"{each}InitializerExpression" for each in ("Array", "Collection", "Object", "With")), Kind.LIST),
    "UsingDirective": Kind.DECLARATION,
    "ConditionalExpression": Kind.TERNARY,
}


def read(text: Text, node: Syntax) -> Form:
    while _is_see_through(node):
        node = node.children[0]
    if node.kind == _CONDITIONAL:
        last = node
        while last.kind == _CONDITIONAL:
            last = last.children[1]
        return read(text, last)._replace(syntax=node)
    if form := _name(node) or _literal(text, node) or _link(node) or _operator(node):
        return form
    kind = _KINDS.get(node.kind, Kind.STATEMENT if node.kind.endswith("Statement") else Kind.OTHER)
    if node.kind == "ArgumentList":
        return Form(node, kind, "", node.children)
    if not (names := [each for each in node.tokens if each.kind == "IdentifierToken"]):
        return plain(node, kind)
    is_a_title = kind is Kind.FUNCTION or (kind is Kind.SCOPE and node.kind.endswith("Declaration"))
    declared = [Form(each, Kind.TITLE if is_a_title else Kind.BINDING, each.value) for each in names]
    return Form(node, kind, f"{node.kind} {outline(node, names)}", [*declared, *node.children])


def _is_see_through(node: Syntax) -> bool:
    """`(a?.b).c` is not `a?.b.c`."""
    if node.kind == "ParenthesizedExpression":
        return node.children[0].kind != _CONDITIONAL or node.parent.kind not in _LINKS
    if node.kind in ("Argument", "ExpressionElement"):
        return not node.tokens and len(node.children) == 1
    return node.kind == "SuppressNullableWarningExpression"


def _name(node: Syntax) -> Form | None:
    if node.kind in ("PredefinedType", "ThisExpression", "BaseExpression"):
        return Form(node, Kind.NAME, node.tokens[0].value)
    if node.kind not in _SIMPLE_NAMES:
        return None
    holder, is_first = node.parent, node is node.parent.children[0]
    if holder.kind == "NameEquals" and holder.parent.kind == "UsingDirective":
        return Form(node, Kind.BINDING, node.tokens[0].value)
    is_a_member = (
        holder.kind in ("MemberBindingExpression", "NameColon", "NameEquals")
        or (holder.kind in ("SimpleMemberAccessExpression", "QualifiedName") and not is_first)
        or (is_first and holder.parent.kind in ("ObjectInitializerExpression", "WithInitializerExpression"))
    )
    return Form(node, Kind.PROPERTY if is_a_member else Kind.NAME, node.tokens[0].value, node.children)


def _literal(text: Text, node: Syntax) -> Form | None:
    if not node.kind.endswith(("LiteralExpression", "InterpolatedStringText", "InterpolationFormatClause")):
        return None
    value = node.tokens[-1].value.replace("\r\n", "\n") if "\r" in text.cut(node.span) else node.tokens[-1].value
    if node.kind == "NumericLiteralExpression":
        return Form(node, Kind.NUMBER, value + _suffix(text.cut(node.span).lower()))
    if node.kind.startswith(("True", "False", "Null", "Default")):
        return Form(node, Kind.CONSTANT, value)
    is_a_string = node.kind.startswith(("String", "Interpolat"))
    return string(node, value) if is_a_string else Form(node, Kind.STRING, f"{node.kind} {value}")


def _suffix(number: str) -> str:
    """It decides the type: `1`, `1L` and `1.0` are three numbers."""
    is_decimal = not number.startswith(("0x", "0b"))
    written = "".join(sorted(number[len(number.rstrip("ulfdm" if is_decimal else "ul")) :]))
    return written or ("d" if is_decimal and ("." in number or "e" in number) else "")


def _link(node: Syntax) -> Form | None:
    if node.kind in ("SimpleMemberAccessExpression", "QualifiedName"):
        return Form(node, Kind.MEMBER, "", node.children)
    if node.kind == "MemberBindingExpression":
        return Form(node, Kind.MEMBER, "?.", [_receiver(node), *node.children])
    if node.kind == "ElementAccessExpression":
        return Form(node, Kind.INDEX, "", [node.children[0], *node.children[1].children])
    if node.kind == "ElementBindingExpression":
        return Form(node, Kind.INDEX, "?.", [_receiver(node), *node.children[0].children])
    if node.kind == "InvocationExpression":
        return Form(node, Kind.CALL, "", node.children)
    if node.kind != "ObjectCreationExpression":
        return None
    arguments = node.first("ArgumentList")
    others = [each for each in node.children if each is not arguments]
    return Form(node, Kind.CALL, "new", [*others, arguments or grouped(node, Kind.LIST, [])])


def _receiver(binding: Syntax) -> Syntax:
    """The `a` of `a?.b`."""
    holders = (each for each in binding.ancestors() if each.kind == _CONDITIONAL)
    return next(each.children[0] for each in holders if each.children[1].start <= binding.start)


def _operator(node: Syntax) -> Form | None:
    if not node.kind.endswith("Expression") or len(node.tokens) != 1:
        return None
    sign = node.tokens[0].value
    if len(node.children) == 2 and sign in _BINARY:
        return Form(node, Kind.OPERATOR, sign, node.children)
    return unary(node, sign) if len(node.children) == 1 and sign in _UNARY else None
