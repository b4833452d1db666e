"""What a replacement may bring into C#, and what it may not go near."""

from mutaflow.extras.llm_mutants.dialects import Vocabulary, swaps, words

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
