using System;
using Mono.Cecil;

namespace Mutaflow;

/// <summary>Who made a type, and for what.</summary>
enum TypeKind
{
    /// <summary>A person or a source generator wrote it.</summary>
    Written,
    /// <summary>It holds the variables that lambdas capture.</summary>
    Closure,
    /// <summary>It holds the body of an async method or an iterator.</summary>
    StateMachine,
    /// <summary>It holds lambdas that capture nothing, and cached delegates or call sites.</summary>
    Holder,
    /// <summary>It is an anonymous type or delegate, which its members define.</summary>
    Anonymous,
    /// <summary>It is one of the compiler's helpers, whose name says all that it does.</summary>
    Helper,
}

/// <summary>Tells the types and members that the C# compiler makes, by their names.</summary>
static class CompilerMade
{
    const int ChecksumLength = 64;
    static readonly char[] Digits = "0123456789".ToCharArray();

    public static TypeKind KindOf(TypeDefinition type)
    {
        var name = type.Name;
        if (Begins(name, "<>c__DisplayClass")) return TypeKind.Closure;
        if (Begins(name, "<>c") || Begins(name, "<>O") || Begins(name, "<>o__")) return TypeKind.Holder;
        if (Begins(name, "<>f__Anonymous")) return TypeKind.Anonymous;
        if (type.IsNested && Begins(name, "<") && Begins(name[name.LastIndexOf('>')..], ">d"))
            return TypeKind.StateMachine;
        var isInHelper = type.IsNested && KindOf(type.DeclaringType) != TypeKind.Written;
        var isHelper = Begins(name, "<>") || Begins(name, "<PrivateImplementationDetails>");
        return isInHelper || isHelper ? TypeKind.Helper : TypeKind.Written;
    }

    /// <summary>Whether a method is a lambda or a local function.</summary>
    public static bool IsInner(MethodReference method) =>
        Begins(method.Name, "<") && (method.Name.Contains(">b__") || method.Name.Contains(">g__"));

    public static bool IsOurs(MemberReference member) => Begins(member.Name, Globals.Prefix);

    /// <summary>Whether a field of a closure only caches a delegate.</summary>
    public static bool IsCache(FieldReference field) => Begins(field.Name, "<>9");

    /// <summary>
    /// A type's name. That of a file-local one loses the checksum of its file's path, and any ordinal that a generator gave it.
    /// </summary>
    public static string SteadyName(TypeReference type)
    {
        var (name, mark) = (type.Name, type.Name.IndexOf(">F", StringComparison.Ordinal));
        var rest = mark + ">F".Length + ChecksumLength;
        if (mark < 0 || name.Length < rest || !Begins(name[rest..], "__")) return name;
        var own = name[rest..];
        return name[..(mark + 1)] + (own.TrimEnd(Digits).EndsWith('_') ? own.TrimEnd(Digits) : own);
    }

    public static bool Begins(string text, string start) => text.StartsWith(start, StringComparison.Ordinal);
}
