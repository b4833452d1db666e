"""C# for LLM mutants. This module is an `LlmLanguage`.

It holds the lists that proposals are filtered by, the mutants that Stryker.NET makes itself, and
the reading of Roslyn's nodes. That reading decides the fingerprints in mutation-proposals/, so it
must not change. It sees syntax only: the compiler checks a mutant later, when it is injected.
"""

from collections.abc import Sequence

from mutaflow.extras.llm_mutants.code import (
    Code,
    Form,
    Kind,
    Reading,
    group_form,
    outline,
    plain_form,
    shapes,
    string_form,
    unary_form,
)
from mutaflow.extras.protocol import FilterLists, swaps, words
from mutaflow.model.text import Text
from mutaflow.syntax.tree import Syntax

NAME = "C#"

OTHER_READINGS: Sequence[Reading] = ()

FILTER_LISTS = FilterLists(
    allowed_syntax=words(
        """ExpressionStatement ReturnStatement IfStatement ElseClause WhileStatement Block
        BreakStatement ContinueStatement EmptyStatement ThrowStatement ThrowExpression
        YieldBreakStatement YieldReturnStatement LocalDeclarationStatement VariableDeclaration
        VariableDeclarator EqualsValueClause SimpleLambdaExpression ParenthesizedLambdaExpression
        Parameter Argument NameColon SpreadElement InterpolatedStringExpression Interpolation
        ParenthesizedExpression CastExpression AsExpression RangeExpression CheckedExpression
        UncheckedExpression DefaultExpression TypeArgumentList NullableType ConstantPattern
        RelationalPattern NotPattern AndPattern OrPattern ParenthesizedPattern"""
    ),
    safe_globals=words(
        """bool byte char decimal double float int long object sbyte short string uint ulong ushort
        var this base value nameof _ Array Convert CultureInfo DateOnly DateTime DateTimeKind
        DateTimeOffset DayOfWeek Enumerable Guid List HashSet Dictionary Math MathF MidpointRounding
        NumberStyles String StringComparer StringComparison StringSplitOptions Task TimeSpan
        CancellationToken Exception ArgumentException ArgumentNullException
        ArgumentOutOfRangeException FormatException InvalidOperationException
        NotSupportedException"""
    ),
    safe_members=words(
        """Length Count Empty MaxValue MinValue Value HasValue Key Keys Values Equals
        ReferenceEquals CompareTo Compare CompareOrdinal ToString GetHashCode GetValueOrDefault
        Parse TryParse Contains ContainsKey ContainsValue StartsWith EndsWith IndexOf IndexOfAny
        LastIndexOf Substring Slice AsSpan Trim TrimStart TrimEnd PadLeft PadRight Split Join Concat
        Format Replace Insert Remove RemoveAt RemoveAll ToLower ToUpper ToLowerInvariant
        ToUpperInvariant IsNullOrEmpty IsNullOrWhiteSpace IsDigit IsLetter IsLetterOrDigit
        IsWhiteSpace IsUpper IsLower IsAsciiDigit IsAsciiLetter IsNaN IsMatch Add AddRange TryAdd
        TryGetValue Clear Push Pop Peek Enqueue Dequeue Sort Append AppendLine Prepend All Any First
        FirstOrDefault Last LastOrDefault Single SingleOrDefault ElementAt Where Select SelectMany
        Skip SkipLast SkipWhile Take TakeLast TakeWhile Distinct OrderBy OrderByDescending ThenBy
        ThenByDescending Reverse Union Except Intersect SequenceEqual Sum Average Min Max MinBy
        MaxBy ToList ToArray ToHashSet Abs Ceiling Floor Round Truncate Clamp Pow Sqrt Sign Log Log2
        Log10 ToInt32 ToInt64 ToDouble ToDecimal AddTicks AddMilliseconds AddSeconds AddMinutes
        AddHours AddDays AddMonths AddYears Subtract FromMilliseconds FromSeconds FromMinutes
        FromHours FromDays ToLocalTime ToUniversalTime Now UtcNow Today Date WhenAll WhenAny
        FromResult CompletedTask None Ordinal OrdinalIgnoreCase InvariantCulture
        InvariantCultureIgnoreCase CurrentCulture CurrentCultureIgnoreCase AwayFromZero ToEven
        ToZero RemoveEmptyEntries TrimEntries"""
    ),
    dangerous_names=words(
        """Process ProcessStartInfo Environment File Directory FileInfo DirectoryInfo FileSystemInfo
        DriveInfo FileStream StreamReader StreamWriter ZipFile MemoryMappedFile Registry RegistryKey
        HttpClient IHttpClientFactory HttpRequestMessage WebClient WebRequest Socket TcpClient
        TcpListener UdpClient ClientWebSocket SmtpClient Dns SqlConnection SqlCommand DbConnection
        DbCommand Activator Assembly AssemblyLoadContext AppDomain MethodInfo FieldInfo PropertyInfo
        ConstructorInfo DynamicMethod Marshal NativeLibrary NativeMemory Unsafe DllImport
        LibraryImport CSharpScript BinaryFormatter GetMethod GetMethods GetField GetFields
        GetProperties GetConstructor InvokeMember DynamicInvoke CreateDelegate CreateInstance
        ReadAllText ReadAllLines ReadAllBytes WriteAllText WriteAllLines WriteAllBytes
        AppendAllText"""
    ),
    dangerous_modules=frozenset(),
    barred_members=words(
        """GetType GetProperty Invoke Compile Method Module Reflection Diagnostics IO Net dynamic
        global"""
    ),
    index_reads_members=False,
    operator_swaps=swaps(
        """+ -, - +, * /, / *, % *, < <=, < >, <= <, <= >, > >=, > <, >= >, >= <, == !=, != ==,
        && ||, || &&, << >>, >> <<, & |, | &, += -=, -= +=, *= /=, /= *=, %= *=, <<= >>=, >>= <<=,
        &= |=, |= &=, ??= =, +x -x, -x +x, ++x --x, --x ++x, x++ x--, x-- x++"""
    ),
    method_swaps=swaps(
        """First FirstOrDefault, FirstOrDefault First, Single SingleOrDefault,
        SingleOrDefault Single, Last First, All Any, Any All, Skip Take, Take Skip,
        SkipWhile TakeWhile, TakeWhile SkipWhile, Min Max, Max Min, Sum Max, Count Sum, Average Min,
        OrderBy OrderByDescending, OrderByDescending OrderBy, ThenBy ThenByDescending,
        ThenByDescending ThenBy, Union Intersect, Intersect Union, Concat Except, Except Concat,
        MinBy MaxBy, MaxBy MinBy, SkipLast TakeLast, TakeLast SkipLast, Append Prepend,
        Prepend Append"""
    ),
)


