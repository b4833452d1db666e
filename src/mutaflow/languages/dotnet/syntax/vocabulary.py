"""Names that mean something to the C# compiler, the base library, test frameworks or Stryker.NET."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


QUERY = _words("Select SelectMany Where Join GroupJoin GroupBy Cast OrderBy OrderByDescending ThenBy ThenByDescending")
UNNAMED = _words("""
    ToString Equals GetHashCode CompareTo Dispose DisposeAsync InitializeAsync PrintMembers TryFormat
    GetEnumerator GetAsyncEnumerator MoveNext MoveNextAsync Deconstruct Slice GetPinnableReference
    GetAwaiter GetResult OnCompleted UnsafeOnCompleted AppendLiteral AppendFormatted GetObjectData
    Invoke InvokeAsync Configure ConfigureServices
""")
"""Instance methods that the compiler or a library calls by pattern."""
UNNAMED_PREFIXES = ("ShouldSerialize",)
_PLAIN_BASES = _words("""
    object Object IEquatable IComparable IEqualityComparer IDisposable IAsyncDisposable IAsyncEnumerable
    IAsyncEnumerator IFormattable ISerializable Exception Attribute EventArgs IClassFixture ICollectionFixture
    IAsyncLifetime
""")
PLAIN_BASES: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(_PLAIN_BASES, ()),
    **dict.fromkeys(("IEnumerable", "IReadOnlyCollection", "IReadOnlyList"), ("Add",)),
    "IEnumerator": ("Reset",),
    "IComparer": ("Compare",),
    "ICloneable": ("Clone",),
}
"""Types from outside, with all that is called through them besides overrides, properties and the methods above."""
BY_CONVENTION = ("Controller", "Startup")
"""A framework calls any public method of a type whose name ends so."""

_PATTERNS = {
    "ForEachStatement ForEachVariableStatement SpreadElement": "GetEnumerator GetAsyncEnumerator",
    "CollectionInitializerExpression CollectionExpression": "Add",
    "TupleExpression ParenthesizedVariableDesignation PositionalPatternClause": "Deconstruct",
    "AwaitExpression": "GetAwaiter",
    "FixedStatement": "GetPinnableReference",
    "QueryExpression": " ".join(sorted(QUERY)),
}
CALLED_BY_SYNTAX = {kind: names.split() for kinds, names in _PATTERNS.items() for kind in kinds.split()}
"""Extension methods that a construct may call without naming them."""

_SWAPS = """
    First,FirstOrDefault,Last,LastOrDefault,Single,SingleOrDefault All,Any Skip,Take SkipWhile,TakeWhile
    SkipLast,TakeLast Min,Max,Sum,Count,Average MinBy,MaxBy OrderBy,OrderByDescending Order,OrderDescending
    ThenBy,ThenByDescending Reverse,AsEnumerable Union,Intersect,Concat,Except UnionBy,IntersectBy Append,Prepend
    StartsWith,EndsWith TrimStart,TrimEnd ToUpper,ToLower ToUpperInvariant,ToLowerInvariant PadLeft,PadRight
    IndexOf,LastIndexOf
"""
SWAPPED = {name: group.split(",") for group in _SWAPS.split() for name in group.split(",")}
"""Stryker.NET 5.1 swaps these by name, so a mutant may call a method that the source never names."""

TEST_ATTRIBUTES = ("Fact", "Theory", "Test", "TestCase", "TestCaseSource", "TestMethod")
"""Endings, so that `SkippableFact` and `DataTestMethod` count."""
AMBIENT_ATTRIBUTES = _words("""
    ModuleInitializer SetUpFixture AssemblyInitialize AssemblyCleanup GlobalTestInitialize GlobalTestCleanup
    Before After BeforeEvery AfterEvery InterceptsLocation Binding
""")
INERT_ATTRIBUTES = _words("""
    Obsolete MethodImpl Pure SuppressMessage UnconditionalSuppressMessage ExcludeFromCodeCoverage Conditional
    DebuggerStepThrough DebuggerHidden DebuggerNonUserCode EditorBrowsable DoesNotReturn MemberNotNull
    MemberNotNullWhen NotNull MaybeNull NotNullIfNotNull SkipLocalsInit CLSCompliant StackTraceHidden GeneratedRegex
""")

LISTING = _words("""
    GetTypes GetExportedTypes DefinedTypes ExportedTypes GetNestedTypes GetAssemblies GetMethods GetMembers GetFields
    GetProperties GetEvents FindMembers DeclaredMethods DeclaredMembers DeclaredFields DeclaredProperties
    GetRuntimeMethods GetRuntimeFields GetRuntimeProperties
    AddControllers AddControllersWithViews AddMvc AddRazorPages MapControllers WebApplicationFactory
""")
LOOKING_UP = _words("GetType GetMethod GetMember GetField GetProperty GetEvent GetNestedType InvokeMember")
ASSEMBLY_DATA = _words("GetManifestResourceStream GetManifestResourceNames Location GetName FullName")
"""What may be asked of an assembly without reaching its code."""

IMMUTABLE = _words("Regex String DateTime DateTimeOffset TimeSpan Guid Uri Type Encoding BigInteger ReadOnlySpan")
MEASURING = _words("""
    ToString Equals GetHashCode CompareTo Compare Contains ContainsKey ContainsValue IndexOf Any All Count Length Sum
    SequenceEqual
""")
"""Members that give out no part of their receiver."""
_SELECTING = _words("""
    TryGetValue GetValueOrDefault First FirstOrDefault Last LastOrDefault Single SingleOrDefault ElementAt Min Max
    ToArray ToList ToDictionary Skip Take Concat Zip Distinct Should GetEnumerator
""")
READING = QUERY | MEASURING | _SELECTING
"""Methods that leave their receiver as it was."""
_OPERATORS = _words("""
    Add Subtract Multiply Divide Modulo Equals NotEquals LessThan LessThanOrEqual GreaterThan GreaterThanOrEqual
    BitwiseAnd BitwiseOr ExclusiveOr LeftShift RightShift LogicalAnd LogicalOr LogicalNot
""")
CONSUMING = {"Interpolation", *(f"{name}Expression" for name in _OPERATORS)}
"""Syntax that makes a new value of its operands."""
