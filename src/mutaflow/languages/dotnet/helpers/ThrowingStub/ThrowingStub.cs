using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Reflection.PortableExecutable;

namespace Mutaflow;

/// <summary>
/// Copies the user's DLL, with `throw null` for each method of a type that holds a mutant.
/// Its arguments are three paths: the original, Stryker's instrumented DLL, and the copy.
/// </summary>
static class ThrowingStub
{
    const byte Call = 0x28;

    // The header of a body of two bytes, `ldnull` and `throw`.
    static readonly byte[] ThrowNull = [0x0A, 0x14, 0x7A];

    static void Main(string[] args) =>
        File.WriteAllBytes(args[2], Make(File.ReadAllBytes(args[0]), File.ReadAllBytes(args[1])));

    public static byte[] Make(byte[] original, byte[] instrumented)
    {
        var mutated = MutatedTypes(instrumented);
        var copy = (byte[])original.Clone();
        using var library = new PEReader(new MemoryStream(original));
        foreach (var method in Methods(library).Where(method => mutated.Contains(method.Type)))
        {
            library.PEHeaders.TryGetDirectoryOffset(new DirectoryEntry(method.Address, 0), out var offset);
            if (library.GetMethodBody(method.Address).Size >= ThrowNull.Length) ThrowNull.CopyTo(copy, offset);
        }
        return copy;
    }

    /// <summary>The types in which a method calls Stryker's switch.</summary>
    static HashSet<string> MutatedTypes(byte[] instrumented)
    {
        using var library = new PEReader(new MemoryStream(instrumented));
        var calls = Methods(library)
            .Where(method => method.Name == "IsActive")
            .Select(method => BitConverter.GetBytes(method.Token).Prepend(Call).ToArray())
            .ToList();
        bool CallsTheSwitch(Method method) =>
            calls.Any(call => library.GetMethodBody(method.Address).GetILContent().AsSpan().IndexOf(call) >= 0);
        return Methods(library).Where(CallsTheSwitch).Select(method => method.Type).ToHashSet();
    }

    static IEnumerable<Method> Methods(PEReader library)
    {
        var reader = library.GetMetadataReader();
        foreach (var handle in reader.MethodDefinitions)
        {
            var method = reader.GetMethodDefinition(handle);
            if (method.RelativeVirtualAddress == 0) continue;
            var type = reader.GetTypeDefinition(method.GetDeclaringType());
            while (type.IsNested) type = reader.GetTypeDefinition(type.GetDeclaringType());
            yield return new Method(
                $"{reader.GetString(type.Namespace)}.{reader.GetString(type.Name)}",
                reader.GetString(method.Name),
                MetadataTokens.GetToken(handle),
                method.RelativeVirtualAddress);
        }
    }

    /// <summary>
    /// A method that has a body. Its type is the outermost one, as two compiles may number their lambdas differently.
    /// </summary>
    sealed record Method(string Type, string Name, int Token, int Address);
}