def surroundings(file: Code) -> tuple[str, str]:
    return "class _ { async void _() { ", " } }"


def module_of(declaration: Code) -> str | None:
    """C# imports no names. A `using` alias leads to what it mentions, like any declaration."""
    return None


# The mutants that Stryker.NET makes itself, as of 5.1 at its level Standard

_REMOVED_STATEMENTS = (
    *("BreakStatement", "ContinueStatement", "ThrowStatement"),
    *("YieldBreakStatement", "YieldReturnStatement"),
)


def is_built_in(parent: Code, old: Code, new: Code) -> bool:
    if old.is_statement:
        is_a_call = old.syntax.kind == "ExpressionStatement" and old.parts[0].kind is Kind.CALL
        return new.is_empty_statement and (is_a_call or old.syntax.kind in _REMOVED_STATEMENTS)
    if old.kind is Kind.OPERATOR and old.label == "??":
        swaps_the_operands = new.label == "??" and shapes(new.parts) == shapes(old.parts[::-1])
        return swaps_the_operands or new.shape in shapes(old.parts)
    if new.kind is Kind.CONSTANT:
        return new.is_boolean and old.is_condition_of(parent, "ConditionalExpression")
    is_negated = new.label == "!x" and new.parts[0].shape == old.shape
    return is_negated and old.is_condition_of(parent, "IfStatement", "WhileStatement")


