// ThrowingStub ORIGINAL INSTRUMENTED COPY: copies the original, with `throw null` for each method of a type that holds a mutant.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Reflection.PortableExecutable;

const byte Call = 0x28;
var throwNull = new byte[] { 0x0A, 0x14, 0x7A }; // after the header of a body of two bytes

using var original = new PEReader(File.OpenRead(args[0]));
using var instrumented = new PEReader(File.OpenRead(args[1]));
var switches = Methods(instrumented).Where(method => method.Name == "IsActive")
    .Select(method => BitConverter.GetBytes(method.Token).Prepend(Call).ToArray()).ToList();
var mutated = Methods(instrumented)
    .Where(method => switches.Any(call => instrumented.GetMethodBody(method.Address).GetILContent().AsSpan().IndexOf(call) >= 0))
    .Select(method => method.Type).ToHashSet();

var copy = File.ReadAllBytes(args[0]);
foreach (var method in Methods(original).Where(method => mutated.Contains(method.Type)))
{
    original.PEHeaders.TryGetDirectoryOffset(new DirectoryEntry(method.Address, 0), out var offset);
    if (original.GetMethodBody(method.Address).Size >= throwNull.Length) throwNull.CopyTo(copy, offset);
}
File.WriteAllBytes(args[2], copy);

// Those with a body, each under its outermost type: the two compiles may number their lambdas differently.
static IEnumerable<(string Type, string Name, int Token, int Address)> Methods(PEReader dll)
{
    var reader = dll.GetMetadataReader();
    foreach (var handle in reader.MethodDefinitions)
    {
        var method = reader.GetMethodDefinition(handle);
        if (method.RelativeVirtualAddress == 0) continue;
        var type = reader.GetTypeDefinition(method.GetDeclaringType());
        while (type.IsNested) type = reader.GetTypeDefinition(type.GetDeclaringType());
        var owner = $"{reader.GetString(type.Namespace)}.{reader.GetString(type.Name)}";
        yield return (owner, reader.GetString(method.Name), MetadataTokens.GetToken(handle), method.RelativeVirtualAddress);
    }
}