# Reading Roslyn's nodes

_CONDITIONAL_ACCESS = "ConditionalAccessExpression"
_SIMPLE_NAMES = ("IdentifierName", "GenericName")
_LINKS = ("SimpleMemberAccessExpression", "InvocationExpression", "ElementAccessExpression")
_INITIALIZERS_OF_MEMBERS = ("ObjectInitializerExpression", "WithInitializerExpression")
_LITERALS = ("LiteralExpression", "InterpolatedStringText", "InterpolationFormatClause")
_SIGNS = words("+ - * / % & | ^ << >> >>> ??")
_BINARY = _SIGNS | {f"{sign}=" for sign in _SIGNS} | words("= == != < <= > >= && || is")
_UNARY = words("+ - ! ~ ^ ++ -- await")
_FUNCTIONS = words(
    """MethodDeclaration ConstructorDeclaration DestructorDeclaration OperatorDeclaration
    ConversionOperatorDeclaration PropertyDeclaration IndexerDeclaration EventDeclaration
    SimpleLambdaExpression ParenthesizedLambdaExpression AnonymousMethodExpression
    LocalFunctionStatement"""
)
_SCOPES = words(
    """ClassDeclaration StructDeclaration RecordDeclaration RecordStructDeclaration
    InterfaceDeclaration EnumDeclaration DelegateDeclaration ForStatement ForEachStatement
    ForEachVariableStatement WhileStatement UsingStatement FixedStatement SwitchStatement
    CompilationUnit Block CatchClause SwitchExpressionArm QueryExpression"""
)
_DECLARATIONS = words(
    """VariableDeclaration Parameter DeclarationExpression DeclarationPattern
    UsingDirective"""
)
_LISTS = words(
    """ArgumentList ParameterList CollectionExpression TupleExpression ArrayInitializerExpression
    CollectionInitializerExpression ObjectInitializerExpression WithInitializerExpression"""
)
_KINDS = {
    **dict.fromkeys(_FUNCTIONS, Kind.FUNCTION),
    **dict.fromkeys(_SCOPES, Kind.SCOPE),
    **dict.fromkeys(_DECLARATIONS, Kind.DECLARATION),
    **dict.fromkeys(_LISTS, Kind.LIST),
    "ConditionalExpression": Kind.TERNARY,
}


def read(text: Text, node: Syntax) -> Form:
    while _is_transparent(node):
        node = node.children[0]
    if node.kind == _CONDITIONAL_ACCESS:
        # Roslyn nests `a?.b.c` to the right. It is read from its last link, like any other chain.
        last = node
        while last.kind == _CONDITIONAL_ACCESS:
            last = last.children[1]
        return read(text, last)._replace(syntax=node)
    if form := _name(node) or _literal(text, node) or _link(node) or _operator(node):
        return form

    default_kind = Kind.STATEMENT if node.kind.endswith("Statement") else Kind.OTHER
    kind = _KINDS.get(node.kind, default_kind)
    if node.kind == "ArgumentList":
        return Form(node, kind, "", node.children)
    if names := [token for token in node.tokens if token.kind == "IdentifierToken"]:
        return _declaration(node, kind, names)
    return plain_form(node, kind)


def _is_transparent(node: Syntax) -> bool:
    """Whether a node is read as the expression in it."""
    if node.kind == "ParenthesizedExpression":  # but `(a?.b).c` is not `a?.b.c`
        return node.children[0].kind != _CONDITIONAL_ACCESS or node.parent.kind not in _LINKS
    if node.kind in ("Argument", "ExpressionElement"):
        return not node.tokens and len(node.children) == 1
    return node.kind == "SuppressNullableWarningExpression"


def _declaration(node: Syntax, kind: Kind, names: list[Syntax]) -> Form:
    """The form of a node that declares names. They are tokens in Roslyn, and parts here."""
    is_a_type = kind is Kind.SCOPE and node.kind.endswith("Declaration")
    kind_of_name = Kind.TITLE if is_a_type or kind is Kind.FUNCTION else Kind.BINDING
    declared = [Form(name, kind_of_name, name.value) for name in names]
    return Form(node, kind, f"{node.kind} {outline(node, names)}", [*declared, *node.children])


def _name(node: Syntax) -> Form | None:
    if node.kind in ("PredefinedType", "ThisExpression", "BaseExpression"):
        return Form(node, Kind.NAME, node.tokens[0].value)
    if node.kind not in _SIMPLE_NAMES:
        return None
    if node.parent.kind == "NameEquals" and node.parent.parent.kind == "UsingDirective":
        return Form(node, Kind.BINDING, node.tokens[0].value)
    kind = Kind.PROPERTY if _names_a_member(node) else Kind.NAME
    return Form(node, kind, node.tokens[0].value, node.children)


def _names_a_member(name: Syntax) -> bool:
    parent = name.parent
    if parent.kind in ("MemberBindingExpression", "NameColon", "NameEquals"):
        return True
    if name is parent.children[0]:
        return parent.parent.kind in _INITIALIZERS_OF_MEMBERS
    return parent.kind in ("SimpleMemberAccessExpression", "QualifiedName")


def _literal(text: Text, node: Syntax) -> Form | None:
    if not node.kind.endswith(_LITERALS):
        return None
    value, written = node.tokens[-1].value, text.cut(node.span)
    if "\r" in written:  # git may have converted the file's line breaks
        value = value.replace("\r\n", "\n")
    if node.kind == "NumericLiteralExpression":
        return Form(node, Kind.NUMBER, value + _type_suffix(written.lower()))
    if node.kind.startswith(("True", "False", "Null", "Default")):
        return Form(node, Kind.CONSTANT, value)
    if node.kind.startswith(("String", "Interpolat")):
        return string_form(node, value)
    return Form(node, Kind.STRING, f"{node.kind} {value}")


def _type_suffix(number: str) -> str:
    """One spelling of what decides a number's type. `1`, `1L` and `1.0` are three numbers."""
    is_decimal = not number.startswith(("0x", "0b"))
    digits = number.rstrip("ulfdm" if is_decimal else "ul")
    if suffix := number[len(digits) :]:
        return "".join(sorted(suffix))
    return "d" if is_decimal and ("." in number or "e" in number) else ""


def _link(node: Syntax) -> Form | None:
    """The form of a member, an index or a call."""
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
    if node.kind == "ObjectCreationExpression":
        arguments = node.first("ArgumentList")
        others = [child for child in node.children if child is not arguments]
        return Form(node, Kind.CALL, "new", [*others, arguments or group_form(node, Kind.LIST, [])])
    return None


def _receiver(binding: Syntax) -> Syntax:
    """The `a` of `a?.b`, given its `.b`."""
    accesses = (node.children for node in binding.ancestors() if node.kind == _CONDITIONAL_ACCESS)
    return next(receiver for receiver, rest in accesses if rest.start <= binding.start)


def _operator(node: Syntax) -> Form | None:
    if not node.kind.endswith("Expression") or len(node.tokens) != 1:
        return None
    sign = node.tokens[0].value
    if len(node.children) == 2 and sign in _BINARY:
        return Form(node, Kind.OPERATOR, sign, node.children)
    if len(node.children) == 1 and sign in _UNARY:
        return unary_form(node, sign)
    return None
